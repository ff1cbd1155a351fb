"""The fields of objects, read without running any of the user's code."""

from types import FunctionType, GetSetDescriptorType, MemberDescriptorType

from readbudget.interpreter.generated import generated_by
from readbudget.plain.functions import bases_of, member, namespace_of
from readbudget.plain.prices.kinds import per_class

_GENERATED_METHODS = frozenset(
    {"__init__", "__new__", "__repr__", "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}
)


def is_generated(function: object) -> bool:
    return type(function) is FunctionType and function.__name__ in _GENERATED_METHODS and bool(generated_by(function))


def fields(value: object) -> dict[str, object]:
    """What an object keeps in its slots and its `__dict__`. The caller must not change it."""
    has_dict, slots = _layout(value)
    found: dict[str, object] = object.__getattribute__(value, "__dict__") if has_dict else {}
    if slots or type(found) is not dict:
        found = dict(dict.items(found))
        for name in slots:
            try:
                found[name] = object.__getattribute__(value, name)
            except AttributeError:  # not set
                continue
    return found


@per_class
def _layout(cls: type) -> tuple[bool, list[str]]:
    """Whether instances have a `__dict__`, and their slots, leaving out whatever a property stands in front of."""
    names = {name for each in map(namespace_of, bases_of(cls)) if "__slots__" in each for name in each}
    reader = type(member(cls, "__dict__"))
    slots = sorted(name for name in names if type(member(cls, name)) is MemberDescriptorType)
    return reader is GetSetDescriptorType or reader is MemberDescriptorType, slots


def declared_fields(value: object, method: str) -> list[object] | None:
    """The values that `__repr__` or `__eq__` goes through, if dataclasses or attrs wrote that method."""
    names = _declared_names(value, method)
    return None if names is None else [*map(fields(value).get, names)]


@per_class
def _declared_names(cls: type, method: str) -> list[str] | None:
    if not is_generated(member(cls, method)):
        return None
    if (declared := member(cls, "__dataclass_fields__")) is not None:
        flag = "repr" if method == "__repr__" else "compare"
        return [each.name for each in declared.values() if each._field_type.name == "_FIELD" and getattr(each, flag)]
    flag = "repr" if method == "__repr__" else "eq"
    return [each.name for each in member(cls, "__attrs_attrs__") or () if getattr(each, flag)]
