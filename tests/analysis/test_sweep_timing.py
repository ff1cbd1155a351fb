"""A sweep's uncounted runs: what they time, what that decides, and what caches may not hide."""

import functools
import importlib
import subprocess
import sys
import threading

import pytest

from measurements import costing, report, trial
from readbudget import Sweep, measure, sweep
from readbudget.analysis.growth.timing import Time
from readbudget.harness.loading.suite import load_cell
from readbudget.interpreter.caches import Entries
from readbudget.interpreter.memory import collect_garbage
from readbudget.interpreter.rewriting.twins import original_of
from readbudget.interpreter.stopwatch import Stopwatch

SIZES = [10, 20, 40]


def of_list(fn, sizes=SIZES):
    return sweep(fn, args=lambda n: (list(range(n)),), n=sizes)


def classes(result):
    return result.growth["growth"].tolist()


@pytest.fixture
def spend(monkeypatch):
    """Moves a CPU clock that nothing else moves, in a call that is not looked into."""
    spent = []
    monkeypatch.setattr("readbudget.interpreter.stopwatch.cpu_time", functools.partial(sum, spent))
    return spent.append


@pytest.mark.parametrize(
    ("count", "seconds", "growth"),
    [
        (lambda n: n, lambda n: 1e-6 * n * n, "unknown"),
        (lambda n: n, lambda n: 1e-3 * n, "linear"),
        (lambda n: n, lambda n: 1e-11 * n * n, "linear"),
        (lambda n: n, lambda n: 1e-4 * n**1.4, "linear"),
        (lambda n: 5, lambda n: 1e-4 * n, "linear"),
        (lambda n: 5, lambda n: 1e-6 * n * n, "unknown"),
        (lambda n: 5000 * n + n * n, lambda n: 1e-6 * n * n, "quadratic"),
    ],
)
def test_time_counts_against_linear_only_if_it_outgrows_the_counts_and_the_size(count, seconds, growth):
    sizes = 10, 100, 1000
    times = {n: {("cart", "step 1"): Time(seconds(n))} for n in sizes}
    assert classes(Sweep("n", {n: report(trial(costing(count(n)))) for n in sizes}, {}, times))[-1] == growth


def test_waiting_for_memory_is_no_growth():
    times = {n: {("cart", "step 1"): Time(took)} for n, took in {1000: 6e-6, 10_000: 4e-5, 100_000: 3e-3}.items()}
    assert classes(Sweep("n", {n: report(trial(costing(n))) for n in times}, {}, times))[-1] == "linear"


@pytest.mark.parametrize(("slow_runs", "growth"), [(2, "linear"), (3, "linear"), (4, "unknown")])
def test_time_is_believed_only_if_reruns_agree(spend, slow_runs, growth):
    pauses = iter([1.0] * slow_runs)  # the first is counted, and the others are timed

    def work(rows):
        sum(rows)
        spend(1e-3 * len(rows) + (next(pauses, 0) if len(rows) == 40 else 0))

    assert classes(of_list(work)) == [growth]


def test_the_line_that_took_the_time_is_named_and_saved(spend, tmp_path):
    def helper(rows):
        for _ in rows:
            spend(1e-6)
        spend(1e-4 * len(rows) ** 2)

    result = of_list(lambda rows: helper(rows))
    assert "`spend(1e-4 * len(rows) ** 2)`" in result.why_failed("worse") and "lambda rows: helper" in str(result)
    assert result.frame["seconds"].round(2).tolist() == [0.01, 0.04, 0.16] and "160 ms" in str(result)
    result.check("linear", of="accesses")
    result.save(tmp_path / "sweep.json")
    assert str(Sweep.load(tmp_path / "sweep.json")) == str(result)


@pytest.mark.parametrize(
    ("step", "growth"),
    [
        ("spend(n * n) or step.settle()", "constant"),
        ("step.action(handler(lambda: spend(n * n)))", "unknown"),
        ("step.call(lambda: spend(n * n))", "unknown"),
    ],
)
def test_a_patterns_time_leaves_out_the_tests_own_code(spend, step, growth):
    source = f"""from readbudget import *
@patterntest
def slow(n):
    count = cell(0)
    assert (yield step.call(int, "x", raises=ValueError)).args
    yield step.assertion(lambda: count.get() == 0)
    yield {step}
"""
    result = sweep(load_cell(source, "<cell>", {"spend": spend}), n=SIZES)
    assert classes(result)[-1] == growth and (step in result.why_failed("worse")) == (growth == "unknown")
    result.check("constant", only="step 2")


def test_timed_runs_are_few_and_have_new_arguments_and_no_hooks_even_inside_a_count():
    runs = []

    def work(rows):
        code = sys._getframe().f_code
        runs.append((rows.pop(), original_of(code) is code))

    measure(of_list, work, check=False)
    assert runs[:4] == [(9, False), (9, False), (19, False), (39, False)]
    assert runs[4:7] == [(9, True), (19, True), (39, True)] and len(runs) <= 4 + 5 * 3


def test_the_stopwatch_counts_threads_and_children_and_not_collections(monkeypatch):
    with Stopwatch() as watch:
        (thread := threading.Thread(target=sum, args=(range(10**6),))).start()
        thread.join()
        in_thread = watch.lap().seconds
        monkeypatch.setattr("readbudget.interpreter.stopwatch.process_time", lambda: 0)
        watch.lap()
        subprocess.run([sys.executable, "-S", "-c", ""], check=True)
        assert in_thread > 0 and (watch.lap().seconds > 0 or sys.platform == "win32")
    ticks = iter(range(100))
    monkeypatch.setattr("readbudget.interpreter.stopwatch.cpu_time", lambda: next(ticks))
    with Stopwatch() as watch:
        collect_garbage(0)
        assert watch.lap().seconds < next(ticks) - 1


@pytest.mark.parametrize("again", ["returns", "raises"])
def test_a_repeat_that_does_less_does_not_overrule_the_first_time(spend, again):
    done = {}

    def work(rows):
        if len(rows) not in done:
            spend(1e-4 * len(rows) ** 2)
            done[len(rows)] = sum(rows)
        elif again == "raises" and len(rows) > 5:
            raise ValueError("It has been done.")

    assert classes(of_list(work, [5, 10, 40])) == ["unknown"]


def test_a_cache_that_depends_on_the_data_is_emptied_before_each_run():
    below = functools.cache(lambda n: sum(range(n)))
    for _ in range(2):
        result = of_list(lambda rows: [below(each) for each in rows])
        assert result.growth[["growth", "exact"]].values.tolist() == [["quadratic", True]]
        assert below.cache_info().currsize == 0


def test_a_cache_that_is_filled_on_first_use_stays_full_until_the_end_and_one_in_use_is_left_alone():
    table, used = functools.cache(lambda: sum(range(5000))), functools.cache(lambda n: n)
    used(1)
    assert of_list(lambda rows: (table(), used(2), sum(rows))).frame["total"].max() < 50
    assert (table.cache_info().currsize, used.cache_info().currsize) == (0, 2)


class Below:
    def __init__(self, n):
        self.total = sum(range(n))


@pytest.mark.parametrize("cached", [Below, functools.partial(lambda start, n: sum(range(start, n)), 0)])
def test_a_cached_class_or_partial_is_emptied_too(cached):
    below = functools.cache(cached)
    assert classes(of_list(lambda rows: list(map(below, rows)))) == ["quadratic"]
    assert below.cache_info().currsize == 0


def test_a_cache_in_use_keeps_its_entries_and_loses_those_that_the_sweep_adds():
    below = functools.cache(lambda n: [sum(range(n))])
    earlier = {n: below(n) for n in (0, 1, 30)}
    for _ in range(2):
        assert classes(of_list(lambda rows: [below(each) for each in rows])) == ["quadratic"]
        assert below.cache_info().currsize == 3 and all(below(n) is each for n, each in earlier.items())


@pytest.mark.parametrize("keys", [lambda rows: rows, lambda rows: [len(rows)]], ids=["each row", "each size"])
@pytest.mark.parametrize("maxsize", [None, 200])
def test_growth_that_earlier_entries_hide_is_unknown(keys, maxsize):
    below = functools.lru_cache(maxsize)(lambda n, step: {"sum": sum(range(0, n, step))})
    earlier = [below(n, 1) for n in range(200)]

    def work(rows):
        return [below(each, 1) for each in keys(rows)], sum(rows)

    assert "call `cache_clear()` on it first" in str(result := of_list(work)) and classes(result) == ["unknown"]
    assert all(below(n, 1) is each for n, each in enumerate(earlier)) and below.cache_info().misses == 200


def test_a_bounded_cache_in_use_can_drop_its_earlier_entries_during_a_sweep():
    square = functools.lru_cache(30)(lambda n: n * n)
    list(map(square, range(-30, 0)))
    assert classes(of_list(lambda rows: [square(each) for each in rows])) == ["linear"]
    assert [square(n) for n in range(-40, 40)] == [n * n for n in range(-40, 40)]
    assert square.cache_info().currsize == 30


def test_a_cache_in_use_keeps_the_entry_of_a_key_that_can_no_longer_be_hashed():
    class Row:
        def __hash__(self):
            return hash(self.id)

    label, row = functools.cache(lambda each: [each]), Row()
    row.id = 1
    earlier = label(row)
    del row.id
    assert classes(of_list(lambda rows: [label("total") for _ in rows])) == ["linear"]
    row.id = 1
    assert label(row) is earlier


def test_a_cache_can_be_used_while_its_keys_are_being_changed():
    class Key(int):
        def __hash__(self):
            if others:  # as another thread might, whenever Python code runs
                number = others.pop()
                assert same(number) == number
            return int(self)

    others, same = [], functools.lru_cache(4)(lambda key: int(key))
    for moment in range(1, 30):
        list(map(same, map(Key, range(4))))
        others += range(100, 100 + moment)
        with Entries(same).watched():
            pass
        others.clear()
        assert [same(Key(n)) for n in range(8)] == list(range(8))
        assert same.cache_info().currsize == 4


def test_a_full_cache_of_which_every_size_uses_the_same_entries_hides_nothing():
    rate = functools.cache(lambda currency: sum(range(currency)))
    list(map(rate, range(200)))
    assert classes(of_list(lambda rows: [rate(each % 5) for each in rows])) == ["linear"]


def test_the_cache_of_a_module_that_the_sweep_imports_is_emptied_too(tmp_path, monkeypatch):
    (tmp_path / "late.py").write_text("import functools\n@functools.cache\ndef below(n):\n    return sum(range(n))")
    monkeypatch.syspath_prepend(tmp_path)
    assert classes(of_list(lambda rows: list(map(importlib.import_module("late").below, rows)))) == ["quadratic"]
    assert sys.modules.pop("late").below.cache_info().currsize == 0
