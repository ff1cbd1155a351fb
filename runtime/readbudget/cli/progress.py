"""Say on standard error how a long run is getting on."""

import shutil
import sys
import threading
import time
from collections.abc import Callable

from readbudget.harness.options import Progress
from readbudget.report.why import one_line, plural

QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_REDRAWS, _SECONDS_BETWEEN_LOG_LINES = 0.2, 10.0


class ProgressLine:
    """A context whose `watch` suits `Options.watch`. A terminal gets one line, redrawn; a log gets a few."""

    def __init__(self) -> None:
        self._poll: Callable[[], Progress] | None = None
        self._stream = sys.stderr  # a test may redirect it later
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._show, name="readbudget-progress", daemon=True)

    def watch(self, poll: Callable[[], Progress]) -> None:
        self._poll = poll

    def __enter__(self) -> "ProgressLine":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _show(self) -> None:
        started, pause, line = time.monotonic(), QUIET_SECONDS, ""
        terminal = self._stream.isatty()
        while not self._done.wait(pause):
            text = f"{self._activity()} ({time.monotonic() - started:.0f} s)"
            if terminal:
                line = text.ljust(len(line))[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}" if terminal else f"{text}\n", end="", file=self._stream, flush=True)
            pause = _SECONDS_BETWEEN_REDRAWS if terminal else _SECONDS_BETWEEN_LOG_LINES
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=self._stream, flush=True)

    def _activity(self) -> str:
        if self._poll is None:
            return "Loading"
        test, interval, attempts = self._poll()
        return one_line(f"Running {test}, {interval}: {plural(attempts, 'attempt')}" if interval else f"Running {test}")
