"""How many times an operation of pandas, NumPy or Polars runs Python code: once for each row, group or value."""

import math
from collections.abc import Iterable
from contextlib import suppress

from readbudget.plain.looking import is_looked_into
from readbudget.plain.prices.frames import inherited, is_a
from readbudget.plain.prices.kinds import length, number, shape_of


def rows(frame: object, /, *_: object, **__: object) -> int:
    return length(frame)


def mapped(frame: object, /, *args: object, **keywords: object) -> int:
    """`map` calls its function for each value. It only looks values up in a dict."""
    function = args[0] if args else keywords.get("func", keywords.get("arg", keywords.get("mapper")))
    return math.prod(shape_of(frame) or (0,)) if callable(function) and not is_looked_into(function) else 0


def applied(frame: object, /, *args: object, **keywords: object) -> int:
    """`apply` calls its function for each group, row or column. A NumPy ufunc gets them all at once."""
    functions = sum(not is_a(each, "ufunc") for each in _unseen(args, keywords))
    if not functions:
        return 0
    if is_a(frame, "BaseGroupBy"):
        with suppress(AttributeError):  # `groupby(...).resample(...)` does not know how many it has
            return functions * number(inherited(frame, "ngroups"), 0)
    is_table = is_a(frame, "NDFrame") and len(shape_of(frame)) == 2
    axis = args[1] if len(args) > 1 else keywords.get("axis")
    is_by_row = axis == "columns" if type(axis) is str else number(axis, 0) == 1
    return functions * (shape_of(frame)[1] if is_table and not is_by_row else length(frame))


def aggregated(frame: object, /, *args: object, **keywords: object) -> int:
    """A Series is handed over whole."""
    return applied(frame, *args, **keywords) if len(shape_of(frame)) == 2 else 0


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
    return [each for each in given if callable(each) and not is_looked_into(each)]


def _parts(value: object) -> Iterable[object]:
    if type(value) is dict:
        return value.values()
    return value if type(value) is list or type(value) is tuple else (value,)
