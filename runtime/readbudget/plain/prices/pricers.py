"""What rewritten code is given to charge for an operation.

A *pricer* is a function `pricer(bill, fn, *args, **kwargs)` that makes a call and charges for it. A *price* is a flat
number, or a pricer. A *rule* holds the pricers of one listing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from readbudget.plain.bills import Bill

Pricer = Callable[..., object]
Price = int | Pricer


class Callee(Protocol):
    """What a pricer calls. Only a bound method has `__self__`."""

    __self__: object

    def __call__(self, *args: object, **kwargs: object) -> Any: ...


@dataclass(frozen=True, slots=True)
class Rule:
    direct: Pricer  # for a function, an operator, or a method fetched from its class
    bound: Pricer  # for a method fetched from its receiver
    of_receiver: Callable[[object], int | None] | None = None  # a flat price, where the receiver alone decides it
    in_place: Callable[[Bill, object, object], object] | None = None  # charges ahead of `a += b`, and gives back `b`
    accesses: int | None = None  # the price, if it is flat
