"""Letting a test runner see the reports that `measure` and `sweep` make inside one of its tests."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from readbudget.budgets.judge import Part


class Observed(NamedTuple):
    part: Part
    size: str  # `n=100` for one size of a sweep, and empty for a call of `measure`


Meanwhile = Callable[[], AbstractContextManager[object]]


class _Observer(NamedTuple):
    observed: list[Observed]
    meanwhile: Meanwhile


_observers: list[_Observer] = []  # shared by all threads, since a test may measure in any


@contextmanager
def observing(meanwhile: Meanwhile = nullcontext) -> Iterator[list[Observed]]:
    """Collect what is announced in the block. An outer block sees none of it, and its `meanwhile()` is open instead."""
    observer = _Observer([], meanwhile)
    with _observers[-1].meanwhile() if _observers else nullcontext():
        _observers.append(observer)
        try:
            yield observer.observed
        finally:
            _observers[:] = [each for each in _observers if each is not observer]


def announce(parts: tuple[Part, ...], size: str = "") -> None:
    for observer in _observers[-1:]:
        observer.observed.extend(Observed(part, size) for part in parts)
