"""Sharing an asyncio loop with tasks that are somebody else's."""

import asyncio
import contextlib
import signal
import threading
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import FrameType
from typing import Any

from readbudget.interpreter import errands
from readbudget.interpreter.awaiting import around_turns
from readbudget.interpreter.generators import awaited_by


class Family:
    """The running task, and the tasks and callbacks that descend from it while this is `followed`."""

    def __init__(self) -> None:
        # Tasks and callbacks inherit their maker's context, which names the family. But a task may be given another.
        self.tasks: weakref.WeakSet[Any] = weakref.WeakSet()
        self._loop = asyncio._get_running_loop()
        self._has_turn = True

    @contextlib.contextmanager
    def followed(self, turn: Callable[[bool], contextlib.AbstractContextManager[None]]) -> Iterator[None]:
        """A turn of its loop that changes hands is taken inside `turn(whether it is the family's)`."""

        @contextlib.contextmanager
        def changing_hands() -> Iterator[None]:
            self._has_turn = not self._has_turn
            try:
                with turn(self._has_turn):
                    yield
            finally:
                self._has_turn = not self._has_turn

        def on_its_loop(handle: Any) -> contextlib.AbstractContextManager[None] | None:
            return changing_hands() if handle._loop is self._loop and self._includes(handle) != self._has_turn else None

        token = _families.set((*_families.get(), self))
        try:
            _followed.append(self)
            errands.listeners.append(self._adopt)
            around_turns(on_its_loop, True)
            yield
        finally:
            around_turns(on_its_loop, False)
            _followed[:] = [each for each in _followed if each is not self]
            errands.listeners[:] = [each for each in errands.listeners if each != self._adopt]
            with contextlib.suppress(ValueError):  # an abandoned coroutine is closed from any context
                _families.reset(token)

    def _includes(self, handle: Any) -> bool:
        task = getattr(handle._callback, "__self__", None)
        is_adopted = isinstance(task, asyncio.Task) and task in self.tasks
        return is_adopted or self in handle._context.get(_families, ())

    def _adopt(self, errand: errands.Errand) -> None:
        if isinstance(errand.handle, asyncio.Task) and self._has_turn and asyncio._get_running_loop() is self._loop:
            self.tasks.add(errand.handle)


_families: ContextVar[tuple[Family, ...]] = ContextVar("families", default=())
_followed: list[Family] = []


def coroutines_in_tasks() -> Iterator[object]:
    for task in asyncio.all_tasks() if running_task() else ():
        yield from awaited_by(task.get_coro())


def running_task() -> asyncio.Task[Any] | None:
    """None if no asyncio loop is running, as under Trio."""
    return asyncio.current_task() if asyncio._get_running_loop() else None


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """An interrupt raises `KeyboardInterrupt` in the running task, from the line at which it computes or waits.

    A kernel only cancels the task, which never stops a loop that does not wait.
    """
    task = running_task()
    if task is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupted = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        if (running := running_task()) is task or (running and running.get_loop() is not task.get_loop()):
            raise KeyboardInterrupt
        interrupted = True
        task.get_loop().call_soon_threadsafe(task.cancel)
        if running and any(running in each.tasks for each in _followed):
            raise asyncio.CancelledError  # a `KeyboardInterrupt` in any other task would end the loop

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except asyncio.CancelledError as cancelled:
        if interrupted:
            raise KeyboardInterrupt().with_traceback(cancelled.__traceback__) from None
        raise
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, usual)
