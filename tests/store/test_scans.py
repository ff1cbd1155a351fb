"""A run that reads many rows keeps its dependencies in bulk. Nothing but memory and time may show that."""

import gc
import tracemalloc
import weakref
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget import Abort, Runtime, cell, computed, effect, untracked
from readbudget.reactive.store import scans, structs
from support import examples, hooks_kept_in, recording

ROWS = 40
FIELD = st.sampled_from("abc")


def scanner(kind, field):
    """A reader of `rows`, which may also ask the reader before it."""

    def partly_untracked(rows, before):
        with untracked():
            first = rows[-1].get(field)
        return first, [row.get("a") for row in rows]

    return {
        "one field": lambda rows, before: [row.get(field) for row in rows],
        "twice": lambda rows, before: [(row.get(field), row.get("a"), field in row) for row in [*rows, *rows]],
        "by value": lambda rows, before: [row.get(field) if row.get("a") else len(row) for row in rows],
        "whole": lambda rows, before: [(list(row.items()), list(row["tags"])) for row in rows],
        "until": lambda rows, before: next((at for at, row in enumerate(rows) if row.get(field) == 3), None),
        "raises": lambda rows, before: [row[field] for row in rows],
        "struct": lambda rows, before: [row["point"].x for row in rows],
        "one row": lambda rows, before: rows[-1].get(field),
        "nested": lambda rows, before: [[r.get(field) for r in rows], before(), [r.get(field) for r in rows]],
        "inner": lambda rows, before: [
            (r.get(field), computed(lambda r=r: r.get(field)).get(), r.get(field)) for r in rows
        ],
        "untracked": partly_untracked,
    }[kind]


KINDS = [
    "one field",
    "twice",
    "by value",
    "whole",
    "until",
    "raises",
    "struct",
    "one row",
    "nested",
    "inner",
    "untracked",
]
EDITS = {
    "set": lambda rows, at, field, value: rows[at].update({field: value}),
    "delete": lambda rows, at, field, value: rows[at].pop(field, None),
    "tag": lambda rows, at, field, value: rows[at]["tags"].append(value),
    "point": lambda rows, at, field, value: setattr(rows[at]["point"], "x", value),
    "move": lambda rows, at, field, value: rows.insert(value, rows.pop(at)),
    "add": lambda rows, at, field, value: rows.append(new_row(value)),
}
EDIT = st.tuples(st.sampled_from(list(EDITS)), st.integers(-ROWS, -1), FIELD, st.integers(0, 3), st.integers(0, 5))


def new_row(number):
    return {"a": number % 2, "b": 1, "tags": [], "point": SimpleNamespace(x=0)}


def history(readers, edits, scanning):
    seen, values = [], [lambda: None]

    def show(get):
        try:
            seen.append(repr(get()))
        except KeyError:
            seen.append("raised")

    def build():
        rows = cell([new_row(number) for number in range(ROWS)])
        for reader in readers:
            read = scanner(*reader)
            values.append(computed(lambda read=read, before=values[-1]: read(rows.get(), before)).get)
        for get in reversed(values):
            effect(lambda get=get: show(get))
        return rows

    def edit(kind, at, field, value, luck):
        EDITS[kind](rows.get(), at, field, value)
        if luck < 2:
            show(values[-1])
        if luck % 3 == 0:
            raise Abort

    with pytest.MonkeyPatch.context() as patch, hooks_kept_in(), recording() as (runtime, records):
        patch.setattr(scans, "_READS_PER_MOVE", 0)  # so that reruns scan too
        patch.setattr(structs.StructView, "_scan_delay_", 0)
        patch.setattr(scans, "_MOST_MOVES", 1024 if scanning else 0)
        rows = runtime.transact(build)
        for each in edits:
            runtime.transact(lambda each=each: edit(*each))
    return seen, [(r.kind, r.accesses, r.dependencies, r.documents, r.cause) for r in records]


@examples(20)
@given(
    st.lists(st.tuples(st.sampled_from(KINDS), FIELD), min_size=1, max_size=4), st.lists(EDIT, min_size=3, max_size=10)
)
def test_scans_give_the_same_values_reruns_and_counts_as_single_sources(readers, edits):
    assert history(readers, edits, scanning=True) == history(readers, edits, scanning=False)


def test_reading_every_field_takes_no_memory_for_each_and_reruns_take_no_more():
    def held():
        gc.collect()
        # The tables of the process's functions double in size now and then, which depends on the tests before this.
        tables = ("*/rewriting/*", "*/plain_calls/*")
        snapshot = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(False, each) for each in tables])
        return sum(trace.size for trace in snapshot.traces if "/readbudget/" in trace.traceback[0].filename)

    def grown_by(work):
        before = held()
        work()
        return held() - before

    def edit_often():
        for number in range(30):
            runtime.transact(lambda number=number: rows.get()[-1].update(a=number + 2))

    with Runtime() as runtime:
        rows = runtime.transact(lambda: cell([dict.fromkeys("abcde", 1) for _ in range(1000)]))
        total = runtime.transact(lambda: computed(lambda: sum(sum(row.values()) for row in rows.get())))
        tracemalloc.start()
        try:
            assert grown_by(lambda: runtime.transact(lambda: effect(total.get))) < 1000 * 5 * 8  # a pointer a field
            assert grown_by(edit_often) < 20_000
        finally:
            tracemalloc.stop()
        assert runtime.transact(total.get) == 1000 * 5 + 30


def test_rows_do_not_keep_alive_a_computed_that_scanned_them():
    with Runtime() as runtime:
        rows, switch = runtime.transact(lambda: (cell([{"a": 1} for _ in range(100)]), cell(True)))
        made = []

        def owner():
            if switch.get():
                inner = computed(lambda: sum(row["a"] for row in rows.get()))
                made.append(weakref.ref(inner._node))
                inner.get()

        runtime.transact(lambda: effect(owner))
        runtime.transact(lambda: switch.set(False))
        gc.collect()
        assert [reference() for reference in made] == [None]
