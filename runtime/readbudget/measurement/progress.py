"""Saying how a run is getting on, once it has taken a second. A thread does the asking, so the run pays nothing."""

import contextlib
import contextvars
import functools
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from readbudget.wording import one_line, plural

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_REDRAWS, _SECONDS_BETWEEN_LOG_LINES = 0.25, 10.0


class Progress(NamedTuple):
    """Where a run has got to."""

    test: str  # or whatever else is running
    interval: str = ""
    attempts: int = 0


Watch = Callable[[Callable[[], Progress]], None]
"""It is given a function that any thread may call to learn the progress."""


def unwatched(read: Callable[[], Progress]) -> None:
    pass


class ProgressDisplay:
    """Its `with` block gives a `Watch`."""

    default: ClassVar[Callable[[], "ProgressDisplay"] | None] = None  # for `run`, `measure` and `sweep` in a notebook
    entered: ClassVar[int] = 0

    seconds_between = _SECONDS_BETWEEN_REDRAWS

    def __init__(self) -> None:
        self._read: Callable[[], Progress] | None = None
        self._done = threading.Event()
        # The context tells a kernel which cell the thread's output belongs to.
        context = contextvars.copy_context()
        self._thread = threading.Thread(target=context.run, args=[self._tick], name="readbudget-progress", daemon=True)

    def show(self, text: str) -> None:
        raise NotImplementedError

    def finish(self, stopped: bool) -> None:
        raise NotImplementedError

    def __enter__(self) -> Watch:
        self._thread.start()
        ProgressDisplay.entered += 1
        return functools.partial(setattr, self, "_read")

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        ProgressDisplay.entered -= 1
        self._done.set()
        self._thread.join()
        self.finish(stopped=error is not None)

    def _tick(self) -> None:
        started, pause = time.monotonic(), _QUIET_SECONDS
        while not self._done.wait(pause):
            self.show(f"{self._activity()} ({time.monotonic() - started:.0f} s)")
            pause = self.seconds_between

    def _activity(self) -> str:
        if self._read is None:
            return "Loading"
        test, interval, attempts = self._read()
        return one_line(f"Running {test}, {interval}: {plural(attempts, 'attempt')}" if interval else f"Running {test}")


class TerminalProgress(ProgressDisplay):
    """On standard error. A terminal gets one line, redrawn; a log gets a few."""

    def __init__(self) -> None:
        super().__init__()
        self._stream = sys.stderr  # a test may redirect it later
        self._line = ""
        if not self._stream.isatty():
            self.seconds_between = _SECONDS_BETWEEN_LOG_LINES

    def show(self, text: str) -> None:
        if self._stream.isatty():
            width = os.get_terminal_size(self._stream.fileno()).columns or 80
            self._line = text.ljust(len(self._line))[: width - 1]
        print(f"\r{self._line}" if self._line else f"{text}\n", end="", file=self._stream, flush=True)

    def finish(self, stopped: bool) -> None:
        if self._line:
            print(f"\r{' ' * len(self._line)}\r", end="", file=self._stream, flush=True)


def shown_progress(given: Watch = unwatched) -> contextlib.AbstractContextManager[Watch]:
    """For a call from the API. It shows progress if a person is looking, and neither `given` nor anything else does."""
    make = ProgressDisplay.default or (TerminalProgress if sys.stderr and sys.stderr.isatty() else None)
    is_needed = given is unwatched and not ProgressDisplay.entered
    is_main = threading.current_thread() == threading.main_thread()
    return make() if make and is_needed and is_main else contextlib.nullcontext(given)
