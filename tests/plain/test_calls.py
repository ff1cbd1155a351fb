"""What counts as a call."""

import collections
import dataclasses
import functools
import json
import textwrap

import numpy as np
import pandas as pd
import pytest
import sortedcontainers
import yaml

from readbudget.interpreter.awaiting import wait
from readbudget.plain.counting import Count

FRAME, ARRAY = pd.DataFrame({"x": range(50), "y": 2}), np.arange(50)


def counted(fn, *args, **options):
    with Count(**options) as count:
        count.drain(count.call(fn, args))
    assert not count.uncounted
    return count


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def evens(values):
    yield from (each for each in values if each % 2 == 0)


def documented():
    """Only a docstring."""


async def waits():
    global ARRAY
    return ARRAY


class Shape:
    def __init__(self):
        pass

    @property
    def area(self):
        return 1

    def __eq__(self, other):
        return False


@dataclasses.dataclass
class Point:
    x: int


Pair = collections.namedtuple("Pair", "a b")


@pytest.mark.parametrize(
    ("fn", "calls"),
    [
        (lambda: fib(10), 177),
        (lambda: [abs(each) for each in evens(range(9))], 1),
        (lambda: {each: {n for n in range(each)} for each in range(3)}, 0),  # noqa: C416
        (lambda: sorted([3, 1, 2], key=lambda n: -n), 3),
        (lambda: documented(), 1),
        (lambda: wait(waits()), 1),
        (lambda: Shape().area, 2),
        (lambda: 1 in [Shape()] * 5, 1 + 5),
        (lambda: (Point(1) == Point(1), Pair(1, 2)._asdict(), repr(Point(1))), 0),
        (lambda: (json.dumps([1]), textwrap.dedent(" a"), len("a"), [].append(1)), 0),
        (lambda: [yaml.safe_load("1") for _ in range(3)], 3),
        (lambda: [functools.partial(yaml.safe_load, "1")() for _ in range(3)], 3),
        (lambda: [sortedcontainers.SortedList().add(n) for n in range(3)], 6),
        (lambda: FRAME.head(3).sum().round(), 3),
        (lambda: [(ARRAY[n], FRAME["x"], FRAME.loc[n]) for n in range(3)], 9),
        (lambda: pd.DataFrame({"a": [1]}), 1),
        (lambda: [(np.sqrt(4), np.zeros(1), np.sum(ARRAY), np.ndarray.sum(ARRAY)) for _ in range(3)], 12),
        (lambda: [method() for method in (ARRAY.sum, ARRAY.max, [].copy, ARRAY.sum, {}.copy, {}.copy)], 3),
        (lambda: [rng.random() for rng in [np.random.default_rng(0)] * 3], 1 + 3),
    ],
)
def test_the_calls_of(fn, calls):
    assert counted(fn).counts.calls == 1 + calls


def test_a_library_that_is_looked_into_pays_for_its_starts_instead():
    numbers = sortedcontainers.SortedList()
    assert [counted(numbers.clear, libraries=each).counts.calls for each in (True, False)] == [1, 1]
    assert counted(yaml.safe_load, "[1]", libraries=True).counts.calls > 100


def test_a_docstring_stays_one():
    def makes():
        def inner():
            """Kept."""

        return inner.__doc__

    with Count() as count:
        assert count.call(makes) == "Kept."


def test_a_start_is_charged_to_its_def_and_an_operation_to_its_link():
    def pairs(frame):
        return (
            frame
            .head(10)
            .merge(frame, on="y")
            .y
        )  # fmt: skip

    first = pairs.__code__.co_firstlineno
    lines = counted(pairs, FRAME).work().lines
    assert {line.line - first: n for line, n in lines["calls"].items()} == {0: 1, 3: 1, 4: 1}
    assert {line.line - first: n for line, n in lines["accesses"].items()} == {3: 1, 4: 500, 5: 1}


def test_a_free_function_pays_only_for_the_starts_of_others():
    def test_function():
        fib(2), FRAME.sum(), (lambda: 1)()

    assert counted(test_function, free=[test_function]).counts.calls == 3
