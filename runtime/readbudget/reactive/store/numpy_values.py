"""Python's own values for NumPy's."""

from typing import Any

from readbudget.reactive.store.kinds import is_loaded_subclass


def python_scalar(value: Any) -> Any:
    """Python's own value for a NumPy scalar, or for an array of no dimensions."""
    if is_loaded_subclass(type(value), "numpy", "ndarray"):
        return elements(value.reshape(1))[0]
    import numpy

    return elements(numpy.array([value]))[0]


def elements(array: Any) -> list[Any]:
    import numpy

    if not isinstance(array, numpy.ndarray):
        return list(array.tolist())
    if array.ndim > 1:
        return list(numpy.asarray(array) if isinstance(array, numpy.matrix) else array)
    if names := array.dtype.names:
        return [dict(zip(names, row, strict=True)) for row in zip(*(elements(array[n]) for n in names), strict=True)]
    if array.dtype.kind in "mM" and numpy.datetime_data(array.dtype)[0] == "ns":
        import pandas  # NumPy would give bare integers

        return pandas.Series(array).tolist()
    if array.dtype.char in "gG":  # wider than any Python number
        return list(array.astype(float if array.dtype.char == "g" else complex).tolist())
    return list(array.tolist())
