"""Install as a user would, into new environments outside the checkout, and use every entry point there.

This downloads the dependencies twice, so `make test` does not collect it: `make check-install` runs it.
"""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]
TOP_LEVEL = {"readbudget", "readbudget_ipy", "pytest_readbudget.py", "readbudget_options.py"}
TOP_LEVEL |= {"readbudget_witness.py", "readbudget_witness.pth"}

CART = """
from readbudget import cell, computed, h, handler, mount, patterntest, step

read_budgets = {"steps": {"total": LIMIT}}

@patterntest
def cart():
    lines = cell([{"price": 2, "qty": 1} for _ in range(100)], name="lines")
    total = computed(lambda: sum(line["price"] * line["qty"] for line in lines.get()), name="total")

    @handler
    def set_qty(index, qty):
        lines.get()[index]["qty"] = qty

    mount(h("p", total))
    yield step.action(set_qty, 0, 5)
"""
FITS, TOO_TIGHT = CART.replace("LIMIT", "304"), CART.replace("LIMIT", "303")


def output_of(*command, cwd, status=0):
    # Nothing may lead back to the checkout or to its environment.
    leads_back = ("PYTHON", "VIRTUAL_ENV", "JUPYTER", "PYTEST", "GIT_DIR", "GIT_INDEX_FILE")
    env = {name: value for name, value in os.environ.items() if not name.startswith(leads_back)}
    if isinstance(command[0], Path):
        env["PATH"] = os.pathsep.join([str(command[0].parent), env["PATH"]])
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=1200)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source distribution, so that is checked too."""
    folder = tmp_path_factory.mktemp("dist")
    output_of(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A new repository, in which the working tree is committed as it stands."""
    folder = tmp_path_factory.mktemp("repository")
    output_of("git", "init", folder, cwd=folder)
    git = ["git", f"--git-dir={folder}/.git", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email=test"]
    output_of(*git, "add", ".", cwd=ROOT)
    output_of(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "The working tree", cwd=ROOT)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module", params=["wheel", "git_url"])
def scripts(request, tmp_path_factory):
    """The `bin` of a new environment: our package and its declared dependencies, pytest, and a kernel to run."""
    source = request.getfixturevalue(request.param)
    folder = tmp_path_factory.mktemp(request.param)
    output_of(sys.executable, "-m", "venv", folder, cwd=folder)
    install = [folder / "bin" / "python", "-m", "pip", "install", "--quiet", "--no-compile"]
    output_of(*install, source, "pytest", "ipykernel", "nbclient", cwd=folder)
    return folder / "bin"


def test_the_wheel_holds_every_source_file_and_nothing_else(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert {name.split("/")[0] for name in packed} == TOP_LEVEL
    sources = [*(ROOT / "runtime").rglob("*.py"), *(ROOT / "readbudget_ipy").rglob("*.py")]
    expected = {path.relative_to(ROOT).as_posix().removeprefix("runtime/") for path in sources}
    assert packed >= expected | {"readbudget/py.typed", "readbudget_ipy/py.typed"}


def test_nothing_is_installed_as_runtime(scripts, tmp_path):
    assert "No module named 'runtime'" in output_of(scripts / "python", "-c", "import runtime", cwd=tmp_path, status=1)
    where = output_of(scripts / "python", "-c", "import readbudget; print(readbudget.__file__)", cwd=tmp_path)
    assert Path(where.strip()).is_relative_to(scripts.parent)


def test_the_demo(scripts, tmp_path):
    said = output_of(scripts / "readbudget", "demo", cwd=tmp_path)
    for verdict in ("PASSED tasks", "FAILED cart", "FAILED inbox"):
        assert verdict in said


def test_a_python_that_a_command_starts_has_a_witness(scripts, tmp_path):
    (tmp_path / "job.py").touch()
    (tmp_path / "run.sh").write_text("python job.py")
    measures = "import os, readbudget; readbudget.measure(os.system, 'sh run.sh', read_budget={'total': 9})"
    assert "a command ran it" in output_of(scripts / "python", "-c", measures, cwd=tmp_path, status=1)


def test_the_pytest_plugin(scripts, tmp_path):
    (tmp_path / "test_fits.py").write_text(FITS)
    (tmp_path / "test_too_tight.py").write_text(TOO_TIGHT)
    said = output_of(scripts / "pytest", cwd=tmp_path, status=1)
    assert "1 failed, 1 passed" in said
    assert "total 304 > limit 303" in said


def test_the_pytest_plugin_under_an_old_pluggy(wheel, tmp_path):
    output_of(sys.executable, "-m", "venv", "old", cwd=tmp_path)
    python = tmp_path / "old" / "bin" / "python"
    output_of(
        python, "-m", "pip", "install", "pytest==7.0.1", "pluggy==1.0.0", "sortedcontainers", "filelock", cwd=tmp_path
    )
    output_of(python, "-m", "pip", "install", "--no-deps", wheel, cwd=tmp_path)
    (tmp_path / "test_other.py").write_text("def two(): return 2\ndef test_other(): assert two() == 2")
    assert "1 passed" in output_of(python, "-m", "pytest", cwd=tmp_path)
    (tmp_path / "test_too_tight.py").write_text(TOO_TIGHT)
    said = output_of(
        python, "-m", "pytest", "--readbudget-baseline=r.txt", "--readbudget-update", cwd=tmp_path, status=1
    )
    assert "1 failed, 1 passed" in said and "total 304 > limit 303" in said
    assert "test_other.py::test_other accesses=0 calls=1" in (tmp_path / "r.txt").read_text()


def test_the_magic_and_the_widgets_in_a_kernel(scripts, tmp_path):
    def execute(name, *cells, status=0):
        cells = [nbformat.v4.new_code_cell(code) for code in ("%load_ext readbudget_ipy", *cells)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / name)
        return output_of(scripts / "jupyter", "execute", "--inplace", name, cwd=tmp_path, status=status)

    execute(
        "fits.ipynb",
        f"%%patterntest --plot{FITS}",
        f"%%patterntest --tune{FITS}",
        "import readbudget_ipy as r; r.demo()",
    )
    _, plotted, tuned, dashboard = (
        json.dumps(cell.outputs) for cell in nbformat.read(tmp_path / "fits.ipynb", 4).cells
    )
    assert "PASSED cart" in plotted and "image/png" in plotted
    assert "widget-view" in tuned and "widget-view" in dashboard
    assert "1 of 1 limit exceeded" in execute("too_tight.ipynb", f"%%patterntest{TOO_TIGHT}", status=1)
