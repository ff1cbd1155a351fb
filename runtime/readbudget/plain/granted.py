"""What call sites take for granted about the classes that they remember, such as their `__init__`."""

import functools
import itertools
import operator
from collections.abc import Callable

from readbudget.interpreter.rewriting.locking import lock

_readers: dict[tuple[int, str], Callable[[], object]] = {}  # of each attribute, by its class's id and its name
_as_read: list[object] = []  # what each first gave
_checks = itertools.cycle(reversed(range(256)))


def take_for_granted(cls: type, name: str) -> None:
    with lock:
        if (id(cls), name) not in _readers:
            read = functools.partial(type.__getattribute__, cls, name)
            _as_read.append(read())
            _readers[id(cls), name] = read


def forget() -> None:
    _readers.clear()
    _as_read.clear()


def is_stale() -> bool:
    """Whether call sites must forget. Now and then they must anyway, or a long suite would check ever more."""
    return next(_checks) == 0 or any(map(operator.is_not, map(operator.call, [*_readers.values()]), _as_read))
