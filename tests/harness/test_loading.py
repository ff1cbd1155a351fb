import pickle
import sys

import cloudpickle
import pytest

from readbudget import run
from readbudget.harness.loading.suite import load_cell, load_path
from readbudget.harness.options import Options
from readbudget.harness.running import run_suite
from support import totals

TEST = """from readbudget import *

@patterntest
def café():
    numbers = cell([1, 2])
    yield step.assertion(lambda: sum(numbers.get()) == 3)
"""
TIGHT = 'read_budgets = {"steps": {"total": 2}}\n'


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + TEST).replace("\n", "\r\n").encode(),
        ("# coding: latin-1\n" + TEST).encode("latin-1"),
        TEST.replace("\n", "\r").encode(),
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    path = tmp_path / "mes tests" / "Été 2.PY"
    path.parent.mkdir()
    path.write_bytes(content)
    report = run(path)
    assert report.passed, report
    assert totals(report) == [0, 3]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot be read"),
        (TEST.encode("utf-16"), "Save it as UTF-8"),
        (b"x = 1\ndef broken(:\n", "case.py:2"),
        (b"x = '\x1b[2J' +\n", r"'\x1b[2J'"),
        (b"x = 1\n", "No tests were found"),
        (b"import sys\nsys.exit(0)\n", "SystemExit"),
        (b"from readbudget import *\ncell(1)\n", "outside a transaction"),
        ((TEST + TEST).encode(), "2 tests are named"),
        ((TEST + "fetch_mocks = []").encode(), "fetch_mocks must be a dict"),
    ],
)
def test_a_bad_file_fails_with_its_cause(tmp_path, content, words):
    path = tmp_path / "case.py"
    if content is not None:
        path.write_bytes(content)
    report = run(path)
    assert not report.passed
    [message] = report.failures["message"]
    assert words in message
    assert str(tmp_path) not in message
    assert "suite.py" not in message


def test_neighbours_are_imported_afresh_and_their_tests_are_not_run(tmp_path):
    (tmp_path / "case.py").write_text("from neighbour import *\n" + TEST.replace("[1, 2]", "NUMBERS"), "utf-8")
    other = "\nfrom readbudget import *\n@patterntest\ndef other():\n    return None\n"
    before = list(sys.path), set(sys.modules)
    for numbers, passes in (("[1, 2]", True), ("[1, 2, 3]", False)):
        (tmp_path / "neighbour.py").write_text(f"NUMBERS = {numbers}{other}")
        assert run(tmp_path / "case.py").passed == passes
    assert sys.path == before[0]
    assert not [name for name in set(sys.modules) - before[1] if name.startswith(("neighbour", "_patterntest"))]


def test_a_file_in_a_package_can_import_relatively(tmp_path):
    package = tmp_path / "shop"
    package.mkdir()
    (package / "__init__.py").write_text("NUMBERS = [3]")
    (package / "case.py").write_text("from . import NUMBERS\n" + TEST.replace("[1, 2]", "NUMBERS"), "utf-8")
    assert run(package / "case.py").passed


@pytest.mark.parametrize(
    ("line", "passes", "noted"), [("", True, True), ("read_budgets = read_budgets\n", False, False)]
)
def test_a_cell_applies_only_the_declaration_that_it_assigns(line, passes, noted):
    notebook = {"read_budgets": {"steps": {"total": 2}}}
    report = run_suite(load_cell(line + TEST, "<cell>", notebook), Options())
    assert (report.passed, "was not used" in str(report)) == (passes, noted)
    assert list(notebook) == ["read_budgets"]


def test_a_suite_survives_pickling_with_its_budgets(tmp_path):
    (tmp_path / "case.py").write_text(TIGHT + TEST, "utf-8")
    suite = pickle.loads(cloudpickle.dumps(load_path(tmp_path / "case.py")))
    assert run_suite(suite, Options()).failures["kind"].tolist() == ["total"]
