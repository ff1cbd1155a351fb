"""What the syntax itself costs. The prices of calls and operators are tested in tests/prices."""

import collections
import functools
import math
import operator
import os.path
import random
import string
import sys
import tracemalloc
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

from prices.snippets import accesses_of, function_of
from readbudget import measure
from readbudget.interpreter.memory import no_collections
from readbudget.plain.counting import Count, kept_ready
from support import SEED


def cost(fn, *args):
    with Count() as count:
        count.drain(count.call(fn, args))
    assert not count.uncounted
    return count.total


def turns(n):
    for _ in range(n):
        pass
    while n:
        n -= 1


def leaves_early(items):
    for item in items:
        if item == 2:
            break
        item = items[0]


def walks(node):
    while node.next is not None:
        node = node.next


def chain(n):
    return SimpleNamespace(next=chain(n - 1) if n else None)


def updates(record, table):
    record.n += 1
    table["k"] += 1
    record.n, table["k"] = 0, 0


def extends(record, dir):
    record.items += dir


def fetches_methods(items):
    add = items.append
    return sorted([], key=items.index), add


def delegates(items):
    yield from items
    yield from (each for each in items)


def splits(items):
    match items:
        case [_, *rest]:
            return rest


def asserts(table):
    assert table["k"] == 1 and table.get("k"), table["never"]


@pytest.mark.parametrize(
    ("fn", "args", "accesses"),
    [
        (turns, [5], 5 + 5),
        (leaves_early, [[0, 1, 2, 3]], 3 + 2),  # three turns, two subscripts
        (walks, [chain(4)], 5 + 4 * 2),  # five tests; four turns, each with a field
        (updates, [SimpleNamespace(n=0), {"k": 0}], 2),
        (updates, [SimpleNamespace(n=0), collections.Counter()], 2),
        (lambda k, v: (v[k], k in v), [(1, 2), collections.defaultdict(int)], 2),
        (extends, [SimpleNamespace(items=[]), [1, 2, 3]], 1 + 3),
        (fetches_methods, [[1]], 0),
        (delegates, [[1, 2, 3]], 3 + 3),
        (splits, [[1, 2, 3]], 2),
        (asserts, [{"k": 1}], 2),
        (lambda v: v[0] and v[1] and v[2], [[1, 0, 1]], 2),
        (lambda v: v[1] if v[0] else v[1] + v[2], [[0, 1, 2]], 3),
        (lambda v: v[0] < v[1] < v[2] < v[3], [[1, 2, 0, 5]], 3),
        (lambda v: [b[0] for a in v if a[0] for b in a[1]], [[(0, []), (1, [[1], [2]])]], 2 * 2 + 1 + 2 * 2),
        (lambda v, i: v[i][i + 1] + v[-1][0], [[[1, 2]], 0], 4),
        (lambda v, i: v[i], [[1, 2, 3], slice(3)], 3),
        (lambda: (math.pi, os.path.sep), [], 0),
        (lambda k, v: (k in v, k not in {1, 2}), [1, {1: 2}], 2),
    ],
)
def test_the_cost_of_syntax(fn, args, accesses):
    assert cost(fn, *args) == accesses


def test_a_rewritten_assertion_keeps_its_message():
    with pytest.raises(AssertionError, match="assert 2 == 1"):
        measure(compares, {"k": 2})


def compares(table):
    assert table["k"] == 1


def test_a_temporary_outlives_neither_its_statement_nor_an_error():
    def update(record):
        record.n += 1
        try:
            record.n += "a"
        except TypeError:
            return sorted(locals())

    assert measure(update, SimpleNamespace(n=0)).value == ["record"]


@pytest.mark.parametrize(
    "update", ["a.items += more", "a.items *= 3", "table[a.key] += more", "more[1:] += more", "a.T += 1", "a.n -= 1"]
)
def test_an_update_costs_the_same_where_no_temporary_can_be_used(update):
    def outcome(body):
        a, more = SimpleNamespace(items=[0] * 50, key=1, n=1, T=np.ones(30)), [1] * 20
        table = {1: [0] * 70}
        return accesses_of(function_of(body, "", "a, table, more"), a, table, more), repr((a, table, more))

    assert outcome(f"class Holder:\n    {update}") == outcome(f"class Holder:\n    pass\n{update}")
    assert outcome(f"{update} if locals else locals()") == outcome(update)


def appends_with_update(more):
    text = "x" * 1_000_000
    tracemalloc.reset_peak()
    for _ in range(100):
        text += more
    return tracemalloc.get_traced_memory()[1]


def appends_with_sum(more):
    text = "x" * 1_000_000
    tracemalloc.reset_peak()
    for _ in range(50):
        text = text + more
        text = text + more.strip()
    return tracemalloc.get_traced_memory()[1]


def test_a_sum_is_priced_as_an_update_only_where_python_makes_it_one():
    def sums(value, more):
        value = value + more

    def sums_twice(value, more):
        value = value + more + more

    assert [cost(each, "x" * 640, "y" * 64) for each in (sums, sums_twice)] == [1, 11 + 12]
    assert [cost(sums, *each) for each in [([1, 2], [3]), (1, 2.0), (b"x" * 64, b"y" * 64)]] == [3, 0, 2]


def test_pandas_still_warns_of_an_update_that_is_lost():
    def updates_a_copy(frame):
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            frame["a"] += 1
            column = frame["a"]
            column[0] += 1
            frame["a"][0] += 1
        return [(each.category, each.lineno) for each in seen]

    assert measure(updates_a_copy, pd.DataFrame({"a": [1]})).value == updates_a_copy(pd.DataFrame({"a": [1]})) != []


@pytest.mark.parametrize("appends", [appends_with_update, appends_with_sum])
def test_text_is_still_appended_in_place(appends):
    if sys.gettrace():
        pytest.skip("Python itself copies the text under a tracer.")
    measure(appends, "y")
    tracemalloc.start()
    try:
        assert measure(appends, "y").value < appends("y") + 500_000
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_count():
    def peak(n):
        tracemalloc.start()
        try:
            with Count() as count, no_collections():  # at each of those, the young objects are listed
                tracemalloc.reset_peak()
                turns(n)
                return tracemalloc.get_traced_memory()[1] - tracemalloc.get_traced_memory()[0], count.total
        finally:
            tracemalloc.stop()

    peak(1)
    spare, accesses = peak(50_000)
    assert accesses == 100_000 and spare < 20_000


def test_deep_recursion_needs_no_more_room_than_it_did():
    def depth(n):
        return n and 1 + depth(n - 1)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(200_000)
    try:
        assert measure(depth, 150_000).value == 150_000
    finally:
        sys.setrecursionlimit(limit)


class Scans:
    def __call__(self, items):
        return [each + 1 for each in items]

    @functools.cache  # noqa: B019
    def cached(self, items):
        return None


def call_each(callees, operand):
    for callee in callees:
        callee(operand)


def test_what_a_call_remembers_of_one_callee_never_changes_the_price_of_the_next():
    tallies = [collections.Counter(range(n)) for n in (5, 50)]
    callees = [
        *(
            list,
            sorted,
            len,
            np.sum,
            operator.itemgetter(0),
            operator.methodcaller("index", 1),
            Scans(),
            Scans().cached,
        ),
        *(functools.partial(sum), functools.partial(len), random.Random(0).choice, np.vectorize(abs)),
        *(each.subtract for each in tallies),
        *(each.isdisjoint for each in ({-1}, {-1, -2}, frozenset())),
    ]
    operand = tuple(range(5))

    def counts(chosen):
        with Count() as count:
            call_each(chosen, operand)
        return np.array(count.counts) - (0, 1, 0)

    counts(callees)  # to fill the cache
    chosen = [each for each in random.Random(SEED).choices(callees, k=60) for _ in range(3)]
    alone = {id(each): counts([each]) for each in callees}
    assert list(counts(chosen)) == list(sum(alone[id(each)] for each in chosen))


class Made:
    def __init__(self, items):
        pass


def makes_and_calls(make, call, items):
    make(items), call(items), yaml.safe_dump(None)


def test_a_count_does_not_depend_on_those_before_it(monkeypatch):
    def as_it_is():
        return lambda items: [each + 1 for each in items]

    def seen(is_free):
        with Count(free=[as_it_is] if is_free else []) as count:
            makes_and_calls(Made, call, [1, 2, 3])
        return count.total, count.priced

    with kept_ready():
        with Count(free=[as_it_is], free_as_is=True):
            call = as_it_is()
        assert [seen(is_free) for is_free in (True, True, False, False)] == [(1, ["yaml"])] * 2 + [(4, ["yaml"])] * 2
        monkeypatch.setattr(Made, "__init__", string.Template.__init__)
        assert seen(False) == (8, ["yaml"])
