"""Values as Python source. A shape is source, so that the test of a finding builds the very input that was tried."""

import builtins
import copy
import dataclasses
import datetime
import decimal
import itertools
import keyword
import math
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

from readbudget.interpreter.classes import fields_of, slots_of, written_in_python

Path = tuple[int, ...]
"""The way to a value inside another: its position among the `parts_of` each on the way."""

MOST_ITEMS = 200  # a longer collection is not written out, or copied for each call
DEEPEST = 6

_TABLES = ("numpy", "pandas", "polars")
_NAMED = (type, FunctionType, BuiltinFunctionType, ModuleType)
_TAKEN = {"n", "i", "item", "inner", "make", "call", "seconds", "values", "sweep", "time", "pickle", "contextlib"}


def replaced(original: object, /, **fields: object) -> object:
    import copy

    changed = copy.deepcopy(original)
    for name, value in fields.items():
        object.__setattr__(changed, name, value)
    return changed


def parts_of(value: Any) -> list[tuple[Any, object]]:
    """The keys and values of a plain collection, or the public fields of an object."""
    kind = type(value)
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return list(zip(kind._fields, value, strict=True))
    if kind in (list, tuple, dict):
        return [] if len(value) > MOST_ITEMS else list(value.items() if kind is dict else enumerate(value))
    if not written_in_python(kind) or isinstance(value, (*_NAMED, Enum)) or package_of(value) in _TABLES:
        return []
    fields = fields_of(value, slots_of(kind))
    return [(name, each) for name, each in fields.items() if is_name(name) and not name.startswith("_")]


def is_name(text: object) -> bool:
    return isinstance(text, str) and text.isidentifier() and not keyword.iskeyword(text)


def call_source(callee: str, args: Iterable[str], kwargs: Iterable[tuple[str, str]]) -> str:
    keywords = (f"{key}={text}" if is_name(key) else f"**{{{key!r}: {text}}}" for key, text in kwargs)
    return f"{callee}({', '.join([*args, *keywords])})"


def package_of(value: object) -> str:
    return str(type(value).__module__).partition(".")[0]


class Collection(NamedTuple):
    """Any collection as a list of items, and the way back."""

    items: list[Any]  # the first of them
    unit: str
    build: Callable[[str], str]  # from the source of a list of items


class Names:
    """Writes values, and keeps the objects that its source calls by name."""

    def __init__(self) -> None:
        self.objects: dict[str, object] = {}
        self.taken = set(_TAKEN)

    def name(self, value: object, hint: str = "") -> str:
        if known := [name for name, each in self.objects.items() if each is value]:
            return known[0]
        name = hint or (value.__name__.rpartition(".")[2] if isinstance(value, _NAMED) else "example")
        name = stem = name if is_name(name) else "function"
        while name in self.objects or name in self.taken or getattr(builtins, name, value) is not value:
            name = f"{stem}{len(self.objects) + len(name)}"
        self.objects[name] = value
        return name

    def source(self, value: Any, changes: Mapping[Path, str] = {}, depth: int = 0) -> str:
        """An expression that makes a copy of `value`, with other source in place of the parts in `changes`."""
        kind = type(value)
        if () in changes:
            return changes[()]
        if value is None or kind in (bool, int, str, bytes, range) or (kind is float and math.isfinite(value)):
            return repr(value)
        if kind is float:
            return f"float('{value}')"
        if kind is decimal.Decimal:
            return f"{self.name(kind)}('{value}')"
        if kind.__module__ == "datetime" and getattr(value, "tzinfo", None) in (None, datetime.UTC):
            return self.name(datetime) + repr(value).removeprefix("datetime")
        if isinstance(value, Enum) and is_name(value.name):
            return f"{self.name(kind)}.{value.name}"
        if isinstance(value, _NAMED) or is_large(value):
            return self.name(value)
        parts = parts_of(value)
        is_plain = kind in (list, tuple, dict) or _is_built_from(value, parts)
        if depth > DEEPEST or not (is_plain or changes):
            if depth <= DEEPEST and kind in (set, frozenset) and (whole := self.collection(value)):
                return whole.build(self.source(whole.items, depth=depth + 1))
            return f"{self.name(copy.deepcopy)}({self.name(value)})"
        written = [
            (key, self.source(part, inner, depth + 1))
            for at, (key, part) in enumerate(parts)
            if (inner := {path[1:]: text for path, text in changes.items() if path[0] == at}) or is_plain
        ]
        if kind is dict:
            return "{" + ", ".join(f"{self.source(key, depth=depth + 1)}: {text}" for key, text in written) + "}"
        if kind in (list, tuple):
            inside = ", ".join(text for _, text in written)
            return f"[{inside}]" if kind is list else f"({inside},)" if len(parts) == 1 else f"({inside})"
        return call_source(self.name(kind if is_plain else replaced), [] if is_plain else [self.name(value)], written)

    def collection(self, value: Any) -> Collection | None:
        kind = type(value)
        if kind in (list, range):
            return Collection(list(value[:MOST_ITEMS]), "items", str)
        if kind in (tuple, deque, set, frozenset):
            items = sorted(value, key=repr) if kind in (set, frozenset) else list(value)
            maker = self.name(kind) if kind is deque else kind.__name__
            return Collection(items[:MOST_ITEMS], "items", lambda items: f"{maker}({items})")
        if kind in (dict, OrderedDict, Counter, defaultdict):
            factory = f"{self.source(value.default_factory)}, " if kind is defaultdict else ""
            start, end = ("dict(", ")") if kind is dict else (f"{self.name(kind)}({factory}dict(", "))")
            return Collection(list(value.items())[:MOST_ITEMS], "keys", lambda items: start + items + end)
        return self._table(value) if is_table(value) else None

    def _table(self, value: Any) -> Collection | None:
        package, kind, head = package_of(value), type(value).__name__, sample_of(value, MOST_ITEMS)
        module = self.name(sys.modules[package])
        if kind == "ndarray":
            typed = "" if head.dtype.kind in "SU" else f", dtype={str(head.dtype)!r}"
            return Collection(head.tolist(), "rows", lambda rows: f"{module}.array({rows}{typed})")
        if kind not in ("DataFrame", "Series"):
            return None
        if package == "polars":
            items = head.to_dicts() if kind == "DataFrame" else head.to_list()
            name = "" if kind == "DataFrame" else f"{head.name!r}, "
            return Collection(items, "rows", lambda rows: f"{module}.{kind}({name}{rows})")
        frame, after = (head, "") if kind == "DataFrame" else (head.to_frame(0), f"[0].rename({head.name!r})")
        if any(frame.index.names) or frame.index.dtype.kind != "i":
            names, frame = list(frame.index.names), frame.reset_index()
            after = f".set_index({list(frame.columns[: len(names)])!r}).rename_axis({names!r}){after}"
        if categories := {name: "category" for name, dtype in frame.dtypes.items() if dtype == "category"}:
            after = f".astype({categories!r}){after}"
        return Collection(frame.to_dict("records"), "rows", lambda rows: f"{module}.DataFrame({rows}){after}")


def _is_built_from(value: Any, parts: list[tuple[Any, object]]) -> bool:
    """Whether its class takes just these fields."""
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value) if field.init] == [name for name, _ in parts]
    return isinstance(value, tuple) and hasattr(value, "_fields")


def is_table(value: object) -> bool:
    return package_of(value) in _TABLES and bool(getattr(value, "shape", None))


def length_of(value: Any) -> int:
    """That of a collection that can be sampled, and otherwise 0."""
    return len(value) if is_table(value) or isinstance(value, list | tuple | set | frozenset | dict | deque) else 0


def is_large(value: object) -> bool:
    return length_of(value) > MOST_ITEMS


def sample_of(whole: Any, size: int, is_copied: bool = True) -> Any:
    """Its first items, or rows."""
    if hasattr(whole, "shape") or isinstance(whole, str | bytes):
        sample = getattr(whole, "iloc", whole)[:size]
    elif isinstance(whole, dict):
        sample = copy.copy(whole)
        sample.clear()
        sample.update(dict(itertools.islice(whole.items(), size)))
    else:
        sample = type(whole)(itertools.islice(whole, size))
    return copy.deepcopy(sample) if is_copied else sample
