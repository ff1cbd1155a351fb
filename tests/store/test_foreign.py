"""Code that is not ours, over views: the same answer or a remedy, and counts that nothing else can sway."""

import bisect
import csv
import dis
import heapq
import io
import json
import logging
import os
import random
import subprocess
import sys
from collections import ChainMap, Counter, OrderedDict, deque, namedtuple
from collections.abc import Hashable, Mapping, MutableSequence, MutableSet
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from readbudget import Runtime, cell, computed, snapshot
from store.store_helpers import cost, failure, result, same_answer

Point = namedtuple("Point", "x y")
ROWS = [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]
ONE = "%s"


def without_source(expression):
    """As a library's code does, this gets views even in calls that read a value whole."""
    return eval(f"lambda v: {expression}")


def as_csv(rows):
    writer = csv.DictWriter(out := io.StringIO(), rows[0].keys())
    writer.writerows(rows)
    return out.getvalue()


def accumulate(rows):
    found = {"list": [], "set": set(), "dict": {}, "deque": deque(), "counter": Counter()}
    aliases = dict(found)
    for row in rows:
        aliases["list"] += row["list"]
        aliases["set"] |= row["set"]
        aliases["dict"] |= row["counter"]
        aliases["deque"] += row["deque"]
        aliases["counter"] += row["counter"]
    return found


def iterencode(row):
    return sorted(row), repr(row)


def wrapped_in_a_variable(pair):
    arguments = (pair,)
    return ONE % arguments


@pytest.mark.parametrize(
    ("fn", "data"),
    [
        (bytes, [1, 2]),
        (", ".join, ["a", "b"]),
        (lambda v: "%(id)s %(name)s" % v, ROWS[0]),  # noqa: UP031
        (lambda v: (ONE % v, ONE % (v[0],), wrapped_in_a_variable(v[0])), [(1,)]),
        (lambda v: logging.makeLogRecord({"msg": ONE, "args": (v,)}).getMessage(), (1, 2)),
        (lambda v: (lambda id, name: (id, name))(**v), ROWS[0]),
        (lambda v: (ChainMap({}, v)["id"], OrderedDict(v), Counter(v)), {"id": 1}),
        (lambda v: (bisect.insort(v, 2), random.Random(0).shuffle(v), heapq.nlargest(2, v), v), [1, 3, 5]),
        (as_csv, ROWS),
        (iterencode, ROWS[0]),
        (accumulate, [{"list": [1], "set": {1}, "deque": deque([1]), "counter": Counter("a")}] * 2),
        (
            lambda v: [isinstance(x, kind) for x in v for kind in (Mapping, MutableSequence, MutableSet, Hashable)],
            [{}, [], (), set()],
        ),
        (lambda v: [(type(x).__name__, type(x)(x)) for x in v], [{"a": 1}, [1], (1,), {1}]),
        (lambda v: np.array(v).tolist(), [[1, 2], (3, 4)]),
        (lambda v: (np.array(v).shape, np.array(v)[1]["id"]), ROWS),
        (lambda v: np.eye(2)[tuple(v)].item(), (0, 1)),
        (lambda v: np.arange(5)[v].tolist(), [0, 3]),
        (lambda v: pd.DataFrame(v).to_dict(), ROWS),
        (lambda v: pd.DataFrame(v).to_dict(), {"a": [1, 2], "b": [3, 4]}),
        (lambda v: pd.DataFrame(v).to_dict(), [Point(1, 2)]),
        (lambda v: pd.Series(v).to_dict(), ROWS[0]),
        (lambda v: pd.Series(v).tolist(), ROWS),
        (lambda v: list(pd.DataFrame(ROWS).rename(columns=v)), {"id": "key"}),
        (lambda v: json.dumps(v, default=snapshot), ROWS),
        (lambda v: pd.Series([1, 2]).map(v).tolist(), {1: "a", 2: "b"}),
        (lambda v: pd.Series([1, 2]).isin(v).tolist(), {1}),
    ],
)
def test_the_same_answer_and_counted(fn, data):
    same_answer(fn, data)
    assert cost(fn, data) > 0


def test_a_function_that_formats_many_tuples_is_disassembled_once(monkeypatch):
    def formatted(pairs):
        return list(map(show, pairs))

    def show(pair):
        return ONE % (pair,)

    read, usual = [], dis.get_instructions
    monkeypatch.setattr(dis, "get_instructions", lambda code: read.append(code.co_name) or usual(code))
    same_answer(formatted, [(1, 2), (3, 4), (5, 6)])
    assert read.count("show") == 1


@pytest.mark.parametrize(
    ("fn", "data"),
    [
        (json.dumps, ROWS),
        (without_source("json.dumps({'at': v})"), Point(1, 2)),
        (without_source("json.dumps(v, default=str)"), ROWS),
        (without_source("json.dumps([v], default=lambda o: repr(o))"), ROWS[0]),
        (without_source("json.dumps(v, default=list)"), {"tags": {1}}),
        (lambda v: set.union(*v), [{1}, {2}]),
        (lambda v: heapq.heappush(v, 1), []),
        (lambda v: ONE % v, (1,)),
        (lambda v: "%s and %s" % v[0], [(1, 2)]),  # noqa: UP031
        (lambda v: "%d and %d" % v, Point(1, 2)),  # noqa: UP031
        ("abc".startswith, ("a", "b")),
        (lambda v: np.eye(2)[v], (0, 1)),
        (lambda v: eval("1", v), {}),
    ],
)
def test_what_needs_the_real_thing_fails_with_the_remedy(fn, data):
    assert "snapshot(v)" in failure(fn, data)


@pytest.mark.parametrize("fn", [lambda v: json.dumps({1j}), hash, lambda v: v + 1, lambda v: v[5]])
def test_the_remedy_is_not_offered_where_it_would_not_help(fn):
    assert "snapshot" not in failure(fn, [])


def test_a_key_that_is_a_view_costs_the_same_whatever_was_read_before():
    records = []
    with Runtime() as runtime:
        table, key = runtime.transact(lambda: tuple(cell([{(-1, 0): "a", (-2, 0): "b"}, (-2, 0)]).get()))
        runtime.subscribe(records.append)
        for _ in range(2):
            assert runtime.transact(lambda: (table[key], computed(lambda: table[key]).get())) == ("b", "b")
    lookup = 2 + 1  # hashing the pair, and the value
    assert [record.accesses for record in records] == [
        lookup,
        lookup + 1,
    ] * 2  # the computed, and a handler that also gets it


def test_a_set_iterates_by_value():
    members = [-1, 0.5, 2, "a", "b", (1, "a"), (1, "b"), frozenset("xy"), None, b"z", float("nan")]
    for seed in range(5):
        shuffled = random.Random(seed).sample(members, len(members))

        def grow(v, shuffled=shuffled):
            for member in shuffled:
                v.add(member)
                next(iter(v))
            return list(v)

        assert result(grow, set()) == result(list, set(shuffled)) == members


COUNTS = """
from store.store_helpers import cost, result
words = {f"word {n}" for n in range(30)}
few = {"word 3", "word 17", "other"}
def work(v, keyed, pairs):
    return [
        next(word for word in v if word.endswith("7")), repr(v), v.pop(), few <= v, v <= few, few == v,
        v.isdisjoint(few), few.isdisjoint(v), sorted(few & v), keyed.keys() >= few, len(set(pairs)),
    ]
data = words, dict.fromkeys(sorted(words)), [(word, 1) for word in sorted(few) * 2]
print(result(work, *data), cost(work, *data))
"""


def test_counts_do_not_depend_on_the_hash_seed():
    def run(seed):
        return subprocess.check_output(
            [sys.executable, "-c", COUNTS], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=Path(__file__).parents[1]
        )

    assert run("1") == run("2") == run("3")


@pytest.mark.skipif(not hasattr(Counter, "__xor__"), reason="Counter has ^ from Python 3.15")
def test_a_counters_symmetric_difference():
    def differences(v):
        other = Counter(a=1, b=3, e=-1)
        found = v ^ other, other ^ v, v ^ v
        v ^= other
        return found, list(v.items())

    same_answer(differences, Counter(a=5, b=3, c=-2))
