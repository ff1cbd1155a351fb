import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readbudget import UsageError
from readbudget.pytest.baseline import key_of, read_baseline, write_baseline

# Every later version must open this file, so it is never rewritten.
VERSION_1 = Path(__file__).with_name("baseline_version_1.txt").read_text()
COUNTS = {
    "test_shop.py::TestFirst::test_first": 1,
    "test_shop.py::test_unique[a b::c]": 2 * 10,  # a turn and a lookup for each id
    "test_shop.py::test_unique[large]": 2 * 200,
    "test_shop.py::test_varies": None,
}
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
    path.write_text(VERSION_1)
    return path


@pytest.mark.parametrize("options", [["-n2", "--dist=loadgroup"], ["-p", "pytest_cov", "--cov=shop"], []])
def test_a_baseline_is_written_and_then_fails_just_the_regressed_tests(pytester, reads, shop, options):
    reads.write_text(VERSION_1 + "test_shop.py::test_gone 5\n")
    run = pytester.runpytest_subprocess if options else pytester.runpytest
    run(*UPDATE, *options).assert_outcomes(passed=4)
    assert reads.read_text() == VERSION_1
    shop(regressed=True)
    result = run(CHECK, *options)
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["*rose from 400 to 20,*", "*if each not in seen*", f"*pytest * {CHECK}"])
    assert reads.read_text() == VERSION_1 and "PASSED" not in result.stdout.str()


@pytest.mark.parametrize(
    ("before", "options", "failed"),
    [(380, [], 0), (379, [], 1), (399, ["--readbudget-tolerance=0"], 1), (200, ["--readbudget-tolerance=100%"], 0)],
)
def test_the_tolerance(pytester, reads, before, options, failed):
    reads.write_text(VERSION_1.replace("400", str(before)))
    pytester.runpytest(CHECK, *options).assert_outcomes(passed=4 - failed, failed=failed)


def test_new_removed_and_cheaper_tests_are_listed_and_fail_nothing(pytester, reads):
    reads.write_text(VERSION_1.replace("400", "900").replace("test_first", "test_old"))
    result = pytester.runpytest(CHECK)
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        ["*1 cheaper*", "*: 900 -> 400", "*1 new*", "*test_first: 1", "*1 removed*", "*test_old"]
    )


@pytest.mark.parametrize(
    "narrowed", [["-k", "first"], ["test_shop.py::TestFirst"], ["--deselect=test_shop.py::test_unique"]]
)
def test_a_narrowed_update_keeps_the_other_lines(pytester, reads, shop, narrowed):
    reads.write_text(VERSION_1.replace("first 1", "first 99"))
    shop(regressed=True)
    pytester.runpytest(*UPDATE, *narrowed)
    assert reads.read_text() == VERSION_1


def test_an_update_keeps_the_lines_of_tests_that_failed_or_were_skipped(pytester, reads, suite):
    suite(TESTS.replace("== n", "== 0").replace("class", "@pytest.mark.skip\nclass"))
    for options in ([], ["--last-failed"]):
        assert pytester.runpytest(*UPDATE, *options).ret == 1
        assert reads.read_text() == VERSION_1


def test_an_interrupted_update_writes_nothing(pytester, reads, suite, shop):
    suite(TESTS + "def test_last(): pytest.exit('enough')")
    shop(regressed=True)
    pytester.runpytest(*UPDATE)
    assert reads.read_text() == VERSION_1


def test_tests_can_be_left_out(pytester, reads, suite):
    random = "from hypothesis import *\n@given(strategies.integers(0, 9))\ndef test_any(n): shop.unique(range(n))\n"
    suite(random + TESTS.replace("def test_unique", "@pytest.mark.read_budget(baseline=False)\ndef test_unique"))
    pytester.runpytest_subprocess(*UPDATE).assert_outcomes(passed=5)
    assert read_baseline(reads) == {"test_shop.py::TestFirst::test_first": 1, "test_shop.py::test_varies": None}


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
    assert list(read_baseline(pytester.path / "reads.txt").values()) == [50 + 1, 2 * 50, 50, 2 * (10 + 50)]
    pytester.runpytest_subprocess(CHECK).assert_outcomes(passed=4)
    module(source.format(n=500))
    pytester.runpytest_subprocess(CHECK).assert_outcomes(failed=4)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            VERSION_1.replace("test_shop.py::test_unique[l", "<<<<<<< HEAD\ntest_shop.py::test_unique[l"),
            "line 4: a merge",
        ),
        (VERSION_1.replace("20", "twenty"), "line 3: "),
        (VERSION_1.replace(" 400", " -400"), "line 4: "),
        (
            VERSION_1 + "\ntest_shop.py::test_unique[large] 9",
            "line 7: test_shop.py::test_unique[large] is listed a second",
        ),
        (VERSION_1.replace("version 1", "version 2"), "line 1: this is version 2"),
        ("[project]\n", "line 1: a baseline starts with"),
        (VERSION_1.encode("utf-16").decode("latin-1"), "line 1: this is not UTF-8"),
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


@pytest.mark.parametrize(
    "text", [VERSION_1, "\ufeff" + VERSION_1.replace("\n", "\r\n"), VERSION_1.replace("\n", " \n\n")]
)
def test_version_1_opens_however_it_was_saved(tmp_path, text):
    (tmp_path / "reads.txt").write_bytes(text.encode())
    assert read_baseline(tmp_path / "reads.txt") == COUNTS


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "reads.txt").write_text(VERSION_1)
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(UsageError, match="No space"):
        write_baseline(tmp_path / "reads.txt", {})
    assert [path.read_text() for path in tmp_path.iterdir()] == [VERSION_1]


@settings(max_examples=60)
@given(st.dictionaries(st.text(st.characters(), min_size=1), st.integers(0, 2**53)))
def test_any_node_id_is_read_back(names):
    counts = {key_of(f"a.py::t[{name}]"): count for name, count in names.items()}
    with tempfile.TemporaryDirectory() as folder:
        write_baseline(Path(folder, "reads.txt"), counts)
        assert read_baseline(Path(folder, "reads.txt")) == counts
