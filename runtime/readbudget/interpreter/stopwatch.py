"""Taking the CPU time of some code, and finding the line that it went to."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import process_time
from traceback import walk_stack
from types import FrameType
from typing import TYPE_CHECKING, NamedTuple, Self

from readbudget.interpreter.memory import collection_callbacks
from readbudget.interpreter.source import SourceLine

if TYPE_CHECKING:
    from _typeshed import TraceFunction

if sys.platform == "win32":
    cpu_time = process_time
else:
    from resource import RUSAGE_CHILDREN, getrusage

    def cpu_time() -> float:
        """Of every thread, and of the child processes that have finished."""
        children = getrusage(RUSAGE_CHILDREN)
        return process_time() + children.ru_utime + children.ru_stime


class Lap(NamedTuple):
    seconds: float
    path: tuple[SourceLine, ...] = ()  # the line that took longest, after its callers


class Stopwatch:
    """It runs in a `with` block. Collecting garbage is left out, since that grows with all the data in the process."""

    def __enter__(self) -> Self:
        self._left_out = 0.0
        self._stopped_at: float | None = None
        self._stops = 0
        self._began = self._now()
        collection_callbacks.append(self._around_collection)
        return self

    def __exit__(self, *error: object) -> None:
        collection_callbacks.remove(self._around_collection)

    def lap(self) -> Lap:
        """The time since the last lap, or since the block began."""
        began, self._began = self._began, self._now()
        return Lap(max(0.0, self._began - began))

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self._stop()
        try:
            yield
        finally:
            self._resume()

    def _now(self) -> float:
        return (cpu_time() if self._stopped_at is None else self._stopped_at) - self._left_out

    def _stop(self) -> None:
        self._stops += 1
        if self._stops == 1:
            self._stopped_at = cpu_time()

    def _resume(self) -> None:
        if self._stops == 1 and self._stopped_at is not None:
            self._left_out += cpu_time() - self._stopped_at
            self._stopped_at = None
        self._stops = max(0, self._stops - 1)

    def _around_collection(self, phase: str, _: object) -> None:
        (self._stop if phase == "start" else self._resume)()


@dataclass(slots=True)
class _LineTime:
    seconds: float = 0.0
    visits: int = 0
    longest: float = -1.0
    path: tuple[SourceLine, ...] = ()  # on its longest visit


class LineWatch(Stopwatch):
    """Its laps name a line, of the files that are `wanted`. It traces this thread, and so slows Python code down."""

    def __init__(self, wanted: Callable[[str], bool]) -> None:
        self._wanted = wanted
        self._lines: dict[SourceLine, _LineTime] = {}
        self._running: tuple[FrameType, SourceLine] | None = None
        self._since = 0.0
        self._shortest = math.inf  # visit, which is about what tracing adds to each

    def __enter__(self) -> Self:
        self._outside = {frame for frame, _ in walk_stack(sys._getframe())}
        self._tracer = sys.gettrace()
        super().__enter__()
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *error: object) -> None:
        sys.settrace(self._tracer)
        self._outside.clear()
        super().__exit__(*error)

    def lap(self) -> Lap:
        lines, self._lines = self._lines.values(), {}
        slowest = max(lines, key=lambda each: each.seconds - each.visits * self._shortest, default=_LineTime())
        return Lap(super().lap().seconds, slowest.path)

    def _on_call(self, frame: FrameType, event: str, _: object) -> "TraceFunction | None":
        return self._on_line if self._wanted(frame.f_code.co_filename) else None

    def _on_line(self, frame: FrameType, event: str, _: object) -> "TraceFunction":
        if self._running is not None:
            self._charge(*self._running, self._now() - self._since)
        self._running = next(self._callers(frame), None) if event == "return" else (frame, _position(frame))
        self._since = self._now()
        return self._on_line

    def _charge(self, frame: FrameType, position: SourceLine, seconds: float) -> None:
        line = self._lines.get(position) or self._lines.setdefault(position, _LineTime())
        line.seconds += seconds
        line.visits += 1
        if 0 < seconds < self._shortest:
            self._shortest = seconds
        if seconds > line.longest:
            path = dict.fromkeys([position, *(caller for _, caller in self._callers(frame))])  # recursion is folded
            line.longest, line.path = seconds, tuple(reversed(path))

    def _callers(self, frame: FrameType) -> Iterator[tuple[FrameType, SourceLine]]:
        caller = frame.f_back
        while caller is not None and caller not in self._outside:
            if self._wanted(caller.f_code.co_filename):
                yield caller, _position(caller)
            caller = caller.f_back


def _position(frame: FrameType) -> SourceLine:
    return SourceLine(frame.f_code.co_filename, frame.f_lineno or 0, frame.f_code.co_qualname)
