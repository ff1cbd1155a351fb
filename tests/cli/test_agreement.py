"""`readbudget test` runs what pytest runs, or fails and says why it cannot."""

import re

import pytest

from readbudget import Report, run, sweep
from readbudget.cli import main

HEAD = "import pytest\nfrom readbudget import *\n"
BUDGETS = 'read_budgets = {"steps": {"total": 10}}\n'
SCAN = """@patterntest
def scan(n=1, m=0):
    rows = cell(list(range(n + m)))
    yield step.assertion(lambda: sum(rows.get()) >= 0)
"""


@pytest.fixture
def both(pytester, capsys):
    """The title and verdict of each test under the command line, which must be pytest's too."""

    def both(path="test_it.py"):
        main(["test", path, "--json", "cli.json"])
        pytester.runpytest_subprocess(path, "-p", "pytest_readbudget", "--readbudget-json=pytest.json")
        ours, theirs = (Report.load(name).verdict for name in ("cli.json", "pytest.json"))
        found = sorted((test.title, test.passed) for test in ours.tests)
        assert (found, ours.passed) == (sorted((test.title, test.passed) for test in theirs.tests), theirs.passed)
        return dict(found)

    return both


@pytest.fixture(autouse=True)
def no_other_plugins(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ('@pytest.mark.parametrize("n", [1, pytest.param(99, id="big")])', {"scan[1]": True, "scan[big]": False}),
        (
            '@pytest.mark.parametrize("n, m", zip([1, 9], [2, 9]), ids=["a", None])',
            {"scan[a]": True, "scan[9-9]": False},
        ),
        ('@pytest.mark.parametrize(argnames=["n"], argvalues=[[99]], ids=hex)', {"scan[0x63]": False}),
        (
            'pytestmark = pytest.mark.parametrize("m", [0, 5])\n@pytest.mark.parametrize("n", [7])',
            {"scan[7-0]": True, "scan[7-5]": False},
        ),
    ],
)
def test_parametrize(pytester, both, marks, expected):
    pytester.makepyfile(test_it=f"{HEAD}{BUDGETS}{marks}\n{SCAN}")
    assert both() == expected


def test_a_parameter_that_is_given_or_swept_is_not_varied(pytester):
    marks = '@pytest.mark.parametrize("n", [1, 2])\n@pytest.mark.parametrize("m", iter([3, 4]))\n'
    path = pytester.makepyfile(HEAD + marks + SCAN)
    assert [test.title for test in run(path, params={"n": 5}).verdict.tests] == ["scan[3]", "scan[4]"]
    assert [len(report.verdict.tests) for report in sweep(path, n=[10, 20]).reports.values()] == [2, 2]


@pytest.mark.parametrize(
    ("mark", "words"),
    [
        ('parametrize("n", [1], indirect=True)', "Run it with pytest"),
        ('parametrize("database", [1])', "Run it with pytest"),
        ('usefixtures("database")', "Run it with pytest"),
        ('parametrize("n", [])', "no values"),
        ('parametrize("n, m", [1])', "cannot be read"),
    ],
)
def test_what_only_pytest_can_run_fails(pytester, mark, words):
    report = run(pytester.makepyfile(f"{HEAD}@pytest.mark.{mark}\n{SCAN}"))
    assert not report.passed and words in str(report)


@pytest.mark.parametrize(("own", "expected"), [("", {}), ("from conftest import read_budgets\n", {"scan": True})])
def test_budgets_in_a_conftest(pytester, both, capsys, own, expected):
    pytester.makeconftest(BUDGETS)
    pytester.makepyfile(**{"deep/test_it": HEAD + own + SCAN})
    assert both("deep/test_it.py") == expected
    assert bool(re.search(r"read_budgets in \.\..conftest\.py is not enforced", str(run("deep/test_it.py")))) == (
        not own
    )


def test_a_conftest_outside_the_project_has_no_bearing(pytester):
    pytester.makeconftest(BUDGETS)
    path = pytester.makepyfile(**{"project/test_it": HEAD + SCAN})
    path.with_name("pytest.ini").touch()
    assert run(path).passed


def test_an_imported_test_runs_once_under_its_own_budgets(pytester, both):
    pytester.makepyfile(patterns=HEAD + BUDGETS + SCAN.replace("n=1", "n=99"))
    pytester.makepyfile(test_it=f"{HEAD}from patterns import scan\n@patterntest\ndef own(): return []")
    assert both() == {"own": True, "scan": False}
    main(["test", ".", "--json", "all.json"])
    assert len(Report.load("all.json").verdict.tests) == 2


def test_budgets_beside_an_imported_test_are_not_ignored(pytester, capsys):
    pytester.makepyfile(patterns=HEAD + SCAN)
    pytester.makepyfile(test_it=f"{HEAD}{BUDGETS}from patterns import scan\n@patterntest\ndef own(): return []")
    assert main(["test", "test_it.py"]) == 1 and "`scan` is imported" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("marks", "passes"),
    [
        ("@pytest.mark.read_budget(total=5)\n", False),
        ("pytestmark = pytest.mark.read_budget(total=5)\n", False),
        (BUDGETS + "pytestmark = pytest.mark.read_budget(total=5)\n", True),
        ("@pytest.mark.read_budget(baseline=False)\n", True),
    ],
)
def test_the_marker_on_a_pattern_test(pytester, marks, passes):
    path = pytester.makepyfile(test_it=HEAD + marks + SCAN)
    assert run(path).passed == (pytester.runpytest_subprocess("-p", "pytest_readbudget").ret == 0) == passes


def test_a_factorys_budgets_are_not_ignored(pytester):
    factory = "def make():\n" + "".join(f"    {line}\n" for line in SCAN.splitlines()) + "    return scan"
    pytester.makepyfile(factories=HEAD + BUDGETS + factory)
    assert "factories is not enforced" in str(run(pytester.makepyfile("from factories import make\nscan = make()")))
