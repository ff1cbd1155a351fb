"""Calls that take the elements of an iterable, and the functions that they call back."""

import builtins
import functools
import operator
from collections.abc import Callable, Iterator
from itertools import chain, islice
from sys import maxsize
from types import FunctionType, GeneratorType
from typing import Any

from readbudget.interpreter.bytecode import is_generator
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.functions import member
from readbudget.plain.looking import has_counters, is_counted, is_looked_into
from readbudget.plain.prices.handing import costs_call
from readbudget.plain.prices.kinds import (
    CONTAINERS,
    FROZEN_DICTS,
    ITERATOR,
    KINDS,
    OTHER,
    SCALAR,
    SEQUENCE,
    STORED,
    TEXT,
    kind_of,
    length,
)
from readbudget.plain.prices.lookup import BY_ID, price_of, special
from readbudget.plain.prices.pricers import Callee, Pricer, Rule
from readbudget.plain.prices.rules import always, flat
from readbudget.plain.tallies import open_tallies

Take = Callable[[Bill, object], object]
"""Charges for an operand's elements, now or as they are taken, and gives back what to use in its place."""

_FEW = 16
_BUILT_IN = {id(each): each for each in vars(builtins).values() if type(each) in (type, type(len))}  # only for speed


def one_by_one(bill: Bill, iterable: Any) -> Any:
    """For a call that may stop early. `chain` puts off `__iter__` until the call does start to loop."""
    if type(iterable) is list or type(iterable) is tuple:
        return bill.each(iterable)
    if type(iterable) is GeneratorType:
        return iterable if is_counted(iterable) else bill.each(iterable)
    return bill.each(chain(iterable)) if _needs_counting(iterable) else iterable


@hidden
def source(bill: Bill, iterable: Any) -> object:
    """For an iterator that is made over another, and calls `__iter__` at once."""
    return bill.each(iterable) if _needs_counting(iterable) else iterable


def all_of(bill: Bill, iterable: Any) -> Any:
    """For a call that does nothing with its operand but loop over it to the end."""
    if type(iterable) is list or type(iterable) is tuple:
        accesses = len(iterable)
    elif type(iterable) is not GeneratorType and (kind := kind_of(iterable)).family in CONTAINERS:
        accesses = kind.length(iterable)
    else:
        return one_by_one(bill, iterable)
    bill.add(accesses)
    return iterable


def offered(bill: Bill, value: Any) -> object:
    """For an operation that might do something else with its operand, such as ask for its `keys`."""
    if type(value) is list or type(value) is tuple or type(value) is dict:
        accesses = len(value)
    elif (kind := kind_of(value)).family == ITERATOR:
        return value if is_counted(value) else bill.each(value)
    else:
        accesses = kind.length(value)
    bill.add(accesses)
    return value


def pays_for_itself(iterable: object) -> bool:
    """Whether its items come from a generator whose own code is counted."""
    family = (KINDS.get(id(type(iterable))) or kind_of(iterable)).family
    if family != OTHER:
        return family == ITERATOR and is_counted(iterable)
    start = member(type(iterable), "__iter__")
    return type(start) is FunctionType and is_generator(start.__code__) and is_looked_into(start)


def _needs_counting(value: object) -> bool:
    """What cannot be looped over is left as it is, so that the error is the call's own."""
    if type(value) is list or type(value) is tuple:
        return True
    if kind_of(value).family == STORED or pays_for_itself(value):
        return False
    return special(value, "__iter__") is not None or type(member(type(value), "__getitem__")) is FunctionType


class _Charging(functools.partial[object]):
    """A function, last among the arguments, behind its price. A `map` that holds one is pickled with the function."""

    def __reduce__(self) -> tuple[object, ...]:
        return operator.getitem, (self.args[-1:], 0)


def called_back(bill: Bill, function: Any, pays_calls: bool = True) -> Any:
    """A function for C code to call, such as `key=ids.count`, made to charge as it would if called by name."""
    if function is None or (type(function) is FunctionType and has_counters(function.__code__)):
        return function
    if id(function) in _BUILT_IN or id(function) in BY_ID:
        price = _standard_pricer(function)
        return function if price is None else _Charging(price, bill, function)
    if type(function) is functools.partial:
        inner = called_back(bill, function.func, pays_calls)
        return function if inner is function.func else functools.partial(inner, *function.args, **function.keywords)
    price = _pricer(function)
    if pays_calls and costs_call(function):
        return _Charging(_with_call, bill, price, function)
    return function if price is None else _Charging(price, bill, function)


def called_later(bill: Bill, function: Any) -> Any:
    """As `called_back`, for an iterator such as `map`, which may be left with calls still to make."""
    for tally in () if id(function) in _BUILT_IN else open_tallies:
        tally.has_lazy_calls = True
    return called_back(bill, function)


def _pricer(function: object) -> Pricer | None:
    """None if its price does not depend on a size."""
    price = price_of(function)
    return price if not isinstance(price, int) else flat(price).direct if price > 1 else None


_standard_pricer = functools.cache(_pricer)


@hidden
def _with_call(bill: Bill, price: Pricer | None, fn: Callee, /, *args: object, **kwargs: object) -> object:
    bill.add_calls(1)
    return fn(*args, **kwargs) if price is None else price(bill, fn, *args, **kwargs)


def taking(*takes: Take | None, rest: Take | None = None) -> Rule:
    """Pass each positional operand through its own `take`, and any further ones through `rest`."""

    def price(mine: tuple[Take | None, ...]) -> Pricer:
        first, second = (*mine, rest, rest)[:2]

        @hidden
        def take_operands(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
            if len(args) == 1 and first and not kwargs:  # only for speed
                return fn(first(bill, args[0]))
            if len(args) == 2 and not kwargs:  # likewise
                return fn(first(bill, args[0]) if first else args[0], second(bill, args[1]) if second else args[1])
            return take_any(bill, fn, args, kwargs)

        @hidden
        def take_any(bill: Bill, fn: Callee, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
            operands, position = [*args], 0
            for operand in args:
                if take := mine[position] if position < len(mine) else rest:
                    operands[position] = take(bill, operand)
                position += 1  # noqa: SIM113 (`enumerate` is slower)
            return fn(*operands, **(_with_keywords(bill, kwargs) if kwargs else kwargs))

        return take_operands

    return Rule(price(takes), price(takes[1:]), in_place=_offered_in_place)


def exiting_early(rule: Rule) -> Rule:
    """The same price, found sooner for a call that goes through one list or tuple until it knows the answer."""

    def price(otherwise: Pricer) -> Pricer:
        @hidden
        def go_through(bill: Bill, fn: Callee, /, *args: Any, **kwargs: object) -> object:
            if kwargs or len(args) != 1 or not (type(args[0]) is list or type(args[0]) is tuple):
                return otherwise(bill, fn, *args, **kwargs)
            rest: Any = iter(args[0])
            try:
                return fn(rest)
            finally:
                bill.add(len(args[0]) - rest.__length_hint__())

        return go_through

    return Rule(price(rule.direct), price(rule.bound))


def updating(position: int) -> Rule:
    """For a dict that is filled from the operand at `position`. Its keyword arguments are entries, not options."""

    def price(count: int) -> Pricer:
        @hidden
        def update(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
            if args and len(args) == count and (kwargs or not _is_its_own_copy(fn, args[-1])):
                args = (*args[:-1], offered(bill, args[-1]))
            return fn(*args, **kwargs)

        return update

    return Rule(price(position + 1), price(position), in_place=_offered_in_place)


def _is_its_own_copy(cls: object, value: object) -> bool:
    return type(value) is cls and type(value) is not dict and any(cls is each for each in FROZEN_DICTS)


def _offered_in_place(bill: Bill, target: object, value: object) -> object:
    return offered(bill, value)


def _with_keywords(bill: Bill, keywords: dict[str, object]) -> dict[str, object]:
    if "key" in keywords:
        keywords["key"] = called_back(bill, keywords["key"])
    if "iterable" in keywords:
        keywords["iterable"] = offered(bill, keywords["iterable"])
    return keywords


@hidden
def _collect(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
    """`list`, `tuple` and `sorted` ask their operand for its length, so it is left as it is and the result is paid."""
    result = fn(*args, **(_with_keywords(bill, kwargs) if kwargs else kwargs))
    if args and result is not args[0] and not pays_for_itself(args[0]):
        bill.add(len(result) if type(result) is list or type(result) is tuple else length(result))
    return result


@hidden
def _gather(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
    """A frozenset is handed back as it is."""
    if len(args) == 1 and not (fn is frozenset and type(args[0]) is frozenset):
        args = (all_of(bill, args[0]),)
    return fn(*args, **kwargs)


@hidden
def _extreme(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
    """`min(a, b)` takes nothing out of `a` or `b`."""
    if len(args) == 1:
        args = (all_of(bill, args[0]),)
    return fn(*args, **(_with_keywords(bill, kwargs) if kwargs else kwargs))


@hidden
def _sum(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
    if len(args) == 1 and not kwargs:
        return fn(all_of(bill, args[0]))
    if not args:
        return fn(**kwargs)
    items, starts = all_of(bill, args[0]), (*args[1:], *kwargs.values())
    if len(starts) == 1 and kwargs.keys() <= {"start"} and kind_of(starts[0]).family not in (SCALAR, TEXT, OTHER):
        return functools.reduce(called_back(bill, operator.add), iter(items), starts[0])
    return fn(items, *args[1:], **kwargs)


@hidden
def _slice_lazily(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
    """`islice` with a start or a step passes over items that nothing else will pay for."""
    return fn(_passing(bill, args[0], args[1]), *args[1:], **kwargs) if len(args) > 2 else fn(*args, **kwargs)


@hidden
def _passing(bill: Bill, iterable: object, start: object) -> object:
    """As `source`. The first `start` items of a list or tuple are passed over in one go, so they pay together."""
    if not (type(start) is int and _FEW < start <= maxsize and (type(iterable) is list or type(iterable) is tuple)):
        return source(bill, iterable)
    rest = iter(iterable)
    paying: Iterator[object] = filter(None, map(_pay_for_passing, [bill], [rest], [start]))  # it gives no item
    return chain(paying, islice(rest, start), bill.each(rest))


def _pay_for_passing(bill: Bill, rest: Iterator[object], start: int) -> None:
    bill.add(min(start, operator.length_hint(rest)))


def _searching(is_bound: bool) -> Pricer:
    @hidden
    def search(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        operands = (fn.__self__, *args) if is_bound else args
        if kwargs or len(operands) != 2 or (kind := kind_of(operands[0])).family != SEQUENCE:
            return fn(*args, **kwargs)
        return operands[1] in bill.each(kind.base.__iter__(operands[0]))

    return search


def _searching_range(is_bound: bool) -> Pricer:
    @hidden
    def search(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        if args and type(args[-1]) is not int and type(args[-1]) is not bool:  # even NumPy's integers are searched for
            return (SEARCHES.bound if is_bound else SEARCHES.direct)(bill, fn, *args, **kwargs)
        bill.add(1)
        return fn(*args, **kwargs)

    return search


COLLECTS, EXTREME, SUMS, SLICES_LAZILY = always(_collect), always(_extreme), always(_sum), always(_slice_lazily)
GATHERS = always(_gather)
SEARCHES = Rule(_searching(False), _searching(True))
SEARCHES_RANGE = Rule(_searching_range(False), _searching_range(True))
