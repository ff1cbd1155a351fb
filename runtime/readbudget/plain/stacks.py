"""Reading the stack as a call path."""

import functools
from collections.abc import Callable
from itertools import groupby
from operator import itemgetter
from types import CodeType, FrameType
from typing import Literal

from readbudget.interpreter.bytecode import offset_of
from readbudget.interpreter.frames import frame_at
from readbudget.interpreter.rewriting.twins import origin_of
from readbudget.measurement.counters import CallPath, SourceLine

_DEEPEST = 2000  # lines; the outer end of a deeper stack is left off
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")

holder_of: Callable[[SourceLine], tuple[str, str]] = itemgetter(0, 2)
"""The file and the function of a line."""


class Lines:
    """The line at which a frame stands, or False if `shows` says that its code does not belong in a path."""

    def __init__(self, shows: Callable[[CodeType], bool]) -> None:
        self._shows = shows
        self.known: dict[tuple[int, int], SourceLine | Literal[False]] = {}  # by the id of a code, and an offset in it
        self._codes: list[CodeType] = []  # so that their ids stay their own

    def of(self, frame: FrameType) -> SourceLine | Literal[False]:
        code = frame.f_code
        self._codes.append(code)
        if not self._shows(code):
            return False
        filename = origin.filename if (origin := origin_of(code)) else code.co_filename
        return SourceLine(filename, frame.f_lineno or code.co_firstlineno, _function_of(code.co_qualname))


class Stacks:
    """Reads the part of the stack that is new since this was made."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._outside: set[FrameType] = set()
        frame: FrameType | None = frame_at(1)
        while frame is not None:
            self._outside.add(frame)
            frame = frame.f_back

    def close(self) -> None:
        """Let go of the frames, and so of their variables."""
        self._outside = set()

    def read(self, frame: FrameType | None) -> list[SourceLine]:
        """The lines that are running, from that of `frame` outwards."""
        lines: list[SourceLine] = []
        known, outside = self._lines.known, self._outside
        while frame is not None and frame not in outside and len(lines) < _DEEPEST:
            key = id(frame.f_code), offset_of(frame)
            if (line := known.get(key)) is None:
                line = known[key] = self._lines.of(frame)
            if line:
                lines.append(line)
            frame = frame.f_back
        return lines


@functools.lru_cache(maxsize=4096)
def _function_of(qualified_name: str) -> str:
    """A comprehension is a part of the function that holds it, though in some versions of Python it has a frame."""
    parts = (each for each in qualified_name.split(".") if each not in _COMPREHENSIONS)
    return ".".join(parts).removesuffix(".<locals>") or "<module>"


def path_of(lines: list[SourceLine]) -> CallPath:
    """The path of a stack, given innermost first. Recursion is folded, so that no line comes twice."""
    kept = [next(run) for _, run in groupby(lines, holder_of)]
    callers = dict.fromkeys(reversed(kept))
    del callers[lines[0]]
    return (*callers, lines[0])
