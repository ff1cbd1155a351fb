"""The commands of docs/ci.md, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

PYTEST, COMPARE, NOTEBOOKS = re.findall(
    r"```sh\n(.*?)```", (Path(__file__).parents[2] / "docs/ci.md").read_text(), re.S
)
TEST = """from readbudget import *
read_budgets = {{"steps": {{"total": 20}}}}

@patterntest
def scan():
    rows = cell([1] * {})
    yield step.assertion(lambda: sum(rows.get()) > 0)
"""


@pytest.fixture
def shell(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return lambda commands: subprocess.run(["sh", "-ec", commands], capture_output=True, text=True)


@pytest.mark.parametrize(("n", "status", "word"), [(5, 0, "DECREASED"), (15, 1, "INCREASED")])
def test_a_branch_is_compared_with_main(shell, n, status, word):
    Path("test_scan.py").write_text(TEST.format(10))
    commit = "git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m First"
    shell(f"git init -b main; git add .; {commit}").check_returncode()
    Path("test_scan.py").write_text(TEST.format(n))
    assert shell(PYTEST).returncode == 0
    assert shell(COMPARE).returncode == status
    assert f"**{word}**" in Path("costs.md").read_text()


@pytest.mark.parametrize(("n", "status"), [(10, 0), (30, 1)])
def test_a_blown_budget_fails_its_notebook(shell, n, status):
    sources = ["%load_ext readbudget_ipy", "%%patterntest\n" + TEST.format(n)]
    Path("notebooks").mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources))), "notebooks/a.ipynb")
    result = shell(NOTEBOOKS)
    assert result.returncode == status and ("limit exceeded" in result.stderr) == bool(status)
