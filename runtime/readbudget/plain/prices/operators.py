"""The prices of syntax: operators, subscripts, `*x` and f-strings. An operator costs what its special method does."""

import operator
from collections import deque
from collections.abc import Callable
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.prices import frames, shortcuts, whole
from readbudget.plain.prices.iterables import offered, one_by_one, pays_for_itself
from readbudget.plain.prices.kinds import BLOCK, FRAME, KINDS, OTHER, kind_of, length, shape_of, size
from readbudget.plain.prices.lookup import UNLISTED, special
from readbudget.plain.prices.pricers import Callee, Pricer

_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_REFLECTED = {name: f"r{name}" for name in _ARITHMETIC.split()}
_REFLECTED |= {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_IN_PLACE = {getattr(operator, f"i{name}"): (f"__i{name}__", f"__{name}__") for name in _ARITHMETIC.split()}

FRAME_ATTRIBUTES: dict[str, Callable[[object], int]] = {}
"""What fetching an attribute of a frame costs, where that is not 1. `table.py` fills it."""


def operator_price(op: Pricer) -> Pricer:
    """The price of a function of `operator`, or of `getattr`."""
    name = op.__name__.strip("_")
    if name in _REFLECTED:
        return _binary(f"__{name}__", f"__{_REFLECTED[name]}__")
    if op in _IN_PLACE:
        return _update
    own: dict[str, Pricer] = {"getitem": _getitem, "setitem": _setitem, "contains": _contains, "getattr": _getattr}
    return own.get(name) or _on_receiver(f"__{name}__")


def _binary(name: str, reflected: str) -> Pricer:
    by_class = shortcuts.of_operator(name)

    @hidden
    def price(bill: Bill, op: Pricer, left: object, right: object, /) -> object:
        if (shortcut := by_class.get(id(type(left)))) and (accesses := shortcut(left, right)) is not None:
            if accesses:
                bill.add(accesses)
            return op(left, right)
        listed = listed_for(bill, left, right)
        return op(left, right) if listed is None else listed(bill, op, left, right)

    def listed_for(bill: Bill, left: object, right: object) -> Pricer | None:
        kind = KINDS.get(id(type(right))) or kind_of(right)
        if kind.family == FRAME or type(left) is int:  # as in `3 * items`
            return _listed(bill, right, reflected)
        own = kind if type(left) is type(right) else KINDS.get(id(type(left))) or kind_of(left)
        if own.family != FRAME and name in own.operators and own.specials[name]:  # only for speed
            return own.operators[name]
        return _listed(bill, left, name) if special(left, name) else _listed(bill, right, reflected)

    return price


def _listed(bill: Bill, operand: object, name: str) -> Pricer | None:
    """The price of an operand's special method, if it has one that is not flat. A frame's also costs a call."""
    kind = KINDS.get(id(type(operand))) or kind_of(operand)
    if name not in kind.operators:
        rule = special(operand, name)
        kind.operators[name] = None if rule is None or rule.accesses is not None else rule.direct
    if kind.family == FRAME:
        bill.add_calls(1)
    return kind.operators[name]


def _on_receiver(name: str) -> Pricer:
    """For a deletion or a sign, which are free on ordinary objects."""
    by_class = shortcuts.of_operator(name)

    @hidden
    def price(bill: Bill, op: Pricer, /, *operands: object) -> object:
        if (shortcut := by_class.get(id(type(operands[0])))) and (accesses := shortcut(*operands)) is not None:
            bill.add(accesses)
            return op(*operands)
        listed = _listed(bill, operands[0], name)
        return op(*operands) if listed is None else listed(bill, op, *operands)

    return price


@hidden
def _setitem(bill: Bill, op: Pricer, container: Any, key: object, value: object, /) -> None:
    kind = KINDS.get(id(type(container))) or kind_of(container)
    if type(container) is list and (accesses := shortcuts.spliced(container, key, value)) is not None:
        bill.add(accesses)
    elif kind.is_array and frames.is_one_place(key) and (type(value) is int or not shape_of(value)):
        bill.add_calls(1)
    elif listed := _listed(bill, container, "__setitem__"):
        listed(bill, op, container, key, value)
        return
    container[key] = value


@hidden
def _getitem(bill: Bill, op: Pricer, container: Any, key: object, /) -> object:
    if type(key) is slice and (type(container) is str or type(container) is list or type(container) is tuple):
        result = container[key]
        bill.add(0 if result is container else len(result) // BLOCK if type(container) is str else len(result))
        return result
    kind = KINDS.get(id(type(container))) or kind_of(container)
    if kind.is_array and (type(key) is slice or frames.is_one_place(key) or frames.is_view(key)):
        bill.add_calls(1)
    elif listed := _listed(bill, container, "__getitem__"):
        return listed(bill, op, container, key)
    bill.add(1)
    return container[key]


@hidden
def _contains(bill: Bill, op: Pricer, container: Any, item: Any, /) -> object:
    if type(container) is list or type(container) is tuple or type(container) is deque:
        rest: Any = iter(container)
        try:
            return item in rest
        finally:
            bill.add(len(container) - rest.__length_hint__())
    if type(container) is str and len(container) < BLOCK:
        return item in container
    return _contains_otherwise(bill, op, container, item)


@hidden
def _contains_otherwise(bill: Bill, op: Pricer, container: Any, item: Any, /) -> object:
    if type(container) is str and type(item) is str:
        found = container.find(item)
        bill.add((len(container) if found < 0 else found + len(item)) // BLOCK)
        return found >= 0
    if listed := _listed(bill, container, "__contains__"):
        return listed(bill, op, container, item)
    if special(container, "__contains__") is None:
        return item in one_by_one(bill, container)
    bill.add(1)
    return item in container


@hidden
def _getattr(bill: Bill, op: Pricer, owner: object, name: str, /) -> object:
    kind = KINDS.get(id(type(owner))) or kind_of(owner)
    if kind.family != FRAME:
        bill.add(1)
    elif accesses := FRAME_ATTRIBUTES[name](owner):
        bill.add(accesses)
        bill.add_calls(1)
    return op(owner, name)


@hidden
def _update(bill: Bill, op: Pricer, target: object, value: object, /) -> object:
    return op(target, in_place(bill, op, target, value, False))


def assigns_directly(bill: Bill, temporary: object) -> bool:
    """Whether `temporary[k] = v` must be left alone, and if so, charge for it.

    pandas warns of `df["a"][0] = 1`, which changes only a copy, by counting the references to that copy.
    """
    roles = kind_of(temporary).roles
    if "NDFrame" in roles and "DataFrame" in roles:
        bill.add(size(temporary))
    if "NDFrame" in roles:
        bill.add_calls(1)
    return "NDFrame" in roles


def in_place(bill: Bill, op: Pricer, target: object, value: object, local: bool) -> object:
    """Charge ahead of `target += value` or its kin, and give back the value to use."""
    if local and type(target) is str and type(value) is str:  # Python extends the text where it lies
        bill.add(len(value) // BLOCK)
        return value
    if type(target) is list and (type(value) is list or type(value) is tuple) and op is operator.iadd:
        return offered(bill, value)
    if type(target) is set and type(value) is set and op is operator.ior:
        bill.add(len(value))
        return value
    own, plain = _IN_PLACE.get(op) or _IN_PLACE[operator.iadd]
    rule = special(target, own) or special(target, plain)
    if kind_of(value).family == FRAME and (rule is not UNLISTED or kind_of(target).family != OTHER):
        rule = frames.OPERATES
    if rule is not None and rule.in_place is frames.OPERATES.in_place:
        bill.add_calls(1)
    return value if rule is None or rule.in_place is None else rule.in_place(bill, target, value)


@hidden
def spread(bill: Bill, value: Any) -> Any:
    """`*value`. It asks an object for its length, so one that has a length cannot be swapped for an iterator."""
    kind = kind_of(value)
    if kind.family == OTHER and special(value, "__len__") is None:
        return one_by_one(bill, value)
    if kind.family == OTHER and special(value, "__iter__") is not None and not pays_for_itself(value):
        value = [*value]
    return offered(bill, value)


def spread_mapping(bill: Bill, value: object) -> object:
    """`**value`."""
    bill.add(length(value))
    return value


def formatted(bill: Bill, value: object) -> object:
    """A value in an f-string."""
    if type(value) is not str and type(value) is not int and type(value) is not float:
        bill.add(whole.displayed(value))
    return value


def built_text(bill: Bill, text: str) -> str:
    """A finished f-string."""
    if len(text) >= BLOCK:
        bill.add(size(text))
    return text


def as_function(op: Pricer) -> Pricer:
    """The price of calling a function of `operator` by name, which may be done with the wrong arguments."""
    price = operator_price(operator.add if op is operator.concat else operator.iadd if op is operator.iconcat else op)
    operands = 1 if op in (operator.neg, operator.pos, operator.invert) else 3 if op is operator.setitem else 2

    @hidden
    def call(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        if kwargs or len(args) != operands:
            return fn(*args, **kwargs)
        if (type(args[0]) is int or type(args[0]) is float) and type(args[-1]) is type(args[0]):  # only for speed
            return fn(*args)
        return price(bill, fn, *args)

    return call
