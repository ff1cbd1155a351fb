"""Changes that would be lost, writes that never end, and finding the row to remove."""

import itertools
from collections import Counter, deque
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget import PatternError, Runtime, cell, computed, handler, opaque, shared, snapshot, step
from readbudget.reactive.store import feeds, writing
from store.store_helpers import cost, failure, result
from support import examples, failures, hooks_kept_in, passing, report_of


@pytest.mark.parametrize("make_cell", [cell, lambda value: shared("value", value)])
@pytest.mark.parametrize(
    ("make", "change"),
    [
        (list, lambda v: v.append(1)),
        (lambda: [{"n": n} for n in range(20)], lambda v: v.reverse()),
        (lambda: {"a": 1}, lambda v: v.update(a=2)),
        (lambda: dict.fromkeys(range(2000), 0), lambda v: v.update({5: 1})),
        (set, lambda v: v.add(1)),
        (SimpleNamespace, lambda v: setattr(v, "x", 1)),
    ],
)
def test_changing_what_a_cell_was_made_from_is_an_error(make_cell, make, change):
    def slip():
        value = make()
        make_cell(value)
        change(value)

    with Runtime() as runtime:
        for attempt in (slip, lambda: computed(slip).get()):
            with pytest.raises(PatternError, match="changed after the cell"):
                runtime.transact(attempt)


@pytest.mark.parametrize("wrote_before", [False, True])
@pytest.mark.parametrize("make", [lambda: [0, 0], lambda: dict.fromkeys(range(2000), 0)])
def test_a_write_to_the_new_cell_neither_hides_nor_feigns_a_change_to_its_original(make, wrote_before):
    def attempt(slip):
        if wrote_before:
            cell(0).set(1)
        value = make()
        cell(value).get()[1] = 7
        if slip:
            value[1] = 7

    with Runtime() as runtime:
        runtime.transact(lambda: attempt(slip=False))
        with pytest.raises(PatternError, match="changed after the cell"):
            runtime.transact(lambda: attempt(slip=True))


def test_the_nearest_correct_programs_pass():
    def test():
        rows, hidden = [{"n": 1}], []
        first, second = cell(rows), cell(rows)
        cell(opaque(hidden))
        hidden.append(1)
        first.get().append({"n": 2})
        first.get()[0]["n"] = 5
        yield step.assertion(lambda: second.get() == [{"n": 1}] == rows)
        rows.append("a model that the test keeps, in a later attempt")
        yield step.assertion(lambda: len(first.get()) == 2)

    passing(test)


ENDLESS = {
    "for x in v: v.append(x)": [1],
    "for x in v: v.append({'n': [1]})": [1],
    "for x in v: v.insert(0, x)": [1],
    "for x in v: v.extend(v)": [1],
    "while v: v *= 2": [1],
    "v.extend(count())": [],
    "v[:] = count()": [],
    "while v: v.append(v.popleft())": deque([1]),
    "v.extendleft(count())": deque(maxlen=3),
    "while True: v[len(v)] = 1": {},
    "v.update(zip(count(), count()))": {},
    "v.update(repeat('a'))": Counter(),
    "v.update(count())": set(),
    "v.difference_update(count())": {1},
    "v.intersection_update(count())": {1},
    "v.symmetric_difference_update(count())": {1},
    "while True: v.x = 1": SimpleNamespace(),
    "while True:\n try: v.append(1)\n except Exception: pass": [],
}


@pytest.mark.parametrize("code", ENDLESS)
def test_writing_without_end_is_refused(code, monkeypatch):
    monkeypatch.setattr(writing, "MOST_WRITES", 1000)
    message = failure(lambda v: exec(code, vars(itertools) | {"v": v}), ENDLESS[code])
    assert "still writing to `v` after 1,000 writes" in message


def test_the_cap_is_for_each_attempt_and_any_one_value_can_be_stored(monkeypatch):
    monkeypatch.setattr(writing, "MOST_WRITES", 1000)

    def test():
        rows, table = cell([]), [{"n": n} for n in range(5000)]
        append = handler(lambda count: [rows.get().append(n) for n in range(count)])
        yield step.action(handler(lambda: (rows.set(table), rows.get().append(1))))
        yield step.action(handler(lambda: (rows.get().extend(table), rows.get().append(1))))
        yield from [step.action(append, count) for count in (1000, 1000, 1001)]

    assert failures(report_of(test)) == [("step 5", "incomplete")]


@pytest.mark.parametrize("make", [lambda: [1], dict, lambda: (1, [2]), SimpleNamespace, bytearray])
def test_an_opaque_object_stays_opaque_when_it_is_moved(make):
    hidden = make()

    def move(v):
        v["to"] = v["from"]
        v["rows"] = [v["to"], *({} for _ in range(9))]
        chosen = computed(lambda: [v["to"], *({} for _ in range(9))])
        return [each is hidden for each in (v["to"], v["rows"][0], chosen.get()[0], cell(v["to"]).get())]

    assert result(move, {"from": opaque(hidden)}) == [True] * 4


def test_the_same_list_can_be_opaque_in_one_cell_and_counted_in_another():
    numbers = [1, 2]
    assert cost(lambda: sum(cell([opaque(numbers), numbers]).get()[1])) == 1 + 1 + 2


@dataclass(eq=False)
class Ticket:
    title: str


def test_an_object_that_compares_by_identity_equals_its_stored_self():
    mine, other = Ticket("a"), Ticket("a")

    def compare(v):
        return (
            mine in v,
            other in v,
            v.index(mine),
            v[0] != mine,
            v[0] in {mine},
            {v[0]: 1}[mine],
            snapshot(v[0]) == mine,
        )

    assert result(compare, [mine]) == (True, False, 0, False, True, 1, False)

    def test(me):
        flag, tickets = cell(True), shared("tickets", [])
        chosen = computed(lambda: mine if flag.get() else other)
        assert chosen.get() == mine
        yield step.action(handler(lambda: (flag.set(False), tickets.get().append(mine))), by="ann")
        yield step.assertion(lambda: tickets.get() == [mine] and (chosen.get() == other) == (me == "ann"))

    passing(test, participants=["ann", "bob"])


@examples(40)
@given(
    st.lists(
        st.tuples(st.sampled_from(["remove"] * 6 + ["new", "new", "again", "pop", "move"]), st.integers(0, 30)),
        min_size=10,
    )
)
def test_remove_takes_the_first_occurrence_of_that_very_row(edits):
    def edit(rows, remove, kind, at):
        row = rows[at % len(rows)] if rows else None
        if kind == "new" or row is None:
            rows[at % 3 : at % 3] = [{"n": 100 + at}, {"n": 200 + at}]
        elif kind == "remove":
            remove(row)
        elif kind == "again":
            rows.insert(at % 4, row)
        elif kind == "pop":
            rows.pop()
        else:
            rows.append(rows.pop(at % len(rows)))

    model = [{"n": n} for n in range(20)]
    with pytest.MonkeyPatch.context() as patch, hooks_kept_in(), Runtime() as runtime:
        patch.setattr(feeds.Finder, "LEAST_ROWS", 0)
        state = runtime.transact(lambda: cell(model))
        for each in edits:
            edit(model, lambda row: model.pop([other is row for other in model].index(True)), *each)
            runtime.transact(lambda each=each: edit(state.get(), state.remove, *each))
            assert runtime.transact(lambda: snapshot(state.get())) == model
