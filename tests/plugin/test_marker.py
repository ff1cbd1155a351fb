import pytest

from readbudget import Report

UNIQUE = """
@pytest.fixture
def ids():
    shop.unique(range(1000))
    return list(range(100))

@pytest.mark.read_budget({})
def test_unique(ids):
    assert sum(1 for _ in range(5000)) and shop.unique(ids) == 100
"""
COST = 2 * 100  # a turn and a lookup for each id


@pytest.mark.parametrize(("limits", "passes"), [(f"total={COST}", 1), (f"total={COST - 1}", 0), ("per_run=5", 0)])
def test_only_the_code_that_the_test_calls_is_counted(pytester, suite, limits, passes):
    suite(UNIQUE.format(limits))
    pytester.runpytest("--strict-markers").assert_outcomes(passed=passes, failed=1 - passes)


def test_a_failure_shows_the_costliest_line_and_how_to_rerun_it(pytester, suite, shop):
    suite(UNIQUE.format(f"total={COST}"))
    shop(regressed=True)
    result = pytester.runpytest_subprocess("-pxdist", "-n1")
    result.stdout.fnmatch_lines(["*if each not in seen*", "To reproduce:", "*pytest test_shop.py::test_unique"])
    result.stdout.fnmatch_lines(["readbudget: 1 test counted, 1 limit enforced"])


def test_a_bare_marker_tells_the_count(pytester, suite):
    suite(UNIQUE.format(""))
    result = pytester.runpytest("--readbudget-accounting")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines([f"*{COST}*"])


def test_each_keyword_comes_from_the_nearest_mark(pytester, suite):
    suite("""
        pytestmark = pytest.mark.read_budget(total=10)

        def test_module(): shop.unique(range(6))

        @pytest.mark.read_budget(baseline=False)
        def test_still_limited(): shop.unique(range(6))

        @pytest.mark.read_budget(total=None)
        def test_lifted(): assert True

        @pytest.mark.read_budget(total=12)
        class TestClass:
            def test_class(self): shop.unique(range(6))

            @pytest.mark.read_budget(total=11)
            def test_own(self): shop.unique(range(6))
    """)
    result = pytester.runpytest("-rf")
    result.assert_outcomes(passed=2, failed=3)
    result.stdout.fnmatch_lines(["FAILED*test_module*", "FAILED*test_still_limited*", "FAILED*TestClass::test_own*"])


@pytest.mark.parametrize("total", [19, 20])
def test_unittest_classes_and_async_tests(pytester, suite, total):
    suite(f"""
        import asyncio, unittest

        pytestmark = pytest.mark.read_budget(total={total})

        class Shop(unittest.TestCase):
            def setUp(self): self.size = shop.unique(range(10))
            def tearDown(self): shop.unique(range(1000))
            def test_sync(self): self.assertEqual(shop.unique(range(self.size)), 10)

            @unittest.skip("no")
            def test_skipped(self): ...

        class AsyncShop(unittest.IsolatedAsyncioTestCase):
            async def asyncSetUp(self): shop.unique(range(1000))
            async def test_async(self):
                await asyncio.sleep(0)
                shop.unique(range(10))

        @pytest.fixture
        def anyio_backend(): return "asyncio"

        @pytest.mark.anyio
        async def test_anyio():
            await asyncio.sleep(0)
            shop.unique(range(10))
    """)
    passed = 3 * (total == 2 * 10)
    pytester.runpytest_subprocess("-p", "anyio").assert_outcomes(passed=passed, failed=3 - passed, skipped=1)


def test_a_fixture_that_the_test_asks_for_later_is_free(pytester, suite):
    suite(
        UNIQUE.format(f"total={COST}")
        .replace("(ids):", "(request):")
        .replace("(ids)", "(request.getfixturevalue('ids'))")
    )
    pytester.runpytest().assert_outcomes(passed=1)


def test_the_tests_own_failure_is_shown_as_usual(pytester, suite):
    suite("@pytest.mark.read_budget(total=0)\ndef test_wrong(): assert shop.unique([1, 1]) == 2")
    result = pytester.runpytest()
    result.stdout.fnmatch_lines(["E*assert 1 == 2"])
    assert "limit 0" not in result.stdout.str() and "readbudget/" not in result.stdout.str()


def test_code_that_costs_nothing_is_still_counted(pytester, suite):
    suite("@pytest.mark.read_budget(total=5)\ndef test_empty(): assert shop.unique([]) == 0")
    pytester.runpytest().assert_outcomes(passed=1)


def test_callbacks_are_limited_by_runs(pytester, suite):
    suite("""
        import traitlets

        @pytest.mark.parametrize("changes", [1, 2])
        @pytest.mark.read_budget(runs=1)
        def test_observer(changes):
            model = type("Model", (traitlets.HasTraits,), {"value": traitlets.Int()})()
            model.observe(refresh)
            for model.value in range(1, changes + 1): ...

        def refresh(change): shop.unique(range(3))
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    assert "runs 2 > limit 1" in result.stdout.str()


@pytest.mark.parametrize(
    ("mark", "body", "words"),
    [
        ("read_budget(total=5)", "assert sum(range(99))", "nothing was counted"),
        (
            "read_budget(total=5)",
            "f(); shop.first([1])\nexec('def f(): return 1')",
            "counted",
        ),
        ("read_budget(5)", "shop.first([1])", "by name"),
        ("read_budget(totl=5)", "shop.first([1])", "Did you mean 'total'"),
        ("read_budget(total=None)", "shop.first([1])", "whole number"),
        ("read_budget(total=5, libraries=3)", "shop.first([1])", "libraries"),
        ("read_budgets(total=5)", "shop.first([1])", "Write @pytest.mark.read_budget"),
    ],
)
def test_a_marker_that_would_guard_nothing_fails(pytester, suite, mark, body, words):
    suite(f"@pytest.mark.{mark}\ndef test_it(): {body}")
    result = pytester.runpytest()
    result.assert_outcomes(failed=1)
    assert words in result.stdout.str()


def test_a_marker_does_not_limit_a_pattern_test(pytester, module):
    module("@pytest.mark.read_budget(total=1)\n@patterntest\ndef cart(): yield scan(9)")
    pytester.runpytest().stdout.fnmatch_lines(["*does not limit a pattern test*", "*1 failed*"])


def test_the_saved_report_has_marked_tests_calls_and_sweeps(pytester, suite):
    suite(f"""
        from readbudget import BudgetExceeded, measure, sweep
        {UNIQUE.format(f"total={COST}").replace(chr(10), chr(10) + " " * 8)}
        def test_calls():
            measure(shop.unique, range(5))
            with pytest.raises(BudgetExceeded):
                measure(shop.unique, range(6), read_budget={{"total": 1}})

        def test_sweep(): sweep(shop.unique, n=[10, 20], args=lambda n: (range(n),))
        def test_neither(): shop.unique(range(7))
    """)
    pytester.runpytest_subprocess("--readbudget-json=r.json").assert_outcomes(passed=4)
    report = Report.load("r.json")
    assert report.passed
    assert {test.title.removeprefix("test_shop.py::"): test.intervals[-1].total for test in report.verdict.tests} == {
        "test_unique": COST,
        "test_calls::unique": 2 * 5,
        "test_calls::unique #2": 2 * 6,
        "test_sweep::unique[n=10]": 2 * 10,
        "test_sweep::unique[n=20]": 2 * 20,
    }
