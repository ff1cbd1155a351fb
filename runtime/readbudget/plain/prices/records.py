"""The fields of objects, read without running any of the user's code."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, NoneType
from typing import cast

from readbudget.interpreter.classes import fields_of, slots_of
from readbudget.interpreter.generated import generated_by
from readbudget.plain.functions import member
from readbudget.plain.prices.kinds import per_class

_GENERATED_METHODS = frozenset(
    {"__init__", "__new__", "__repr__", "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}
)


def is_generated(function: object) -> bool:
    return type(function) is FunctionType and function.__name__ in _GENERATED_METHODS and bool(generated_by(function))


def fields(value: object) -> dict[str, object]:
    """The slots are found anew each time, since keeping them would keep their class alive."""
    return {} if _hides_dict(value) else fields_of(value, slots_of(type(value)) if _has_slots(value) else {})


_has_slots = per_class(lambda cls: bool(slots_of(cls)))
_hides_dict = per_class(
    lambda cls: type(member(cls, "__dict__")) not in (NoneType, GetSetDescriptorType, MemberDescriptorType)
)


def declared_fields(value: object, method: str) -> Sequence[object] | None:
    """The values that `__repr__` or `__eq__` goes through, if dataclasses or attrs wrote that method."""
    read = field_reader(value, method)
    return None if read is None else read(value)


@per_class
def field_reader(cls: type, method: str) -> Callable[[object], Sequence[object]] | None:
    """Gives the `declared_fields` of any object of the class."""
    if not is_generated(member(cls, method)):
        return None
    if (declared := member(cls, "__dataclass_fields__")) is not None:
        flag = "repr" if method == "__repr__" else "compare"
        names = [each.name for each in declared.values() if each._field_type.name == "_FIELD" and getattr(each, flag)]
    else:
        flag = "repr" if method == "__repr__" else "eq"
        names = [each.name for each in member(cls, "__attrs_attrs__") or () if getattr(each, flag)]
    fetch = attrgetter(*names) if len(names) > 1 and _fetches_plainly(cls, names) else None

    def read(value: object) -> Sequence[object]:
        if fetch:
            try:
                return cast("Sequence[object]", fetch(value))
            except AttributeError:  # one is not set
                pass
        return [*map(fields(value).get, names)]

    return read


def _fetches_plainly(cls: type, names: list[str]) -> bool:
    """Whether fetching these attributes runs none of the class's code."""
    defined = [type(member(cls, name)) for name in names]
    return (
        member(cls, "__getattribute__") is object.__getattribute__
        and member(cls, "__getattr__") is None
        and all(each is MemberDescriptorType or member(each, "__get__") is None for each in defined)
    )
