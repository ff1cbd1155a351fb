"""Random graphs and edits, against an evaluator that caches nothing and counts its own reads."""

import copy
import random

import pytest

from readbudget import Abort, cell, computed, effect, handler, snapshot
from support import check_invariants, recording

KEYS = "abc"


def random_formula(rng, computeds, depth=2):
    kinds = ["cell", "key", "keys", "list"] + ["computed"] * 4 * bool(computeds) + ["if", "add", "add"] * depth
    kind = rng.choice(kinds)
    if kind in ("if", "add"):
        return kind, *(random_formula(rng, computeds, depth - 1) for _ in range(3 if kind == "if" else 2))
    return kind, rng.randrange(computeds) if kind == "computed" else rng.randrange(3)


def evaluate(formula, read):
    kind, *parts = formula
    if kind == "if":
        return evaluate(parts[1] if evaluate(parts[0], read) % 2 else parts[2], read)
    if kind == "add":
        return (evaluate(parts[0], read) + evaluate(parts[1], read)) % 3
    return read(kind, parts[0])


def plain_value(state, kind, index):
    """The value, the accesses that the counting rules give it, and all that a reader of it can tell."""
    if kind == "cell":
        return state["cells"][index], 1, state["cells"][index]
    if kind == "key":
        return state["table"].get(KEYS[index], 0), 2, state["table"].get(KEYS[index])
    if kind == "keys":
        return sum(map(ord, list(state["table"])[:1])), 1 + len(state["table"]), list(state["table"])
    return sum(state["numbers"]), 1 + len(state["numbers"]), list(state["numbers"])


def random_edit(rng):
    value, key, index = rng.randrange(3), rng.choice(KEYS), rng.randrange(3)
    return rng.choice(
        [
            lambda put, table, numbers: put(index, value),
            lambda put, table, numbers: put(index, value),
            lambda put, table, numbers: table.__setitem__(key, value),
            lambda put, table, numbers: table.pop(key, None),
            lambda put, table, numbers: numbers.insert(index, value),
            lambda put, table, numbers: numbers.__delitem__(slice(index, index + 1)),
            lambda put, table, numbers: numbers.__setitem__(slice(index, index + 1), [value]),
        ]
    )


class World:
    def __init__(self, rng):
        self.state = {"cells": [0, 1, 2], "table": {"a": 1, "b": 0}, "numbers": [1, 1, 2]}
        self.formulas = [random_formula(rng, index) for index in range(12)]
        self.watched = rng.sample(range(12), 4)
        self.shown = {}
        self.runs = []  # (name, what it read)
        self.tally = 0

    def naive(self, index, state=None):
        state = state or self.state
        return evaluate(
            self.formulas[index],
            lambda kind, at: self.naive(at, state) if kind == "computed" else plain_value(state, kind, at)[0],
        )

    def observation(self, kind, index):
        return self.naive(index) if kind == "computed" else plain_value(self.state, kind, index)[2]

    def build(self):
        self.cells = [cell(value) for value in self.state["cells"]]
        self.table, self.numbers = cell(self.state["table"]), cell(self.state["numbers"])
        self.computeds = [computed(self.body(i, formula)) for i, formula in enumerate(self.formulas)]
        for index in self.watched:
            show = self.body(f"effect {index}", ("computed", index))
            effect(lambda index=index, show=show: self.shown.__setitem__(index, show()))

    def body(self, name, formula):
        def run():
            seen = {}

            def read(kind, index):
                if kind == "computed":
                    value, expected, cost = self.computeds[index].get(), self.naive(index), 1
                else:
                    value, (expected, cost, _) = self.stored_value(kind, index), plain_value(self.state, kind, index)
                assert value == expected  # never a mix of old and new
                self.tally += cost
                seen[kind, index] = self.observation(kind, index)
                return value

            result = evaluate(formula, read)
            self.runs.append((name, seen))
            return result

        return run

    def stored_value(self, kind, index):
        if kind == "cell":
            return self.cells[index].get()
        if kind == "key":
            return self.table.get().get(KEYS[index], 0)
        if kind == "keys":
            return sum(map(ord, list(self.table.get())[:1]))
        return sum(self.numbers.get())


def play(seed, accounting):
    rng = random.Random(seed)
    world = World(rng)
    last_seen, disturbed = {}, set()
    with recording(accounting=accounting) as (runtime, records):
        runtime.transact(world.build)
        checked = 0
        for _ in range(40):
            for name, seen in world.runs[checked:]:
                assert name not in last_seen or name in disturbed, f"{name} ran needlessly"
                last_seen[name] = seen
                disturbed.discard(name)
            checked = len(world.runs)

            edits, aborted = [random_edit(rng) for _ in range(rng.randint(1, 4))], rng.random() < 0.25

            def change(edits=edits, aborted=aborted):
                table, numbers = world.table.get(), world.numbers.get()
                for edit in edits:
                    edit(lambda at, new: world.cells[at].set(new), table, numbers)
                if aborted:
                    raise Abort

            if not aborted:
                world.state = copy.deepcopy(world.state)
                for edit in edits:
                    edit(world.state["cells"].__setitem__, world.state["table"], world.state["numbers"])
            for name, seen in last_seen.items():
                if any(world.observation(*source) != value for source, value in seen.items()):
                    disturbed.add(name)
            runtime.send(handler(change))
            runtime.settled()

            assert world.shown == {index: world.naive(index) for index in world.watched}
            index = rng.randrange(12)
            assert runtime.transact(world.computeds[index].get) == world.naive(index)
            stored = runtime.transact(lambda: snapshot([list(world.table.get().items()), world.numbers.get()]))
            assert stored == [list(world.state["table"].items()), world.state["numbers"]]
            check_invariants(*world.computeds)
    return world, records


@pytest.mark.parametrize("seed", range(60))
def test_values_runs_and_counts_match_the_model(seed):
    world, records = play(seed, accounting=True)
    reactive = [record for record in records if record.kind in ("computed", "effect")]
    assert len(reactive) == len(world.runs)
    assert sum(record.accesses for record in reactive) == world.tally
    assert sorted(record.attempt for record in records) == list(range(1, len(records) + 1))

    unmeasured, no_records = play(seed, accounting=False)
    assert (unmeasured.runs, unmeasured.shown, no_records) == (world.runs, world.shown, [])
