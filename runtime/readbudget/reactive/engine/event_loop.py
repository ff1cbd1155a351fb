"""What async work needs of asyncio beyond the usual, and the only uses of its private names."""

import asyncio
import contextlib
import selectors
from collections.abc import Callable, Iterator
from typing import Any


@contextlib.contextmanager
def parked() -> Iterator[None]:
    """Set aside the loop that is running, a kernel's for one, so that code behaves as it does in a script."""
    outer = asyncio._get_running_loop()
    task = asyncio.current_task(outer) if outer else None
    if outer and task:
        asyncio.tasks._leave_task(outer, task)
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(outer)
        if outer and task:
            asyncio.tasks._enter_task(outer, task)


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
        self.set_task_factory(self._new_task)

    def _new_task(self, loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
        task = asyncio.Task(coroutine, loop=loop, **options)
        self._follow(task)
        return task

    def run_in_executor(self, *arguments: Any) -> asyncio.Future[Any]:  # type: ignore[override]
        future = super().run_in_executor(*arguments)
        self._follow(future)
        return future


def has_unseen_error(task: asyncio.Future[Any]) -> bool:
    # asyncio's own flag behind "Task exception was never retrieved", which it reports only at garbage collection.
    return bool(task._log_traceback)
