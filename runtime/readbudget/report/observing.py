"""Letting a test runner see the reports that `measure` and `sweep` make inside one of its tests."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from readbudget.budgets.judge import Part


class Observed(NamedTuple):
    part: Part
    size: str  # `n=100` for one size of a sweep, and empty for a call of `measure`


_observers: list[list[Observed]] = []  # shared by all threads, since a test may measure in any


@contextmanager
def observing() -> Iterator[list[Observed]]:
    """Collect what is announced in the block. An outer block sees none of it."""
    observed: list[Observed] = []
    _observers.append(observed)
    try:
        yield observed
    finally:
        _observers[:] = [each for each in _observers if each is not observed]


def announce(parts: tuple[Part, ...], size: str = "") -> None:
    for observed in _observers[-1:]:
        observed += (Observed(part, size) for part in parts)
