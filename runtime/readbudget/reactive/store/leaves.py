"""Leaves: the values that are stored as they are, and when two of them are the same."""

import datetime
import enum
import functools
import operator
import re
import sys
import types
from collections.abc import Hashable
from typing import Any, Self, TypeVar, cast
from weakref import WeakKeyDictionary

from readbudget.interpreter.classes import fields_of, slots_of
from readbudget.reactive.store.shapes import key_parts
from readbudget.reactive.tracking import Meter, Place

T = TypeVar("T")

SCALARS: frozenset[type] = frozenset({type(None), bool, int, float, complex, str, bytes})
"""The commonest leaves, for checks that must be quick."""

ABSENT: Any = object()
"""The value of a key that is not there."""


class Handle:
    """Base of the runtime's own leaves: cells, computeds, handlers and UI nodes. They are compared by identity."""

    __slots__ = ()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _makeup(self) -> object:
        """What `check_idempotency` compares, since each run makes its own handles."""
        return repr(self)


class Box:
    """A stored leaf that running code never sees. It gets what `open` returns."""

    __slots__ = ("__weakref__", "content")

    content: Any

    def open(self, meter: Meter, place: Place) -> Any:
        raise NotImplementedError

    def copy(self) -> Any:
        """What a snapshot has in its place."""
        return self.content

    def same(self, other: Any) -> bool:
        return False


class Opaque(Box):
    """The box of an opaque object. A read hands over the object itself."""

    __slots__ = ()

    def __init__(self, content: object) -> None:
        self.content = content

    def open(self, meter: Meter, place: Place) -> Any:
        meter.remember(self)
        return self.content


def opaque(obj: T) -> T:
    """Mark `obj` to be stored as one leaf. Work inside it is not counted, and each call makes a new value."""
    return cast(T, obj if type(obj) is Opaque else Opaque(obj))


_CODE = (
    *(Handle, type, types.GenericAlias, types.FunctionType, types.MethodType, types.BuiltinFunctionType),
    *(types.MethodDescriptorType, types.WrapperDescriptorType, functools.partial, type(functools.cache(len))),
    *(operator.itemgetter, operator.attrgetter, operator.methodcaller),
)
_VALUES = (*SCALARS, range, re.Pattern, enum.Enum, datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo)
_VALUES_BY_MODULE = {
    "decimal": ("Decimal",),
    "fractions": ("Fraction",),
    "uuid": ("UUID",),
    "pathlib": ("PurePath",),
    "ipaddress": ("IPv4Address", "IPv6Address", "IPv4Network", "IPv6Network"),
    "pydantic.networks": ("AnyUrl", "_BaseMultiHostUrl"),
    "pydantic.types": ("SecretStr", "SecretBytes"),
    "pandas": ("Period", "Interval"),
    "pandas.api.typing": ("NAType", "NaTType"),
}
# The repr of a value from these shows all of it. Any attributes that it has are caches.
_KNOWN_PACKAGES = frozenset({"builtins", "datetime", *(module.partition(".")[0] for module in _VALUES_BY_MODULE)})


def is_loaded_subclass(kind: type, module: str, *names: str) -> bool:
    """Without the module there can be no such value, so it is never imported to find out."""
    return issubclass(kind, tuple(getattr(sys.modules.get(module), name, ()) for name in names))


def is_code(kind: type) -> bool:
    """Functions and the runtime's handles: leaves, but not data."""
    return issubclass(kind, _CODE) or (kind.__module__.partition(".")[0] == "numpy" and "__call__" in vars(kind))


_verdicts: WeakKeyDictionary[type, bool] = WeakKeyDictionary()  # weak, since a class keeps its module's data alive


def is_value(kind: type) -> bool:
    """Immutable values."""
    if kind in SCALARS:
        return True
    verdict = _verdicts.get(kind)
    if verdict is None:
        loaded = (is_loaded_subclass(kind, module, *names) for module, names in _VALUES_BY_MODULE.items())
        verdict = _verdicts[kind] = issubclass(kind, _VALUES) or any(loaded)
    return verdict


def fingerprint(value: Any) -> Hashable:
    """Equal for two stored values exactly when nothing could tell them apart. Containers go by identity."""
    kind: Any = type(value)
    if kind is str:
        return cast(str, value)
    if kind is int or kind is bool or kind is bytes:
        return kind, value
    if hasattr(kind, "_meter_"):  # a node
        return id(value)
    if kind is tuple:  # a key
        return kind, *map(fingerprint, value)
    if kind is types.MethodType or kind is types.BuiltinFunctionType:  # made anew by each attribute lookup
        return kind, id(value.__self__), id(getattr(value, "__func__", None)), value.__name__
    if is_value(kind) and not issubclass(kind, enum.Enum):
        # The repr shows what == hides: the sign of zero, NaN, a Decimal's digits, a time's zone and fold.
        shown = kind, repr(value), (value if value.__eq__(value) is True and kind.__hash__ is not None else None)
        if kind.__module__.partition(".")[0] in _KNOWN_PACKAGES:
            return shown
        attributes = fields_of(value, slots_of(kind))  # a subclass may add some, such as a currency
        return shown, frozenset((name, fingerprint(each)) for name, each in attributes.items() if each is not value)
    parts = key_parts(value)
    if parts is None:
        return id(value)
    return kind, (frozenset if kind is frozenset else tuple)(map(fingerprint, parts))


def same_leaf(a: Any, b: Any) -> bool:
    if a is b:
        return True
    kind = type(a)
    if kind is not type(b):
        return False
    if kind is int or kind is str or (kind is float and a and a == a):
        return bool(a == b)
    if kind is bool or kind is object:  # only for speed
        return False
    return bool(a.same(b)) if issubclass(kind, Box) else fingerprint(a) == fingerprint(b)
