"""The hooks that stand in for operators, when the text alone does not say what one costs.

Each prices the commonest operands itself, and leaves the rest to the price list. A subscript and an `in` have already
paid 1 with their statement, so that is handed back before the list is asked.
"""

import operator
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterator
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
from readbudget.plain import prices
from readbudget.plain.bills import Bill
from readbudget.plain.functions import member
from readbudget.plain.looking import is_counted
from readbudget.plain.prices.kinds import BLOCK, FRAME, KINDS, kind_of

Hook = Callable[..., Any]

SHORT_TEXT = BLOCK
"""Text that is shorter than this is free."""

# By id, since a metaclass may have a `__hash__` of the user's.
_DICTS = frozenset(map(id, (defaultdict, Counter, OrderedDict)))
_HASHED = _DICTS | {id(frozenset)}
_METHODS = (
    MethodType,
    BuiltinFunctionType,
    FunctionType,
    MethodDescriptorType,
    MethodWrapperType,
    WrapperDescriptorType,
)
_get, _set = prices.operator_price(operator.getitem), prices.operator_price(operator.setitem)
_delete, _contains = prices.operator_price(operator.delitem), prices.operator_price(operator.contains)
_attribute = prices.operator_price(getattr)


def _binary(op: Hook, on_text: bool = False) -> Hook:
    price = prices.operator_price(op)

    @hidden
    def hook(bill: Bill, left: object, right: object) -> object:
        if type(left) is int or type(left) is float:
            if type(right) is int or type(right) is float or type(right) is bool:
                return op(left, right)
        elif on_text and type(left) is str and type(right) is str and len(left) + len(right) < SHORT_TEXT:
            return op(left, right)
        return price(bill, op, left, right)

    return hook


def _unary(op: Hook) -> Hook:
    price = prices.operator_price(op)

    @hidden
    def hook(bill: Bill, operand: object) -> object:
        if type(operand) is int or type(operand) is float:
            return op(operand)
        return price(bill, op, operand)

    return hook


def _in_place(op: Hook, local: bool) -> Hook:
    """The hook only looks, and gives back the operand, so that `text += more` still happens in place."""

    @hidden
    def hook(bill: Bill, target: object, value: object) -> object:
        if type(target) is int or type(target) is float:  # noqa: SIM102
            if type(value) is int or type(value) is float or type(value) is bool:
                return value
        return prices.in_place(bill, op, target, value, local)

    return hook


def _published(prefix: str, hooks: dict[str, Hook]) -> dict[str, Hook]:
    """Give each hook a name in this module, so that cloudpickle sends the name, and not the whole price list."""
    for name, hook in hooks.items():
        hook.__qualname__ = f"_{prefix}_{name}"
        globals()[hook.__qualname__] = hook
    return hooks


_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()  # noqa: SIM905
OPERATORS = _published(
    "hook",
    {name: _binary(getattr(operator, f"__{name}__"), on_text=name == "add") for name in _ARITHMETIC}
    | {name: _binary(getattr(operator, name), on_text=True) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
    | {name: _unary(getattr(operator, name)) for name in ("neg", "pos", "invert")},
)
UPDATES = _published("update", {name: _in_place(getattr(operator, f"i{name}"), False) for name in _ARITHMETIC})
LOCAL_UPDATES = _published("local", {name: _in_place(getattr(operator, f"i{name}"), True) for name in _ARITHMETIC})
_add = OPERATORS["add"]


@hidden
def subscript(bill: Bill, container: Any, key: object) -> object:
    kind = type(container)
    if kind is dict or (type(key) is int and (kind is list or kind is tuple or kind is str)):
        return container[key]
    if type(key) is int or type(key) is str:
        known = KINDS.get(id(kind)) or kind_of(container)
        if known.family != FRAME:
            return container[key]
        if type(key) is int and known.is_array:
            bill.add_calls(1)
            return container[key]
    elif id(kind) in _DICTS:
        return container[key]
    bill.n -= 1
    return _get(bill, operator.getitem, container, key)


@hidden
def sliced(bill: Bill, container: object, key: object) -> object:
    bill.n -= 1
    return _get(bill, operator.getitem, container, key)


@hidden
def is_in(bill: Bill, item: object, container: Any) -> Any:
    if type(container) is set or type(container) is dict or id(type(container)) in _HASHED:
        return item in container
    bill.n -= 1
    return _contains(bill, operator.contains, container, item)


@hidden
def is_not_in(bill: Bill, item: object, container: Any) -> bool:
    if type(container) is set or type(container) is dict or id(type(container)) in _HASHED:
        return item not in container
    bill.n -= 1
    return not _contains(bill, operator.contains, container, item)


def is_same(bill: Bill, left: object, right: object) -> bool:
    return left is right


def is_not_same(bill: Bill, left: object, right: object) -> bool:
    return left is not right


@hidden
def attribute(bill: Bill, owner: object, name: str) -> object:
    return _attribute(bill, getattr, owner, name)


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
    return prices.spread(bill, value)


def copied(bill: Bill, rest: object) -> None:
    """The `*rest` of an assignment or a pattern."""
    bill.add(len(rest) if type(rest) is list or type(rest) is dict else 0)


def assigned(bill: Bill, container: object, one_place: bool, may_warn: bool = True) -> object:
    """What to assign or delete an item of. `one_place` says that the key is not a slice."""
    if type(container) is dict or (one_place and type(container) is list) or id(type(container)) in _DICTS:
        return container
    if may_warn:
        temporary = object()
        if reference_count(container) == reference_count(temporary) and prices.assigns_directly(bill, container):
            return container
    target = Target()  # an `__init__` would take twice as long
    target.bill, target.container = bill, container
    return target


class Target:
    """Stands in for a container on the left of `=`, or after `del`."""

    __slots__ = ("bill", "container")
    bill: Bill
    container: object

    @hidden
    def __setitem__(self, key: object, value: object) -> None:
        _set(self.bill, operator.setitem, self.container, key, value)

    @hidden
    def __delitem__(self, key: object) -> None:
        _delete(self.bill, operator.delitem, self.container, key)


class AugmentedTarget:
    """Stands in for `a` in `a.b += c` or `a[k] += c`, where no temporary may hold the old value."""

    __slots__ = ("parts",)

    def __init__(self, bill: Bill, name: str, owner: object) -> None:
        object.__setattr__(self, "parts", (bill, name, owner))

    @hidden
    def __getattribute__(self, field: str) -> "_OldValue":
        bill, name, owner = object.__getattribute__(self, "parts")
        if field not in prices.PRICED_ATTRIBUTES:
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
        bill, _, owner = object.__getattribute__(self, "parts")
        _set(bill, operator.setitem, owner, key, value)


class _OldValue:
    """`+=` on it makes the update of that name, whichever that is."""

    def __init__(self, bill: Bill, name: str, value: object) -> None:
        self.bill, self.name, self.value = bill, name, value

    @hidden
    def __iadd__(self, other: object) -> Any:
        return getattr(operator, f"i{self.name}")(self.value, UPDATES[self.name](self.bill, self.value, other))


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
        return _add(self.bill, self.value, other)


@hidden
def addend(bill: Bill, augend: object, value: object) -> object:
    """The `x` of `name = name + x`. Text and numbers pay here, as for `+=`."""
    if type(augend) is int or type(augend) is float:
        if type(value) is int or type(value) is float:
            return value
    elif type(augend) is not str:
        return value
    return prices.in_place(bill, operator.iadd, augend, value, True)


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
