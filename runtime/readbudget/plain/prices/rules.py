"""The few ways in which a price is charged.

A *cost* is a function from an operation's operands to a number of accesses. A method's receiver is its first operand.
A *price* is what rewritten code gets: a flat number, or a function `price(bill, fn, *args, **kwargs)` that makes the
call and charges for it. A *rule* holds the prices of one entry of the price list.

If the arguments do not fit a cost, the operands are paid for whole: it is for the call itself to say what is wrong.
A cost is always worked out before `bill.n` is read, since another thread may charge the same bill meanwhile.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.prices.kinds import length, size

Cost = Callable[..., int]
Price = int | Callable[..., Any]
_MISFITS = (TypeError, RuntimeError)  # the arguments are wrong, or another thread has changed one meanwhile


@dataclass(frozen=True, slots=True)
class Rule:
    direct: Price  # for a function, an operator, or a method fetched from its class
    bound: Price  # for a method fetched from its receiver
    of_receiver: Callable[[Any], int | None] | None = None  # a flat price, where the receiver alone settles it
    in_place: Callable[[Bill, Any, Any], Any] | None = None  # charges ahead of `a += b`, and gives back `b`


def flat(price: Price) -> Rule:
    """The same price, however the function was reached."""
    return Rule(price, price)


def before(cost: Cost) -> Rule:
    """Charge `cost(*operands)`, even if the operation then fails."""

    @hidden
    def direct(bill: Bill, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            accesses = cost(*args, **kwargs)
        except _MISFITS:
            accesses = given(*args, **kwargs)
        bill.n += accesses
        return fn(*args, **kwargs)

    @hidden
    def bound(bill: Bill, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        charge(bill, cost, (fn.__self__, *args), kwargs)
        return fn(*args, **kwargs)

    def in_place(bill: Bill, target: object, value: object) -> object:
        charge(bill, cost, (target, value), {})
        return value

    return Rule(direct, bound, in_place=in_place)


def after(cost: Cost) -> Rule:
    """Charge `cost(result, *operands)`."""

    @hidden
    def direct(bill: Bill, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = fn(*args, **kwargs)
        try:
            accesses = cost(result, *args, **kwargs) if kwargs else cost(result, *args)
        except _MISFITS:
            accesses = given(*args, **kwargs)
        bill.n += accesses
        return result

    @hidden
    def bound(bill: Bill, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = fn(*args, **kwargs)
        try:
            accesses = cost(result, fn.__self__, *args, **kwargs) if kwargs else cost(result, fn.__self__, *args)
        except _MISFITS:
            accesses = given(fn.__self__, *args, **kwargs)
        bill.n += accesses
        return result

    return Rule(direct, bound)


def searching(cost: Cost) -> Rule:
    """As `after`, for a search that raises when it finds nothing. That is charged as the result -1."""

    def price(is_bound: bool) -> Price:
        @hidden
        def search(bill: Bill, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
            operands = (fn.__self__, *args) if is_bound else args
            paid = charge(bill, cost, (-1, *operands), kwargs)
            result = fn(*args, **kwargs)
            charge(bill, cost, (result, *operands), kwargs)
            bill.n -= paid
            return result

        return search

    return Rule(price(False), price(True))


def resizing(cost: Cost) -> Rule:
    """Charge `cost(the length that the receiver had, *operands)` afterwards."""

    def price(is_bound: bool) -> Price:
        @hidden
        def resize(bill: Bill, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
            operands = (fn.__self__, *args) if is_bound else args
            had = length(operands[0]) if operands else 0
            result = fn(*args, **kwargs)
            charge(bill, cost, (had, *operands), kwargs)
            return result

        return resize

    return Rule(price(False), price(True))


def charge(bill: Bill, cost: Cost, operands: tuple[Any, ...], keywords: dict[str, Any]) -> int:
    try:
        accesses = cost(*operands, **keywords)
    except _MISFITS:
        accesses = given(*operands, **keywords)
    bill.n += accesses
    return accesses


def given(*operands: object, **keywords: object) -> int:
    """The top level of every operand."""
    total = 0
    for operand in (*operands, *keywords.values()) if keywords else operands:
        cls = type(operand)
        if cls is not int and cls is not float:
            total += size(operand)
    return total
