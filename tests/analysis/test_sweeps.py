import contextlib
import functools
import linecache
import multiprocessing
import operator
import os
import pickle
import random
import sqlite3
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from measurements import PRICE, TOTAL, attempt, costing, interval, report, share, trial
from readbudget import GrowthExceeded, Report, Sweep, UsageError, sweep
from readbudget.harness.loading.suite import load_cell
from readbudget.harness.options import Options
from readbudget.harness.running import run_suite

SIZES = [10, 20, 40]
SHOP = """
from readbudget import *
read_budgets = {"steps": {"total": 100}}

@patterntest
def shop(n=5, fail_at=None):
    rows = cell(list(range(n)))
    yield step.assertion(lambda: rows.get()[0] == 0, label="first")
    yield step.assertion(lambda: sum(rows.get()) > 0 and n != fail_at, label="scan")
    yield step.assertion(lambda: all(a in rows.get() for a in rows.get()), label="pairs")
"""
GROWTH = ["constant", "constant", "linear", "quadratic"]


def in_a_cell(source, **variables):
    return load_cell("from readbudget import *\n" + source, "<cell>", variables)


def classes(result):
    return result.growth["growth"].tolist()


def test_a_blown_budget_is_still_fitted(tmp_path):
    (path := tmp_path / "shop.py").write_text(SHOP + "@patterntest\ndef other(): return []")
    result = sweep(path, n=reversed(SIZES))
    assert classes(result) == GROWTH and not result.problems
    assert result.frame.query("label == 'scan'")[["n", "total"]].values.tolist() == [[n, n + 1] for n in SIZES]
    assert str(result).startswith("Growth of shop with n: quadratic in step 3 pairs")
    # Each of 20 rows is read, and then searched for up to its place; each of the 21 `get`s costs 1.
    over = f"step 3 pairs is over budget at n=20: total {20 + 20 * 21 // 2 + 21} > limit 100, and also at n=40."
    assert over in str(result) and "want of a parameter n: other" in str(result)


def test_check_names_what_grew_too_fast():
    result = sweep(in_a_cell(SHOP), n=SIZES)
    result.check(at_most="Quadratic")
    result.check(at_most="constant", only="first")
    with pytest.raises(GrowthExceeded, match="step 3 pairs is quadratic, which is above n log n") as raised:
        result.check(at_most="nlogn", only="steps")
    assert classes(pickle.loads(pickle.dumps(raised.value)).sweep) == GROWTH
    with pytest.raises(UsageError, match="Did you mean 'linear'"):
        result.check(at_most="lineal")
    with pytest.raises(UsageError, match="Did you mean 'scan'"):
        result.check(only="scans")
    with pytest.raises(TypeError, match="no verdict"):
        assert result


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"n": [10, 20, 20]}, "at least 3 different sizes"),
        ({"n": [10, 11, 12]}, "further apart"),
        (
            {"n": [10, 20, 40, 80], "params": {"fail_at": 80}},
            "shop failed at n=80, in step 2, so its growth is unknown.",
        ),
        ({"size": SIZES}, "No test takes the parameter 'size'"),
    ],
)
def test_what_cannot_be_fitted_is_reported(given, problem):
    result = sweep(in_a_cell(SHOP), libraries=False, **given)
    assert set(classes(result)) <= {"unknown"} and result.growth["exponent"].isna().all()
    assert len(result.frame) == len(result.growth) * len(result.reports)
    with pytest.raises(GrowthExceeded, match=problem):
        result.check(at_most="worse", only="first")


def test_a_plain_function_gets_its_arguments_and_params():
    def total(rows, times=1):
        return [sum(rows) for _ in range(times)]

    result = sweep(total, args=lambda n: ([1] * n,), params={"times": 3}, lines=[0, *SIZES])
    assert result.frame["total"].tolist() == [3 + 3 * n for n in (0, *SIZES)]  # three turns, each with a sum
    assert (result.parameter, classes(result)) == ("lines", ["linear"])
    assert "ZeroDivisionError" in str(sweep(lambda n: 1 / (n - 20), args=lambda n: (n,), n=SIZES))


def of_list(fn, sizes=SIZES, make=lambda n: [1] * n, **options):
    return sweep(fn, args=lambda n: (make(n),), n=sizes, **options)


def test_growth_is_unknown_if_nothing_was_counted():
    with pytest.raises(GrowthExceeded, match="Nothing was counted"):
        of_list(lambda rows: len(rows)).check("worse")
    of_list(lambda rows: rows[0]).check("constant")
    assert "No query was counted" in of_list(sum).why_failed("constant", of="queries")


def test_growth_is_unknown_if_a_function_ran_uncounted():
    pairs = eval(compile("lambda rows: [a for a in rows for b in rows]", "<nowhere>", "eval"))
    with pytest.raises(GrowthExceeded, match="ran uncounted"):
        of_list(lambda rows: (sum(rows), pairs(rows))).check("worse")


def test_libraries_are_looked_into_unless_told_otherwise():
    import sortedcontainers

    def fill(rows):
        return sortedcontainers.SortedList(key=operator.neg).update(rows)

    looked, priced = (of_list(fill, **options).frame["total"].sum() for options in ({}, {"libraries": False}))
    assert looked > priced
    with pytest.raises(UsageError, match="libraries"):
        of_list(fill, libraries="pandas")


@pytest.mark.parametrize("first", ["phone.call", "yield step.call(len, [])"])
def test_a_patterns_libraries_are_looked_into_whatever_else_its_test_does(first):
    source = f"""
import difflib
@patterntest
def similar(n):
    {first}
    yield step.assertion(lambda: difflib.SequenceMatcher(None, [0] * n, [0] * n, False).ratio() == 1)
"""
    assert classes(sweep(in_a_cell(source, phone=mock), n=SIZES))[-1] == "quadratic"


def test_a_call_keeps_its_own_libraries_and_the_generators_that_its_test_made():
    source = """
import difflib
@patterntest
def differ(n):
    yield step.call(list, difflib.restore(["  a"] * n, 1))
    yield step.call(sum, (each for each in range(n)))
"""
    suite = in_a_cell(source)
    swept, alone = sweep(suite, n=SIZES).reports[40], run_suite(suite, Options({"n": 40}))
    assert swept.intervals["total"].tolist() == alone.intervals["total"].tolist() == [0, 40, 40]


def group(keys):
    groups = {}
    for key in keys:
        if key in groups:
            groups[key][0] += 1
        else:
            groups.update({key: [1]})


def distinct(keys):
    seen = []
    for key in keys:
        if key not in seen:
            seen.append(key)


@pytest.mark.parametrize("sizes", [(100, 200, 400), (100, 500, 2500)])
def test_a_branch_that_grows_commoner_on_random_data_is_linear(sizes):
    for seed in range(10):
        keys = functools.partial(lambda rng, n: rng.choices(range(1000), k=n), random.Random(seed))
        of_list(group, sizes, keys, libraries=False).check("linear")
    assert of_list(distinct, sizes, keys).why_failed("linear")


def test_a_slight_exact_quadratic_is_no_branch():
    def work(rows):
        for _ in range(len(rows) + len(rows) ** 2 // 1100):
            pass
        for _ in range(len(rows) ** 2 // 1100):
            pass

    assert classes(of_list(work, [100, 300, 1000])) == ["quadratic"]


def test_a_close_call_with_data_at_the_given_sizes_alone_gets_the_higher_class():
    result = of_list(sum, [100, 200, 400], lambda n: [1] * {100: 200, 200: 600, 400: 1600}[n])
    assert classes(result) == ["n log n"] and not result.problems and list(result.reports) == [100, 200, 400]


def tally(keys):
    counts = {}
    for key in keys:
        counts[key] = counts[key] + 1 if key in counts else 1


def note_repeats(keys):
    seen, note = set(), lambda: None
    for key in keys:
        if key in seen:
            note()
        seen.add(key)


def moving_total(keys):
    return [sum(keys[max(0, at - 200) : at]) for at in range(len(keys))]


@pytest.mark.parametrize("fn", [tally, note_repeats, moving_total])
def test_a_cost_for_each_item_that_has_a_ceiling_is_linear(fn):
    result = of_list(fn, [100, 1000, 10_000], lambda n: random.Random(n).choices(range(100_000), k=n))
    assert result.why_failed("linear", of="accesses") == result.why_failed("linear", of="calls") == ""


def test_pairs_are_no_branch_even_if_there_are_fewer_than_the_size():
    result = of_list(lambda rows: [a for a in rows for b in rows], [300, 1200, 4800], lambda n: [1] * (n // 100))
    assert classes(result) == ["quadratic"]


def test_a_class_that_one_small_line_decides_is_shown_with_that_lines_counts():
    def work(rows):
        for _ in range(1000):
            sum(rows)
        return [a for a in rows if a in rows]

    result = of_list(work, [4, 10, 25], lambda n: list(range(n)))
    assert "quadratic*" in str(result) and "with counts of 14, 65 and 350" in result.why_failed("linear")
    assert "if a in rows" in str(result) and "sum(rows)" not in str(result)


def test_the_lines_that_grow_are_shown_under_their_callers():
    def total(rows):
        return sum(row for row in rows)

    def shares(rows):
        return [row / total(rows) for row in rows]

    *_, caller, line = str(of_list(lambda rows: (total(rows), shares(rows)))).splitlines()
    assert "row / total(rows)" in caller and line.split()[:3] == ["110", "420", "1,640"] and "sum(row" in line


def test_a_cost_that_many_lines_share_is_traced_to_the_line_that_set_it_off():
    def summary(rows):
        return (
            sum(rows),
            min(rows),
            max(rows),
            list(rows),
            set(rows),
        )

    text = str(of_list(lambda rows: [summary(rows)]))
    assert "no one line" in text and "[summary(rows)]" in text


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def test_a_sweep_goes_by_calls_if_they_grow_faster():
    result = of_list(lambda rows: sum(rows) + fib(len(rows)), [5, 10, 20])
    assert result.growth[["growth", "counter"]].values.tolist() == [["worse", "calls"]]
    result.check("linear", of="accesses")
    with pytest.raises(GrowthExceeded, match=r"\(calls\) is worse than quadratic"):
        result.check("quadratic", of="calls")
    with pytest.raises(UsageError, match="Did you mean 'calls'"):
        result.check(of="call")
    with pytest.raises(UsageError, match="needs that too"):
        result.why_failed(of="calls")


def test_queries_are_judged_only_when_asked_for_and_are_mentioned_if_they_grow():
    def each_alone(rows):
        with contextlib.closing(sqlite3.connect(":memory:")) as db:
            return [db.execute("select ?", (row,)).fetchone() for row in rows]

    result = of_list(each_alone)
    assert "is linear, with 10, 20 and 40 queries." in str(result)
    with pytest.raises(GrowthExceeded, match=r"(?s)\(queries\) is linear.*10  20  40 .*db.execute"):
        result.check("constant", of="queries")
    of_list(lambda rows: (sum(rows), each_alone([1]))).check("constant", of="queries")


def test_a_pattern_goes_by_the_calls_of_its_plain_work_too():
    source = "@patterntest\ndef slow(n):\n    yield step.assertion(lambda: fib(n) > 0)"
    result = sweep(in_a_cell(source, fib=fib), n=[5, 10, 20])
    assert "(plain work, calls) is worse" in result.why_failed("quadratic")


PLAIN_WORK = """
read_budgets = {"steps": {"total": 100}}

@patterntest
def repeats(n):
    ids = cell(list(range(n)))
    @computed
    def repeated():
        copy = list(ids.get())
        return sum(copy.count(each) > 1 for each in copy)
    mount(repeated)
    yield step.action(handler(lambda: ids.get().append(0)))
    [a for a in range(n) for b in range(n)]
    yield step.assertion(lambda: repeated.get() == 2)
"""


def test_a_patterns_plain_work_is_fitted_and_not_limited():
    suite = in_a_cell(PLAIN_WORK)
    result = sweep(suite, n=SIZES)
    assert result.growth[["growth", "plain_work"]].values.tolist() == [["quadratic", True]] * 2 + [["constant", False]]
    assert "initialization (plain work)" in str(result)
    assert result.why_failed() == ""
    alone = run_suite(suite, Options({"n": 40}))
    assert result.reports[40].attempts.drop(columns="seconds").equals(alone.attempts.drop(columns="seconds"))


@pytest.mark.parametrize(
    ("sizes", "expect_fail", "verdict", "reason"),
    [
        ([2, 4, 8], "", {}, ""),
        (SIZES, "", {}, "step 3 pairs is over budget at n=20: total"),
        (SIZES, "", {"at_most": "quadratic"}, ""),
        ([2, 4, 8], "", {"at_most": "linear"}, "step 3 pairs is quadratic"),
        (SIZES, "", {"at_most": "linear", "only": "scan"}, ""),
        (SIZES, "total", {}, ""),
        (SIZES, "per_run", {}, "is over budget"),
        ([2, 4, 8], "total", {}, "expected to exceed total, but did so at no size"),
        ([2, 4, 8], "total", {"at_most": "worse"}, "expected to exceed total"),
        (SIZES, "", {"expect_any": True}, ""),
        ([2, 4, 8], "", {"expect_any": True}, "no limit was exceeded at any size"),
        ([20, 40], "", {"expect_any": True}, "Too few sizes"),
    ],
)
def test_the_verdict(sizes, expect_fail, verdict, reason):
    found = sweep(in_a_cell(SHOP), n=sizes, expect_fail=expect_fail, libraries=False).why_failed(**verdict)
    assert reason in found and bool(found) == bool(reason)
    assert not found or (found.startswith("FAILED: ") and found.endswith(".") and "\n" not in found)


def test_a_selection_of_nothing_is_named():
    with pytest.raises(UsageError, match="No test matches -k 'shoe'"):
        sweep(in_a_cell(SHOP), n=SIZES, select="shoe")


def test_with_many_sizes_the_growth_stays_in_view():
    result = sweep(in_a_cell(SHOP), n=range(5, 81, 5), libraries=False)
    for verbose, sizes in [(False, 6), (True, 16)]:
        heading = result.text(verbose).splitlines()[1]
        assert heading.index("growth") < 30 and heading.count("n=") == sizes
    assert "Not shown: 10 sizes." in str(result)


def test_a_saved_sweep_says_the_same(tmp_path):
    rng = random.Random(1)
    noisy = next(
        each for _ in range(20) if (each := of_list(group, make=lambda n: rng.choices(range(99), k=n))).between
    )
    slow = Sweep("n", {n: report(trial(costing(n, cpu_seconds=n * n))) for n in (10, 20, 40)})
    for result in (sweep(in_a_cell(PLAIN_WORK), n=SIZES), sweep(in_a_cell(SHOP), n=SIZES), noisy, slow):
        result.save(path := tmp_path / "größe" / "sweep.json")
        path.write_bytes(path.read_text().encode("utf-8-sig"))
        loaded = Sweep.load(path)
        assert str(loaded) == str(result) and loaded.frame.equals(result.frame) and loaded.growth.equals(result.growth)


def test_a_sweep_saved_in_version_1_opens_whole(tmp_path):
    Sweep.load(Path(__file__).with_name("sweep_version_1.json")).save(again := tmp_path / "again.json")
    for result in map(Sweep.load, [Path(__file__).with_name("sweep_version_1.json"), again]):
        assert result.frame["total"].tolist() == [14, 4, 4, 158, 13, 18, 2354, 49, 75] and len(result.between) == 10
        assert classes(result) == ["quadratic", "linear", "unknown"] and "3.1 ms and 47 ms" in str(result)
        with pytest.raises(UsageError, match="did not count calls"):
            result.check(of="calls")


def test_what_is_no_saved_sweep_is_refused(tmp_path):
    (result := of_list(sum)).save(path := tmp_path / "saved.json")
    whole = path.read_text()
    with pytest.raises(UsageError, match=r"Sweep\.load"):
        Report.load(path)
    for text, words in [
        (whole[:-9], "damaged or cut short"),
        ("{}", "lacks"),
        (whole.replace(":2,", ":9,", 1), "version 9"),
    ]:
        path.write_text(text)
        with pytest.raises(UsageError, match=words):
            Sweep.load(path)
    result.reports[10].save(path)
    with pytest.raises(UsageError, match=r"Report\.load"):
        Sweep.load(path)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "varies one parameter"),
        ({"n": SIZES, "m": 3}, "not n and m"),
        ({"n": 10}, "list of sizes"),
        ({"n": []}, "empty"),
        ({"n": [1, "2", 3]}, "no size"),
        ({"n": [1, float("nan")]}, "no size"),
        ({"n": range(10**9)}, "at most 1,000"),
        ({"n": SIZES, "params": {"n": 1}}, "both swept"),
        ({"n": SIZES, "args": None}, "how to build its data"),
        ({"n": SIZES, "args": lambda n: [1] * n}, "tuple"),
        ({"n": SIZES, "executor": 4}, "must be an executor"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(UsageError, match=message):
        sweep(sum, **{"args": lambda n: ([1] * n,)} | given)


def test_participants_and_steps_whose_number_grows():
    source = """
@patterntest(participants=["alice", "bob"])
def room(who, n):
    rows = cell(list(range(n if who == "alice" else 3)))
    for at in range(n):
        yield step.assertion(lambda: rows.get()[0] == 0, label="peek")
    yield step.assertion(lambda: sum(rows.get()) > 0, label="scan")
"""
    growth = sweep(in_a_cell(source), n=SIZES).growth.query("label != ''")
    assert growth[["participant", "interval", "growth"]].values.tolist() == [
        ["alice", "step 1 to 40", "constant"],
        ["bob", "step 1 to 40", "constant"],
        ["alice", "step 41", "linear"],
        ["bob", "step 41", "constant"],
    ]


def built(make):
    return Sweep("n", {n: report(trial(*make(n))) for n in (10, 100, 1000)})


@pytest.mark.parametrize("make", [lambda n: [costing(5)] * (n > 10), lambda n: [costing(5, skipped=n == 1000)]])
def test_a_step_that_some_size_lacks_is_not_fitted(make):
    with pytest.raises(GrowthExceeded, match="step 1 edit was not measured at every size"):
        built(make).check(at_most="worse")


def test_a_small_quadratic_action_shows_beside_a_large_linear_one():
    result = built(lambda n: [interval(share(attempt(TOTAL, 5000 * n), attempt(PRICE, n * n // 70)))])
    assert result.growth[["growth", "action"]].values.tolist()[1] == ["quadratic", "price"]


@pytest.mark.parametrize(("threads", "last"), [(False, "shop at n=1000"), (True, "3 of 3 sizes done")])
def test_progress_can_be_watched(threads, last):
    readers = []
    with ThreadPoolExecutor(3) as pool:
        sweep(
            in_a_cell(SHOP.split("    yield")[0] + "    return []"),
            n=[10, 100, 1000],
            watch=readers.append,
            executor=pool if threads else None,
        )
    assert last in readers[-1]().test


@pytest.fixture(scope="module", params=["process pool", "dask"])
def executor(request, tmp_path_factory):
    if request.param == "process pool":
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            yield pool
    else:
        from distributed import Client, LocalCluster

        # Without a dashboard the scheduler still serves a health page, so that is kept to loopback as well.
        local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path_factory.mktemp("dask")}
        page = {"dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=1, scheduler_kwargs=page, **local) as cluster, Client(cluster) as client:
            yield client.get_executor()


def test_other_processes_give_the_same_counts(executor, tmp_path):
    (tmp_path / "neighbour.py").write_text("def numbers(n): return list(range(n))")
    (path := tmp_path / "shop.py").write_text(
        "import neighbour" + SHOP.replace("list(range(n))", "neighbour.numbers(n)")
    )
    cell = in_a_cell(
        SHOP.replace("list(range(n))", "numbers(n)"), numbers=lambda n: list(range(n)), lock=threading.Lock()
    )
    for target in (path, cell, cell.tests[0]):
        there, here = (sweep(target, n=[10, 50, 250], libraries=False, executor=each) for each in (executor, None))
        assert classes(there) == GROWTH
        assert there.frame.drop(columns="seconds").equals(here.frame.drop(columns="seconds"))
        assert there.reports[10].actions.equals(here.reports[10].actions)
    plain = sweep(lambda rows: sum(rows), args=lambda n: ([1] * n,), n=SIZES, executor=executor)
    assert classes(plain) == ["linear"]


def test_a_notebooks_function_goes_with_its_source_and_its_cached_helpers(executor, monkeypatch):
    source = """import functools
@functools.cache
def below(n):
    return sum(range(n))
def work(rows):
    return [below(each) for each in rows]
"""
    monkeypatch.setitem(linecache.cache, name := "<ipython-input-1-a>", (0, None, source.splitlines(True), name))
    exec(compile(source, name, "exec"), cell := {"__name__": "__main__"})
    result = of_list(cell["work"], make=range, executor=executor)
    assert classes(result) == ["quadratic"] and "sum(range(n))" in str(result) and all(result.times[n] for n in SIZES)


def test_what_cannot_be_sent_is_explained(executor):
    lock = threading.Lock()
    with pytest.raises(UsageError, match="cannot be sent to the executor"):
        sweep(lambda rows: lock, args=lambda n: ([],), n=SIZES, executor=executor)


def test_a_worker_that_dies_is_a_failed_run():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = sweep(lambda: os._exit(1), args=lambda n: (), n=SIZES, executor=pool)
    with pytest.raises(GrowthExceeded, match="The executor gave no report"):
        result.check()
