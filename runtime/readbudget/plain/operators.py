"""The hooks that give syntax its price, where that takes more than one call of `prices.operators`."""

import functools
import operator
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterator
from types import (
    BuiltinFunctionType,
    CoroutineType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    WrapperDescriptorType,
)
from typing import Any

from readbudget.interpreter.memory import reference_count
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.functions import member
from readbudget.plain.looking import is_counted
from readbudget.plain.prices import PRICED_ATTRIBUTES
from readbudget.plain.prices.frames import is_one_place
from readbudget.plain.prices.kinds import ARRAYS, BLOCK, FREE_OPERANDS
from readbudget.plain.prices.operators import (
    Hook,
    assigns_directly,
    attribute,
    hook_of,
    in_place,
    is_in,
    spread,
    store,
    subscript,
)

SHORT_TEXT = BLOCK
"""Text that is shorter than this is free."""

_METHODS = (
    MethodType,
    BuiltinFunctionType,
    FunctionType,
    MethodDescriptorType,
    MethodWrapperType,
    WrapperDescriptorType,
)


def _in_place(op: Hook, local: bool) -> Hook:
    """The hook only looks, and gives back the operand, so that `text += more` still happens in place."""

    @hidden
    def hook(bill: Bill, target: object, value: object) -> object:
        if type(target) is int or type(target) is float:  # noqa: SIM102
            if type(value) is int or type(value) is float or type(value) is bool:
                return value
        is_hashable = type(type(target)) is type is type(type(value))  # by no code of the user's
        if is_hashable and type(target) in FREE_OPERANDS and type(value) in FREE_OPERANDS:
            return value
        return in_place(bill, op, target, value, local)

    return hook


@functools.cache
def named_hook(kind: str, name: str) -> Hook:
    """The hook of an "operator", an "update" such as `+=`, or the update of a "local", made when it is first needed."""
    if kind == "operator":
        hook = hook_of(getattr(operator, f"__{name}__"))
    else:
        hook = _in_place(getattr(operator, f"i{name}"), local=kind == "local")
    # With a name in this module, a twin that is saved or pickled holds the name, and not the whole price list.
    hook.__module__, hook.__qualname__ = __name__, f"_{kind}_{name}"
    return hook


def __getattr__(name: str) -> Hook:
    if not name.startswith(("_operator_", "_update_", "_local_")):
        raise AttributeError(name)
    return named_hook(*name[1:].split("_", 1))


@hidden
def is_not_in(bill: Bill, item: object, container: object) -> bool:
    return not is_in(bill, item, container)


def is_same(bill: Bill, left: object, right: object) -> bool:
    return left is right


def is_not_same(bill: Bill, left: object, right: object) -> bool:
    return left is not right


def unless_method(bill: Bill, value: object) -> object:
    """Fetching a method is free, but it has been paid for as a field."""
    if callable(value) and issubclass(type(value), _METHODS):
        bill.n -= 1
    return value


@hidden
def spread_last(bill: Bill, value: object) -> object:
    """In `f(*value, **options)`, Python iterates after it has the options, so the user's `__iter__` must wait."""
    if type(value) is not tuple and type(member(type(value), "__iter__")) is FunctionType:
        return value
    return spread(bill, value)


def copied(bill: Bill, rest: object) -> None:
    """The `*rest` of an assignment or a pattern."""
    bill.add(len(rest) if type(rest) is list or type(rest) is dict else 0)


def assigned(bill: Bill, container: Any, one_place: bool, may_warn: bool = True, key: object = None) -> object:
    """What to assign an item of. `one_place` says that the key is not a slice. `key` is given if it is at hand."""
    cls = type(container)
    if cls is dict or cls is defaultdict or (one_place and cls is list) or cls is Counter or cls is OrderedDict:
        return container
    if type(cls) is type and cls in ARRAYS:
        dimensions = 1 if type(key) is int else 2 if type(key) is tuple and is_one_place(key) else None
        if container.ndim == dimensions:  # so it takes one value
            bill.add_calls(1)
            return container
    if may_warn:
        temporary = object()
        if reference_count(container) == reference_count(temporary) and assigns_directly(bill, container):
            return container
    target = Target()  # an `__init__` would take twice as long
    target.bill, target.container = bill, container
    return target


class Target:
    """Stands in for a container on the left of `=`."""

    __slots__ = ("bill", "container")
    bill: Bill
    container: object

    @hidden
    def __setitem__(self, key: object, value: object) -> None:
        store(self.bill, value, self.container, key)


class AugmentedTarget:
    """Stands in for `a` in `a.b += c` or `a[k] += c`, where no temporary may hold the old value."""

    __slots__ = ("parts",)

    def __init__(self, bill: Bill, name: str, owner: object) -> None:
        object.__setattr__(self, "parts", [bill, name, owner])

    @hidden
    def __getattribute__(self, field: str) -> "_OldValue":
        bill, name, owner = object.__getattribute__(self, "parts")
        if field not in PRICED_ATTRIBUTES:
            return _OldValue(bill, name, getattr(owner, field))
        bill.n -= 1
        return _OldValue(bill, name, attribute(bill, owner, field))

    @hidden
    def __getitem__(self, key: object) -> "_OldValue":
        bill, name, owner = object.__getattribute__(self, "parts")
        return _OldValue(bill, name, subscript(bill, owner, key))

    @hidden
    def __setattr__(self, field: str, value: object) -> None:
        setattr(object.__getattribute__(self, "parts")[2], field, value)

    @hidden
    def __setitem__(self, key: object, value: object) -> None:
        parts = object.__getattribute__(self, "parts")
        # It lets go of the owner, since pandas warns of `df["a"][0] += 1` only if nothing holds `df["a"]`.
        assigned(parts[0], parts.pop(), False)[key] = value  # type: ignore[index]


class _OldValue:
    """`+=` on it makes the update of that name, whichever that is."""

    def __init__(self, bill: Bill, name: str, value: object) -> None:
        self.bill, self.name, self.value = bill, name, value

    @hidden
    def __iadd__(self, other: object) -> Any:
        return getattr(operator, f"i{self.name}")(
            self.value, named_hook("update", self.name)(self.bill, self.value, other)
        )


class Link:
    """An operand of a chain such as `a < f(b) <= c`, with the hook of the comparison before it."""

    __slots__ = ("bill", "hook", "value")

    def __init__(self, bill: Bill, hook: Hook, value: object) -> None:
        self.bill, self.hook, self.value = bill, hook, value

    @hidden
    def __lt__(self, right: "Link") -> object:
        return right.hook(right.bill, self.value, right.value)


class Augend:
    """Stands in for the second `name` of `name = name + x`, if that is not text or a number."""

    __slots__ = ("bill", "value")

    def __init__(self, bill: Bill, value: object) -> None:
        self.bill, self.value = bill, value

    @hidden
    def __add__(self, other: object) -> object:
        return hook_of(operator.add)(self.bill, self.value, other)


@hidden
def addend(bill: Bill, augend: object, value: object) -> object:
    """The `x` of `name = name + x`. Text and numbers pay here, as for `+=`."""
    if type(augend) is int or type(augend) is float:
        if type(value) is int or type(value) is float:
            return value
    elif type(augend) is not str:
        return value
    return in_place(bill, operator.iadd, augend, value, True)


@hidden
def delegated(bill: Bill, source: Any) -> Any:
    """What to `yield from`, so that each item is paid for once."""
    kind = type(source)
    if kind is list or kind is tuple or kind is range:
        return bill.each(source)
    if kind is CoroutineType:
        return source
    iterator = iter(source)
    return iterator if is_counted(iterator) else _Delegate(bill, iterator)


class _Delegate:
    __slots__ = ("_bill", "_iterator")

    def __init__(self, bill: Bill, iterator: Iterator[object]) -> None:
        self._bill, self._iterator = bill, iterator

    def __iter__(self) -> "_Delegate":
        return self

    @hidden
    def __next__(self) -> object:
        item = next(self._iterator)
        self._bill.add(1)
        return item

    @hidden
    def __getattr__(self, name: str) -> object:  # `send`, `throw` and `close`
        return getattr(self._iterator, name)
