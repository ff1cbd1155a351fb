"""A helper in a folder of tests has steps and no `@patterntest`. That is no mistake, even if a run never imports it."""

import pytest

from readbudget.cli import main
from readbudget.report.report import Report

STEPS = "from readbudget import step\ndef settle(): yield step.settle()\n"


def two_tests(statement):
    return f"from readbudget import *\n@patterntest\ndef one(): return []\n@patterntest\ndef other(): {statement}\n"


@pytest.mark.parametrize(
    ("files", "lost"),
    [
        ({"a.py": two_tests("import b"), "b.py": STEPS}, []),
        ({"a.py": two_tests("import p.b"), "p/b.py": "import c, a", "c.py": STEPS}, []),
        ({"p/a.py": two_tests("from . import b"), "p/__init__.py": "", "p/b.py": STEPS}, []),
        ({"a.py": two_tests("pass"), "p/conftest.py": "from b import settle", "p/b.py": STEPS}, []),
        ({"a.py": two_tests("pass"), "conftest.py": "def (", "b.py": STEPS}, ["b.py"]),
        ({"p/a.py": two_tests("import b"), "p/b.py": STEPS, "q/b.py": STEPS}, ["q/b.py"]),
        ({"a.py": two_tests("from shop import b"), "b.py": STEPS}, ["b.py"]),
        ({"a.py": two_tests("from p import b"), "p.py": "b = 1", "b.py": STEPS}, ["b.py"]),
        ({"a.py": two_tests("pass"), "unused.py": "import b", "b.py": STEPS}, ["b.py"]),
    ],
)
def test_a_file_that_a_left_out_test_or_a_conftest_imports_is_a_helper(tmp_path, monkeypatch, files, lost):
    monkeypatch.chdir(tmp_path)
    for name, source in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
    status = main(["test", ".", "-k", "one", "--json", "r.json"])
    assert [measurement.path for measurement, _ in Report.load("r.json").parts if measurement.problems] == lost
    assert status == (2 if lost else 0)


def test_a_linked_folder_is_searched_once(tmp_path):
    top, other = tmp_path / "top", tmp_path / "other"
    top.mkdir(), other.mkdir()
    (other / "a.py").write_text(two_tests("return []"))
    (tmp_path / "outside.py").write_text(two_tests("return []"))
    for name, target in {"first": other, "second": other, "itself": top, "up": tmp_path}.items():
        (top / name).symlink_to(target)
    assert main(["test", str(top), "--json", str(tmp_path / "r.json")]) == 0
    assert len(Report.load(tmp_path / "r.json").parts) == 1
