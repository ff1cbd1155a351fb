"""What a shared cell can hold, and that each kind of view replicates."""

import contextlib
import copy
import itertools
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


SEQUENCE = "v.clear(); v.append(0); v.reverse(); v.extend([]); v.pop(); v.remove(0); v.insert(0, 3); v *= 1"
MAPPING = "v.clear(); v['x'] = 1; v['z'] = 5; del v['x']; v.pop('z', 0); v.setdefault('x', 7); v.popitem(); v['z']"
MOVES = "; ".join(f"v.move_to_end({key!r}, {last})" for key in "xyz" for last in (True, False))
RACES = [
    ([[], [1, 2]], f"{SEQUENCE}; v.sort(); del v[5:]; v[::2] = []; v[::2] = [9]"),
    ([deque(), deque([1]), deque([1, 2], 2)], f"{SEQUENCE}; v.rotate(); v.rotate(2); v.appendleft(4)"),
    (
        [set(), {1}],
        "v.clear(); v.add(1); v.add(2); v.discard(1); v.discard(2); v.remove(2); v &= {1}; v ^= {1}; v -= {2}",
    ),
    ([{}, {"x": 1}, defaultdict(int, x=1)], MAPPING),
    ([OrderedDict(x=1), OrderedDict(x=1, y=2), OrderedDict(x=1, y=2, z=3)], f"{MAPPING}; {MOVES}"),
    (
        [Counter(), Counter(x=1)],
        f"{MAPPING}; v.update(x=0); v.update(x=2); v.subtract('x'); v |= Counter('x'); v += Counter()",
    ),
]


@pytest.mark.parametrize(
    ("initial", "edits"),
    [(initial, edits) for initials, edits in RACES for initial in initials],
    ids=lambda v: str(v)[:45],
)
def test_two_edits_at_once_equal_one_after_the_other_even_if_one_changes_nothing(initial, edits):
    pairs = list(itertools.product(edits.split("; "), repeat=2))

    def edit(source, value):
        with contextlib.suppress(LookupError, ValueError):
            exec(source, {"v": value, "Counter": Counter})

    def ordered(value):
        return sorted(value) if isinstance(value, set) else list(value.items() if isinstance(value, dict) else value)

    seen = {}

    @patterntest(participants=["ann", "bob"])
    def race(me):
        values = {pair: shared(str(pair), initial) for pair in pairs}
        for pair, value in values.items():
            yield step.action(handler(lambda source, value: edit(source, value.get())), pair[me == "bob"], value)
        yield step.assertion(lambda: not seen.update({(me, p): ordered(v.get()) for p, v in values.items()}))

    run(race).check()
    expected = {}
    for pair in pairs:
        plain = copy.deepcopy(initial)
        for source in pair:
            edit(source, plain)
        expected["ann", pair] = expected["bob", pair] = ordered(plain)
    assert seen == expected
