"""Each reactive library behind one small interface, so that a workload is written once.

A workload takes a kit, builds its graph, and returns `(edit, answer)`. `edit(i)` makes the i-th change, and `answer()`
gives what the effects last saw, as plain data.
"""

import functools
import gc
import importlib.util
import itertools
import types
from time import perf_counter
from typing import NamedTuple

import readbudget
from readbudget.interpreter.memory import fewer_collections


class Timing(NamedTuple):
    build: float  # seconds to store the data, build the graph and settle
    edit: float  # seconds for one edit and all that follows from it: the median
    answer: object


def _timing(marks, answer):
    steps = sorted(after - before for before, after in itertools.pairwise(marks[1:]))
    return Timing(marks[1] - marks[0], steps[len(steps) // 2], answer)


class Ours:
    """Through the public harness: each edit is a step of a pattern test."""

    def __init__(self, **options):
        self.options = options

    def cell(self, value):
        made = readbudget.cell(value)
        return made.get, made.set

    def computed(self, fn):
        return readbudget.computed(fn).get

    effect = staticmethod(readbudget.effect)

    def time(self, workload, edits):
        marks, answers = [], []

        @readbudget.patterntest
        def timed():
            edit, answer = workload(self)
            # The first step comes with initialization, so it only marks the end of that.
            yield readbudget.step.settle()
            change = readbudget.handler(edit)
            for index in range(edits):
                marks.append(perf_counter())
                yield readbudget.step.action(change, index)
            marks.append(perf_counter())
            answers.append(answer())

        gc.collect()
        marks.append(perf_counter())
        readbudget.run(timed, **self.options).check()
        return _timing(marks, answers[0])


class Peer:
    @fewer_collections()  # as a runtime does while it works
    def time(self, workload, edits):
        self.kept = []
        gc.collect()
        marks = [perf_counter()]
        edit, answer = workload(self)
        for index in range(edits):
            marks.append(perf_counter())
            self.apply(edit, index)
        marks.append(perf_counter())
        timing = _timing(marks, answer())
        self.kept.clear()
        return timing


class Observ(Peer):
    """With deep watching off, which is its fastest setting."""

    def __init__(self):
        self.library = importlib.import_module("observ")
        self.library.scheduler.register_request_flush(lambda: None)

    def cell(self, value):
        made = self.library.ref(value)
        return types.MethodType(made.__getitem__, "value"), types.MethodType(made.__setitem__, "value")

    def computed(self, fn):
        return self.library.computed(deep=False)(fn)

    def effect(self, fn):
        self.kept.append(self.library.watch_effect(fn, deep=False))

    def apply(self, edit, index):
        edit(index)
        self.library.scheduler.flush()


class Reaktiv(Peer):
    most_rounds = 2  # it is so far behind that more would only take time

    def __init__(self):
        self.library = importlib.import_module("reaktiv")

    def cell(self, value):
        made = self.library.Signal(value)
        return made.get, made.set

    def computed(self, fn):
        return self.library.Computed(fn).get

    def effect(self, fn):
        self.kept.append(self.library.Effect(fn))

    def apply(self, edit, index):
        with self.library.batch():
            edit(index)


class Signified(Reaktiv):
    def __init__(self):
        self.library = importlib.import_module("signified")

    def cell(self, value):
        made = self.library.Signal(value)
        return functools.partial(getattr, made, "value"), functools.partial(setattr, made, "value")

    def computed(self, fn):
        return functools.partial(getattr, self.library.Computed(fn), "value")


class Plain(Peer):
    """No tracking at all: every effect runs again after each edit. It is the limit for scans."""

    def cell(self, value):
        return lambda: value, None

    def computed(self, fn):
        return fn

    def effect(self, fn):
        self.kept.append(fn)
        fn()

    def apply(self, edit, index):
        edit(index)
        for effect in self.kept:
            effect()


def graph_peers():
    peers = {"observ": Observ(), "reaktiv": Reaktiv()}
    if importlib.util.find_spec("signified"):
        peers["signified"] = Signified()
    return peers


def race(kits, workload, edits, rounds=9):
    """The best of `rounds` for each kit, taken in turn so that a busy spell hits all alike. Answers must agree."""
    runs = {name: [] for name in kits}
    for _ in range(rounds):
        for name, kit in kits.items():
            if len(runs[name]) < getattr(kit, "most_rounds", rounds):
                runs[name].append(kit.time(workload, edits))
    answers = [timing.answer for own in runs.values() for timing in own]
    assert all(answer == answers[0] for answer in answers), "the libraries disagree"
    return {
        name: Timing(min(each.build for each in own), min(each.edit for each in own), answers[0])
        for name, own in runs.items()
    }
