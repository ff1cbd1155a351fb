"""A reaction's loop over a long list or dict is counted in bulk. Nothing but memory and time may show that."""

import tracemalloc
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget import Abort, PatternError, Runtime, cell, computed, effect, untracked
from readbudget.reactive.store import dicts, lists, scans, walks
from support import examples, hooks_kept_in, recording

KEYS = [0, 1.0, "a", "b", (1, 2), "absent"]
PARTS = {
    "list": lambda row: row["list"],
    "keys": lambda row: row["dict"],
    "values": lambda row: row["dict"].values(),
    "items": lambda row: row["dict"].items(),
    "ordered": lambda row: row["ordered"].items(),
}


def take(walk, count):
    try:
        return list(islice(walk, count))
    except RuntimeError:  # the dict has another size
        return "resized"


def untracked_between(walk, row, count, before):
    first = take(walk, 1)
    with untracked():
        second = take(walk, count)
    return first, second, list(walk)


def raises(walk, row, count, before):
    raise KeyError(take(walk, count))


USES = {
    "whole": lambda walk, row, count, before: list(walk),
    "some": lambda walk, row, count, before: take(walk, count),
    "key first": lambda walk, row, count, before: (row["dict"].get(KEYS[count]), list(walk)),
    "key after": lambda walk, row, count, before: (list(walk), row["dict"].get(KEYS[count])),
    "twice": lambda walk, row, count, before: [(each, list(row["dict"].values())) for each in walk],
    "asks another": lambda walk, row, count, before: (take(walk, count), before(), list(walk)),
    "lends it": lambda walk, row, count, before: (take(walk, count), computed(lambda: take(walk, 2)).get(), list(walk)),
    "untracked": untracked_between,
    "raises": raises,
}
EDITS = {
    "set": lambda row, at, value: [row[name].__setitem__(KEYS[at], value) for name in ("dict", "ordered")],
    "delete": lambda row, at, value: [row[name].pop(KEYS[at], None) for name in ("dict", "ordered")],
    "append": lambda row, at, value: row["list"].append(value),
    "cut": lambda row, at, value: row["list"].__delitem__(slice(at, None)),
}
COUNT = st.integers(0, 5)
READER = st.tuples(st.sampled_from(list(PARTS)), st.sampled_from(list(USES)), COUNT)
EDIT = st.tuples(st.sampled_from(list(EDITS)), COUNT, st.integers(0, 2), st.integers(0, 5))


def history(readers, edits, rows, long):
    seen, values, kept = [], [lambda: None], []

    def show(get):
        try:
            seen.append(repr(get()))
        except KeyError as error:
            seen.append(repr(error))

    def read(stored, before, part, use, count):
        if part != "ordered":  # whose iterator may or may not notice a change
            kept.append(iter(PARTS[part](stored[-1])))  # a later handler goes on with it
            take(kept[-1], count)
        return repr([USES[use](iter(PARTS[part](row)), row, count, before) for row in stored])

    def build():
        fields = dict.fromkeys(KEYS[:-1], 0)
        stored = cell([{"list": [1, 2, 3], "dict": {**fields}, "ordered": OrderedDict(fields)} for _ in range(rows)])
        for reader in readers:
            values.append(computed(lambda reader=reader, last=values[-1]: read(stored.get(), last, *reader)).get)
        for get in reversed(values):
            effect(lambda get=get: show(get))
        return stored

    def edit(kind, at, value, luck):
        EDITS[kind](stored.get()[-1], at, value)
        seen.append([take(walk, 9) for walk in kept])
        kept.clear()
        if luck < 2:
            show(values[-1])
            kept.clear()
        if luck % 3 == 0:
            raise Abort

    with pytest.MonkeyPatch.context() as patch, hooks_kept_in(), recording() as (runtime, records):
        patch.setattr(scans, "_READS_PER_MOVE", 0)  # so that reruns scan too
        patch.setattr(walks, "_MOST_WALKS", 7)
        patch.setattr(lists, "LONG", long)
        patch.setattr(dicts, "LONG", long)
        stored = runtime.transact(build)
        for each in edits:
            runtime.transact(lambda each=each: edit(*each))
    return seen, [(r.kind, r.accesses, r.body_accesses, r.dependencies, r.documents, r.cause) for r in records]


@examples(150)
@given(st.lists(READER, min_size=1, max_size=3), st.lists(EDIT, min_size=2, max_size=6), st.sampled_from([1, 1, 20]))
def test_bulk_gives_the_same_values_reruns_and_counts_as_one_by_one(readers, edits, rows):
    assert history(readers, edits, rows, long=1) == history(readers, edits, rows, long=1000)


@pytest.mark.parametrize("taken", [0, 1, 100])
def test_a_walk_that_outlives_its_run_is_refused_between_transactions(taken):
    kept = []

    def begin():
        kept.append(iter(rows.get()))
        take(kept[0], taken)

    with recording() as (runtime, records):
        rows = runtime.transact(lambda: cell(list(range(100))))
        runtime.transact(lambda: effect(begin))
        assert (records[-1].accesses, records[-1].dependencies) == (1 + taken, 2 if taken else 1)
        with pytest.raises(PatternError, match="outside a transaction"):
            next(kept[0], None)


def test_what_a_thread_takes_is_counted_for_the_run():
    def total():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(sum, iter(rows.get())).result() + pool.submit(sum, rows.get()).result()

    with recording() as (runtime, records):
        rows = runtime.transact(lambda: cell([1] * 100))
        assert runtime.transact(lambda: computed(total).get()) == 200
    assert [record.accesses for record in records if record.kind == "computed"] == [202]


def test_a_call_that_needs_plain_data_gets_it_from_a_long_walk():
    pandas = pytest.importorskip("pandas")

    def changed_copy():
        tags = pandas.DataFrame(iter(rows.get()))["tags"][0]
        tags.append("new")
        return tags

    with Runtime() as runtime:
        rows = runtime.transact(lambda: cell([{"tags": []} for _ in range(100)]))
        assert runtime.transact(lambda: list(computed(changed_copy).get())) == ["new"]


def test_a_walk_does_not_go_through_the_absent_keys_that_other_runs_asked_for(monkeypatch):
    def share(row):
        return weights.get().get(row, 0) / sum(weights.get().values())

    sizes = []
    monkeypatch.setattr(
        walks, "keys_read", lambda table, noted: sizes.append(len(table)) or scans.keys_read(table, noted)
    )
    with recording() as (runtime, records):
        weights = runtime.transact(lambda: cell(dict.fromkeys(range(64), 1)))
        runtime.transact(lambda: cell(list(range(300))[::-1]).sum(share).get())
    # The cell, the keys and each value, and then any absent key.
    assert [record.dependencies for record in records if record.kind == "row"] == [67] * 236 + [66] * 64
    assert max(sizes) <= 65


def test_walks_take_no_memory_for_each_key_or_each_loop():
    def loops():
        return sum(stock.get().values()) + sum(next(iter(stock.get())) for _ in range(5000))

    with hooks_kept_in(), Runtime() as runtime:
        stock = runtime.transact(lambda: cell(dict.fromkeys(range(20_000), 1)))
        total = runtime.transact(lambda: computed(loops))
        tracemalloc.start()
        try:
            assert runtime.transact(total.get) == 20_000
            assert tracemalloc.get_traced_memory()[1] < 500_000
        finally:
            tracemalloc.stop()
