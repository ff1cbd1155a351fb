"""The call tree: which lines led to the work."""

import gc
import linecache
import random
import threading

import pytest
import yaml

from readbudget.plain.counting import Count
from readbudget.plain.tallies import charge_query
from support import SEED


def work_of(fn, *args, **options):
    with Count(**options) as count:
        count.call(fn, args)
    return count.work()


def share(paths, function):
    return sum(n for path, n in paths.items() if any(each.function == function for each in path)) / sum(paths.values())


def text(line):
    return linecache.getline(line.filename, line.line).strip()


def looped(n):
    for _ in range(n):
        pass


def priced(n):
    return sum(range(n))


def one_by_one(n):
    return any(iter([0] * n))


def called(n):
    for _ in range(n):
        (lambda: None)()


def first(helper, n):
    return helper(n)


def second(helper, n):
    return helper(n)


def mixed(helper, plan):
    for caller, n in plan:
        caller(helper, n)


KINDS = [(looped, "accesses"), (priced, "accesses"), (one_by_one, "accesses"), (called, "calls")]


@pytest.mark.parametrize(("helper", "counter"), KINDS)
def test_a_caller_is_blamed_for_its_work_and_not_for_calling_often(helper, counter):
    paths = work_of(mixed, helper, [(first, 1)] * 100 + [(second, 50_000)] + [(first, 1)] * 100).paths(counter)
    assert share(paths, "second") > 0.95


@pytest.mark.parametrize(("helper", "counter"), KINDS)
def test_shares_are_near_the_truth_and_add_up_to_the_count(helper, counter):
    draw = random.Random(SEED)
    for _ in range(5):
        odds = draw.random()
        plan = [(first if draw.random() < odds else second, draw.randrange(50, 500)) for _ in range(100)]
        truth = sum(n for caller, n in plan if caller is first) / sum(n for _, n in plan)
        work = work_of(mixed, helper, plan)
        assert share(work.paths(counter), "first") == pytest.approx(truth, abs=0.2)
        assert sum(work.paths(counter).values()) == work.counts.of(counter)


def loads(documents):
    return [yaml.safe_load(each) for each in documents]


def test_the_tree_is_the_same_whatever_ran_before_and_starts_at_the_users_line():
    documents = ["a: [1, 2, {b: c}]"] * 10
    work_of(loads, documents, libraries=True)
    trees = []
    for earlier in 0, 777:
        with Count() as outer:
            looped(earlier)
            trees.append(work_of(loads, documents, libraries=True))
    assert outer.total > trees[0].counts.accesses
    for counter in "accesses", "calls":
        assert trees[0].paths(counter) == trees[1].paths(counter)
        assert share(trees[0].paths(counter), "loads") == 1


def test_the_tree_is_the_same_whenever_garbage_is_collected():
    documents, thresholds, trees = ["a: [1, 2, {b: c}]"] * 10, gc.get_threshold(), []
    work_of(loads, documents, libraries=True)
    gc.callbacks.append(lambda phase, info: info["generation"])
    try:
        for threshold in 20, 2000:
            gc.set_threshold(threshold)
            trees.append(work_of(loads, documents, libraries=True).paths("calls"))
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.pop()
    assert trees[0] == trees[1]


def test_recursion_and_comprehensions_are_folded():
    def descend(n):
        return [ascend(n - 1) for _ in "a"] if n else looped(10_000)

    def ascend(n):
        return descend(n)

    paths = work_of(descend, 100).paths("accesses")
    names = [each.function.rpartition(".")[2] for each in max(paths, key=paths.get)]
    assert names == ["descend", "ascend", "looped"]


def test_a_line_of_a_thread_has_that_threads_callers():
    def starts():
        thread = threading.Thread(target=first, args=(looped, 1000))
        thread.start()
        thread.join()

    paths = work_of(starts).paths("accesses")
    assert [text(each) for each in max(paths, key=paths.get)] == ["return helper(n)", "for _ in range(n):"]


def test_taking_starts_afresh_and_a_pause_leaves_no_trace():
    with Count() as count:
        first(looped, 5000)
        before = count.take()
        with count.paused():
            second(looped, 100_000)
        first(looped, 5000)
        after = count.take()
    assert (before.lines, before.paths("accesses")) == (after.lines, after.paths("accesses"))
    assert (after.counts, count.counts) == ((5000, 2, 0), (10_000, 4, 0))


@pytest.mark.parametrize("helper", [looped, one_by_one])
def test_a_run_can_be_stopped_at_a_count(helper):
    class Enough(BaseException):
        pass

    def stop():
        if count.total > 200_000:
            raise Enough

    with Count(watch=stop, free=[stop]) as count, pytest.raises(Enough):
        mixed(helper, [(first, 1000)] * 10_000)
    assert 200_000 < count.total < 220_000
    assert work_of(one_by_one, 100).counts.accesses >= 100


def test_a_query_is_charged_to_the_users_line_even_if_that_is_free():
    def test_function():
        for _ in range(3):
            charge_query("SELECT ?")
        with count.paused():
            charge_query("SELECT ?")

    with Count(free=[test_function], free_as_is=True) as count:
        test_function()
    [(query, times)] = count.work().queries.items()
    assert (query.text, [*map(text, query.path)], times) == ("SELECT ?", ['charge_query("SELECT ?")'], 3)
    assert count.counts == (0, 0, 3) and count.work().paths("queries") == {query.path: 3}
