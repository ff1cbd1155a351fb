"""Tables: DataFrames, Series and arrays. How to know one, copy one and compare two."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from readbudget.reactive.store.kinds import view_class
from readbudget.reactive.store.leaves import is_loaded_subclass, is_value, same_leaf

_PANDAS_DTYPES = "pandas.core.dtypes.dtypes"


def is_table(kind: type) -> bool:
    return (
        _is_array(kind)
        or is_loaded_subclass(kind, "pandas", "DataFrame", "Series", "Index")
        or is_loaded_subclass(kind, "pandas.api.extensions", "ExtensionArray")
    )


def _is_array(kind: type) -> bool:
    return is_loaded_subclass(kind, "numpy", "ndarray")


def is_numpy_scalar(value: Any) -> bool:
    """One of NumPy's own numbers, dates and the like, or an array of no dimensions."""
    return is_loaded_subclass(type(value), "numpy", "generic", "ndarray") and value.ndim == 0


def python_scalar(value: Any) -> Any:
    """Python's own value for a NumPy scalar."""
    dtype = value.dtype
    if dtype.names:
        return {name: value[name] for name in dtype.names}
    if dtype.kind in "mM" and dtype.str.endswith("[ns]"):
        import pandas  # NumPy would give a bare integer

        return pandas.Series([value[()]]).iloc[0]
    return {"g": float, "G": complex}[dtype.char](value) if dtype.char in "gG" else value.item()


def _columns(table: Any) -> list[Any]:
    """The arrays that hold the values of a table: NumPy's where it has them, and otherwise pandas' own."""
    kind = type(table)
    if is_loaded_subclass(kind, "pandas", "DataFrame"):
        return [array for _, column in table.items() for array in _columns(column)]
    if _is_array(kind):
        return (
            [array for name in table.dtype.names for array in _columns(table[name])] if table.dtype.names else [table]
        )
    if is_loaded_subclass(kind, "pandas", "MultiIndex"):
        return [array for level in range(table.nlevels) for array in _columns(table.get_level_values(level))]
    dtype = type(table.dtype)
    if is_loaded_subclass(dtype, "numpy", "dtype") or is_loaded_subclass(dtype, _PANDAS_DTYPES, "NumpyEADtype"):
        return [table.to_numpy()]
    return [getattr(table, "array", table)]


def nested(table: object) -> Iterator[Any]:
    """The arrays of `table` that hold something other than plain values: lists or dicts, say."""
    for array in _columns(table):
        if array.dtype == object:
            kinds = set(map(type, array.flat))
            if not all(is_value(kind) or is_loaded_subclass(kind, "numpy", "generic") for kind in kinds):
                yield array


def copy_table(table: Any, copy_list: Callable[[list[Any]], list[Any]]) -> Any:
    """A copy that shares nothing that can change. `copy_list` makes a deep copy of the elements that need one."""
    options = {"deep": True} if hasattr(table, "nlevels") else {}  # an Index is not copied deeply unless asked
    copy = table.copy("K") if _is_array(type(table)) else table.copy(**options)
    for array in nested(copy):
        array.flags.writeable = True  # pandas lends its arrays read-only, but nothing else has these yet
        for at, element in zip(sys.modules["numpy"].ndindex(array.shape), copy_list(list(array.flat)), strict=True):
            array[at] = element
    return copy


def same_table(a: Any, b: Any) -> bool:
    """Whether they have the same labels, types and values. A missing value is the same as another of its kind."""
    is_index = all(is_loaded_subclass(type(each), "pandas", "Index") for each in (a, b))
    if (type(a) is not type(b) and not is_index) or a.shape != b.shape or not _same(_labels(a), _labels(b)):
        return False
    left, right = _columns(a), _columns(b)
    return len(left) == len(right) and all(map(_same_array, left, right))


def _labels(table: Any) -> list[Any]:
    """All that a table has besides its values."""
    kind = type(table)
    if is_loaded_subclass(kind, "pandas", "DataFrame"):
        return [table.attrs, *table.axes]
    if is_loaded_subclass(kind, "pandas", "Series"):
        return [table.attrs, table.name, table.index]
    if is_loaded_subclass(kind, "pandas", "Index"):
        return [*table.names, getattr(table, "freqstr", None)]
    return [str(table.dtype), table.mask if is_loaded_subclass(kind, "numpy.ma", "MaskedArray") else None]


def _same_array(a: Any, b: Any) -> bool:
    if type(a) is not type(b) or a.dtype != b.dtype:
        return False
    if _is_array(type(a)):
        if a.dtype.kind == "T":  # text of any length, which is kept outside the array
            return _same(a.tolist(), b.tolist())
        return a.tobytes() == b.tobytes() or (
            (a.dtype.kind == "O" or _may_be_same_floats(a, b)) and all(map(_same, a.flat, b.flat))
        )
    if is_loaded_subclass(type(a), "pandas", "Categorical"):
        return same_table(a.categories, b.categories) and _same_array(a.codes, b.codes)
    return bool(a.equals(b)) or (_may_be_same_floats(a, b) and all(map(_same, a, b)))


def _may_be_same_floats(a: Any, b: Any) -> bool:
    """Only zeros and missing values need a look at each element, which is slow."""
    return a.dtype.kind == "f" and not ((a < b).any() or (a > b).any())


def _same(a: Any, b: Any) -> bool:
    """For labels and elements, which are plain data."""
    kind = type(a)
    if a is b or kind is not type(b):
        return a is b or (is_table(kind) and is_table(type(b)) and same_table(a, b))
    if is_loaded_subclass(kind, "numpy", "generic"):
        return bool(a.dtype == b.dtype and (a.tobytes() == b.tobytes() or (a != a and b != b)))
    if is_table(kind):
        return same_table(a, b)
    view = view_class(kind)
    if view is None or issubclass(kind, set | frozenset):
        return same_leaf(a, b) or (view is not None and a == b)
    left, right = view._witness_(a), view._witness_(b)
    return len(left) == len(right) and all(map(_same, left, right))
