"""Skips, expected failures, the debugger and the terminal treat a pattern test as they do any other."""

import sys

import pytest

RAISING = """
read_budgets = {{"steps": {{"total": 10}}}}

{mark}
@patterntest
def cart():
    {before}
    @handler
    def pay(amount):
        {statement}
    yield step.action(pay, 7)
"""


def raising(statement, mark="", before=""):
    return RAISING.format(statement=statement, mark=mark, before=before)


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        (raising("pass", before="raise __import__('unittest').SkipTest('no')"), "skipped"),
        (raising("pytest.skip('no')"), "skipped"),
        (raising("pytest.xfail('no')"), "xfailed"),
        (raising("pytest.skip('no')", before="yield step.assertion(lambda: False)"), "failed"),
        (raising("1 / 0", "@pytest.mark.xfail(raises=ZeroDivisionError)"), "xfailed"),
        (raising("1 / 0", "@pytest.mark.xfail(raises=KeyError)"), "failed"),
        (raising("1 / 0", "@pytest.mark.xfail(raises=ZeroDivisionError)", "yield scan(99)"), "failed"),
        (raising("pass", "@pytest.mark.xfail(raises=BudgetExceeded)", "yield scan(99)"), "xfailed"),
    ],
    ids=["SkipTest", "skip", "xfail", "skip after a failure", "raises", "raises another", "over first", "over"],
)
def test_outcomes(pytester, module, source, outcome):
    module(source)
    pytester.runpytest().assert_outcomes(**{outcome: 1})


def test_exit_ends_the_run(pytester, module):
    module(raising("pytest.exit('enough', 7)") + "def test_later(): assert False")
    result = pytester.runpytest()
    assert result.ret == 7
    result.assert_outcomes()


def debug(pytester, option, commands):
    return pytester.run(
        sys.executable, "-m", "pytest", option, stdin="".join(f"{each}\n" for each in commands).encode()
    )


def test_pdb_opens_in_the_function_that_raised(pytester, module):
    module(raising("1 / 0"))
    result = debug(pytester, "--pdb", ["p amount * 111", "continue"])
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["FAILED cart*", "> *test_it.py(*)pay()", "*777"])


@pytest.mark.parametrize("ending", ["yield scan(n)", "return [scan(n)]"])
def test_trace_stops_in_the_test_and_lets_it_pass(pytester, module, ending):
    module(f"@patterntest\ndef cart():\n    n = 7\n    {ending}")
    result = debug(pytester, "--trace", ["next", "p n * 111", "continue"])
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["> *test_it.py(*)cart()", "*777"])


@pytest.mark.parametrize("options", [[], ["-pxdist", "-n1"]])
def test_a_console_without_block_characters_gets_plain_bars(pytester, module, monkeypatch, options):
    module(raising("pass", before="yield scan(99)") + "@patterntest\ndef fine(): yield scan(5)")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    output = pytester.runpytest_subprocess("-rP", *options).stdout.str()
    assert "#|########" in output and "#####....|" in output and "\\u" not in output
