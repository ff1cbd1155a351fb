"""The quick ways to a price give the listed price."""

import dataclasses
import itertools
import operator
import random
from collections import deque
from decimal import Decimal
from types import FunctionType

import pytest

from readbudget.plain.bills import Bill
from readbudget.plain.prices import price_of, templates
from readbudget.plain.prices.comparing import _compare, comparison
from readbudget.plain.prices.operators import ARITHMETIC, COMPARISONS, hook_of
from readbudget.plain.prices.shortcuts import OF_FUNCTIONS, OF_METHODS
from readbudget.plain.prices.templates import billing
from support import SEED

LONG = "ab " * 50
MAKERS = [lambda cls=cls, n=n: cls(range(n)) for cls in (list, tuple, set, frozenset, deque) for n in (0, 1, 4, 5)]
MAKERS += [lambda n=n: dict.fromkeys(range(n)) for n in (0, 3)] + [lambda: {1: 2, 3: 4}.keys()]
MAKERS += [lambda each=each: each for each in (-7, -1, 0, 1, 2, 3, 4, 9, True, None, "", "a", ("a", "b"), (LONG,))]
MAKERS += [lambda each=each: each for each in (slice(2), slice(0), slice(9), slice(1, 2), slice(None), ((1, 2), 3))]
MAKERS += [lambda end=end: LONG + end for end in ("", "c", "d")]


def listed(fn, *operands):
    bill = Bill()
    if isinstance(price := price_of(fn), int):
        return price
    price(bill, fn, *operands)
    return bill.total()


def agreements(shortcut, fn, makers):
    for each in makers:
        if (quick := shortcut(*(make() for make in each))) is not None:
            try:
                yield quick == listed(fn, *(make() for make in each))
            except (TypeError, ValueError, IndexError):
                continue


def test_each_shortcut_gives_the_listed_price():
    for (class_id, name, operands), shortcut in OF_METHODS.items():
        receivers = [make for make in MAKERS if id(type(make())) == class_id]
        others = [MAKERS, MAKERS[:3]][:operands]
        method = getattr(type(receivers[0]()), name)
        assert set(agreements(shortcut, method, itertools.product(receivers, *others))) == {True}, method
    for (fn, operands), shortcut in OF_FUNCTIONS.items():
        assert set(agreements(shortcut, fn, itertools.product(MAKERS, repeat=operands))) == {True}, fn


def test_each_template_compiles_for_any_operator_and_number_of_operands():
    assert all(hook_of(getattr(operator, f"__{name}__")) for name in (*ARITHMETIC, *COMPARISONS, "concat"))
    kinds = {pricer.__code__.co_code: pricer for pricer in templates._by_operands}
    assert {type(billing(pricer, Bill(), n)) for pricer in kinds.values() for n in range(5)} == {FunctionType}


@dataclasses.dataclass(order=True)
class Point:
    x: object
    y: object


def value(rng, slips, depth):
    """Two calls with equal `rng` give equal values, except where `slips` makes them differ."""
    kind = rng.randrange(5 if depth == 0 else 10)
    if kind < 5:
        return [1000, 2.5, LONG, Decimal(1), "a"][slips.randrange(5) if slips.random() < 0.03 else kind] * 2
    parts = [value(rng, slips, depth - 1) for _ in range(2 if kind == 5 else rng.randrange(4))]
    if kind == 5:
        return Point(*parts)
    parts = parts[:-1] if slips.random() < 0.03 else parts
    entries = list(enumerate(parts))
    return [parts, tuple(parts), deque(parts), dict(entries[::-1] if slips.random() < 0.1 else entries)][kind - 6]


@pytest.mark.parametrize(("op", "if_equal"), [(operator.eq, True), (operator.lt, None)])
def test_a_quick_comparison_retraces_what_the_general_one_does(op, if_equal):
    slips = random.Random(SEED)
    for seed in range(2000):
        left, right = ([value(random.Random(SEED + seed), slips, seed % 12) for _ in "ab"] for _ in "lr")
        try:
            result = op(left, right)
        except TypeError:
            continue
        assert comparison(if_equal)(result, left, right) == _compare(left, right, result is if_equal, not if_equal)[0]


def test_a_deques_remove_asks_each_element_once():
    asked = []

    class Job(int):
        __hash__ = None

        def __eq__(self, other):
            asked.append(int(self))
            return int(self) == other

    jobs = deque(map(Job, range(9)))
    assert (listed(deque.remove, jobs, 2), asked, len(jobs)) == (3, [0, 1, 2], 8)
