"""How many times an operation of pandas, NumPy or Polars runs Python code: once for each row, group or value."""

import functools
import math
import sys
from collections.abc import Iterable
from contextlib import suppress
from types import BuiltinMethodType, FunctionType, MethodWrapperType
from typing import Any

from readbudget.interpreter.memory import referents
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.functions import member
from readbudget.plain.looking import is_looked_into
from readbudget.plain.prices.frames import OPERATES, inherited, is_a, operated
from readbudget.plain.prices.iterables import Take, called_back
from readbudget.plain.prices.kinds import (
    CONTAINERS,
    PRICED_PACKAGES,
    kind_of,
    length,
    number,
    package_of_class,
    shape_of,
    top_level,
)
from readbudget.plain.prices.lookup import VECTORIZED
from readbudget.plain.prices.pricers import Callee, Pricer, Rule
from readbudget.plain.prices.rules import flat, with_calls

_DTYPES = frozenset(map(id, (bool, int, float, complex, str, bytes, object)))
_underway: list[Bill] = []  # of the operations that are running, since one may set off a Polars expression


def _operating(is_bound: bool, is_listed: bool = False) -> Pricer:
    """There is no telling how often an unlisted operation calls a function that it is given, as `pivot_table` does.

    So it pays a call for each value that it makes, or else for each that it is given.
    """

    @hidden
    def price(bill: Bill, fn: Any, /, *args: object, **kwargs: object) -> object:
        _underway.append(bill)
        try:
            result = fn(*args, **kwargs) if kwargs else fn(*args)
        finally:
            _underway.remove(bill)
        operands = (fn.__self__, *args) if is_bound else args
        bill.add(operated(result, *operands, **kwargs) if kwargs else operated(result, *operands))
        # Polars tells `run_by_polars`.
        if not is_listed and _has_function((*args, *kwargs.values())) and top_level(fn.__module__) != "polars":
            bill.add_calls(_values(result) or sum(map(_values, operands)))
        return result

    return price


def _has_function(operands: Iterable[object], depth: int = 2) -> bool:
    """As in `aggfunc={"price": [min, max]}`."""
    for each in operands:
        if callable(each):
            if _is_function(each) and _is_unseen_for_each(each):
                return True
        elif depth and (type(each) is dict or type(each) is list or type(each) is tuple):
            parts = each.values() if type(each) is dict else each
            if (type(each) is dict or any(map(callable, parts))) and _has_function(parts, depth - 1):
                return True
    return False


def _is_function(value: Any) -> bool:
    """Some things can be called and are given for another reason: a class as a dtype, or a connection to SQLite."""
    cls = type(value)
    if issubclass(cls, type):
        return id(value) not in _DTYPES and package_of_class(value) not in (*PRICED_PACKAGES, "datetime")
    is_standard = package_of_class(cls) in ("builtins", "functools", "operator", "numpy")
    return is_standard or type(member(cls, "__call__")) is FunctionType or member(cls, "__get__") is not None


def _values(frame: object) -> int:
    return math.prod(shape_of(frame) or (0,))


def run_by_polars(function: object, times: int) -> None:
    """An expression runs its function in any thread, and long after it was built, so what set it off pays."""
    for bill in _underway[-1:] if _is_unseen(function) else ():
        bill.add_calls(times)


def rows(frame: object, /, *_: object, **__: object) -> int:
    return length(frame)


def mapped(frame: object, /, *args: object, **keywords: object) -> int:
    """`map` calls its function for each value. It only looks values up in a dict."""
    function = args[0] if args else keywords.get("func", keywords.get("arg", keywords.get("mapper")))
    return _values(frame) if _is_unseen(function) else 0


def applied(frame: object, /, *args: object, **keywords: object) -> int:
    """`apply` calls its function for each group, row or column."""
    functions = sum(map(_is_unseen_for_each, _unseen(args, keywords)))
    if not functions:
        return 0
    if is_a(frame, "BaseGroupBy"):
        with suppress(AttributeError):  # `groupby(...).resample(...)` does not know how many it has
            return functions * number(inherited(frame, "ngroups"), 0)
    is_table = is_a(frame, "NDFrame") and len(shape_of(frame)) == 2
    is_by_row = _is_second_axis(args[1] if len(args) > 1 else keywords.get("axis"))
    return functions * (shape_of(frame)[1] if is_table and not is_by_row else length(frame))


def aggregated(frame: object, /, *args: object, **keywords: object) -> int:
    """A Series is handed over whole."""
    return applied(frame, *args, **keywords) if len(shape_of(frame)) == 2 else 0


def combined(frame: object, /, other: object = None, func: object = None, *_: object, **__: object) -> int:
    """`combine` calls its function for each row of a Series, or each column of a DataFrame."""
    return max((shape_of(each) or (0,))[-1] for each in (frame, other)) if _is_unseen(func) else 0


def relabelled(frame: object, /, *args: object, **keywords: object) -> int:
    """`rename` and `groupby` call a function for each label of its axis."""
    if not is_a(frame, "NDFrame"):
        return 0
    mappers = {name: len(_unseen((keywords.get(name),), {})) for name in ("by", "columns", "index", "mapper")}
    given = len(_unseen(args, {})) + mappers["by"] + mappers["mapper"]
    shape = shape_of(frame)
    along = shape[-1] if _is_second_axis(keywords.get("axis")) else shape[0]
    return given * along + mappers["index"] * shape[0] + mappers["columns"] * shape[-1]


def _calling_back(is_bound: bool, paying: Take, operates: Pricer) -> Pricer:
    at = 0 if is_bound else 1

    @hidden
    def price(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        if len(args) > at:
            args = (*args[:at], paying(bill, args[at]), *args[at + 1 :])
        return operates(bill, fn, *args, **kwargs)

    return price


def _scanning(bill: Bill, function: Any) -> object:
    """A container's own method, as in `column.map(order.index)`, or a `partial`, made to pay its price each time.

    No other function is replaced, since pandas knows some by identity.
    """
    is_bound = type(function) is BuiltinMethodType or type(function) is MethodWrapperType
    may_scan = kind_of(function.__self__).family in CONTAINERS if is_bound else type(function) is functools.partial
    return called_back(bill, function, pays_calls=False) if may_scan else function


@hidden
def _vectorizing(bill: Bill, fn: Any, /, *args: object, **kwargs: object) -> object:
    """For what `np.vectorize` or `np.frompyfunc` has made."""
    function, numpy = _held_by(fn), sys.modules["numpy"]
    if (paying := _scanning(bill, function)) is not function:
        if type(fn) is numpy.vectorize:
            fn = numpy.vectorize(paying, fn.otypes, None, fn.excluded, fn.cache, fn.signature)
        elif type(fn) is numpy.ufunc:
            fn = numpy.frompyfunc(paying, fn.nin, fn.nout)
    result = OPERATES.direct(bill, fn, *args, **kwargs)
    if not is_a(fn, "ufunc") or _is_unseen(function):
        bill.add_calls(_vectorized(*args, **kwargs))
    return result


def _folding(is_bound: bool) -> Pricer:
    """For a ufunc's methods, such as `outer` and `reduce`."""
    operates = OPERATES.bound if is_bound else OPERATES.direct

    @hidden
    def price(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        result = operates(bill, fn, *args, **kwargs)
        owner = fn.__self__ if is_bound else args[0] if args else None
        if is_a(owner, "ufunc") and _is_unseen(_held_by(owner)):
            bill.add_calls(max(_values(result), *map(_vectorized, (*args, *kwargs.values()))))
        return result

    return price


def _held_by(vectorized: Any) -> object:
    """The function that was given to `np.vectorize` or `np.frompyfunc`. NumPy's own ufuncs hold none."""
    if not is_a(vectorized, "ufunc"):
        return vars(vectorized).get("pyfunc")
    return next(filter(callable, referents(vectorized)), None) if vectorized.__name__.endswith(VECTORIZED) else None


def _vectorized(*args: object, **keywords: object) -> int:
    """The operands are broadcast against each other, from their last dimensions."""
    widths: dict[int, int] = {}
    for operand in (*args, *keywords.values()):
        for axis, width in enumerate(reversed(_dimensions(operand))):
            widths[axis] = max(widths.get(axis, 0), width)
    return math.prod(widths.values())


def along_axis(func1d: object, axis: object, arr: object, *_: object, **__: object) -> int:
    shape = _dimensions(arr)
    return 0 if is_looked_into(func1d) or not shape else math.prod(shape) // (shape[number(axis, 0) % len(shape)] or 1)


def _dimensions(value: object) -> tuple[int, ...]:
    shape: tuple[int, ...] = ()
    while (type(value) is list or type(value) is tuple) and value:
        shape, value = (*shape, len(value)), value[0]
    return (*shape, length(value)) if type(value) is range else shape + shape_of(value)


def _unseen(args: tuple[object, ...], keywords: dict[str, object]) -> list[object]:
    """The functions that an operation is given, but for those that are looked into, and so pay as they start."""
    given = [*args[:1]] or [*keywords.values()]
    for _ in range(2):  # as in `agg({"price": [min, max]})`
        given = [part for each in given for part in _parts(each)]
    return list(filter(_is_unseen, given))


def _is_unseen(function: object) -> bool:
    return callable(function) and not is_looked_into(function)


def _is_unseen_for_each(function: object) -> bool:
    """One of NumPy's own ufuncs gets all the values at once."""
    return _is_unseen(_held_by(function) if is_a(function, "ufunc") else function)


def _is_second_axis(axis: object) -> bool:
    return axis == "columns" if type(axis) is str else number(axis, 0) == 1


def _parts(value: object) -> Iterable[object]:
    if type(value) is dict:
        return value.values()
    if is_a(value, "NamedAgg"):
        return (object.__getattribute__(value, "aggfunc"),)
    return value if type(value) is list or type(value) is tuple else (value,)


ANY_OTHER = Rule(_operating(False), _operating(True))
CALLS_BACK = Rule(
    _calling_back(False, _scanning, _operating(False, is_listed=True)),
    _calling_back(True, _scanning, _operating(True, is_listed=True)),
)
PIPES = Rule(_calling_back(False, called_back, flat(1).direct), _calling_back(True, called_back, flat(1).bound))
VECTORIZES = Rule(_vectorizing, with_calls(OPERATES, _vectorized).bound)
FOLDS = Rule(_folding(False), _folding(True))
