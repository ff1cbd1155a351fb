"""Seeing, through the profiler, the calls that enter some files from outside."""

import dis
import inspect
import sys
from collections.abc import Callable, Mapping
from types import CodeType, FrameType
from typing import Any

Left = Callable[[object, set[CodeType], int], None]
"""Is given what a call returned or first yielded, the code that it ran and how many calls it made, unless it raised."""

Entered = Callable[[CodeType, Mapping[str, Any], Mapping[str, Any]], Left | None]
"""Is given a call's code, its module's variables and its arguments, before it has run."""

_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Entrances:
    """It watches this thread in a `with` block. A closure, such as a decorator's wrapper, counts as outside."""

    def __init__(self, wanted: Callable[[str], bool], entered: Entered) -> None:
        self._wanted, self._entered = wanted, entered
        self._inside: FrameType | None = None
        self._left: Left | None = None
        self._ran: dict[int, CodeType] = {}
        self._calls = 0

    def __enter__(self) -> None:
        if sys.getprofile() is None:  # another profiler is left to its work
            sys.setprofile(self._see)

    def __exit__(self, *error: object) -> None:
        if sys.getprofile() == self._see:
            sys.setprofile(None)

    def _see(self, frame: FrameType, event: str, result: object) -> None:
        if event == "call":
            code = frame.f_code
            if self._inside is not None:
                self._ran[id(code)] = code
                self._calls += 1
            elif self._wanted(code.co_filename) and (code.co_name == "<module>" or "<" not in code.co_qualname):
                self._inside, self._ran, self._calls = frame, {id(code): code}, 0
                resumed = code.co_flags & _RESUMABLE and frame.f_lineno != code.co_firstlineno
                self._left = None if resumed else self._entered(code, frame.f_globals, frame.f_locals)
        elif frame is self._inside and event == "return":
            left, self._inside, self._left = self._left, None, None
            if left and dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(("RETURN", "YIELD", "RESUME")):
                left(result, {code for code in self._ran.values() if self._wanted(code.co_filename)}, self._calls)
