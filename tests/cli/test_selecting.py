import pytest

from readbudget.cli import main
from readbudget.report.report import Report

TEST = "from readbudget import *\n@patterntest\ndef t(): return []\n"
BUDGETS = "read_budgets = {}\n"
STEPS = "from readbudget import step\ndef t(): yield step.settle()\n"


@pytest.mark.parametrize(
    ("files", "selected"),
    [
        ({"a.py": BUDGETS, "b.py": "READ_BUDGETS: {}", "c.py": STEPS}, ["a.py", "b.py", "c.py"]),
        ({"a.py": "import readbudget as rb\ndef t(): yield rb.step.settle()"}, ["a.py"]),
        ({"a.py": "from readbudget import step as s\ndef t(): yield s.settle()"}, ["a.py"]),
        ({"a.py": "from readbudget import measure\ndef f(step): read_budgets = step.action"}, []),
        ({"a.py": "from readbudget import step\ndef t(): yield step.click('Add')"}, ["a.py"]),
        ({"a.py": "__import__('b')\n" + TEST, "b.py": STEPS}, ["a.py"]),
        ({"a.py": "from b import read_budgets\n" + TEST, "b.py": BUDGETS}, ["a.py"]),
        ({"a.py": "import b\n" + TEST, "b.py": "from p.c import *", "p/c.py": STEPS}, ["a.py"]),
        (
            {"p/q/a.py": "from .. import b\n" + TEST, "p/b.py": STEPS, "p/__init__.py": BUDGETS, "p/q/__init__.py": ""},
            ["p/q/a.py"],
        ),
        ({"a.py": "from b import read_budgets", "b.py": BUDGETS}, ["a.py"]),
        ({"a.py": "import b\n" + STEPS, "b.py": "import a\n" + STEPS}, ["a.py"]),
        ({"p/a.py": "import b\n" + TEST, "p/b.py": BUDGETS, "q/b.py": STEPS}, ["p/a.py", "q/b.py"]),
        ({"a.py": "from shop import b\n" + TEST, "b.py": STEPS}, ["a.py", "b.py"]),
    ],
)
def test_files_that_lost_their_decorator_are_selected_but_helpers_are_not(tmp_path, monkeypatch, files, selected):
    monkeypatch.chdir(tmp_path)
    for name, source in (files | {"good.py": TEST}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    main(["test", ".", "--json", "r.json"])
    assert sorted(measurement.path for measurement, _ in Report.load("r.json").parts) == sorted([*selected, "good.py"])


@pytest.mark.parametrize(("decorator", "message"), [("", "Put @patterntest above"), ("@paterntest", "NameError")])
def test_the_mistake_is_reported(cli, write, decorator, message):
    write("good.py", ("n=100", "n=1"))
    write("lost.py", ("@patterntest", decorator))
    done = cli("test", ".")
    assert done.returncode == 2 and "lost.py" in done.stdout and message in done.stdout
