"""Leaves: the values that are stored as they are, and when two of them are the same."""

import datetime
import enum
import functools
import sys
import types
from collections.abc import Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")

SCALARS: frozenset[type] = frozenset({type(None), bool, int, float, complex, str, bytes})
"""The commonest leaves, for checks that must be quick."""


class Absent:
    """The value of a key that is not there."""


ABSENT: Any = Absent()


class Handle:
    """Base of the runtime's own leaves: cells, computeds, handlers and UI nodes. They are compared by identity."""

    __slots__ = ()


class Opaque:
    """The box that an opaque object is stored in. A read hands over the object itself."""

    __slots__ = ("__weakref__", "content")

    def __init__(self, content: object) -> None:
        self.content = content


def opaque(obj: T) -> T:
    """Mark `obj` to be stored as one leaf. Work inside it is not counted, and each call makes a new value."""
    return cast(T, obj if type(obj) is Opaque else Opaque(obj))


_CODE = (Handle, type, types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial)
_VALUES = (*SCALARS, range, enum.Enum, datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo)
# Looked up only in modules that are loaded already: without the module there can be no such value.
_VALUES_BY_MODULE = {
    "decimal": ("Decimal",),
    "fractions": ("Fraction",),
    "uuid": ("UUID",),
    "pathlib": ("PurePath",),
    "pandas.api.typing": ("NAType", "NaTType"),
}


def is_code(kind: type) -> bool:
    """Functions and the runtime's handles: leaves, but not data."""
    return issubclass(kind, _CODE)


@functools.lru_cache(maxsize=512)
def is_value(kind: type) -> bool:
    """Immutable values."""
    loaded = [(sys.modules[module], names) for module, names in _VALUES_BY_MODULE.items() if module in sys.modules]
    return issubclass(kind, (*_VALUES, *(getattr(module, name) for module, names in loaded for name in names)))


def fingerprint(value: Any) -> Hashable:
    """Equal for two stored values exactly when nothing could tell them apart. Containers go by identity."""
    kind: type = type(value)
    if kind is str:
        return cast(str, value)
    if kind is int or kind is bool or kind is bytes:
        return kind, value
    if kind is tuple:  # a key
        return kind, *map(fingerprint, value)
    if kind is types.MethodType or kind is types.BuiltinFunctionType:  # made anew by each attribute lookup
        return kind, id(value.__self__), id(getattr(value, "__func__", None)), value.__name__
    if is_value(kind) and not issubclass(kind, enum.Enum):
        # The repr shows what == hides: the sign of zero, NaN, a Decimal's digits, a time's zone and fold.
        return kind, repr(value), (value if value.__eq__(value) is True and kind.__hash__ is not None else None)
    return id(value)


def same_leaf(a: Any, b: Any) -> bool:
    if a is b:
        return True
    kind = type(a)
    if kind is not type(b):
        return False
    if kind is int or kind is str or (kind is float and a and a == a):
        return bool(a == b)
    return fingerprint(a) == fingerprint(b)
