"""What a shared cell can hold, and that each kind of view replicates."""

import copy
from collections import Counter, OrderedDict, defaultdict, deque
from types import SimpleNamespace

import pytest

from readbudget import cell, handler, opaque, patterntest, run, shared, snapshot, step


@pytest.mark.parametrize(
    ("initial", "edit"),
    [
        ({3, 1}, lambda v: (list(v), v.add(2), v.discard(3))),
        (deque([1, 2], 2), lambda v: (v.append([3]), v.rotate())),
        (OrderedDict(a=1, b=[2]), lambda v: v.move_to_end("b", last=False)),
        (defaultdict(list), lambda v: v["a"].append(1)),
        (Counter("ab"), lambda v: v.update("bc")),
        (SimpleNamespace(a=1), lambda v: vars(v).update(b=(2,))),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_edit_reaches_the_other_replica(initial, edit):
    expected = copy.deepcopy(initial)
    edit(expected)

    @patterntest(participants=["ann", "bob"])
    def replicated(me):
        value = shared("value", initial)
        yield step.assertion(lambda: len(repr(value.get())) > 0)
        yield step.action(handler(lambda: edit(value.get())), by="ann")
        yield step.assertion(lambda: repr(value.get()) == repr(expected) and snapshot(value.get()) == expected)

    run(replicated).check()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: {"f": len}, "`value['f']` is a function"),
        (lambda: {len: 1}, "a function"),
        (lambda: [cell(1)], "a function, cell"),
        (lambda: [opaque(1)], "an opaque object"),
        (lambda: [cell([1], name="mine").get()], "a link to local data (`mine`)"),
    ],
)
def test_a_shared_cell_holds_only_data(make, words):
    @patterntest(participants=["ann", "bob"])
    def refused(me):
        value = shared("value", None)
        yield step.action(handler(lambda: value.set(make())), by="ann")

    assert words in run(refused).failures["message"].iloc[0]
