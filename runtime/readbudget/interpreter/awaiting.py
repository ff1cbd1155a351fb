"""Running an awaitable to its end from code that is not async."""

import contextlib
from collections.abc import Awaitable, Iterator
from typing import Any


def wait(awaitable: Awaitable[Any]) -> Any:
    """It runs in this thread, on an event loop of its own. A loop that is running, as in a notebook, stands still."""
    import asyncio

    async def main() -> Any:
        return await awaitable

    with _outside_any_loop(), asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.get_loop().run_until_complete(main())


@contextlib.contextmanager
def _outside_any_loop() -> Iterator[None]:
    import asyncio

    loop: Any = asyncio._get_running_loop()
    task = loop and asyncio.current_task()
    if task:
        asyncio._leave_task(loop, task)
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)
        if task:
            asyncio._enter_task(loop, task)
