"""Work that is started and not waited for: a thread, a pool's job, a task or a loop's callback."""

import functools
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextvars import Context
from types import CodeType, CoroutineType, FrameType, GeneratorType
from typing import Any, NamedTuple

from readbudget.interpreter.disguises import Doors, Method
from readbudget.interpreter.frames import frames_of_other_threads
from readbudget.interpreter.generators import awaited_by
from readbudget.interpreter.holdings import held_by
from readbudget.interpreter.processes import POOL_METHODS
from readbudget.interpreter.rewriting.hidden import hidden


class Errand(NamedTuple):
    handle: object  # it lives at least as long as the work lasts
    job: object  # what it will call, if the handle does not tell
    left: Callable[[Any], list[object] | None]  # given the handle: what else it has to run, or None if it is over
    loop: object = None  # the event loop that it is on, if any


def _of_thread(thread: Any) -> list[object] | None:
    if not thread.is_alive() or _is_idle(frames_of_other_threads().get(thread.ident)):
        return None
    held = vars(thread)
    return [type(thread).run, held.get("_target"), held.get("function") if isinstance(thread, _TIMER) else None]


def _of_task(task: Any) -> list[object] | None:
    if task.done() or task.cancelling():
        return None
    chain = list(awaited_by(task.get_coro()))
    if any(_waits_for_a_job(each.cr_frame) for each in chain):
        return None
    # `wait_for(work())` holds the coroutine before it awaits it.
    unbegun = (each for outer in chain for each in held_by(outer) if type(each) is CoroutineType and each.cr_frame)
    return [each.cr_code for each in (*chain, *unbegun)]


def _of_future(future: Any) -> list[object] | None:
    return None if future.done() else []


def _of_result(result: Any) -> list[object] | None:
    pool = result._pool if result._job in result._cache else None
    return None if pool is None or pool._state == "TERMINATE" else []


def _given_to_pool(result: object, pool: object, job: object = None, *others: object) -> Errand:
    """With a `chunksize`, `imap` gives a generator over its result."""
    inner = (each for each in held_by(result) if hasattr(type(each), "_set_length"))
    return Errand(next(inner) if type(result) is GeneratorType else result, job, _of_result)


def _is_idle(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_globals is vars(threading):
        frame = frame.f_back
    return _waits_for_a_job(frame)


def _waits_for_a_job(frame: FrameType | None) -> bool:
    """Whether it is in `get` of an empty queue. The work to come is that of whoever fills the queue."""
    if frame is None or frame.f_code.co_qualname != "Queue.get":
        return False
    return frame.f_globals["__name__"] in ("queue", "asyncio.queues") and frame.f_locals["self"].empty()


_TIMER = threading.Timer
# Each is given what the method has returned, and its arguments.
_STARTERS: dict[Callable[..., Errand], list[Method]] = {
    lambda _, thread: Errand(thread, None, _of_thread): [Method("threading", "Thread", "start")],
    lambda future, pool, job, *_: Errand(future, job, _of_future): [
        Method("concurrent.futures.thread", "ThreadPoolExecutor", "submit")
    ],
    _given_to_pool: [Method("multiprocessing.pool", "ThreadPool", name) for name in POOL_METHODS],
    lambda task, *_: Errand(task, None, _of_task, task.get_loop()): [
        Method("asyncio.base_events", "BaseEventLoop", "create_task"),
        Method("uvloop", "Loop", "create_task"),
    ],
}

listeners: list[Callable[[Errand], None]] = []
"""Each hears of every errand, while they are watched."""


def _telling(errand_of: Callable[..., Errand], original: Callable[..., object]) -> Callable[..., object]:
    @hidden
    def start(*args: object, **options: object) -> object:
        errand = errand_of(result := original(*args, **options), *args)
        for hear in listeners:
            hear(errand)
        return result

    return start


DOORS: Doors = {method: functools.partial(_telling, each) for each, methods in _STARTERS.items() for method in methods}


def callbacks_due(loops: Iterable[object]) -> Iterator[tuple[Context, object]]:
    """What those loops, and the one that is running, have yet to call, each with the context that it will have."""
    running = sys.modules["asyncio.events"]._get_running_loop() if "asyncio.events" in sys.modules else None
    for loop in {*loops, running}:
        for handle in (*getattr(loop, "_ready", ()), *getattr(loop, "_scheduled", ())):
            if not handle.cancelled():
                yield handle._context, handle._callback


def busy_threads() -> Iterator[tuple[int, list[CodeType]]]:
    """Each other thread that is not waiting for a job, with the code that it is in, outermost first."""
    for thread, top in frames_of_other_threads().items():
        if not _is_idle(top):
            yield thread, [frame.f_code for frame, _ in traceback.walk_stack(top)][::-1]
