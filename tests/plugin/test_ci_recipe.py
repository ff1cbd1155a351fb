"""The commands of docs/ci.md, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml

PAGE = (Path(__file__).parents[2] / "docs/ci.md").read_text()
UPDATE, CHECK, NOTEBOOKS = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
STEPS = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", PAGE, re.S)[0])["jobs"]["costs"]["steps"]
COMMIT = "git add .; git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m Next"
TEST = """from readbudget import *
read_budgets = {{"steps": {{"total": 20}}}}

@patterntest
def scan():
    rows = cell([1] * {})
    yield step.assertion(lambda: sum(rows.get()) > 0)
"""
ORDINARY = """import readbudget, shop
def test_unique(): assert shop.unique(range(100)) == 100
def test_measured(): readbudget.measure(shop.unique, range(50))
"""


@pytest.fixture
def shell(pytester, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return lambda commands: subprocess.run(["sh", "-ec", commands], capture_output=True, text=True)


def test_the_workflow_judges_a_change_and_sums_it_up(shell, shop, tmp_path):
    Path("test_scan.py").write_text(TEST.format(10))
    Path("test_shop.py").write_text(ORDINARY)
    shell(f"git init -b main; {UPDATE} {COMMIT}; git update-ref refs/remotes/origin/main HEAD").check_returncode()
    for regressed in False, True:
        shop(regressed)
        shell(f"{COMMIT} --allow-empty").check_returncode()
        assert shell(CHECK).returncode == regressed
        assert shell(STEPS[-1]["run"]).returncode == regressed
        summary = (tmp_path / "summary.md").read_text()
        assert ("INCREASED" in summary) == ("test_unique" in summary) == ("test_measured" in summary) == regressed


@pytest.mark.parametrize(("n", "status"), [(10, 0), (30, 1)])
def test_a_blown_budget_fails_its_notebook(shell, n, status):
    sources = ["%load_ext readbudget_ipy", "%%patterntest\n" + TEST.format(n)]
    Path("notebooks").mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources))), "notebooks/a.ipynb")
    result = shell(NOTEBOOKS)
    assert result.returncode == status and ("limit exceeded" in result.stderr) == bool(status)
