"""What a class defines and what its objects hold, read past any `__getattribute__` or metaclass of the user's."""

from collections.abc import Callable, Mapping
from types import MemberDescriptorType
from typing import Any

bases_of: Callable[[type], tuple[type, ...]] = type.__dict__["__mro__"].__get__
namespace_of: Callable[[type], Mapping[str, Any]] = type.__dict__["__dict__"].__get__
_flags_of: Callable[[type], int] = type.__dict__["__flags__"].__get__
_dict_offset_of: Callable[[type], int] = type.__dict__["__dictoffset__"].__get__

_HEAP_TYPE = 1 << 9
_IMMUTABLE_TYPE = 1 << 8


def written_in_python(cls: type) -> bool:
    return _flags_of(cls) & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE


def slots_of(cls: type) -> dict[str, MemberDescriptorType]:
    return {
        name: slot
        for base in filter(written_in_python, reversed(bases_of(cls)))
        for name, slot in namespace_of(base).items()
        if type(slot) is MemberDescriptorType
    }


def fields_of(value: object, slots: Mapping[str, MemberDescriptorType]) -> dict[str, Any]:
    """What an object holds in those slots and in its `__dict__`, whether or not its class declares it."""
    fields = {}
    for name, slot in slots.items():
        try:
            fields[name] = slot.__get__(value)
        except AttributeError:  # not set
            continue
    if _dict_offset_of(type(value)):
        try:
            own = object.__getattribute__(value, "__dict__")
        except AttributeError:  # a class that is written in C can have a dict and not show it, as `TypeVar` does
            return fields
        fields.update(own if type(own) is dict else dict.items(own))
    return fields
