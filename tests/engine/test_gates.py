"""A gate that holds marks back changes no value, count or order, and makes an edit's work the same at any size."""

import sys
from collections import Counter
from unittest import mock

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from readbudget import Abort, CycleError, cell, computed, effect, h, handler, mount, snapshot, step
from readbudget.reactive.engine.gates import Gate
from support import check_invariants, examples, passing, report_of

SMALL = st.integers(0, 3)
EDITS = st.tuples(st.sampled_from(["key", "key", "cost", "add", "remove", "show", "choose", "peek"]), SMALL, SMALL)
STEPS = st.lists(
    st.tuples(st.lists(EDITS, min_size=1, max_size=3), st.sampled_from(["commit"] * 4 + ["abort", "conflict"])),
    min_size=4,
    max_size=14,
)
# Each reader: what it reads, by what means, and under which of the switches.
READERS = st.lists(
    st.tuples(
        st.integers(0, 6),
        st.sampled_from(["effect", "render", "owned effect", "owned render", "validator", "nothing"]),
        SMALL,
    ),
    min_size=1,
    max_size=5,
)


def play(readers, steps):
    """Returns each interval's attempts in no order, and what the effects saw in order."""
    seen = []

    def test():
        rows, shown, chosen = cell([{"key": n % 3, "cost": n} for n in range(5)]), cell([True] * 4), cell(0)
        groups, sums = rows.group_by(lambda r: r["key"]), rows.group_by(lambda r: 6 // (r["cost"] - 9)).count()
        by_key = groups.sum(lambda r: r["cost"])
        shares = rows.map(lambda r: by_key.lookup(r["key"]).get())
        inner = groups.lookup(1).key_by(lambda r: r["cost"] % 2)
        values = [
            groups.lookup(2),
            by_key.lookup(chosen),
            shares,
            shares.max(),
            inner.lookup(by_key.lookup(0)),
            computed(lambda: by_key.lookup(0).get() % 2 and sums.lookup(-1).get(), "conditional"),
            computed(lambda: (len(rows.get()), groups.lookup(chosen.get()).count().get()), "owning"),
        ]

        def add_reader(number, value, means, switch):
            def read():
                seen.append((number, shown.get()[switch] and snapshot(value.get())))

            if means == "effect":
                effect(read, f"effect {number}")
            elif means == "render":
                mount(computed(lambda: shown.get()[switch] and h("p", value), f"page {number}"))
            elif means == "owned effect":
                effect(lambda: by_key.lookup(switch).get() % 2 and effect(read, f"owned {number}"), f"owner {number}")
            elif means == "owned render":
                effect(lambda: by_key.lookup(switch).get() % 2 and mount(value), f"owner {number}")
            elif means == "validator" and switch == 0:
                cell(0, "guarded", validate=lambda _: by_key.lookup(2).get() < 12)

        for number, (index, means, switch) in enumerate(readers):
            add_reader(number, values[index], means, switch)

        @handler
        def change(edits, ending):
            table = rows.get()
            for kind, a, b in edits:
                if kind == "add" or not table:
                    table.insert(a, {"key": b, "cost": a})
                elif kind in ("key", "cost"):
                    table[a % len(table)][kind] = b * (3 if kind == "cost" else 1)
                elif kind == "remove":
                    del table[a : a + b]
                elif kind == "show":
                    shown.get()[a] = b > 1
                elif kind == "choose":
                    chosen.set(a)
                else:
                    seen.append(snapshot(values[a + b].get()))
            if ending == "abort":
                raise Abort

        for edits, ending in steps:
            yield step.action(change, edits, ending, conflicts=int(ending == "conflict"))
            check_invariants(*values)
        for value in values:
            yield step.assertion(lambda value=value: seen.append(snapshot(value.get())) is None)

    report = report_of(test)
    assert "AssertionError" not in str(report), report
    columns = ["interval", "action", "kind", "outcome", "accesses", "changed"]
    return Counter(map(tuple, report.attempts[columns].values.tolist())), seen


@examples(20)
@given(READERS, STEPS)
@example([(3, "owned render", 0)], [([("key", 0, 2), ("cost", 1, 2), ("peek", 3, 2)], "conflict")])
@example([(5, "render", 1), (5, "owned render", 0)], [([("add", 2, 2)], "conflict")])
@example([(1, "render", 1), (5, "owned render", 0)], [([("add", 1, 3)], "conflict")])
def test_holding_marks_back_changes_nothing_that_can_be_seen(readers, steps):
    with mock.patch.object(Gate, "FEW", 0):
        held = play(readers, steps)
    with mock.patch.object(Gate, "FEW", 10**9):
        assert held == play(readers, steps)


def test_a_cycle_through_a_holding_gate_is_reported_and_can_end(monkeypatch):
    monkeypatch.setattr(Gate, "FEW", 0)

    def test():
        rows, loop = cell([{"id": 1}]), cell(False)
        index = rows.key_by(lambda row: first.get() if loop.get() else row["id"])
        first = computed(lambda: index.lookup(1).get()["id"])
        yield step.assertion(lambda: first.get() == 1)
        yield step.action(handler(loop.set), True)
        yield step.action(handler(first.get), raises=CycleError)
        yield step.action(handler(loop.set), False)
        yield step.assertion(lambda: first.get() == 1)

    passing(test)


def by_effects(rows, sizes):
    for key in range(len(rows.get()) // 2):
        effect(sizes.lookup(key).get)


def by_rendered_rows(rows, sizes):
    mount(rows.map(lambda row: h("li", sizes.lookup(row["key"]))))


def by_a_sum(rows, sizes):
    total = rows.sum(lambda row: sizes.lookup(row["key"]).get())
    effect(lambda: (len(rows.get()), total.get()))
    return total


@pytest.mark.parametrize("demand", [by_effects, by_rendered_rows, by_a_sum])
def test_an_edit_runs_no_more_lines_with_more_lookups(demand):
    def lines_run(size):
        lines = 0

        def trace(frame, event, _):
            nonlocal lines
            lines += 1
            return trace

        def test():
            rows = cell([{"key": number // 2} for number in range(size)])
            total = demand(rows, rows.group_by(lambda row: row["key"]).count())

            @handler
            def edit(number):
                rows.get()[number]["key"] += 1
                rows.get().append({"key": 0})
                return total is None or total.get()

            yield step.action(edit, 0)
            tracer = sys.gettrace()
            sys.settrace(trace)
            yield step.action(edit, 5)
            sys.settrace(tracer)

        passing(test)
        return lines

    assert 0 < lines_run(1000) <= 1.1 * lines_run(100)
