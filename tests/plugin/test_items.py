import os
import shlex
import sys
from pathlib import Path

import pytest

import readbudget

BUDGETED = """
read_budgets = {"steps": {"total": 10}}

@patterntest
def small():
    yield scan(9)

@patterntest
def test_large():
    yield scan(10)
"""


def test_any_name_is_collected_and_fails_with_the_usual_diagnostic(pytester, module):
    path = module(BUDGETED)
    result = pytester.runpytest()
    result.assert_outcomes(passed=1, failed=1)
    diagnostic = str(readbudget.run(path)).partition("FAILED test_large")[2].partition("\n\nFAILED:")[0]
    assert "total 11 > limit 10" in diagnostic and diagnostic in result.stdout.str()
    assert "pytest_items.py" not in result.stdout.str()
    result.stdout.fnmatch_lines(["readbudget: 2 pattern tests ran, 2 limits enforced"])
    pytester.runpytest("-k", "small").assert_outcomes(passed=1, deselected=1)


def test_marks_work_above_and_below(pytester, module):
    module("""
        read_budgets = {"steps": {"total": 10}}

        @pytest.mark.skip
        @patterntest
        def above(): yield scan(99)

        @patterntest
        @pytest.mark.xfail(strict=True)
        def below(): yield scan(99)

        @pytest.mark.parametrize("a", [1, 2])
        @patterntest
        @pytest.mark.parametrize("b", [3, 8])
        def both(a, b): yield scan(a + b)

        @patterntest(expect_fail="total")
        def control(): yield scan(99)
    """)
    pytester.runpytest().assert_outcomes(passed=4, failed=1, skipped=1, xfailed=1)
    pytester.runpytest("-m", "xfail").assert_outcomes(xfailed=1, deselected=6)


def test_fixtures_and_parameters_are_arguments(pytester, module):
    module("""
        read_budgets = {"aggregate": "each", "steps": {"total": 10}}

        @pytest.fixture(params=[1, 2])
        def extra(request): return request.param

        @pytest.mark.parametrize("n", [7, 8])
        @patterntest(participants=["alice", "bob"])
        def room(who, extra, tmp_path, n=1000, kept="default"):
            assert who in ("alice", "bob") and tmp_path.is_dir() and kept == "default"
            yield scan(n + extra)
    """)
    result = pytester.runpytest()
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["FAILED room[[]2-8[]]: 2 of 2 limits exceeded"])


def test_a_skip_in_the_body_skips_but_excuses_no_failure(pytester, module):
    module("""
        read_budgets = {"steps": {"total": 10}}

        @patterntest
        def early():
            pytest.importorskip("no_such_module_anywhere")
            return []

        @pytest.mark.parametrize("n", [1, 99])
        @patterntest
        def late(n):
            yield scan(n)
            pytest.skip("enough")
    """)
    pytester.runpytest().assert_outcomes(skipped=2, failed=1)


@pytest.mark.parametrize("program", [["pytest"], ["python", "-m", "pytest"]])
def test_the_reproduction_command_reruns_that_case_alone(pytester, module, monkeypatch, program):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    source = """
        read_budgets = {"steps": {"total": 10}}

        @pytest.mark.parametrize("n", [1, pytest.param(50, id="it's $big")])
        @patterntest
        def cart(n): yield scan(n)
    """
    module(source, name="my tests/test_it")
    lines = pytester.run(*program, "--readbudget-lines", "--readbudget-timeout=5").outlines
    command = shlex.split(lines[lines.index("To reproduce:") + 1])
    again = pytester.run(*command)
    again.assert_outcomes(failed=1)
    assert command[: len(program)] == program and "Accesses by line" in again.stdout.str()


def test_unbudgeted_tests_are_measured_only_on_request(pytester, module):
    module("@patterntest\ndef free(): yield scan(41)")
    pytester.runpytest("-rP").stdout.fnmatch_lines(["*no budgets declared: not measured"])
    pytester.runpytest("--readbudget-accounting").stdout.fnmatch_lines(["*measured only", "step 1 scan* 42 *"])


def test_a_failed_assert_costs_what_it_does_elsewhere(pytester, module):
    path = module("""
        @patterntest
        def cart():
            rows = cell(list(range(50)))
            def check():
                assert rows.get() == [0]
            yield step.assertion(check)
    """)
    pytester.runpytest("--readbudget-json=r.json").assert_outcomes(failed=1)
    here, there = readbudget.Report.load("r.json"), readbudget.run(path)
    assert [each.total for each in here.verdict.tests[0].intervals] == [
        each.total for each in there.verdict.tests[0].intervals
    ]


NEVER_RUN = "@patterntest\ndef {}(*_): yield step.settle()\n"
SWALLOW = """
import contextlib, functools
def swallow(wraps):
    def decorate(fn):
        def wrapper():
            with contextlib.suppress(Exception):
                fn()
        return functools.wraps(fn)(wrapper) if wraps else wrapper
    return decorate
"""


def in_class(head, above=""):
    return f"import unittest\nclass {head}:\n" + "".join(f"    {line}\n" for line in (above + NEVER_RUN).splitlines())


@pytest.mark.parametrize("name", ["cart", "test_cart"])
@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (in_class("TestShop"), "inside a class"),
        (in_class("TestShop", "@staticmethod\n"), "inside a class"),
        (in_class("Shop"), "inside a class"),
        (in_class("Shop(unittest.TestCase)"), "inside a class"),
        (SWALLOW + "@swallow(True)\n" + NEVER_RUN, "wrapped by another decorator"),
        (SWALLOW + "@swallow(False)\n" + NEVER_RUN, "wrapped by another decorator"),
        ("import functools\n@functools.cache\n" + NEVER_RUN, "wrapped by another decorator"),
    ],
    ids=["test class", "static", "plain class", "unittest", "wraps", "bare wrapper", "cache"],
)
def test_what_cannot_be_run_fails(pytester, module, source, reason, name):
    module(source.format(name))
    result = pytester.runpytest()
    assert result.ret == 1 and "passed" not in result.parseoutcomes()
    assert reason in result.stdout.str()


@pytest.mark.parametrize("body", ["yield step.settle()", "return []"])
def test_nothing_passes_with_the_plugin_disabled(pytester, module, monkeypatch, body):
    module(f"@patterntest\ndef test_cart(): {body}")
    monkeypatch.delenv("PYTEST_PLUGINS")
    result = pytester.runpytest()
    assert result.ret != 0 and "passed" not in result.parseoutcomes()


def test_an_imported_test_runs_under_its_own_budgets(pytester, module):
    module(BUDGETED, name="patterns")
    pytester.makepyfile(test_it="from patterns import small, test_large")
    pytester.runpytest().assert_outcomes(passed=1, failed=1)
    pytester.makepyfile(test_it="from patterns import small\nread_budgets = {'steps': {'total': 0}}")
    result = pytester.runpytest()
    result.assert_outcomes(failed=1)
    assert "would be ignored" in result.stdout.str()


def test_a_bad_declaration_fails_every_test(pytester, module):
    module(BUDGETED.replace("steps", "step"))
    result = pytester.runpytest()
    result.assert_outcomes(failed=2)
    assert "Did you mean 'steps'" in result.stdout.str()


def test_other_variables_are_left_untouched(pytester, module):
    module("""
        from unittest.mock import MagicMock, call

        class Proxy:
            def __call__(self): ...
            def __getattr__(self, name):
                assert name != "__wrapped__"
                raise AttributeError(name)

        proxy, mock = Proxy(), MagicMock()

        class TestOrdinary:
            def test_it(self): assert measure(sum, [1, 2]).value == 3
    """)
    pytester.runpytest().assert_outcomes(passed=1)


def test_other_projects_load_nothing_of_ours(pytester):
    pytester.makeconftest(
        "import atexit, sys\natexit.register(lambda: print([m for m in sys.modules if 'readbudget' in m]))"
    )
    pytester.makepyfile("def test_other(): assert 1 + 1 == 2")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1)
    assert (
        result.outlines[-1] == "['readbudget_options', 'pytest_readbudget']"
        and "readbudget:" not in result.stdout.str()
    )


@pytest.mark.parametrize(
    ("own", "passed", "words"),
    [
        ("", 0, "read_budgets in conftest.py is not enforced"),
        ("from conftest import read_budgets", 1, "1 limit enforced"),
        ("read_budgets = {}", 1, "read_budgets in conftest.py does not apply"),
    ],
)
def test_budgets_in_a_conftest_are_never_silently_ignored(pytester, module, own, passed, words):
    pytester.makeconftest('read_budgets = {"steps": {"total": 10}}')
    module(f"{own}\n@patterntest\ndef small(): yield scan(1)")
    result = pytester.runpytest("-rP")
    result.assert_outcomes(passed=passed, failed=1 - passed)
    assert words in result.stdout.str()


def test_another_folders_conftest_has_no_bearing(pytester, module):
    pytester.makepyfile(**{"other/conftest": "read_budgets = {}", "other/test_plain": "def test_plain(): pass"})
    module("@patterntest\ndef small(): yield scan(1)")
    pytester.runpytest().assert_outcomes(passed=2)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("for n in (100, 1):\n    @patterntest\n    def cart(n=n): yield scan(n)", "replaced by another"),
        (
            "def make():\n    @patterntest\n    def cart(): yield scan(1)\n    return cart\nALL = [make()]",
            "in no variable",
        ),
        ("def cart(): yield scan(1)", "has no @patterntest"),
        ("read_budgets = {'steps': {'total': 1}}\ndef test_sum(): measure(sum, [1, 2])", "only to pattern tests"),
        ("def test_sum():\n    read_budget = {'total': 1}\n    measure(sum, [1, 2])", "sets read_budget inside"),
    ],
    ids=["one name twice", "factory", "no decorator", "budgets beside measure", "a local beside measure"],
)
def test_what_would_be_dropped_fails(pytester, module, source, reason):
    module(source)
    result = pytester.runpytest()
    assert result.parseoutcomes()["failed"] == 1 and reason in result.stdout.str()


@pytest.mark.parametrize(
    "source",
    [
        "def make():\n    @patterntest\n    def cart(): yield scan(1)\n    return cart\nsmall = make()",
        "read_budgets = {'steps': {'total': 2}}\ndef test_sum(): measure(sum, [1], read_budget=read_budgets['steps'])",
        "read_budgets = {}\ndef test_inner():\n    @patterntest\n    def cart(): yield scan(1)\n    run(cart).check()",
        "@pytest.fixture\ndef steps(): yield [scan(1)]\ndef test_other(): assert True",
    ],
    ids=["an assigned factory", "budgets that are read", "a test inside a test", "a fixture"],
)
def test_the_nearest_correct_modules_pass(pytester, module, source):
    module(source)
    pytester.runpytest().assert_outcomes(passed=1)


def test_a_wrapper_around_an_imported_test_fails(pytester, module):
    module(SWALLOW + "@swallow(True)\n" + NEVER_RUN.format("test_cart"), name="patterns")
    pytester.makepyfile(test_it="from patterns import test_cart")
    pytester.runpytest().assert_outcomes(failed=1)


def test_a_module_that_only_mentions_us_is_not_checked(pytester, module):
    module("def test_ours(): pass", name="test_a")
    pytester.makepyfile(test_b="budget = {'total': 5}  # nothing to do with readbudget\ndef test_other(): pass")
    pytester.runpytest().assert_outcomes(passed=2)
