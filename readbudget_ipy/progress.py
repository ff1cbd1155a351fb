"""A line that says how far a slow run has got. The result takes its place, so a saved notebook keeps no trace of it."""

import contextvars
import threading
import time
from collections.abc import Callable
from typing import Any, Self

from IPython.display import DisplayHandle, display

from readbudget.harness.options import Progress
from readbudget.report.why import one_line, plural
from readbudget_ipy.html import elements as e

DELAY = 1.0
REFRESH = 0.25


class ProgressLine:
    """While it is entered, a thread reads the progress that `watch` was given."""

    def __init__(self, live: bool) -> None:
        """`live` says whether the front end can update an output in place."""
        self._read: Callable[[], Progress] | None = None
        self._handle: DisplayHandle | None = None
        self._done = threading.Event()
        # The context tells the kernel which cell the thread's output belongs to.
        context = contextvars.copy_context()
        self._thread = threading.Thread(target=context.run, args=[self._tick], daemon=True) if live else None

    def watch(self, read: Callable[[], Progress]) -> None:
        self._read = read

    def __enter__(self) -> Self:
        if self._thread:
            self._thread.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._done.set()
        if self._thread:
            self._thread.join()
        if kind is not None and self._handle is not None:
            self._say("Stopped.")

    def replace_with(self, result: object) -> None:
        if self._handle is None:
            display(result)
        else:
            self._handle.update(result)

    def _tick(self) -> None:
        start, wait = time.monotonic(), DELAY
        while not self._done.wait(wait):
            where = ""
            if self._read is not None:
                test, interval, attempts = self._read()
                where = f" {', '.join(filter(None, (one_line(test), interval)))}: {plural(attempts, 'attempt')}"
            self._say(f"Running{where} ({time.monotonic() - start:.0f} s)")
            wait = REFRESH

    def _say(self, text: str) -> None:
        bundle: dict[str, Any] = {"text/plain": text, "text/html": str(e.page(e.card(e.muted(text))))}
        if self._handle is None:
            self._handle = display(bundle, raw=True, display_id=True)
        else:
            self._handle.update(bundle, raw=True)
