"""The cost of reading a value whole, as `repr`, `json.dumps` and `deepcopy` do: each element or field, at any depth."""

import sys
from collections import deque
from collections.abc import Callable, Container, Sequence
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from readbudget.plain.functions import member
from readbudget.plain.looking import is_looked_into
from readbudget.plain.prices.kinds import (
    BLOCK,
    CONTAINERS,
    DICT_BASES,
    FRAME,
    OTHER,
    TEXT,
    VALUES,
    kind_of,
    package_of,
    per_class,
    size,
)
from readbudget.plain.prices.records import declared_fields, fields, is_generated

_COPY_METHODS = ("__deepcopy__", "__reduce_ex__", "__reduce__")

Opener = Callable[[object], Sequence[object] | int]
"""Gives the parts of a value that a call goes through, or else what the value costs."""


def shown(result: object, /, value: object = None, *_: object, **__: object) -> int:
    """What has no parts that can be seen from here is paid for by the text that it gives."""
    if type(value) is int or type(value) is float or result is value:
        return 0
    return _walk(value, _shown_parts) or size(result)


def displayed(value: object) -> int:
    return 0 if kind_of(value).family == TEXT else _walk(value, _shown_parts)


def printed(*values: object, **_: object) -> int:
    return sum(_walk(value, _shown_parts) for value in values)


def encoded(result: object, /, obj: object, *_: object, **__: object) -> int:
    return _walk(obj, _elements) or size(result)


def encoded_by(result: object, encoder: object, o: object) -> int:
    return encoded(result, o)


def pickled(result: object, /, obj: object, *_: object, **__: object) -> int:
    return _walk(obj, _state, done=())


def deep_copied(x: object, memo: object = None) -> int:
    """What is in the memo has been copied already, by the call that this one is a part of."""
    return _walk(x, _copied_state, done=memo if type(memo) is dict else ())


def converted(result: object, /, obj: object, **_: object) -> int:
    return _walk(obj, _copied_state)


def objects_copied(x: object = None, memo: object = None, *, obj: object = None, **_: object) -> int:
    """`deepcopy` and `asdict` call themselves for each object. A frame or an array is one object."""
    return 1 + _walk(x if obj is None else obj, _objects, done=memo if type(memo) is dict else ())


def hashed(*values: object, **keywords: object) -> int:
    accesses = 1
    for value in (*values, *keywords.values()) if keywords else values:
        if type(value) is not int and type(value) is not str:
            accesses += hashed_once(value) - 1
    return accesses


def hashed_once(value: object) -> int:
    """Text and frozensets remember their hashes. Tuples are gone through each time."""
    if type(value) is not tuple:
        return 1 if type(value) is int or not issubclass(type(value), tuple) else 1 + _walk(value, _tuple_parts)
    accesses = 1 + len(value)
    for each in value:
        if type(each) is not int and type(each) is not str and issubclass(type(each), tuple):
            accesses += _walk(each, _tuple_parts)
    return accesses


def _walk(value: object, parts_of: Opener, done: Container[int] | None = None) -> int:
    """With `done`, each object is read once. Without, it is read wherever it appears, except inside itself."""
    accesses = 0
    entered: set[int] = set()
    pending: list[Any] = []  # values still to be read, and the ids of objects whose parts end there
    parts: Sequence[object] | int = (value,)
    counts_text = parts_of not in (_copied_state, _objects, _tuple_parts)
    while True:
        if isinstance(parts, int):
            accesses += parts
        else:
            for part in parts:
                if type(part) is str:
                    accesses += len(part) // BLOCK if counts_text else 0
                elif type(part) is not int and type(part) is not float and part is not None:
                    pending.append(part)
        while pending and type(pending[-1]) is int:
            entered.remove(pending.pop())
        if not pending:
            return accesses
        part = pending.pop()
        parts = 0 if id(part) in entered or (done and id(part) in done) else parts_of(part)
        if not isinstance(parts, int):
            accesses += len(parts)
            entered.add(id(part))
            if done is None:
                pending.append(id(part))


def _elements(value: Any) -> Sequence[object] | int:
    if type(value) is list or type(value) is tuple:
        return value
    base = kind_of(value).base
    if base in DICT_BASES:
        return [*base.values(value)]
    if base in (list, tuple, set, frozenset, deque, VALUES):
        return [*base.__iter__(value)]
    return 0 if base is range else size(value)


def _tuple_parts(value: object) -> Sequence[object] | int:
    return _elements(value) if issubclass(type(value), tuple) and not _own(value, "__hash__") else 0


def _shown_parts(value: object) -> Sequence[object] | int:
    kind = kind_of(value)
    if type(value) is kind.base:
        return _elements(value)
    if kind.family == FRAME or _own(value, "__repr__") or _own(value, "__str__"):  # a frame shows only its ends
        return 0
    if kind.family in CONTAINERS:
        return _elements(value)
    return [*fields(value).values()] if type(value) is SimpleNamespace else declared_fields(value, "__repr__") or 0


@per_class
def _own(cls: type, name: str) -> bool:
    """Whether the class has Python code of its own for this, which need not go through its parts."""
    method = member(cls, name)
    return type(method) is FunctionType and not is_generated(method) and package_of(method) != "collections"


def _state(value: object) -> Sequence[object] | int:
    kind = kind_of(value)
    if kind.family != OTHER:
        return _elements(value)
    if kind.package == "builtins" or issubclass(type(value), (type, ModuleType)) or _says_how_to_copy(value):
        return 0
    return [*fields(value).values()]


def _copied_state(value: object) -> Sequence[object] | int:
    """A copy shares its original's text."""
    return 0 if kind_of(value).base in (str, bytes) else _state(value)


def _objects(value: object) -> Sequence[object] | int:
    parts = _copied_state(value)
    return 0 if isinstance(parts, int) else parts


@per_class
def _has_copy_method(cls: type) -> bool:
    return any(type(member(cls, name)) is FunctionType for name in _COPY_METHODS)


def _says_how_to_copy(value: object) -> bool:
    """Such code is counted as it runs. The standard library's, as in an enum or a logger, copies next to nothing."""
    if not _has_copy_method(value):
        return False
    for name in _COPY_METHODS:
        method = member(type(value), name)
        if type(method) is FunctionType and (package_of(method) in sys.stdlib_module_names or is_looked_into(method)):
            return True
    return False
