"""The figures in the manual's table of operator costs."""

import math
import random
from decimal import Decimal
from fractions import Fraction

import pytest

from readbudget import Runtime, cell, computed, effect, handler, snapshot, step
from readbudget.reactive.operators.following import Follower
from support import passing, recording, report_of, rows, totals


def qty(row):
    return row["qty"]


OPERATORS = {
    "map": lambda items: items.map(qty),
    "filter": lambda items: items.filter(qty),
    "sort_by": lambda items: items.sort_by(qty),
    "group_by": lambda items: items.group_by(qty).lookup(1),
    "key_by": lambda items: items.key_by(qty).lookup(1),
    "count": lambda items: items.count(qty),
    "sum": lambda items: items.sum(qty),
    "min": lambda items: items.min(qty),
    "max": lambda items: items.max(qty),
}
EDITS = {
    "new answer": lambda items: items.get()[2].update(qty=0),
    "field not read": lambda items: items.get()[2].update(note="x"),
    "insert": lambda items: items.get().insert(1, {"qty": 1}),
    "remove": lambda items: items.remove(items.get()[4]),
    "move": lambda items: items.get().append(items.get().pop(0)),
    "fresh rows": lambda items: items.set([{"qty": 1} for _ in range(5)]),
}


def for_each_edit(size, row):
    """The first run, then `EDITS`: 1 for the source whenever the operator runs, and `row` for each that it asks."""
    return [1 + row * size, 1 + row, 0, 1 + row, 1, 1, 1 + row * 5]


def operator_costs(operator, size):
    def test():
        items = cell([{"qty": 1} for _ in range(size)])
        effect(operator(items).get)
        return [step.action(handler(edit), items) for edit in EDITS.values()]

    frames = passing(test).frames.values()
    return [frame.query("kind in ('coordinator', 'row')")["accesses"].sum() for frame in frames]


@pytest.mark.parametrize("size", [10, 1000])
@pytest.mark.parametrize("name", OPERATORS)
def test_costs_with_a_callback_that_reads_one_field(name, size):
    row = 1 + 1  # its field, and taking the answer
    assert operator_costs(OPERATORS[name], size) == for_each_edit(size, row)


def test_flat_map_also_pays_for_outputs():
    row = 1 + 1 + 3  # its field, taking the answer, and three outputs
    assert operator_costs(lambda items: items.flat_map(lambda row: [row["qty"]] * 3), 10) == for_each_edit(10, row)


def test_a_plain_count_costs_one():
    assert operator_costs(lambda items: items.count(), 10) == [1, 0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("name", ["sum", "min", "max"])
def test_leaves_need_no_row_attempts(name):
    def test():
        numbers = cell([1, 2, 3])
        effect(getattr(numbers, name)().get)
        yield step.action(handler(numbers.set), [3, 1, 2, 1])

    costs = rows(passing(test).attempts.query("kind in ('coordinator', 'row')"), "accesses")
    assert costs == [(1 + 3,), (1 + 1,)]  # the source, and each new number


def test_the_same_answer_does_not_run_the_coordinator():
    def test():
        items = cell([{"qty": 1}])
        effect(items.filter(qty).get)
        yield step.action(handler(lambda: items.get()[0].update(qty=2)))

    assert rows(passing(test)["step 1"], "kind", "accesses") == [("event", 2), ("row", 1)]


def test_remove_takes_that_very_row_for_one_access():
    def test():
        items = cell([{"n": 1}, {"n": 1}])
        first, second = items.get()
        yield step.action(handler(items.remove), second)
        yield step.assertion(lambda: items.get()[0] is first)
        yield step.action(handler(items.remove), {"n": 1}, raises=ValueError)

    assert totals(passing(test))[1] == 1


@pytest.mark.parametrize("method", ["group_by", "key_by"])
def test_a_lookup_reruns_its_readers_for_its_own_key_alone(method):
    with recording() as (runtime, records):

        def build():
            items, wanted = cell([{"qty": 1}, {"qty": 2}]), cell(1)
            index = getattr(items, method)(qty)
            for key in (1, 2, 3):
                effect(index.lookup(key).get, f"key {key}")
            effect(index.lookup(wanted).get, "wanted")
            return items, wanted

        items, wanted = runtime.transact(build)
        records.clear()
        runtime.transact(lambda: items.get()[1].update(qty=3))
        runtime.transact(lambda: wanted.set(3))
    assert [record.action for record in records if record.kind == "effect"] == ["key 2", "key 3", "wanted"]


def test_a_result_is_never_stale_however_it_is_reached():
    with Runtime() as runtime:

        def build():
            items, seen = cell([{"qty": 1}]), []
            held = cell([items.map(qty).get(), items.group_by(qty).get(), items.group_by(qty).get()[1]])
            effect(lambda: seen.append(snapshot(held.get())))
            return items, seen

        items, seen = runtime.transact(build)
        for value in (2, 1):
            runtime.transact(lambda value=value: items.get()[0].update(qty=value))
    assert seen[1:] == [[[2], {2: [{"qty": 2}]}, []], [[1], {1: [{"qty": 1}]}, [{"qty": 1}]]]


def test_a_loop_can_edit_the_rows_that_a_filter_gives_it():
    def test():
        items = cell([{"qty": 1} for _ in range(6)])
        stocked = items.filter(qty)

        @handler
        def sell_out():
            for row in stocked.get():
                row["qty"] = len(stocked.get()) * 0

        return [step.action(sell_out), step.assertion(lambda: stocked.get() == [])]

    passing(test)


def test_results_are_read_only_and_a_source_must_be_a_list():
    def test():
        items = cell([1])
        yield step.action(handler(lambda: items.map(str).get().append("2")))
        yield step.render(cell({"a": 1}).map(str))
        yield step.render(items.flat_map(lambda item: None))

    messages = report_of(test).failures["message"].tolist()
    for words, message in zip(["read-only", "needs a list", "must return an iterable"], messages, strict=True):
        assert words in message


TERMS = {
    "floats": [0.1, 1e16, -1e16, 1e-300, 3, True, -0.0],
    "unbounded": [math.inf, -math.inf, math.nan, 1.5, 2**60 + 1],
    "money": [Decimal("1.50"), Decimal("-0.125"), Decimal("2E+3"), 7],
    "rounding": [Decimal(1) / 3, Decimal(10) ** 6, Fraction(1, 3), 1],
}


@pytest.mark.parametrize("terms", TERMS)
def test_a_sum_shows_nothing_of_earlier_edits(terms):
    def outcome(fn, *args):
        try:
            return repr(fn(*args))
        except (TypeError, ValueError) as error:
            return type(error)

    rng, model = random.Random(terms), []
    with Runtime() as runtime:
        numbers = runtime.transact(lambda: cell([]))
        total = runtime.transact(numbers.sum)
        for _ in range(200):
            model = rng.choices(TERMS[terms], k=rng.randrange(4))
            runtime.transact(lambda model=model: numbers.set(model))
            builtin = math.fsum if any(type(term) is float for term in model) else sum
            assert outcome(runtime.transact, total.get) == outcome(builtin, model)


def test_inserting_at_one_spot_keeps_the_order_and_moves_few_ranks(monkeypatch):
    moved, spread = [], Follower._spread

    def counting(self, start, stop):
        before = [entry.rank for entry in self.entries]
        spread(self, start, stop)
        moved.append(sum(rank != entry.rank for rank, entry in zip(before, self.entries, strict=True)))

    monkeypatch.setattr(Follower, "_spread", counting)
    with Runtime() as runtime:
        numbers = runtime.transact(lambda: cell(list(range(200))))
        odd = runtime.transact(lambda: computed(numbers.filter(lambda n: n % 2).get))
        for number in range(600):
            runtime.transact(lambda number=number: (numbers.get().insert(100, number), odd.get()))
        assert runtime.transact(lambda: list(odd.get()) == [n for n in numbers.get() if n % 2])
    assert sum(moved) < 600 * 20


def test_moving_rows_between_groups_during_a_loop_over_them_is_an_error():
    def test():
        items = cell([{"qty": 1}, {"qty": 2}])
        groups = items.group_by(qty)

        @handler
        def raise_all(field):
            for group in groups.get().values():
                for row in group:
                    row[field] = row["qty"] + 1

        return [step.action(raise_all, "next"), step.action(raise_all, "qty")]

    [(interval, message)] = rows(report_of(test).failures, "interval", "message")
    assert interval == "step 2"
    assert "Collect the rows first" in message


def test_a_stored_key_is_paid_for_and_so_is_following_a_reactive_lookup():
    def test():
        items, wanted = cell([{"at": (1, 2)}]), cell((1, 2))
        effect(items.sort_by(lambda row: row["at"], name="sorted").get)
        effect(items.key_by(lambda row: 0, name="index").lookup(cell(0), name="lookup").get)
        effect(items.key_by(lambda row: row["at"], name="by place").lookup(wanted).get)
        return []

    costs = passing(test).attempts.groupby(["action", "kind"], observed=True)["accesses"].sum()
    assert costs["sorted", "row"] == costs["by place", "row"] == 1 + 2  # the field, and the two parts of the key
    assert costs["lookup", "coordinator"] == 1 + 1  # the key, and the row
