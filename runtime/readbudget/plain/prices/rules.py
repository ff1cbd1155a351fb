"""The few ways in which a price is charged.

A *cost* is a function from an operation's operands to a number of accesses. A method's receiver is its first operand.
A *price* is what rewritten code gets: a flat number, or a function `price(meter, fn, *args, **kwargs)` that makes the
call and charges for it. A *rule* holds the prices of one entry of the price list.

If the arguments do not fit a cost, the operands are paid for whole: it is for the call itself to say what is wrong.
A cost is always worked out before `meter.n` is read, since another thread may charge the same meter meanwhile.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.meters import Meter
from readbudget.plain.prices.kinds import length, size

Cost = Callable[..., int]
Price = int | Callable[..., Any]
_MISFITS = (TypeError, RuntimeError)  # the arguments are wrong, or another thread has changed one meanwhile


@dataclass(frozen=True, slots=True)
class Rule:
    direct: Price  # for a function, an operator, or a method fetched from its class
    bound: Price  # for a method fetched from its receiver
    of_receiver: Callable[[Any], int | None] | None = None  # a flat price, where the receiver alone settles it
    in_place: Callable[[Meter, Any, Any], Any] | None = None  # charges ahead of `a += b`, and gives back `b`


def flat(price: Price) -> Rule:
    """The same price, however the function was reached."""
    return Rule(price, price)


def before(cost: Cost) -> Rule:
    """Charge `cost(*operands)`, even if the operation then fails."""

    @hidden
    def direct(meter: Meter, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            accesses = cost(*args, **kwargs)
        except _MISFITS:
            accesses = given(*args, **kwargs)
        meter.n += accesses
        return fn(*args, **kwargs)

    @hidden
    def bound(meter: Meter, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        charge(meter, cost, (fn.__self__, *args), kwargs)
        return fn(*args, **kwargs)

    def in_place(meter: Meter, target: object, value: object) -> object:
        charge(meter, cost, (target, value), {})
        return value

    return Rule(direct, bound, in_place=in_place)


def after(cost: Cost) -> Rule:
    """Charge `cost(result, *operands)`."""

    @hidden
    def direct(meter: Meter, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = fn(*args, **kwargs)
        try:
            accesses = cost(result, *args, **kwargs) if kwargs else cost(result, *args)
        except _MISFITS:
            accesses = given(*args, **kwargs)
        meter.n += accesses
        return result

    @hidden
    def bound(meter: Meter, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = fn(*args, **kwargs)
        try:
            accesses = cost(result, fn.__self__, *args, **kwargs) if kwargs else cost(result, fn.__self__, *args)
        except _MISFITS:
            accesses = given(fn.__self__, *args, **kwargs)
        meter.n += accesses
        return result

    return Rule(direct, bound)


def searching(cost: Cost) -> Rule:
    """As `after`, for a search that raises when it finds nothing. That is charged as the result -1."""

    def price(is_bound: bool) -> Price:
        @hidden
        def search(meter: Meter, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
            operands = (fn.__self__, *args) if is_bound else args
            paid = charge(meter, cost, (-1, *operands), kwargs)
            result = fn(*args, **kwargs)
            charge(meter, cost, (result, *operands), kwargs)
            meter.n -= paid
            return result

        return search

    return Rule(price(False), price(True))


def resizing(cost: Cost) -> Rule:
    """Charge `cost(the length that the receiver had, *operands)` afterwards."""

    def price(is_bound: bool) -> Price:
        @hidden
        def resize(meter: Meter, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
            operands = (fn.__self__, *args) if is_bound else args
            had = length(operands[0]) if operands else 0
            result = fn(*args, **kwargs)
            charge(meter, cost, (had, *operands), kwargs)
            return result

        return resize

    return Rule(price(False), price(True))


def charge(meter: Meter, cost: Cost, operands: tuple[Any, ...], keywords: dict[str, Any]) -> int:
    try:
        accesses = cost(*operands, **keywords)
    except _MISFITS:
        accesses = given(*operands, **keywords)
    meter.n += accesses
    return accesses


def given(*operands: object, **keywords: object) -> int:
    """The top level of every operand."""
    total = 0
    for operand in (*operands, *keywords.values()) if keywords else operands:
        cls = type(operand)
        if cls is not int and cls is not float:
            total += size(operand)
    return total
