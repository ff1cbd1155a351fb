"""The few ways in which a price is charged.

A *cost* is a function from an operation's operands to a number of accesses. A method's receiver is its first operand.

If the arguments do not fit a cost, the operands are paid for whole: it is for the call itself to say what is wrong.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.prices.kinds import length, size
from readbudget.plain.prices.pricers import Callee, Pricer, Rule
from readbudget.plain.prices.templates import pricer_from

Cost = Callable[..., int]
_MISFITS = (TypeError, RuntimeError)  # the arguments are wrong, or another thread has changed one meanwhile


def always(pricer: Pricer) -> Rule:
    """The same pricer, however the function was reached."""
    return Rule(pricer, pricer)


@functools.cache
def flat(accesses: int) -> Rule:
    @hidden
    def price(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        bill.add(accesses)
        return fn(*args, **kwargs)

    return Rule(price, price, accesses=accesses)


_CHARGE = """
    try:
        accesses = cost(%s{operands})
    except misfits:
        accesses = given({operands})
    if accesses:
        bill.add(accesses)"""
_BEFORE = f"""{_CHARGE % ""}
    return fn({{given}})"""
_AFTER = f"""
    result = fn({{given}}){_CHARGE % "result, "}
    return result"""
_SEARCHING = """
    found = -1
    try:
        found = fn({given})
        return found
    finally:""" + (_CHARGE % "found, ").replace("\n", "\n    ")


def _rule(body: str, cost: Cost) -> Rule:
    direct, bound = (pricer_from(body, each, cost=cost, misfits=_MISFITS, given=given) for each in (False, True))
    return Rule(direct, bound)


def before(cost: Cost) -> Rule:
    """Charge `cost(*operands)`, even if the operation then fails."""

    def in_place(bill: Bill, target: object, value: object) -> object:
        charge(bill, cost, (target, value), {})
        return value

    return replace(_rule(_BEFORE, cost), in_place=in_place)


def after(cost: Cost) -> Rule:
    """Charge `cost(result, *operands)`."""
    return _rule(_AFTER, cost)


def searching(cost: Cost) -> Rule:
    """As `after`, for a search that raises when it finds nothing. That is charged as the result -1."""
    return _rule(_SEARCHING, cost)


def resizing(cost: Cost) -> Rule:
    """Charge `cost(the length that the receiver had, *operands)` afterwards."""

    def pricer(is_bound: bool) -> Pricer:
        @hidden
        def resize(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
            operands = (fn.__self__, *args) if is_bound else args
            had = length(operands[0]) if operands else 0
            result = fn(*args, **kwargs)
            charge(bill, cost, (had, *operands), kwargs)
            return result

        return resize

    return Rule(pricer(False), pricer(True))


def with_calls(rule: Rule, count: Cost, ahead: bool = False) -> Rule:
    """As `rule`, for what runs Python code `count(*operands)` times. That is asked afterwards, unless `ahead`."""

    def pricer(is_bound: bool, inner: Pricer) -> Pricer:
        @hidden
        def price(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
            operands = (fn.__self__, *args) if is_bound else args
            calls = _worked_out(count, operands, kwargs) if ahead else 0
            result = inner(bill, fn, *args, **kwargs)
            bill.add_calls(calls if ahead else _worked_out(count, operands, kwargs))
            return result

        return price

    return Rule(pricer(False, rule.direct), pricer(True, rule.bound))


def charge(bill: Bill, cost: Cost, operands: tuple[object, ...], keywords: Mapping[str, object]) -> None:
    bill.add(_worked_out(cost, operands, keywords))


def _worked_out(cost: Cost, operands: tuple[object, ...], keywords: Mapping[str, object]) -> int:
    try:
        return cost(*operands, **keywords) if keywords else cost(*operands)
    except _MISFITS:
        return given(*operands, **keywords)


def given(*operands: object, **keywords: object) -> int:
    """The top level of every operand."""
    total = 0
    for operand in (*operands, *keywords.values()) if keywords else operands:
        cls = type(operand)
        if cls is not int and cls is not float:
            total += size(operand)
    return total
