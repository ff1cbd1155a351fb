import pytest

from readbudget import Report, compare
from readbudget.budgets.judge import Part
from readbudget.pytest import outcome

SIZES = """
read_budgets = {"steps": {"total": 10}}

@pytest.mark.parametrize("n", [3, 20, 1, 2])
@patterntest
def cart(n, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield scan(n)
"""
PASSING = "@patterntest\ndef fine(): yield scan(1)\n"


def steps(report):
    return [(test.title, test.intervals[1].total, test.passed) for test in report.verdict.tests]


def test_the_saved_report_is_the_same_under_xdist(pytester, module):
    module(SIZES)
    module(PASSING, name="test_other")
    pytester.runpytest("--readbudget-json", "out/one.json").assert_outcomes(passed=4, failed=1)
    result = pytester.runpytest_subprocess("-pxdist", "-n", "2", "--readbudget-json", "out/two.json")
    result.assert_outcomes(passed=4, failed=1)
    result.stdout.fnmatch_lines(["readbudget: 5 pattern tests ran, 4 limits enforced, 1 test with no budgets*"])
    one, two = Report.load("out/one.json"), Report.load("out/two.json")
    carts = [(f"cart[{n}]", n + 1, n < 10) for n in (3, 20, 1, 2)]
    assert steps(one) == steps(two) == [*carts, ("fine", 2, True)]
    assert [part.measurement.path for part in two.parts] == ["test_it.py", "test_other.py"]
    assert "10 unchanged" in str(compare(one, two)) and "parameters" not in str(compare(one, two))


def test_limits_are_packed_once_for_all_the_tests_that_ran_under_them(pytester, module, monkeypatch):
    module(
        """
        read_budgets = {"steps": {"total": 10}}

        @pytest.fixture(params=[10, 10, 10, 2, 10])
        def limit(request):
            read_budgets["steps"]["total"] = request.param

        @patterntest
        def cart(limit):
            yield scan(5)
        """
    )
    packed, pack = [], outcome.pack
    monkeypatch.setattr(outcome, "pack", lambda value: packed.append(type(value)) or pack(value))
    pytester.runpytest_inprocess("--readbudget-json=out.json").assert_outcomes(passed=4, failed=1)
    assert packed.count(Part) == 3
    saved = [(part.declaration.steps.total, len(part.measurement.tests)) for part in Report.load("out.json").parts]
    assert saved == [(10, 4), (2, 1)]


def test_no_traceback_is_laid_out_for_a_diagnostic_to_replace(pytester, suite, monkeypatch):
    suite("@pytest.mark.read_budget(total=0)\ndef test_over(): shop.first([1])\ndef test_wrong(): shop.first([])")
    shown, usual = [], pytest.Function.repr_failure
    monkeypatch.setattr(
        pytest.Function, "repr_failure", lambda item, info: shown.append(info.type) or usual(item, info)
    )
    pytester.runpytest_inprocess().assert_outcomes(failed=2)
    assert shown == [pytest.fail.Exception, IndexError]


@pytest.mark.parametrize(
    ("source", "options", "problem"),
    [
        ("@patterntest\ndef cart(no_such_fixture): return []", [], "failed in pytest's setup phase"),
        ("class Shop:\n    @patterntest\n    def cart(self): return []", [], "failed in pytest's call phase"),
        ("import no_such_module_anywhere", ["--continue-on-collection-errors"], "could not collect"),
        ("def test_other(): assert False", ["-x"], "stopped early"),
        ("def test_other(): pytest.exit('enough')", [], "stopped early"),
        ("@patterntest\ndef cart(): __import__('os')._exit(1)", ["-pxdist", "-n", "1"], "crashed"),
    ],
    ids=["fixture", "refused", "collection", "exit first", "interrupted", "crash"],
)
def test_a_run_that_lost_a_test_is_not_saved_as_passed(pytester, module, source, options, problem):
    module(PASSING, name="test_a")
    module(source, name="test_b")
    run = pytester.runpytest_subprocess if "-n" in options else pytester.runpytest
    run("--readbudget-json=r.json", *options)
    report = Report.load("r.json")
    assert steps(report) == [("fine", 2, True)]
    assert not report.passed and problem in str(report)


def test_an_earlier_report_never_outlives_a_run(pytester, module):
    module(PASSING + "def test_other(): assert True")
    pytester.runpytest("--readbudget-json=r.json")
    pytester.runpytest("--readbudget-json=r.json", "--collect-only")
    assert Report.load("r.json").passed
    pytester.runpytest("--readbudget-json=r.json", "-k", "other")
    assert "No test ran" in str(Report.load("r.json"))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--readbudget-json=test_it.py", "needs a file to write"),
        ("--readbudget-json=", "needs a file to write"),
        ("--readbudget-json=test_it.py/r.json", "Not a directory"),
        ("--readbudget-timeout=0", "above 0"),
    ],
)
def test_a_bad_option_is_a_usage_error(pytester, module, option, message):
    path = module(PASSING)
    result = pytester.runpytest(option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR and message in result.stdout.str() + result.stderr.str()
    assert PASSING.strip() in path.read_text()


@pytest.mark.parametrize("options", [[], ["--readbudget-baseline=reads.txt", "--readbudget-update"]])
def test_a_call_that_breaks_its_budget_is_saved_and_fails_the_report(pytester, module, options):
    source = PASSING + "def test_sum(): measure(sum, [1] * {}, read_budget=dict(total=10))"
    for name, n in [("before", 10), ("after", 500)]:
        module(source.format(n))
        pytester.runpytest(f"--readbudget-json={name}.json", *options)
    before, after = Report.load("before.json"), Report.load("after.json")
    assert before.passed and not after.passed
    change = compare(before, after)
    assert change.intervals["difference"].max() == 500 - 10
    assert "test_sum failed in pytest's call phase (in the later run)." in str(change)
