import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget import UsageError
from readbudget.measurement.counters import Counts
from readbudget.pytest.baseline import PYTHON, Baseline, Cost, held_for_update, key_of, read_baseline, write_baseline
from support import examples

# Every later version must open these files, so they are never rewritten.
VERSION_1 = Path(__file__).with_name("baseline_version_1.txt").read_text()
VERSION_2 = Path(__file__).with_name("baseline_version_2.txt").read_text()
CURRENT = f"""\
# readbudget baseline, version 2
# python {PYTHON}
test_shop.py::TestFirst::test_first accesses=1 calls=1 queries=0
test_shop.py::test_unique[a b::c] accesses=20 calls=1 queries=0
test_shop.py::test_unique[large] accesses=400 calls=1 queries=0
test_shop.py::test_varies ignore
"""  # a turn and a lookup for each id
TESTS = """
@pytest.mark.parametrize("n", [10, 200], ids=["a b::c", "large"])
def test_unique(n): assert shop.unique(range(n)) == n

def test_varies(): assert shop.unique(range(300))

class TestFirst:
    def test_first(self): assert shop.first([7]) == 7
"""
CHECK = "--readbudget-baseline=reads.txt"
UPDATE = (CHECK, "--readbudget-update")


@pytest.fixture
def reads(pytester, suite):
    suite(TESTS)
    path = pytester.path / "reads.txt"
    path.write_text(CURRENT)
    return path


@pytest.mark.parametrize("options", [["-pxdist", "-n2", "--dist=loadgroup"], ["-p", "pytest_cov", "--cov=shop"], []])
def test_a_baseline_is_written_and_then_fails_just_the_regressed_tests(pytester, reads, shop, options):
    reads.write_text(CURRENT + "test_shop.py::test_gone 5\n")
    run = pytester.runpytest_subprocess if options else pytester.runpytest
    run(*UPDATE, *options).assert_outcomes(passed=4)
    assert reads.read_text() == CURRENT
    shop(regressed=True)
    result = run(CHECK, *options)
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["*accesses rose from *", "*if each not in seen*", f"*pytest * {CHECK}"])
    result.stdout.fnmatch_lines(["*rose from 400 to 20,100*"])
    assert reads.read_text() == CURRENT and "PASSED" not in result.stdout.str()


@pytest.mark.parametrize(
    ("before", "options", "failed"),
    [(380, [], 0), (379, [], 1), (399, ["--readbudget-tolerance=0"], 1), (200, ["--readbudget-tolerance=100%"], 0)],
)
def test_the_tolerance(pytester, reads, before, options, failed):
    reads.write_text(CURRENT.replace("400", str(before)))
    pytester.runpytest(CHECK, *options).assert_outcomes(passed=4 - failed, failed=failed)


def test_new_removed_and_cheaper_tests_are_listed_and_fail_nothing(pytester, reads):
    reads.write_text(CURRENT.replace("400", "900").replace("test_first", "test_old"))
    result = pytester.runpytest(CHECK)
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        ["*1 cheaper*", "*: accesses 900 -> 400", "*1 new*", "*test_first: accesses=1 *", "*1 removed*", "*test_old"]
    )


@pytest.mark.parametrize(
    "narrowed", [["-k", "first"], ["test_shop.py::TestFirst"], ["--deselect=test_shop.py::test_unique"]]
)
def test_a_narrowed_update_keeps_the_other_lines(pytester, reads, shop, narrowed):
    reads.write_text(CURRENT.replace("accesses=1 ", "accesses=99 "))
    shop(regressed=True)
    pytester.runpytest(*UPDATE, *narrowed)
    assert reads.read_text() == CURRENT


def test_an_update_keeps_the_lines_of_tests_that_failed_or_were_skipped(pytester, reads, suite):
    suite(TESTS.replace("== n", "== 0").replace("class", "@pytest.mark.skip\nclass"))
    for options in ([], ["--last-failed"]):
        assert pytester.runpytest(*UPDATE, *options).ret == 1
        assert reads.read_text() == CURRENT


def test_an_interrupted_update_writes_nothing(pytester, reads, suite, shop):
    suite(TESTS + "def test_last(): pytest.exit('enough')")
    shop(regressed=True)
    pytester.runpytest(*UPDATE)
    assert reads.read_text() == CURRENT


def test_tests_that_are_left_out_are_named_with_the_reason(pytester, reads, suite):
    others = """
from hypothesis import given, strategies
@given(strategies.integers(0, 9))
def test_any(n): shop.unique(range(n))
def test_speed(benchmark): benchmark.pedantic(shop.unique, ([1],))
@pytest.mark.xfail
def test_known(): assert shop.first([0])
def test_broken(): assert shop.first([0])
def documented(): ">>> pass"
"""
    suite(others + TESTS.replace("def test_unique", "@pytest.mark.read_budget(baseline=False)\ndef test_unique"))
    result = pytester.runpytest_subprocess(*UPDATE, "-p", "benchmark", "--doctest-modules", "test_shop.py")
    result.assert_outcomes(passed=7, xfailed=1, failed=1)
    assert [key.rpartition("::")[2] for key in read_baseline(reads).tests] == ["test_first", "test_varies"]
    for reason, name in {
        "Hypothesis": "test_any",
        "pytest-benchmark": "test_speed",
        "it failed, as expected": "test_known",
        "it failed)": "test_broken",
        "it is not a Python function": "documented",
        "its marker": "test_unique*",
        "its line": "test_varies",
    }.items():
        result.stdout.fnmatch_lines([f"*left out of the baseline ({reason}*", f"*{name}"], consecutive=True)


def test_pattern_tests_calls_and_sweeps_are_in_it(pytester, module, shop):
    source = """
        import shop
        @patterntest
        def cart(): yield scan({n})
        def test_call(): measure(shop.unique, range({n}))
        def test_lambda(): measure(lambda: [each for each in range({n})])
        def test_sweep(): sweep(shop.unique, n=[10, {n}], args=lambda n: (range(n),))
    """
    module(source.format(n=50))
    pytester.runpytest_subprocess(*UPDATE)
    costs = read_baseline(pytester.path / "reads.txt").tests.values()
    assert [cost.counts.accesses for cost in costs] == [50 + 1, 2 * 50, 50, 2 * (10 + 50)]
    pytester.runpytest_subprocess(CHECK).assert_outcomes(passed=4)
    module(source.format(n=500))
    pytester.runpytest_subprocess(CHECK).assert_outcomes(failed=4)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            CURRENT.replace("test_shop.py::test_unique[l", "<<<<<<< HEAD\ntest_shop.py::test_unique[l"),
            "line 5: a merge",
        ),
        (CURRENT.replace("20", "twenty"), "line 4: "),
        (CURRENT.replace("=400", "=-400"), "line 5: "),
        (
            CURRENT + "\ntest_shop.py::test_unique[large] 9",
            "line 8: test_shop.py::test_unique[large] is listed a second",
        ),
        (CURRENT.replace("version 2", "version 3"), "line 1: this is version 3"),
        ("[project]\n", "line 1: a baseline starts with"),
        (CURRENT.encode("utf-16").decode("latin-1"), "line 1: this is not UTF-8"),
    ],
)
def test_a_damaged_baseline_is_an_error_and_is_not_replaced(pytester, reads, content, words):
    reads.write_bytes(content.encode("latin-1"))
    for options in ([CHECK], UPDATE):
        result = pytester.runpytest(*options)
        assert result.ret == pytest.ExitCode.USAGE_ERROR and words in result.stderr.str()
    assert reads.read_bytes() == content.encode("latin-1")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--readbudget-baseline=missing.txt"], "does not exist"),
        (["--readbudget-baseline=."], "cannot be read"),
        (["--readbudget-update"], "Name the baseline"),
        ([CHECK, "--readbudget-tolerance=some"], "A tolerance is"),
        ([CHECK, "--rootdir=.."], "nothing was compared"),
    ],
)
def test_a_run_that_would_compare_nothing_is_an_error(pytester, reads, options, words):
    result = pytester.runpytest(*options)
    assert result.ret == pytest.ExitCode.USAGE_ERROR and words in result.stdout.str() + result.stderr.str()


@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_each_version_opens_however_it_was_saved(tmp_path, mark, ending):
    def opened(text):
        (tmp_path / "reads.txt").write_bytes((mark + text.replace("\n", ending)).encode())
        return read_baseline(tmp_path / "reads.txt")

    assert opened(VERSION_1).tests == {
        "test_shop.py::TestFirst::test_first": Cost(Counts(1), only_accesses=True),
        "test_shop.py::test_unique[a b::c]": Cost(Counts(20), only_accesses=True),
        "test_shop.py::test_unique[large]": Cost(Counts(400), only_accesses=True),
        "test_shop.py::test_varies": None,
    }
    tests = {
        "test_shop.py::test_from_version_1": Cost(Counts(400), only_accesses=True),
        "test_shop.py::test_partly[a b::c]": Cost(Counts(12, 3, 0), uncounted=1),
        "test_shop.py::test_total": Cost(Counts(400, 1, 2)),
        "test_shop.py::test_varies": None,
    }
    assert opened(VERSION_2) == Baseline(tests, "3.13", frozenset({"django", "jinja2"}))


def test_version_1_guards_accesses_until_each_line_is_updated(pytester, reads, shop):
    reads.write_text(VERSION_1)
    result = pytester.runpytest(CHECK)
    assert result.ret == 0 and "calls and queries go unchecked" in result.stdout.str()
    pytester.runpytest(*UPDATE, "-k", "first")
    assert reads.read_text() == CURRENT.replace("0 calls=1 queries=0", "0")
    for text in VERSION_1, reads.read_text():
        reads.write_text(text)
        shop(regressed=True)
        pytester.runpytest(CHECK).assert_outcomes(passed=2, failed=2)
    shop()
    pytester.runpytest(*UPDATE)
    assert reads.read_text() == CURRENT


def test_an_update_leaves_a_line_alone_while_it_is_within_the_tolerance(pytester, reads):
    for before, after in (381, 381), (420, 420), (379, 400), (422, 400):
        reads.write_text(CURRENT.replace("400", str(before)))
        pytester.runpytest(*UPDATE)
        assert reads.read_text() == CURRENT.replace("400", str(after))


def test_simultaneous_updates_keep_each_others_lines(tmp_path):
    def update(number):
        with held_for_update(tmp_path / "reads.txt") as baseline:
            baseline.tests[f"a.py::test_{number}"] = None
            time.sleep(0.01)
            write_baseline(tmp_path / "reads.txt", baseline)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update, range(4)))
    assert len(read_baseline(tmp_path / "reads.txt").tests) == 4 and len(list(tmp_path.iterdir())) == 1


def test_the_settings_can_be_in_the_configuration_file(pytester, reads, shop, monkeypatch):
    pytester.syspathinsert()
    monkeypatch.chdir(pytester.mkdir("below"))
    shop(regressed=True)
    for lines, failed in [
        ("readbudget_baseline = reads.txt", 2),
        (f"addopts = {CHECK}", 2),
        ("readbudget_baseline = reads.txt\nreadbudget_tolerance = 100", 1),
        ("readbudget_tolerance = 100", 0),
    ]:
        pytester.makeini(f"[pytest]\n{lines}")
        pytester.runpytest("..").assert_outcomes(passed=4 - failed, failed=failed)
    pytester.makeini(f"[pytest]\naddopts = {CHECK}")
    pytester.runpytest("..", *UPDATE)  # a path that is typed starts where it is typed
    assert Path("reads.txt").exists() and reads.read_text() == CURRENT


def test_failures_with_one_cause_are_shown_once(pytester, reads, shop, monkeypatch):
    shop(regressed=True)
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    result = pytester.runpytest(CHECK, "-rN")
    result.stdout.fnmatch_lines(
        ["readbudget diff $(git log * reads.txt) -- *a b::c*", "*400 to 20,100*", "*same costliest line*"]
    )
    text = result.stdout.str()
    assert (
        text.count("To see which lines grew") == 1 and "PYTHONHASHSEED" not in text and "written on Python" not in text
    )

    monkeypatch.delenv("PYTHONHASHSEED")
    reads.write_text(CURRENT.replace(PYTHON, "3.9"))
    text = pytester.runpytest(CHECK, "-rN", "-vv").stdout.str()
    assert text.count("To see which lines grew") == 2 and "PYTHONHASHSEED" in text and "written on Python 3.9" in text


def test_only_the_first_few_causes_are_explained(pytester, suite):
    source = "".join(f"def f{n}(): return sum(range({{0}}))\ndef test_{n}(): f{n}()\n" for n in range(5))
    suite(source.format(1))
    pytester.runpytest(*UPDATE)
    suite(source.format(100))
    text = pytester.runpytest(CHECK, "-rN").stdout.str()
    assert (text.count("To see which lines grew"), text.count("give -vv")) == (3, 2)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "reads.txt").write_text(CURRENT)
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(UsageError, match="No space"), held_for_update(tmp_path / "reads.txt") as baseline:
        write_baseline(tmp_path / "reads.txt", baseline)
    assert [path.read_text() for path in tmp_path.iterdir()] == [CURRENT]


NUMBERS = st.integers(0, 2**53)
COSTS = st.none() | st.builds(Cost, st.builds(Counts, NUMBERS, NUMBERS, NUMBERS), NUMBERS, st.just(False))


@examples(20)
@given(st.dictionaries(st.text(st.characters(), min_size=1) | st.just("] accesses=1 calls=2 queries=3"), COSTS))
def test_any_node_id_is_read_back(names):
    baseline = Baseline({key_of(f"a.py::t[{name}]"): cost for name, cost in names.items()}, PYTHON)
    with tempfile.TemporaryDirectory() as folder:
        write_baseline(Path(folder, "reads.txt"), baseline)
        assert read_baseline(Path(folder, "reads.txt")) == baseline
