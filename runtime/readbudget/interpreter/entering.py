"""Seeing, through the profiler, the calls that enter some files from outside."""

import dis
import inspect
import sys
from collections.abc import Callable, Mapping
from types import CodeType, FrameType
from typing import Any

Left = Callable[[object, set[CodeType]], None]
"""Is given what a call returned or first yielded, and all the code that it ran. It is not called if that raised."""

Entered = Callable[[CodeType, Mapping[str, Any], Mapping[str, Any]], Left | None]
"""Is given a call's code, its module's variables and its arguments, before it has run."""

_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Entrances:
    """It watches this thread in a `with` block. A closure, such as a decorator's wrapper, counts as outside."""

    def __init__(self, wanted: Callable[[str], bool], entered: Entered) -> None:
        self._wanted, self._entered = wanted, entered

    def __enter__(self) -> None:
        self._inside: FrameType | None = None
        self._earlier = sys.getprofile()
        if self._earlier is None:  # another profiler is left to its work
            sys.setprofile(self._see)

    def __exit__(self, *error: object) -> None:
        if sys.getprofile() == self._see:
            sys.setprofile(None)

    def _see(self, frame: FrameType, event: str, result: object) -> None:
        if event == "call":
            code = frame.f_code
            if self._inside is not None:
                self._ran[id(code)] = code
            elif self._wanted(code.co_filename) and (code.co_name == "<module>" or "<" not in code.co_qualname):
                self._inside, self._ran = frame, {id(code): code}
                resumed = code.co_flags & _RESUMABLE and frame.f_lineno != code.co_firstlineno
                self._left = None if resumed else self._entered(code, frame.f_globals, frame.f_locals)
        elif frame is self._inside and event == "return":
            left, self._inside, self._left = self._left, None, None
            if left and dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(("RETURN", "YIELD", "RESUME")):
                left(result, {code for code in self._ran.values() if self._wanted(code.co_filename)})

    _ran: dict[int, CodeType]
    _left: Left | None
