"""The costs of pandas, NumPy and Polars. None of them is imported: a frame is known by its class's package."""

import sys
from contextlib import suppress
from dataclasses import replace
from types import FunctionType
from typing import Any

from readbudget.plain.functions import member
from readbudget.plain.prices.kinds import (
    FRAME,
    KINDS,
    SEQUENCE,
    kind_of,
    length,
    shape_of,
    size,
    span,
)
from readbudget.plain.prices.rules import after, before, given


def operated(result: object, /, *operands: object, **keywords: object) -> int:
    """The rows of the operands, or of the result if that is larger, as with `np.zeros` or a join."""
    made = size(result) if (KINDS.get(id(type(result))) or kind_of(result)).family == FRAME else 0
    read = given(**keywords) if keywords else 0
    for operand in operands:
        if type(operand) is not int and type(operand) is not float:
            read += size(operand)
    return made if made > read else read or 1


def viewed(result: object, source: object = None, /, *operands: object, **keywords: object) -> int:
    """For what copies only if it must, such as `asarray` or `reshape`."""
    if result is source or ((memory := _memory_of(source)) is not None and memory is _memory_of(result)):
        return 1
    return operated(result, source, *operands, **keywords)


def looked_up(result: object, /, *operands: object, **keywords: object) -> int:
    """For what goes straight to some rows of its first frame, and pays nothing for the others."""
    first = next((each for each in operands if kind_of(each).family == FRAME), None)
    return operated(result, *(each for each in operands if each is not first), **keywords)


def bisected(result: object, rows: object = None, /, *operands: object, **keywords: object) -> int:
    """pandas first copies what Arrow holds to a NumPy array."""
    return (operated if _is_in_arrow(rows) else looked_up)(result, rows, *operands, **keywords)


def _is_in_arrow(frame: object, column: object = None) -> bool:
    """Whether Arrow holds a pandas object's values, or those of that column of a DataFrame or its indexer."""
    if "pyarrow" not in sys.modules or (kind := kind_of(frame)).package != "pandas" or kind.family != FRAME:
        return False
    owner = object.__getattribute__(frame, "obj") if "NDFrameIndexerBase" in kind.roles else frame
    if not is_a(owner, "DataFrame"):
        dtypes = [inherited(owner, "dtype")]
    else:
        dtypes = inherited(owner, "dtypes").values
        if type(column) is int or type(column) is str:
            by_position = "_iLocIndexer" in kind.roles or "_iAtIndexer" in kind.roles
            with suppress(LookupError):  # it is a level of the rows' index
                dtypes = dtypes[column if by_position else inherited(owner, "columns").get_loc(column), ...].flat
    return any(kind_of(each).package == "pandas" and getattr(each, "storage", "") == "pyarrow" for each in dtypes)


def is_one_place(key: object) -> bool:
    """Whether it picks one value or row of an array, which is too common to price the long way."""
    if type(key) is tuple:
        return len(key) == 2 and type(key[0]) is int and type(key[1]) is int
    return is_a(key, "integer")


def is_view(key: object) -> bool:
    """Whether NumPy answers it without a copy."""
    for part in key if type(key) is tuple else (key,):
        is_plain = type(part) is int or type(part) is slice or type(part) is str or part is None or part is ...
        if not (is_plain or is_a(part, "integer")):
            return False
    return True


def indexed(result: object, frame: object, key: object) -> int:
    """An array's views are priced before this is asked."""
    parts = _parts(key)
    if _scans(result, frame, parts[0]):
        return max(size(frame), 1)
    returned = size(result) if kind_of(result).family == FRAME else 0
    if chosen := _chosen(parts):
        return max(chosen, returned)
    if type(parts[0]) is slice:
        if len(parts) > len(shape_of(frame)):  # it goes through a level of a MultiIndex
            return size(frame)
        return 1 if parts[0].step is None or is_a(frame, "ndarray") else max(returned, 1)
    if is_a(frame, "NDFrame") and len(shape_of(frame)) == 2:  # the name of a column, or of several
        return 1
    # One label gives one row or one column, unless the index has that label more than once.
    is_several = len(shape_of(result)) == len(shape_of(frame)) or (len(parts) > 1 and not is_a(frame, "ndarray"))
    return max(returned, 1) if is_several else 1


def _scans(result: object, frame: object, rows: object) -> bool:
    """Whether it takes a pass over every row to find the `rows` that a key asks for."""
    if type(rows) is FunctionType:  # it makes a mask
        return True
    if (kind := kind_of(frame)).package != "pandas":
        return False
    is_indexer = "NDFrameIndexerBase" in kind.roles
    owner = object.__getattribute__(frame, "obj") if is_indexer else frame
    if type(rows) is slice and (rows.start is not None or rows.stop is not None) and _is_sparse(owner):
        return True
    if is_indexer:
        by_label = "_LocIndexer" in kind.roles or "_AtIndexer" in kind.roles
    else:
        by_label = "Series" in kind.roles or ("DataFrame" in kind.roles and type(rows) is slice)
    if not by_label or kind_of(rows).family in (FRAME, SEQUENCE):
        return False
    # The index remembers each answer below, and the look-up has mostly asked for it already.
    index = inherited(owner, "index")
    if type(rows) is slice:
        if _is_in_arrow(index) and any(type(end) is str and end not in index for end in (rows.start, rows.stop)):
            return True  # see `bisected`
        is_search = is_a(index, "DatetimeIndex") and str in (type(rows.start), type(rows.stop))
    elif is_a(index, "MultiIndex"):
        is_search = len(shape_of(result)) == len(shape_of(owner))
    else:
        is_period = type(rows) is str and is_a(index, "DatetimeIndexOpsMixin") and kind_of(result).family == FRAME
        is_search = is_period or not inherited(index, "is_unique")
    return is_search and not inherited(index, "is_monotonic_increasing")


def _is_sparse(frame: object) -> bool:
    if not is_a(frame, "NDFrame"):
        return is_a(frame, "SparseArray")
    dtypes = inherited(frame, "dtypes").values if is_a(frame, "DataFrame") else [inherited(frame, "dtype")]
    return any(is_a(each, "SparseDtype") for each in dtypes)


def selected(result: object, wrapper: object, key: object) -> int:
    """`groups["price"]` only names a column, and gives another wrapper. `names.str[0]` does the work."""
    return 1 if kind_of(result).is_wrapper else operated(result, wrapper)


def assigned(had: int, frame: object, key: object, value: object) -> int:
    parts = _parts(key)
    if not kind_of(frame).is_array and _rebuilds(had, frame, key):
        return size(frame)
    sliced = _sliced(had, parts[0]) if type(parts[0]) is slice else 0
    return max(_chosen(parts), sliced, size(value) if kind_of(value).family == FRAME else 0)


def _rebuilds(had: int, frame: object, key: object) -> bool:
    """Whether an assignment goes through every row. Polars and Arrow copy a column to change one value."""
    parts = _parts(key)
    is_column = is_a(frame, "DataFrame") and type(key) is not slice and len(shape_of(frame)) == 2
    if length(frame) != had or is_column or _scans(None, frame, parts[0]):
        return True
    return _is_in_arrow(frame, parts[1] if len(parts) == 2 else None)


def contained(frame: object, item: object) -> int:
    """`in` looks at the labels of a pandas object or a Polars DataFrame, and at every value of anything else."""
    by_label = is_a(frame, "NDFrame") or is_a(frame, "Index") or is_a(frame, "DataFrame")
    return 1 if by_label else max(size(frame), 1)


def all_values(frame: object) -> int:
    """`.values` and `.T` must copy a pandas DataFrame whose columns are of several types."""
    is_table = is_a(frame, "NDFrame") and len(shape_of(frame)) == 2
    dtypes = inherited(frame, "dtypes") if is_table else ()
    return max(size(frame), 1) if len({each.name for each in dtypes}) > 1 else 1


def scanned(frame: object) -> int:
    """For an attribute such as `is_unique`, which only an index remembers."""
    return 1 if is_a(frame, "Index") else max(size(frame), 1)


def typed(frame: object) -> int:
    """A groupby looks at each group to give its `dtype`."""
    return size(frame) if kind_of(frame).is_wrapper else 0


def imaginary(frame: object) -> int:
    """`.imag` is a view of complex numbers, and a new array of zeros for any others."""
    is_real = kind_of(frame).is_array and inherited(frame, "dtype").kind != "c"
    return max(size(frame), 1) if is_real else 1


def dated(frame: object) -> int:
    """pandas works out `.dt.year` when it is fetched, which is not seen, so `.dt` pays. Polars has only methods."""
    return 1 if kind_of(frame).package == "polars" else size(frame)


def _memory_of(value: object) -> object:
    """What owns the numbers of an array, a Series or an index. Other columns differ between versions of pandas."""
    kind = KINDS.get(id(type(value))) or kind_of(value)
    if kind.memory_of:
        base = kind.memory_of(value)
        return value if base is None else base
    if kind.package == "pandas" and ("Series" in kind.roles or "Index" in kind.roles):
        dtype = inherited(value, "dtype")
        if kind_of(dtype).package == "numpy" and dtype.kind != "O":
            return _memory_of(inherited(value, "values"))
    return None


def _parts(key: object) -> tuple[object, ...]:
    return key if type(key) is tuple and key else (key,)


def _chosen(parts: tuple[object, ...]) -> int:
    """The longest mask or list of positions in a key."""
    longest = 0
    for part in parts:
        if type(part) is not slice and kind_of(part).family in (FRAME, SEQUENCE):
            longest = max(longest, size(part))
    return longest


def _sliced(rows: int, key: slice) -> int:
    return len(span(rows, key.start, key.stop, key.step))


def is_a(value: object, role: str) -> bool:
    return role in (KINDS.get(id(type(value))) or kind_of(value)).roles


def inherited(value: object, attribute: str) -> Any:
    """An attribute as the library defines it, whatever a subclass of the user's has put in its place."""
    nearest = next(iter((KINDS.get(id(type(value))) or kind_of(value)).roles.values()))
    return member(nearest, attribute).__get__(value, type(value))


OPERATES = replace(after(operated), in_place=before(given).in_place)
MAY_WARN = replace(OPERATES, of_receiver=lambda frame: size(frame) or None)
"""pandas warns of a change to a temporary copy by counting references to it, so these must be called directly."""
