"""Structs: objects that are nothing but named fields, such as dataclasses. Which they are, and what they hold."""

import types
from typing import Any

from readbudget.interpreter.classes import fields_of, slots_of, written_in_python


def _stands_on(kind: type, *roots: type) -> bool:
    """Whether all of an instance's state is where its view can find it, and all of its methods can run on that."""
    return all(
        base in roots
        or base.__module__ == "typing"
        or (written_in_python(base) and "__getattribute__" not in vars(base))
        for base in kind.__mro__[:-1]
    )


def is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields") and _stands_on(kind, tuple)


def is_model(kind: type) -> bool:
    return hasattr(kind, "__pydantic_root_model__")


def is_struct(kind: type) -> bool:
    """Dataclasses, attrs classes, pydantic models and namespaces."""
    declared = hasattr(kind, "__dataclass_fields__") or hasattr(kind, "__attrs_attrs__") or is_model(kind)
    return (declared or issubclass(kind, types.SimpleNamespace)) and _stands_on(kind, types.SimpleNamespace)


def is_frozen(kind: object) -> bool:
    """Whether a struct's class refuses assignment."""
    options = getattr(kind, "__dataclass_params__", None)
    return bool(options.frozen if options else kind.__setattr__.__name__ == "_frozen_setattrs")


def key_parts(key: Any) -> list[Any] | None:
    """What a plain tuple, frozenset or frozen struct holds. None for anything else."""
    kind: Any = type(key)
    if kind is tuple or kind is frozenset or is_named_tuple(kind):
        return list(key)
    if not (is_frozen(kind) and is_struct(kind)) or kind.__hash__ in (None, object.__hash__):
        return None  # it could change, or a copy of it would be another key
    declared = getattr(kind, "__dataclass_fields__", None) or [field.name for field in kind.__attrs_attrs__]
    fields = fields_of(key, slots_of(kind))
    return [fields[name] for name in declared if name in fields]
