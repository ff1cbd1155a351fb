"""Seeing that a coroutine on a private loop waits for the caller's loop, which stands still until it ends."""

import asyncio
import threading
import time
from typing import Any

from readbudget.errors import UsageError
from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.event_loop import WatchedLoop
from readbudget.interpreter.generators import awaited_by
from readbudget.interpreter.source import line_of

PATIENCE = 3.0  # seconds, for an older thread to wake the loop


class Lookout:
    """Its loop raises once it has long had nothing to wait for: no timer, connection, job or thread of its own."""

    def __init__(self, awaitable: object) -> None:
        self._awaitable = awaitable
        self._older = set(threading.enumerate())
        self._jobs: set[asyncio.Future[Any]] = set()
        self._deadline = float("inf")

    def new_loop(self) -> asyncio.AbstractEventLoop:
        self._loop: Any = WatchedLoop(self._allowed_wait, self._follow)
        return self._loop

    def _follow(self, future: asyncio.Future[Any]) -> None:
        if not isinstance(future, asyncio.Task):
            self._jobs.add(future)
            future.add_done_callback(self._jobs.discard)

    def _allowed_wait(self, timeout: float | None) -> float:
        now = time.monotonic()
        if timeout is not None or self._expects_news():
            self._deadline = float("inf")
            return PATIENCE if timeout is None else timeout
        if now >= self._deadline:
            self._deadline = float("inf")
            raise UsageError(
                f"The measured code waits{self._place()} for something that only the running event loop can bring, "
                "and that loop stands still during this call. Use `await measure_async(...)`, which runs on it."
            )
        self._deadline = min(self._deadline, now + PATIENCE)
        return self._deadline - now

    def _expects_news(self) -> bool:
        has_connections = len(self._loop._selector.get_map()) > 1  # one is the loop's own way of being woken
        # The loop's own pool keeps its threads when they have no job.
        pool = getattr(self._loop._default_executor, "_threads", ())
        return bool(self._jobs or has_connections or set(threading.enumerate()).difference(self._older, pool))

    def _place(self) -> str:
        frames = [each.cr_frame for each in awaited_by(self._awaitable) if each.cr_frame]
        own = [frame for frame in frames if author_of(frame.f_code.co_filename) == USER]
        text = line_of(own[-1].f_code.co_filename, own[-1].f_lineno).strip() if own else ""
        return f" at `{text}`" if text else ""
