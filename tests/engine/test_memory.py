"""A runtime that adds and removes for ever keeps nothing of what has gone, and loses nothing that is still held."""

import gc

import pytest

from readbudget import Runtime, cell, computed, effect, handler, shared, step
from readbudget.reactive.engine import state, strays
from readbudget.reactive.store.feeds import Feed
from readbudget.reactive.store.nodes import Node
from readbudget.reactive.tracking import Source
from support import hooks_kept_in, passing, recording


@pytest.fixture
def early_freeing(monkeypatch):
    for module in (state, strays):
        monkeypatch.setattr(module, "FIRST_BATCH", 100)
    monkeypatch.setattr(strays, "_BLOCKS_PER_STRAY", 10**12)


def held():
    gc.collect()
    return sum(issubclass(type(each), Source | Node | Feed) for each in gc.get_objects())


def rows_with_computeds():
    rows, price, tags = cell([]), cell(2), cell([1, 2])
    effect(rows.sum(lambda row: row["cost"].get()).get)

    def interact(number):
        rows.get().append({"qty": number})
        row = rows.get()[-1]
        tagged = tags.count(lambda tag: tag == row["qty"])
        row["cost"] = computed(lambda: row["qty"] * price.get() + tagged.get())  # the row and its computed: a cycle
        del rows.get()[:-3]

    return interact


def passing_keys():
    table, rows, key = cell({}), cell([{"id": 0}]), cell(0)
    index = rows.group_by(lambda row: row["id"])
    effect(lambda: (table.get().get(key.get()), -key.get() in table.get(), len(index.lookup(key.get()).get())))

    def interact(number):
        table.get()[number] = number
        table.get().pop(number - 1, None)
        key.set(number)

    return interact


@pytest.mark.parametrize("pattern", [rows_with_computeds, passing_keys])
def test_adding_and_removing_leaves_nothing_behind(pattern, early_freeing):
    with hooks_kept_in(), Runtime() as runtime:
        interact, before = handler(runtime.transact(pattern)), held()
        for number in range(1000):
            runtime.send(interact, number)
            runtime.settled()
        assert held() - before < 1000  # less than one object for each interaction


def test_removed_shared_rows_are_freed():
    def test(name):
        rows = shared("rows", [])
        replace = handler(lambda: rows.get().__setitem__(slice(None), [{"tags": []}]))
        before = name == "ann" and held()
        for _ in range(100):
            yield step.action(replace, by="ann")
        assert name != "ann" or held() - before < 100

    passing(test, participants=["ann", "bob"])


def test_a_sweep_changes_nothing_that_is_still_held(early_freeing):
    with recording() as (runtime, records):
        seen = []

        def build():
            numbers = cell([1, 2])
            return numbers, numbers.sum(lambda number: number), computed(lambda: len(numbers.get()))

        numbers, total, length = runtime.transact(build)
        runtime.transact(lambda: (total.get(), length.get()))
        runtime.transact(
            lambda: (first := computed(lambda: numbers.get()[0])) is effect(lambda: seen.append(first.get()))
        )
        runtime.transact(lambda: [computed(numbers.get).get() and 0 for _ in range(300)])
        assert len(runtime._engine.strays) < 10

        records.clear()
        assert runtime.transact(lambda: (total.get(), length.get())) == (3, 2)
        assert len(records) == 1  # both are still cached
        runtime.transact(lambda: numbers.get().insert(0, 5))
        assert runtime.transact(lambda: (total.get(), length.get())) == (8, 3)
        assert seen == [1, 5]
