"""The costs of pandas, NumPy and Polars. None of them is imported: a frame is known by its class's package."""

from dataclasses import replace
from types import FunctionType
from typing import Any

from readbudget.plain.prices.kinds import (
    FRAME,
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
    made = size(result) if kind_of(result).family == FRAME else 0
    return max(given(*operands, **keywords), made, 1)


def viewed(result: object, /, *operands: object, **keywords: object) -> int:
    """For what copies only if it must, such as `asarray` or `reshape`."""
    source = operands[0] if operands else None
    if _is_a(result, "ndarray") and _is_a(source, "ndarray") and _memory_of(result) is _memory_of(source):
        return 1
    return 1 if _is_plain_column(source) else operated(result, *operands, **keywords)


def looked_up(result: object, /, *operands: object, **keywords: object) -> int:
    """For what goes straight to some rows of its first frame, and pays nothing for the others."""
    first = next((each for each in operands if kind_of(each).family == FRAME), None)
    return operated(result, *(each for each in operands if each is not first), **keywords)


def is_one_place(array: object, key: object) -> bool:
    """Whether it is an array and `key` is one of its values or rows, which is too common to price the long way."""
    is_pair = type(key) is tuple and len(key) == 2 and type(key[0]) is int and type(key[1]) is int
    return (is_pair or type(key) is int) and "ndarray" in kind_of(array).roles


def indexed(result: object, frame: object, key: object) -> int:
    parts = _parts(key)
    if type(parts[0]) is FunctionType:  # it makes a mask
        return size(frame)
    returned = size(result) if kind_of(result).family == FRAME else 0
    if chosen := _chosen(parts):
        return max(chosen, returned)
    if type(parts[0]) is slice:
        is_column = len(parts) == 2 and type(parts[1]) is not slice and _is_everything(parts[0])
        return 1 if is_column else max(returned, 1)
    # One label gives one row or one column, unless the index has that label more than once.
    is_several = len(shape_of(result)) == len(shape_of(frame)) or (len(parts) > 1 and not _is_a(frame, "ndarray"))
    return max(returned, 1) if is_several and not _is_a(result, "BaseGroupBy") else 1


def assigned(had: int, frame: object, key: object, value: object) -> int:
    parts = _parts(key)
    is_column = _is_a(frame, "DataFrame") and type(key) is not slice and len(shape_of(frame)) == 2
    if length(frame) != had or type(parts[0]) is FunctionType or (is_column and kind_of(frame).package != "polars"):
        return size(frame)
    sliced = _sliced(had, parts[0]) if type(parts[0]) is slice else 0
    return max(_chosen(parts), sliced, size(value) if kind_of(value).family == FRAME else 0)


def contained(frame: object, item: object) -> int:
    """`in` looks at the labels of a pandas object or a Polars DataFrame, and at every value of anything else."""
    by_label = _is_a(frame, "NDFrame") or _is_a(frame, "Index") or _is_a(frame, "DataFrame")
    return 1 if by_label else max(size(frame), 1)


def all_values(frame: object) -> int:
    """`.values` and `.T` must copy a pandas DataFrame whose columns are of several types."""
    is_table = _is_a(frame, "NDFrame") and len(shape_of(frame)) == 2
    dtypes = _inherited(frame, "NDFrame", "dtypes") if is_table else ()
    return max(size(frame), 1) if len({each.name for each in dtypes}) > 1 else 1


def _is_plain_column(value: object) -> bool:
    """A Series of numbers hands over its array as it is."""
    is_column = _is_a(value, "NDFrame") and len(shape_of(value)) == 1
    return is_column and _is_numpy_number(_inherited(value, "Series", "dtype"))


def _is_numpy_number(dtype: Any) -> bool:
    return kind_of(dtype).package == "numpy" and dtype.kind != "O"


def _memory_of(array: object) -> object:
    base = _inherited(array, "ndarray", "base")
    return array if base is None else base


def _parts(key: object) -> tuple[object, ...]:
    return key if type(key) is tuple and key else (key,)


def _chosen(parts: tuple[object, ...]) -> int:
    """The longest mask or list of positions in a key."""
    return max(size(part) if kind_of(part).family in (FRAME, SEQUENCE) else 0 for part in parts)


def _is_everything(key: slice) -> bool:
    return key.start is None and key.stop is None and key.step is None


def _sliced(rows: int, key: slice) -> int:
    return len(span(rows, key.start, key.stop, key.step))


def _is_a(value: object, role: str) -> bool:
    return role in kind_of(value).roles


def _inherited(value: object, base: str, attribute: str) -> Any:
    """An attribute as the library defines it, whatever a subclass has put in its place."""
    return vars(kind_of(value).roles[base])[attribute].__get__(value)


OPERATES = replace(after(operated), in_place=before(given).in_place)
MAY_WARN = replace(OPERATES, of_receiver=lambda frame: size(frame) or None)
"""pandas warns of a change to a temporary copy by counting references to it, so these must be called directly."""
