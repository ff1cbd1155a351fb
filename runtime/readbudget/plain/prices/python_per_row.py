"""How many times an operation of pandas, NumPy or Polars runs Python code: once for each row, group or value."""

import math
from collections.abc import Iterable
from contextlib import suppress
from types import BuiltinMethodType, MethodWrapperType
from typing import cast

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.looking import is_looked_into
from readbudget.plain.prices.frames import OPERATES, inherited, is_a
from readbudget.plain.prices.iterables import called_back, paying_calls
from readbudget.plain.prices.kinds import CONTAINERS, kind_of, length, number, shape_of
from readbudget.plain.prices.pricers import Callee, Pricer, Rule
from readbudget.plain.prices.rules import with_calls


def rows(frame: object, /, *_: object, **__: object) -> int:
    return length(frame)


def mapped(frame: object, /, *args: object, **keywords: object) -> int:
    """`map` calls its function for each value. It only looks values up in a dict."""
    function = args[0] if args else keywords.get("func", keywords.get("arg", keywords.get("mapper")))
    return math.prod(shape_of(frame) or (0,)) if _is_unseen(function) else 0


def applied(frame: object, /, *args: object, **keywords: object) -> int:
    """`apply` calls its function for each group, row or column. A NumPy ufunc gets them all at once."""
    functions = sum(not is_a(each, "ufunc") for each in _unseen(args, keywords))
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


def _calling_back(is_bound: bool) -> Pricer:
    """A container's own method, as in `column.map(order.index)`, pays its price each time.

    No other function is replaced, since pandas knows some by identity.
    """
    at, operates = (0, OPERATES.bound) if is_bound else (1, OPERATES.direct)

    @hidden
    def price(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        if len(args) > at and _is_of_container(args[at]):
            args = (*args[:at], called_back(bill, args[at]), *args[at + 1 :])
        return operates(bill, fn, *args, **kwargs)

    return price


def _is_of_container(method: object) -> bool:
    is_bound = type(method) is BuiltinMethodType or type(method) is MethodWrapperType
    return is_bound and kind_of(cast(Callee, method).__self__).family in CONTAINERS


def _mapping_elements(is_bound: bool, of_series: Pricer) -> Pricer:
    """A Polars expression runs later, over rows that are not known yet, so its function has to pay as it is called."""

    @hidden
    def price(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        result = of_series(bill, fn, *args, **kwargs)  # with the function itself, which Polars may warn of
        at = 0 if is_bound else 1
        function = args[at] if len(args) > at else kwargs.get("function")
        if not is_a(result, "Expr") or not _is_unseen(function):
            return result
        kwargs.pop("function", None)
        return fn(*args[:at], paying_calls(bill, function), *args[at + 1 :], **kwargs)

    return price


CALLS_BACK = Rule(_calling_back(False), _calling_back(True))
_APPLIES = with_calls(OPERATES, applied)
MAPS_ELEMENTS = Rule(_mapping_elements(False, _APPLIES.direct), _mapping_elements(True, _APPLIES.bound))


def vectorized(*args: object, **keywords: object) -> int:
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


def _is_second_axis(axis: object) -> bool:
    return axis == "columns" if type(axis) is str else number(axis, 0) == 1


def _parts(value: object) -> Iterable[object]:
    if type(value) is dict:
        return value.values()
    if is_a(value, "NamedAgg"):
        return (object.__getattribute__(value, "aggfunc"),)
    return value if type(value) is list or type(value) is tuple else (value,)
