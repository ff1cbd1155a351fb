"""Short ways to run a function over stored copies of its arguments, as a handler would."""

import copy

from readbudget import Runtime, cell, handler, patterntest, run, step
from readbudget.reactive.store import peek


def _stored(fn, args):
    records = []
    with Runtime() as runtime:
        views = runtime.transact(lambda: list(cell(list(args)).get()))
        runtime.subscribe(records.append)
        return runtime.transact(lambda: peek(fn(*views))), records[-1].accesses


def result(fn, *args):
    return _stored(fn, args)[0]


def cost(fn, *args):
    return _stored(fn, args)[1]


def same_answer(fn, *args):
    """Assert that `fn` gives over views what it gives over plain data, and return that."""
    expected = fn(*copy.deepcopy(args))
    value = result(fn, *args)
    assert repr(value) == repr(expected)
    return value


def failure(fn, *args):
    """What a pattern test reports, on one line."""

    @patterntest
    def test():
        yield step.action(handler(fn), *[cell(each, "v").get() for each in args])

    report = run(test)
    assert not report.passed
    return " ".join(str(report).split())
