"""The private event loop on which a pattern's async work runs."""

import asyncio
import selectors
import sys
from collections.abc import Callable
from typing import Any


class _Selector(selectors.DefaultSelector):
    """The loop asks its selector to wait once each turn, which makes it the place to see that there is no more work."""

    def __init__(self, allowed_wait: Callable[[float | None], float]) -> None:
        super().__init__()
        self._allowed_wait = allowed_wait

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        return super().select(self._allowed_wait(timeout))


class WatchedLoop(asyncio.SelectorEventLoop):
    """It asks `allowed_wait` before each wait, and tells `follow` of each task and each call in a thread."""

    def __init__(
        self, allowed_wait: Callable[[float | None], float], follow: Callable[[asyncio.Future[Any]], None]
    ) -> None:
        super().__init__(_Selector(allowed_wait))
        self._follow = follow

    # The inherited finalizer only warns of a loop that is left open. As Python code, it could swallow an interrupt.
    __del__ = staticmethod(tuple)  # type: ignore[assignment]

    def run_forever(self) -> None:
        hooks, tracking = sys.get_asyncgen_hooks(), sys.get_coroutine_origin_tracking_depth()
        try:
            super().run_forever()
        finally:  # asyncio does this too, unless an interrupt cuts it short
            self._thread_id = None
            asyncio._set_running_loop(None)
            sys.set_asyncgen_hooks(*hooks)
            sys.set_coroutine_origin_tracking_depth(tracking)

    def call_soon(self, callback: Any, *args: Any, context: Any = None) -> asyncio.Handle:  # type: ignore[override]
        # However a task was made, each of its turns comes through here, as a method of that task.
        task = getattr(callback, "__self__", None)
        if isinstance(task, asyncio.Task) and not task.done():
            self._follow(task)
        return super().call_soon(callback, *args, context=context)

    def create_task(self, *args: Any, **options: Any) -> asyncio.Task[Any]:
        task = super().create_task(*args, **options)
        self._follow(task)  # one that starts eagerly may be done already
        return task

    def run_in_executor(self, *args: Any, **options: Any) -> asyncio.Future[Any]:  # type: ignore[override]
        future = super().run_in_executor(*args, **options)
        self._follow(future)
        return future


def has_unseen_error(task: asyncio.Future[Any]) -> bool:
    # asyncio's own flag behind "Task exception was never retrieved", which it reports only at garbage collection.
    return bool(task._log_traceback)
