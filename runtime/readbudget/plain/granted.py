"""What call sites take for granted about the callees that they remember, such as a function's code."""

import functools
import itertools
import operator
from collections.abc import Callable
from types import CodeType
from typing import Any

from readbudget.interpreter.rewriting.locking import lock
from readbudget.interpreter.rewriting.twins import origin_of

SWAPPED = "it was put in a function's `__code__` during the count, so do that before the measured code begins"

_readers: dict[tuple[int, str], Callable[[], object]] = {}  # of each attribute, by its owner's id and its name
_as_read: list[object] = []  # what each first gave
_checks = itertools.cycle(reversed(range(256)))


def take_for_granted(owner: Any, name: str, fetch: Callable[[Any, str], object]) -> None:
    with lock:
        if (id(owner), name) not in _readers:
            _as_read.append(fetch(owner, name))
            _readers[id(owner), name] = functools.partial(fetch, owner, name)


def forget() -> None:
    _readers.clear()
    _as_read.clear()


def is_stale() -> bool:
    """Whether call sites must forget. Now and then they must anyway, or a long suite would check ever more."""
    return next(_checks) == 0 or _has_changed()


def _has_changed() -> bool:
    return any(map(operator.is_not, map(operator.call, [*_readers.values()]), _as_read))


def swapped_in() -> list[CodeType]:
    """The code without hooks that a remembered function has been given. A site would not notice it run."""
    now = map(operator.call, [*_readers.values()]) if _has_changed() else ()
    return [each for each in now if type(each) is CodeType and origin_of(each) is None]
