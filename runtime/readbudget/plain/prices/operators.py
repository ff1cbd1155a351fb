"""The prices of syntax: operators, subscripts, `*x` and f-strings. An operator costs what its special method does.

Most of these functions are hooks, which rewritten code calls. Each prices the commonest operands itself, and leaves the
rest to the price list. A subscript and an `in` have already paid 1 with their statement, which may be handed back.
"""

import functools
import operator
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.prices import frames, shortcuts, whole
from readbudget.plain.prices.comparing import plain_comparison
from readbudget.plain.prices.handing import operator_costs_call
from readbudget.plain.prices.iterables import offered, one_by_one, pays_for_itself
from readbudget.plain.prices.kinds import (
    BLOCK,
    FRAME,
    FREE_OPERANDS,
    KINDS,
    OTHER,
    Kind,
    kind_of,
    length,
    shape_of,
    size,
)
from readbudget.plain.prices.lookup import UNLISTED, special
from readbudget.plain.prices.pricers import Pricer
from readbudget.plain.prices.templates import hook_from
from readbudget.plain.prices.text import built

Hook = Callable[..., Any]

ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()  # noqa: SIM905
COMPARISONS = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
"""Each with the one that Python tries on the right operand."""
_SYMBOLS = dict(zip([*ARITHMETIC, *COMPARISONS], "+ - * / // % ** @ & | ^ << >> == != < > <= >=".split(), strict=True))  # noqa: SIM905
SIGNS = ("neg", "pos", "invert")
_IN_PLACE = {getattr(operator, f"i{name}"): (f"__i{name}__", f"__{name}__") for name in ARITHMETIC}

FRAME_ATTRIBUTES: dict[str, Callable[[object], int]] = {}
"""What fetching an attribute of a frame costs, where that is not 1. `table.py` fills it."""


_BINARY = """
def hook(bill, left, right):
    cls = type(left)
    if cls is type(right):
        if cls is int or cls is float or (cls is str and {is_short}):
            return {applied}{containers}
    elif (cls is int or cls is float) and (type(right) is int or type(right) is bool or type(right) is float):
        return {applied}{formatting}
    if type(cls) is type:
        if cls in by_class:
            if bill.add(by_class[cls](left, right)):
                return {applied}
        elif cls in free and type(type(right)) is type and type(right) in free:
            return {applied}
    return by_list(bill, left, right)
"""
_FORMATTING = """
    if cls is str and (type(right) is tuple or type(right) is str or type(right) is int or type(right) is dict):
        bill.add(built(result := left % right, left))
        return result"""
# Python compares small numbers or words in less time than any call takes, so even `Bill.add` is spelled out here.
_CONTAINERS = """
        if (cls is list or cls is tuple) and len(right) == len(left) < 16:
            pairs = 0
            try:
                for mine in left:
                    if mine is not right[pairs]:
                        break
                    pairs += 1
                else:
                    bill.n += pairs
                    sampler = bill._sampler
                    sampler.left -= pairs
                    if sampler.left <= 0:
                        sampler.sample(bill._costs)
                    return if_same
            except IndexError:  # another thread has changed one
                pass
        if cls is list or cls is tuple or cls is dict:
            result = {applied}
            if {is_ordering} or result is if_same or cls is tuple or len(left) == len(right):
                bill.add(compared(result, left, right))
            return result"""


def _binary(op: Hook, name: str) -> Hook:
    """The hook that applies `op`, and charges for the operator of that name."""
    own, reflected = f"__{name}__", f"__{COMPARISONS.get(name, 'r' + name)}__"

    @hidden
    def by_list(bill: Bill, left: object, right: object) -> object:
        listed = listed_for(bill, left, right)
        return op(left, right) if listed is None else listed(bill, op, left, right)

    def listed_for(bill: Bill, left: object, right: object) -> Pricer | None:
        theirs = KINDS.get(id(type(right))) or kind_of(right)
        mine = theirs if type(left) is type(right) else KINDS.get(id(type(left))) or kind_of(left)
        if theirs.family == FRAME or type(left) is int:  # as in `3 * items`
            return _listed(bill, theirs, right, reflected)
        if not (mine.specials.get(own) or special(left, own)):
            return _listed(bill, theirs, right, reflected)
        if (
            reflected in theirs.from_libraries
            and own not in mine.from_libraries
            and operator_costs_call(theirs, reflected)
        ):
            bill.add_calls(1)
        return _listed(bill, mine, left, own)

    if_equal = {"eq": True, "ne": False}.get(name)
    names = {
        "by_class": shortcuts.of_operator(own),
        "compared": plain_comparison(if_equal),
        "built": built,
        "BLOCK": BLOCK,
    }
    return hook_from(
        _source(op, name), op=op, by_list=by_list, free=FREE_OPERANDS, if_same=name in ("eq", "le", "ge"), **names
    )


def _source(op: Hook, name: str) -> str:
    applied = "op(left, right)" if op is operator.concat else f"left {_SYMBOLS[name]} right"
    parts = {"applied": applied, "is_short": "False", "containers": "", "formatting": ""}
    if name in COMPARISONS:
        parts["containers"] = _CONTAINERS.format(applied=applied, is_ordering=name not in ("eq", "ne"))
        parts["is_short"] = "len(left) < BLOCK"
    elif name == "add":
        parts["is_short"] = "len(left) + len(right) < BLOCK"
    elif name == "mod":
        parts["formatting"] = _FORMATTING
    return _BINARY.format(**parts)


def _listed(bill: Bill, kind: Kind, operand: object, name: str) -> Pricer | None:
    """The price of an operand's special method, if it has one that is not flat. This charges any call that it costs."""
    if name not in kind.operators:
        rule = special(operand, name)
        kind.operators[name] = None if rule is None or rule.accesses is not None else rule.direct
    if kind.family == FRAME or (name in kind.from_libraries and operator_costs_call(kind, name)):
        bill.add_calls(1)
    return kind.operators[name]


def _sign(op: Hook) -> Hook:
    """The hook of `-a`, `+a` or `~a`."""
    name = f"__{op.__name__}__"

    @hidden
    def hook(bill: Bill, operand: object) -> object:
        if type(operand) is int or type(operand) is float:
            return op(operand)
        listed = _listed(bill, kind_of(operand), operand, name)
        return op(operand) if listed is None else listed(bill, op, operand)

    return hook


@hidden
def subscript(bill: Bill, container: Any, key: object) -> object:
    cls = type(container)
    if cls is dict or ((cls is list or cls is str or cls is tuple) and type(key) is int) or cls is defaultdict:
        return container[key]
    kind = KINDS.get(id(cls)) or kind_of(container)
    if kind.prices_subscripts or type(key) is slice:
        if kind.is_array and (type(key) is int or frames.is_view(key)):
            bill.add_calls(1)
        elif listed := _listed(bill, kind, container, "__getitem__"):
            bill.n -= 1
            return listed(bill, operator.getitem, container, key)
    return container[key]


@hidden
def sliced(bill: Bill, container: Any, start: object, stop: object, step: object) -> object:
    cls = type(container)
    if cls is not str and cls is not list and cls is not tuple:
        return subscript(bill, container, slice(start, stop, step))
    bill.n -= 1
    result = container[start:stop:step]
    if (accesses := len(result) // BLOCK if cls is str else len(result)) and result is not container:
        bill.add(accesses)
    return result


@hidden
def store(bill: Bill, value: object, container: Any, key: object) -> None:
    """`container[key] = value`, with its operands in the order that Python evaluates them."""
    if not (type(container) is list and bill.add(shortcuts.spliced(container, key, value))):
        kind = KINDS.get(id(type(container))) or kind_of(container)
        is_one_place = kind.is_array and (type(key) is int or frames.is_one_place(key))
        if is_one_place and ((type(type(value)) is type and type(value) in FREE_OPERANDS) or not shape_of(value)):
            bill.add_calls(1)
        elif listed := _listed(bill, kind, container, "__setitem__"):
            listed(bill, operator.setitem, container, key, value)
            return
    container[key] = value


@hidden
def delete(bill: Bill, container: Any, key: object) -> None:
    is_paid = bill.add(shortcuts.shifted(container, key)) if type(container) is list else type(container) is dict
    if not is_paid and (listed := _listed(bill, kind_of(container), container, "__delitem__")):
        listed(bill, operator.delitem, container, key)
        return
    del container[key]


@hidden
def is_in(bill: Bill, item: object, container: Any) -> Any:
    cls = type(container)
    if cls is dict or cls is set or cls is frozenset or cls is defaultdict:
        return item in container
    bill.n -= 1
    if cls is str and len(container) < BLOCK:
        return item in container
    if cls is not tuple and cls is not list and cls is not deque:
        return _contains(bill, item, container)
    rest = iter(container)
    try:
        return item in rest
    finally:
        bill.add(len(container) - rest.__length_hint__())


@hidden
def _contains(bill: Bill, item: object, container: Any) -> Any:
    if type(container) is str and type(item) is str:
        found = container.find(item)
        bill.add((len(container) if found < 0 else found + len(item)) // BLOCK)
        return found >= 0
    if listed := _listed(bill, kind_of(container), container, "__contains__"):
        return listed(bill, operator.contains, container, item)
    if special(container, "__contains__") is None:
        return item in one_by_one(bill, container)
    bill.add(1)
    return item in container


@hidden
def attribute(bill: Bill, owner: object, name: str) -> object:
    """An attribute that has a price of its own on a frame."""
    if (KINDS.get(id(type(owner))) or kind_of(owner)).family != FRAME:
        bill.add(1)
    elif accesses := FRAME_ATTRIBUTES[name](owner):
        bill.add(accesses)
        bill.add_calls(1)
    return getattr(owner, name)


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
    if rule is frames.OPERATES or _updates_unseen(target, own, plain, value):
        bill.add_calls(1)
    return value if rule is None or rule.in_place is None else rule.in_place(bill, target, value)


def _updates_unseen(target: object, own: str, plain: str, value: object) -> bool:
    kind, name = kind_of(target), own if special(target, own) else plain
    if name not in kind.from_libraries:
        kind, name = kind_of(value), f"__r{plain[2:]}"
    return name in kind.from_libraries and operator_costs_call(kind, name)


@hidden
def spread(bill: Bill, value: Any) -> Any:
    """`*value`. It asks an object for its length, so one that has a length cannot be swapped for an iterator."""
    if type(value) is tuple or type(value) is list:  # only for speed
        if value:
            bill.add(len(value))
        return value
    kind = kind_of(value)
    if kind.family == OTHER and special(value, "__len__") is None:
        return one_by_one(bill, value)
    if kind.family == OTHER and special(value, "__iter__") is not None and not pays_for_itself(value):
        value = [*value]
    return offered(bill, value)


def spread_mapping(bill: Bill, value: object) -> object:
    """`**value`."""
    if accesses := len(value) if type(value) is dict else length(value):
        bill.add(accesses)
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


@hidden
def _getitem(bill: Bill, container: object, key: object) -> object:
    bill.add(1)
    return subscript(bill, container, key)


@hidden
def _finding(bill: Bill, container: object, item: object) -> object:
    bill.add(1)
    return is_in(bill, item, container)


@hidden
def _setitem(bill: Bill, container: object, key: object, value: object) -> None:
    store(bill, value, container, key)


@functools.cache
def hook_of(op: Hook) -> Hook:
    """The hook that does what a function of `operator` does. It is made when it is first needed."""
    name = op.__name__.strip("_").replace("concat", "add")
    if name in ARITHMETIC or name in COMPARISONS:
        return _binary(op, name)
    if name in SIGNS:
        return _sign(op)

    @hidden
    def update(bill: Bill, target: object, value: object) -> object:
        return op(target, in_place(bill, op, target, value, False))

    hooks: dict[str, Hook] = {"getitem": _getitem, "contains": _finding, "setitem": _setitem, "delitem": delete}
    return hooks.get(name, update)


def by_name(op: Hook) -> Pricer:
    """The price of calling a function of `operator`, which may be done with the wrong arguments."""
    operands = 1 if op.__name__ in SIGNS else 3 if op is operator.setitem else 2
    hook: Hook | None = None

    @hidden
    def call(bill: Bill, fn: Hook, /, *args: object, **kwargs: object) -> object:
        nonlocal hook
        if kwargs or len(args) != operands:
            return fn(*args, **kwargs)
        hook = hook or hook_of(op)
        return hook(bill, args[0], args[1]) if operands == 2 else hook(bill, *args)

    return call
