"""The fields of objects, read without running any of the user's code."""

from types import FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

from readbudget.plain.prices.kinds import bases_of, member, namespace_of

_GENERATED_METHODS = frozenset(
    {"__init__", "__new__", "__repr__", "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}
)


def is_generated(function: Any) -> bool:
    """Whether it is a method that dataclasses, attrs or namedtuple wrote."""
    if type(function) is not FunctionType or function.__name__ not in _GENERATED_METHODS:
        return False
    wrapped = function.__dict__.get("__wrapped__")
    code = (wrapped if type(wrapped) is FunctionType else function).__code__
    if code.co_filename == "<string>":
        return code.co_qualname.startswith(("__create_fn__.", "<lambda>"))
    return code.co_filename.startswith("<attrs generated")


def fields(value: object) -> dict[str, Any]:
    """What an object keeps in its slots and its `__dict__`."""
    found: dict[str, Any] = {}
    for namespace in map(namespace_of, bases_of(type(value))):
        if "__slots__" in namespace:
            for name, slot in namespace.items():
                if type(slot) is MemberDescriptorType:
                    try:
                        found[name] = slot.__get__(value)
                    except AttributeError:  # not set
                        continue
        reader = namespace.get("__dict__")
        if type(reader) is GetSetDescriptorType or type(reader) is MemberDescriptorType:
            found.update(dict.items(reader.__get__(value)))
    return found


def declared_fields(value: object, method: str, flag: str) -> list[Any] | None:
    """The values that a dataclass's generated `method` goes through: those whose field has `flag` set."""
    declared = member(type(value), "__dataclass_fields__")
    if type(declared) is not dict or not is_generated(member(type(value), method)):
        return None
    held = fields(value)
    return [held[name] for name, field in declared.items() if name in held and getattr(field, flag) is True]
