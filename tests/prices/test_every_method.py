"""Every method of the built-in containers has a price, and no price changes what the method does."""

import collections
import copy
import gc
import itertools
import math
import operator
import random
import warnings
import weakref
from collections import deque

import numpy as np
import pandas as pd
import pytest

from readbudget import cell, patterntest, run, step
from readbudget.plain.bills import Bill
from readbudget.plain.prices import CHEAP_METHODS, price_of, unlisted
from readbudget.plain.prices.table import PRICE_LIST, covered

RECEIVERS = [[3, 1, 2] * 30, (3, 1), {1: 2, "a": [1]}, {1, 2}, frozenset({1}), deque([1, 2, 3]), "a,b " * 40]
RECEIVERS += [b"a,b " * 40, bytearray(b"a,b " * 40), collections.Counter("aab"), collections.OrderedDict(a=1)]

# These are priced as any other C function, which is right for them: they read no more than what they are given.
ORDINARY = {"fromhex", "maketrans", "resize", "take_bytes", "__alloc__", "__buffer__", "__release_buffer__"}
ORDINARY |= {"__class_getitem__", "__getnewargs__", "__reduce__", "__reduce_ex__", "__sizeof__", "__getstate__"}
ORDINARY |= {"__new__", "__getattribute__", "__hash__", "__format__", "__rmod__", "__bytes__", "__str__", "__init__"}


@pytest.mark.parametrize("receiver", RECEIVERS, ids=lambda each: type(each).__name__)
def test_every_method_has_a_price(receiver):
    names = {name for name in vars(type(receiver)) if callable(getattr(receiver, name))} - ORDINARY
    if type(receiver) is collections.Counter:
        names -= {"__delitem__", "__missing__", "__repr__", "_keep_positive", "fromkeys", "__xor__", "__ixor__"}
    assert [name for name in sorted(names) if price_of(getattr(receiver, name)) is None] == []


def test_the_prices_that_rewritten_code_applies_by_itself_are_the_listed_ones():
    assert {name: (cls, price_of(getattr(cls(), name))) for name, (cls, _) in CHEAP_METHODS.items()} == CHEAP_METHODS


def test_each_name_in_the_list_exists_and_has_one_price():
    entries = list(itertools.chain.from_iterable(PRICE_LIST.values()))
    pairs = collections.Counter(pair for entry in entries for pair in covered(entry))
    assert [pair for pair, times in pairs.items() if times > 1] == []
    for entry in entries:
        assert set(" ".join(entry.names.values()).split()) <= {name for _, name in covered(entry)}


calls = []
SPIED = "len hash eq bool iter index getattribute repr contains getitem"


def spying(base, names=SPIED):
    """A subclass that notes each use of a special method, and whose class notes being hashed or compared."""

    def spy(name, inherited):
        def method(self, *args):
            calls.append(name)
            return inherited(self, *args)

        return method

    def spies(base, names):
        methods = {name: getattr(base, name, None) for name in (f"__{each}__" for each in names.split())}
        return {name: spy(name, inherited) for name, inherited in methods.items() if inherited}

    meta = type("Meta", (type,), spies(object, "hash eq") | spies(type, "getattribute"))
    return meta(f"Spy{base.__name__}", (base,), spies(base, names))


class Steady:
    """Its text and its place in a set are the same each time."""

    def __repr__(self):
        return type(self).__name__

    def __hash__(self):
        return 7


class Position(Steady):
    def __index__(self):
        calls.append("index")
        return 1


class Bag(Steady):
    def __iter__(self):
        calls.append("iter")
        return iter([1, 2])


SPIES = {base: spying(base) for base in (list, tuple, dict, set, deque, str, bytes, int)}
MAKERS = [lambda each=each: copy.deepcopy(each) for each in RECEIVERS]
MAKERS += [lambda each=each: SPIES[type(each)](each) for each in [*RECEIVERS, 1] if type(each) in SPIES]
MAKERS += [
    lambda each=each: each for each in (0, 1, -1, 5, True, None, 1.5, "a", b",", ",", slice(1, 3), abs, range(3))
]
MAKERS += [Position, Bag, lambda: iter([1, 2]), lambda: {1: 2}.keys(), lambda: [SPIES[int](1), [2]], lambda: ["a", "b"]]
MAKERS += [lambda: [(1, 2)], lambda: slice(None, None, -2), lambda: np.int64(1), lambda: np.arange(3)]


def shown(value):
    """A result in a form that can be compared, whatever its address."""
    if hasattr(value, "__next__"):
        return type(value), [shown(each) for each in itertools.islice(value, 5)]
    return type(value), repr(value).partition(" at 0x")[0]


def outcome(call, makers):
    """The result or error, the special methods used, and the operands afterwards. A first try fills any caches."""
    _attempt(call, makers)
    return _attempt(call, makers)


def _attempt(call, makers):
    operands = [make() for make in makers]
    calls.clear()
    with warnings.catch_warnings(action="ignore"):
        try:
            result = call(*operands)
            seen = list(calls)
            result = shown(result)
        except Exception as error:
            seen, result = list(calls), (type(error), str(error).partition(" at 0x")[0])
    return result, seen, [repr(each).partition(" at 0x")[0] for each in operands]


def priced(fn, *args):
    price = price_of(fn)
    bill = Bill()
    result = fn(*args) if isinstance(price, int) else (price or unlisted)(bill, fn, *args)
    assert bill.total() >= 0
    return result


@pytest.mark.parametrize("receiver", MAKERS[: len(RECEIVERS) + 7], ids=lambda make: type(make()).__name__)
def test_a_priced_method_does_what_the_plain_one_does(receiver):
    rng = random.Random(0)
    for name in sorted(set(dir(receiver())) - set(dir(object)) | {"__eq__", "__lt__", "__ne__"}):
        if callable(getattr(receiver(), name, None)) and name not in ORDINARY:
            for count in [0, *[1] * 12, *[2] * 6, 3]:
                makers = [receiver, *rng.choices(MAKERS, k=count)]
                plain = outcome(lambda own, *args: getattr(own, name)(*args), makers)  # noqa: B023
                assert outcome(lambda own, *args: priced(getattr(own, name), *args), makers) == plain, name  # noqa: B023


UNREPEATABLE = {"choice", "choices", "sample", "id", "hash", "object", "print", "setattr", "delattr"}
FUNCTIONS = {
    f"{owner.__name__}.{name}": getattr(owner, name) if name else owner
    for entry in itertools.chain.from_iterable(PRICE_LIST.values())
    for owner, name in covered(entry)
    if not isinstance(owner, str) and not (isinstance(owner, type) and name) and name not in UNREPEATABLE
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_priced_function_does_what_the_plain_one_does(name):
    fn, rng = FUNCTIONS[name], random.Random(0)
    for makers in [[], *([each] for each in MAKERS), *(rng.choices(MAKERS, k=count) for count in [2] * 60 + [3] * 20)]:
        makers = makers[:1] if fn is copy.deepcopy else makers  # a memo would fill with addresses
        plain, counted = outcome(fn, makers), outcome(lambda *args: priced(fn, *args), makers)
        if plain[0][0] in (TypeError, ValueError) and name.startswith(("itertools.", "builtins.filter")):
            plain, counted = plain[0], counted[0]  # `__iter__` is called before the wrong arguments are noticed
        assert counted == plain


@pytest.mark.parametrize("op", [operator.add, operator.eq, operator.getitem, operator.contains])
def test_a_frames_subclass_is_not_asked_for_its_size(op):
    class Frame(pd.DataFrame):
        def __init__(self):
            priced(super().__init__, {"a": [1, 2]})

        def __len__(self):
            calls.append("len")
            return 2

    makers = [Frame, lambda: slice(1) if op is operator.getitem else 1]
    assert outcome(lambda *args: priced(op, *args), makers) == outcome(op, makers)


def test_a_class_that_has_been_priced_can_still_be_freed():
    class Passing(list):
        def __eq__(self, other):
            return super().__eq__(other)

    priced(repr, Passing([1])), priced(operator.eq, Passing(), Passing()), priced(Passing([1]).pop)
    reference = weakref.ref(Passing)
    del Passing
    gc.collect()
    assert reference() is None


def test_containers_that_hold_themselves_fail_as_they_do_plainly():
    first, second = [], []
    first.append(first)
    second.append(second)
    with pytest.raises(RecursionError):
        priced(deque([first]).remove, second)


def test_pricing_leaves_the_reads_of_stored_data_as_they_are():
    def reads(call):
        @patterntest
        def uses_a_cell():
            stored = cell({"items": [3, 1, 2], "tags": {1, 2}})

            def check():
                items, tags = stored.get()["items"], stored.get()["tags"]
                for fn in (sum, max, set, sorted, any, repr, copy.deepcopy, collections.Counter, math.fsum):
                    call(fn, items), call(fn, tags)
                return call(operator.eq, [3, 1, 2], items) and call(operator.contains, items, 1)

            yield step.assertion(check)

        report = run(uses_a_cell, accounting=True)
        report.check()
        return report.attempts["accesses"].sum()

    assert reads(priced) == reads(operator.call) > 0
