"""Getting on with the caller's event loop. asyncio is slow to import, so nothing here does that before it must."""

import contextlib
import functools
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextvars import Context
from typing import Any, TypeVar

from readbudget.interpreter.patches import Patch
from readbudget.interpreter.rewriting.hidden import hidden

T = TypeVar("T")


def wait(awaitable: Awaitable[T]) -> T:
    """Run it to its end in this thread, on a loop of its own. A loop that is running, as a kernel's, stands still."""
    import asyncio

    from readbudget.interpreter.deadlocks import Lookout

    async def main() -> T:
        return await awaitable

    new_loop = Lookout(awaitable).new_loop if asyncio._get_running_loop() else asyncio.new_event_loop
    with parked(), asyncio.Runner(loop_factory=new_loop) as runner:
        return runner.get_loop().run_until_complete(main())


def parked() -> contextlib.AbstractContextManager[None]:
    """Set aside the loop that is running, a kernel's for one, so that code behaves as it does in a script."""
    return _parked(sys.modules["asyncio"]) if "asyncio" in sys.modules else contextlib.nullcontext()


@contextlib.contextmanager
def _parked(asyncio: Any) -> Iterator[None]:
    loop = asyncio._get_running_loop()
    task = loop and asyncio.current_task(loop)
    try:
        if task:
            asyncio._leave_task(loop, task)
        asyncio._set_running_loop(None)
        yield
    finally:
        asyncio._set_running_loop(loop)
        if task:
            asyncio._enter_task(loop, task)


Around = Callable[[Any], contextlib.AbstractContextManager[None] | None]
"""Given asyncio's handle for one turn of a task or a callback, it gives any context in which to take that turn."""

_arounds: dict[Around, None] = {}


def around_turns(around: Around, on: bool) -> None:
    """It does nothing until asyncio is imported, so call it again after an import."""
    if on:
        _arounds[around] = None
    else:
        _arounds.pop(around, None)
    if hasattr(sys.modules.get("asyncio.events"), "Handle"):
        _turn_patch().set(bool(_arounds))


@functools.cache
def _turn_patch() -> Patch:
    return Patch(sys.modules["asyncio.events"].Handle, "_run", _take_turn)


@hidden
def _take_turn(handle: Any) -> None:
    if not (wanted := [context for around in list(_arounds) if (context := around(handle))]):
        _turn_patch().original(handle)  # only for speed
        return
    with contextlib.ExitStack() as contexts:
        for context in wanted:
            contexts.enter_context(context)
        _turn_patch().original(handle)


class Turns:
    """Tells of each turn that a task or a callback takes, on any loop. `after` is given the context that it ran in."""

    def __init__(self, before: Callable[[], None], after: Callable[[Context], None]) -> None:
        self._before, self._after = before, after

    def watch(self, on: bool) -> None:
        around_turns(self._around, on)

    @contextlib.contextmanager
    def _around(self, handle: Any) -> Iterator[None]:
        self._before()
        try:
            yield
        finally:
            self._after(handle._context)
