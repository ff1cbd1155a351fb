"""Random graphs and edits, against an evaluator that caches nothing and counts its own reads."""

import copy
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from readbudget import Abort, cell, computed, effect, h, handler, mount, snapshot, step, untracked
from readbudget.reactive.engine.graph import Reaction, end_owned
from support import check_invariants, examples, hooks_kept_in, recording, report_of

KEYS = "abc"
SMALL = st.integers(0, 2)


def formulas(earlier):
    """A formula may read the stored data, and the `earlier` computeds."""
    stored = st.tuples(st.sampled_from(["cell", "key", "keys", "list"]), SMALL)
    read = stored | st.tuples(st.just("computed"), st.integers(0, earlier - 1)) if earlier else stored
    part = read | st.tuples(st.just("add"), read, read)
    return part | st.tuples(st.just("add"), part, part) | st.tuples(st.just("if"), read, part, part)


COMPUTEDS = 10
ANY_COMPUTED = st.integers(0, COMPUTEDS - 1)
EDITS = st.tuples(st.sampled_from(["cell", "set key", "pop key", "insert", "delete", "replace"]), SMALL, SMALL)
GRAPHS = st.tuples(st.tuples(*map(formulas, range(COMPUTEDS))), st.sets(ANY_COMPUTED, min_size=2, max_size=4))
# Each transaction: its edits, whether it aborts, and a computed to read afterwards.
TRANSACTIONS = st.lists(
    st.tuples(st.lists(EDITS, min_size=1, max_size=4), st.sampled_from([False] * 3 + [True]), ANY_COMPUTED),
    min_size=8,
    max_size=25,
)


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


def apply(edit, put, table, numbers):
    kind, index, value = edit
    if kind == "cell":
        put(index, value)
    elif kind == "set key":
        table[KEYS[index]] = value
    elif kind == "pop key":
        table.pop(KEYS[index], None)
    else:
        numbers[index : index + (kind != "insert")] = [] if kind == "delete" else [value]


class World:
    def __init__(self, formulas, watched):
        self.state = {"cells": [0, 1, 2], "table": {"a": 1, "b": 0}, "numbers": [1, 1, 2]}
        self.formulas = formulas
        self.watched = sorted(watched)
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


def play(graph, transactions, accounting=True):
    world = World(*graph)
    last_seen, disturbed = {}, set()
    with hooks_kept_in(), recording(accounting=accounting) as (runtime, records):
        runtime.transact(world.build)
        checked = 0
        for edits, aborted, index in transactions:
            for name, seen in world.runs[checked:]:
                assert name not in last_seen or name in disturbed, f"{name} ran needlessly"
                last_seen[name] = seen
                disturbed.discard(name)
            checked = len(world.runs)

            def change(edits=edits, aborted=aborted):
                table, numbers = world.table.get(), world.numbers.get()
                for edit in edits:
                    apply(edit, lambda at, new: world.cells[at].set(new), table, numbers)
                if aborted:
                    raise Abort

            if not aborted:
                world.state = copy.deepcopy(world.state)
                for edit in edits:
                    apply(edit, world.state["cells"].__setitem__, world.state["table"], world.state["numbers"])
            for name, seen in last_seen.items():
                if any(world.observation(*source) != value for source, value in seen.items()):
                    disturbed.add(name)
            runtime.send(handler(change))
            runtime.settled()

            assert world.shown == {index: world.naive(index) for index in world.watched}
            assert runtime.transact(world.computeds[index].get) == world.naive(index)
            stored = runtime.transact(lambda: snapshot([list(world.table.get().items()), world.numbers.get()]))
            assert stored == [list(world.state["table"].items()), world.state["numbers"]]
            check_invariants(*world.computeds)
    return world, records


@examples(25)
@given(GRAPHS, TRANSACTIONS)
def test_values_runs_and_counts_match_the_model(graph, transactions):
    world, records = play(graph, transactions)
    reactive = [record for record in records if record.kind in ("computed", "effect")]
    assert len(reactive) == len(world.runs)
    assert sum(record.accesses for record in reactive) == world.tally
    assert sorted(record.attempt for record in records) == list(range(1, len(records) + 1))

    unmeasured, no_records = play(graph, transactions, accounting=False)
    assert (unmeasured.runs, unmeasured.shown, no_records) == (world.runs, world.shown, [])


def run_in_general_form(self):
    """`Reaction.run` with nothing inlined: the meter's own `begin`, and always the full ending with its `Record`."""
    engine, changed = self.engine, True
    end_owned(self)
    engine.begin(self)
    try:
        changed = self._take(self.fn())
    except Exception as error:
        self.hold(error)
    self._finish(engine.reads, changed, engine.log, began=0.0)


@examples(8)
@given(GRAPHS, TRANSACTIONS)
def test_the_inlined_run_leaves_the_records_of_the_general_form(graph, transactions):
    _, inlined = play(graph, transactions)
    with mock.patch.object(Reaction, "run", run_in_general_form):
        _, general = play(graph, transactions)
    assert [record._replace(seconds=0) for record in inlined] == [record._replace(seconds=0) for record in general]
    assert all(type(record.seconds) is float for record in inlined)


class UncheckedWorld(World):
    def body(self, name, formula):
        def read(kind, index):
            return self.computeds[index].get() if kind == "computed" else self.stored_value(kind, index)

        return lambda: evaluate(formula, read)


@examples(6)
@given(GRAPHS, TRANSACTIONS)
def test_line_mode_leaves_every_count_unchanged(graph, transactions):
    def test():
        world = UncheckedWorld(*graph)
        world.build()
        numbers, log = world.numbers, cell([], validate=lambda rows: len(rows) + total.get() < 12)
        total = numbers.map(lambda number: {"n": number}).filter(lambda row: row["n"]).sum(lambda row: row["n"])
        mount(h("ul", log.map(lambda entry: h("li", entry))))

        @handler(preflight=lambda edits, *_: len(numbers.get()) < 9)
        def change(edits, aborted, index):
            for edit in edits:
                apply(edit, lambda at, new: world.cells[at].set(new), world.table.get(), numbers.get())
            log.get().append(index)
            if aborted:
                raise Abort

        @effect
        def peek():
            with untracked():
                sum(numbers.get())
            total.get()

        return [step.action(change, *transaction, conflicts=transaction[2] % 2) for transaction in transactions]

    plain, by_line = (report_of(test, lines=lines, check_idempotency=True) for lines in (False, True))
    assert by_line.attempts.drop(columns="seconds").equals(plain.attempts.drop(columns="seconds"))
    assert by_line.lines["accesses"].sum() == plain.attempts["accesses"].sum() > 0
