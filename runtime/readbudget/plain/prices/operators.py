"""The prices of syntax: operators, subscripts, `*x` and f-strings. An operator costs what its special method does."""

import operator
from collections.abc import Callable
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.looking import note_priced
from readbudget.plain.prices import frames, whole
from readbudget.plain.prices.iterables import offered, one_by_one, pays_for_itself
from readbudget.plain.prices.kinds import BLOCK, FRAME, KINDS, OTHER, kind_of, length, size
from readbudget.plain.prices.lookup import UNLISTED, special
from readbudget.plain.prices.rules import Callee, Pricer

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
    @hidden
    def price(bill: Bill, op: Pricer, left: object, right: object, /) -> object:
        kind = KINDS.get(id(type(right))) or kind_of(right)
        if kind.family == FRAME or type(left) is int:  # as in `3 * items`
            listed = _listed(right, reflected)
        else:
            own = kind if type(left) is type(right) else KINDS.get(id(type(left))) or kind_of(left)
            if own.family != FRAME and name in own.operators and own.specials[name]:  # only for speed
                listed = own.operators[name]
            else:
                listed = _listed(left, name) if special(left, name) else _listed(right, reflected)
        return op(left, right) if listed is None else listed(bill, op, left, right)

    return price


def _listed(operand: object, name: str) -> Pricer | None:
    """The price of an operand's special method, if it has one that is not flat."""
    kind = KINDS.get(id(type(operand))) or kind_of(operand)
    if name not in kind.operators:
        rule = special(operand, name)
        kind.operators[name] = None if rule is None or rule.accesses is not None else rule.direct
    if kind.family == FRAME:
        note_priced(kind.package)
    return kind.operators[name]


def _on_receiver(name: str) -> Pricer:
    """For an assignment, a deletion or a sign, which are free on ordinary objects."""

    @hidden
    def price(bill: Bill, op: Pricer, receiver: object, /, *others: object) -> object:
        listed = _listed(receiver, name)
        return op(receiver, *others) if listed is None else listed(bill, op, receiver, *others)

    return price


@hidden
def _setitem(bill: Bill, op: Pricer, container: Any, key: object, value: object, /) -> None:
    listed = _listed(container, "__setitem__")
    if listed is None or (frames.is_one_place(container, key) and kind_of(value).family != FRAME):
        container[key] = value
    else:
        listed(bill, op, container, key, value)


@hidden
def _getitem(bill: Bill, op: Pricer, container: Any, key: object, /) -> object:
    if type(key) is slice and (type(container) is str or type(container) is list):
        result = container[key]
        accesses = len(result) if type(container) is list else 0 if result is container else len(result) // BLOCK
        bill.n += accesses
        return result
    if (listed := _listed(container, "__getitem__")) and not frames.is_one_place(container, key):
        return listed(bill, op, container, key)
    bill.n += 1
    return container[key]


@hidden
def _contains(bill: Bill, op: Pricer, container: Any, item: Any, /) -> object:
    if type(container) is list or type(container) is tuple:
        rest: Any = iter(container)
        try:
            return item in rest
        finally:
            accesses = len(container) - rest.__length_hint__()
            bill.n += accesses
    if type(container) is str and len(container) < BLOCK:
        return item in container
    if listed := _listed(container, "__contains__"):
        return listed(bill, op, container, item)
    if special(container, "__contains__") is None:
        return item in one_by_one(bill, container)
    bill.n += 1
    return item in container


@hidden
def _getattr(bill: Bill, op: Pricer, owner: object, name: str, /) -> object:
    accesses = FRAME_ATTRIBUTES[name](owner) if (KINDS.get(id(type(owner))) or kind_of(owner)).family == FRAME else 1
    bill.n += accesses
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
        accesses = size(temporary)
        bill.n += accesses
    return "NDFrame" in roles


def in_place(bill: Bill, op: Pricer, target: object, value: object, local: bool) -> object:
    """Charge ahead of `target += value` or its kin, and give back the value to use."""
    if local and type(target) is str and type(value) is str:  # Python extends the text where it lies
        accesses = len(value) // BLOCK
        bill.n += accesses
        return value
    if type(target) is list and (type(value) is list or type(value) is tuple) and op is operator.iadd:
        return offered(bill, value)
    own, plain = _IN_PLACE.get(op) or _IN_PLACE[operator.iadd]
    rule = special(target, own) or special(target, plain)
    if kind_of(value).family == FRAME and (rule is not UNLISTED or kind_of(target).family != OTHER):
        rule = frames.OPERATES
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
    accesses = length(value)
    bill.n += accesses
    return value


def formatted(bill: Bill, value: object) -> object:
    """A value in an f-string."""
    if type(value) is not str and type(value) is not int and type(value) is not float:
        accesses = whole.displayed(value)
        bill.n += accesses
    return value


def built_text(bill: Bill, text: str) -> str:
    """A finished f-string."""
    if len(text) >= BLOCK:
        accesses = size(text)
        bill.n += accesses
    return text


def as_function(op: Pricer) -> Pricer:
    """The price of calling a function of `operator` by name, which may be done with the wrong arguments."""
    price = operator_price(operator.add if op is operator.concat else operator.iadd if op is operator.iconcat else op)
    operands = 1 if op in (operator.neg, operator.pos, operator.invert) else 3 if op is operator.setitem else 2

    @hidden
    def call(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        return fn(*args, **kwargs) if kwargs or len(args) != operands else price(bill, fn, *args)

    return call
