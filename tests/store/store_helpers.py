"""Helpers for the tests of stored data."""

import copy

from readbudget import measure


def cost(fn, *args):
    return int(measure(fn, *args).intervals["total"].iloc[-1])


def same_answer(fn, *args):
    """Assert that `fn` gives over views what it gives over plain data, and return that."""
    expected = fn(*copy.deepcopy(args))
    value = measure(fn, *args).value
    assert repr(value) == repr(expected)
    return value


def failure(fn, *args):
    report = measure(fn, *args, check=False)
    assert not report.passed
    return " ".join(str(report).split())
