"""A warm-up gets the same arguments as the measured call, so it must not use them up."""

import functools
import io
import itertools
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from readbudget.errors import UsageError
from readbudget.plain.functions import member

_CONTAINERS = (list, deque, set, dict, bytearray)
_QUEUES = (("queue", "Queue"), ("queue", "SimpleQueue"), ("asyncio", "Queue"))
_REMEDY = "Leave out `warmup=True`, and call the function once yourself beforehand, with arguments of its own."


class Arguments:
    """Those of a call, as they are before its warm-up."""

    def __init__(self, fn: object, args: Iterable[object], kwargs: Mapping[str, object]) -> None:
        self._values = dict(_named(fn, args, kwargs))
        self._sizes = {name: _size(value) for name, value in self._values.items()}

    def refuse_iterators(self) -> None:
        for name, value in self._values.items():
            if _can_run_out(value):
                kind = type(value).__name__
                raise UsageError(f"The warm-up would use up {name} ({kind}), which can be read only once. {_REMEDY}")

    def refuse_emptied(self) -> None:
        for name, before in self._sizes.items():
            if 2 * (left := _size(self._values[name])) < before:  # too few for the same work to be done again
                raise UsageError(f"The warm-up used up {name}: it left {left:,} of {before:,} items. {_REMEDY}")


def _named(fn: object, args: Iterable[object], kwargs: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    if isinstance(fn, functools.partial):
        yield from _named(fn.func, (*fn.args, *args), {**fn.keywords, **kwargs})
    else:
        yield from ((f"argument {position}", value) for position, value in enumerate(args, 1))
        yield from ((f"the argument `{name}`", value) for name, value in kwargs.items())


def _class(module: str, name: str) -> Any:
    """For `issubclass`. If its module is not imported, nothing can be one."""
    return getattr(sys.modules.get(module), name, ())


def _size(value: Any) -> int:
    """By the base class, so that none of the user's code runs."""
    for module, name in _QUEUES:
        if issubclass(type(value), queue := _class(module, name)):
            return int(queue.qsize(value))
    return next((base.__len__(value) for base in _CONTAINERS if issubclass(type(value), base)), 0)


def _can_run_out(value: Any) -> bool:
    """Whether it is an iterator, other than one that is endless, or is passed for another use than being read."""
    kind = type(value)
    if issubclass(kind, io.IOBase):
        return _has_more_to_read(value)
    if kind in (itertools.count, itertools.cycle) or not (member(kind, "__next__") or member(kind, "__anext__")):
        return False
    if member(kind, "execute"):  # a database cursor, which describes its rows if it holds any
        return getattr(value, "description", None) is not None
    return not issubclass(kind, _class("unittest.mock", "NonCallableMock"))


def _has_more_to_read(file: io.IOBase) -> bool:
    if file.closed or not file.readable():
        return False
    try:
        position = file.tell()
        end = file.seek(0, io.SEEK_END)
        return file.seek(position) != end
    except OSError:  # a pipe, or a text file in the middle of a loop
        return True
