"""Async work, on a private event loop that runs on the caller's thread while the scheduler has nothing to do."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import time
import weakref
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple

from readbudget.errors import Abort, PatternError
from readbudget.interpreter.awaiting import parked
from readbudget.interpreter.event_loop import WatchedLoop, has_unseen_error
from readbudget.interpreter.memory import referents, referrers
from readbudget.reactive.engine.answers import refuse_unrun
from readbudget.reactive.engine.caps import STOPS, Halt
from readbudget.reactive.engine.jobs import Job
from readbudget.reactive.engine.state import CURRENT, Engine
from readbudget.reactive.store import snapshot

if TYPE_CHECKING:
    from readbudget.reactive.engine.cluster import Cluster


class _TaskOrigin(NamedTuple):
    """The job that a task, or the task that spawned it, was started for."""

    engine: Engine
    job: Job

    def blame(self, error: BaseException, verb: str) -> None:
        self.job.blame(self.engine, error, verb)


ORIGIN: contextvars.ContextVar[_TaskOrigin] = contextvars.ContextVar("readbudget_origin")

_LONGEST_SELECT = 3600  # seconds; a selector takes no infinite timeout
_GRACE = 0.5  # seconds that cancelled tasks get to finish


class _Edit(Job):
    """One `edit_with_retry`, whose outcome goes to the task that is waiting for it."""

    outcome: asyncio.Future[Any]

    def start(self, engine: Engine) -> None:
        if not self.outcome.cancelled():
            super().start(engine)

    def body(self) -> object:
        refuse_unrun(value := self.fn())
        return snapshot(value)

    def confirmed(self, value: object) -> None:
        if not self.outcome.cancelled():
            self.outcome.set_result(value)

    def failed(self, engine: Engine, error: BaseException, rejected: bool) -> None:
        if isinstance(error, Abort):
            super().failed(engine, error, rejected)
            self.confirmed(None)
        elif self.outcome.cancelled() or not isinstance(error, Exception) or isinstance(error, StopIteration):
            super().failed(engine, error, rejected)  # a future cannot carry these
            self.outcome.cancel()
        else:
            self.outcome.set_exception(error)


class Background:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.tasks: dict[asyncio.Future[Any], _TaskOrigin] = {}
        self.loop = WatchedLoop(self._allowed_wait, self._follow)
        self.loop.set_exception_handler(self._callback_failed)
        self._threads = ThreadPoolExecutor(thread_name_prefix="readbudget")
        self.loop.set_default_executor(self._threads)
        self._finished_badly: dict[asyncio.Future[Any], _TaskOrigin] = {}
        self._unawaited: dict[_Edit, tuple[Coroutine[Any, Any, Any], _TaskOrigin]] = {}
        self._coroutines: weakref.WeakSet[Any] = weakref.WeakSet()  # an interrupt may leave one unstarted
        self._latest: _TaskOrigin | None = None
        self.idle = True
        self.waited = 0.0  # seconds, in this interval
        self._deadline = 0.0
        self._may_block = True

    def spawn(self, engine: Engine, job: Job) -> None:
        """Start the coroutine that `job.fn` returns, when the scheduler next runs out of work."""
        engine.cap.admit_task(engine.started, engine.actions.names[job.action])

        async def work() -> None:
            try:
                await job.fn()
            except (*STOPS, GeneratorExit):
                raise
            except BaseException as error:
                task = asyncio.current_task()
                if isinstance(error, asyncio.CancelledError) and task is not None and task.cancelling():
                    raise  # on purpose, unlike a CancelledError that came from something it awaited
                job.failed(engine, error, rejected=False)

        context = contextvars.copy_context()
        context.run(CURRENT.set, engine)
        context.run(ORIGIN.set, _TaskOrigin(engine, job))
        self._coroutines.add(coroutine := work())
        context.run(self.loop.create_task, coroutine)
        self.idle = False

    def edit(self, engine: Engine, action: int, fn: Callable[[], object], retries: int) -> Coroutine[Any, Any, Any]:
        origin = ORIGIN.get(self._latest)
        assert origin is not None
        job = origin.job
        edit = _Edit(action, fn, f"awaited by {engine.actions.names[job.action]}", job.expectation, retries)

        async def outcome() -> Any:
            self._unawaited.pop(edit, None)
            if self.cluster.closed:  # a cancelled task is cleaning up
                raise asyncio.CancelledError
            edit.outcome = self.loop.create_future()
            engine.edits.append(edit)
            return await edit.outcome

        self._coroutines.add(coroutine := outcome())
        self._unawaited[edit] = coroutine, _TaskOrigin(engine, job)
        return coroutine

    def wait(self) -> bool:
        """Run the loop until it has work for the scheduler (True), or nothing is left in it (False)."""
        if self.idle:
            return False
        began = time.monotonic()
        more = self._run(began + self.cluster.settings.timeout - self.waited, may_block=True)
        self.waited += time.monotonic() - began
        if not self.idle and self.waited >= self.cluster.settings.timeout:
            raise self._hung()
        return more or not self.idle

    def poll(self, deadline: float) -> bool:
        """Run what is ready in the loop. Returns whether that made work for the scheduler."""
        return not self.idle and self._run(deadline, may_block=False)

    def _run(self, deadline: float, *, may_block: bool) -> bool:
        self._deadline, self._may_block = deadline, may_block
        self.loop.run_forever()
        if any(map(Engine.has_work, self.cluster.engines)):
            return True
        if self.idle:
            self._report_unseen_errors()
            self._report_unawaited_edits()
        return False

    def _allowed_wait(self, wanted: float | None) -> float:
        if not self.cluster.closed and any(map(Engine.has_work, self.cluster.engines)):
            self.loop.stop()
            return 0
        # The loop asks to wait for ever only when no callback is ready and no timer is set.
        self.idle = wanted is None and not self.tasks and not asyncio.all_tasks(self.loop)
        left = self._deadline - time.monotonic()
        if self.idle or left <= 0 or not (self._may_block or wanted == 0):
            self.loop.stop()
            return 0
        return min(left, _LONGEST_SELECT if wanted is None else wanted)

    def _follow(self, task: asyncio.Future[Any]) -> None:
        if task in self.tasks:
            return
        origin = self._latest = ORIGIN.get(self._latest)
        if origin is not None:
            self.tasks[task] = origin
            task.add_done_callback(self._task_done)

    def _task_done(self, task: asyncio.Future[Any]) -> None:
        origin = self.tasks.pop(task)
        if has_unseen_error(task) or (not task.cancelled() and task.exception() is not None):
            self._finished_badly[task] = origin

    def _report_unseen_errors(self) -> None:
        """A spawned task's error fails the step, unless something has awaited it by the time all work is done."""
        failed, self._finished_badly = self._finished_badly, {}
        unseen = [task for task in failed if has_unseen_error(task)]
        errors = [task.exception() for task in failed]
        # `gather` and `shield` hand a task's error on to a future of their own, which the loop is never told of.
        futures = [each for each in referrers(self.loop) if issubclass(type(each), asyncio.Future)] if errors else []
        ids = set(map(id, errors))
        unseen += [each for each in futures if has_unseen_error(each) and not ids.isdisjoint(map(id, referents(each)))]
        lost = {id(future.exception()) for future in unseen}
        for error, origin in zip(errors, failed.values(), strict=True):
            if error is not None and id(error) in lost and not isinstance(error, Abort):
                origin.blame(error, "spawned a task that raised")

    def _report_unawaited_edits(self) -> None:
        for coroutine, origin in self._unawaited.values():
            if inspect.getcoroutinestate(coroutine) == inspect.CORO_CREATED:  # and not cancelled before it began
                coroutine.close()
                origin.blame(PatternError("Put `await` before `edit_with_retry(...)`."), "dropped an edit:")
        self._unawaited.clear()

    def _callback_failed(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        origin = ORIGIN.get(self._latest)
        if origin is not None and "exception" in context and not self.cluster.closed:
            origin.blame(context["exception"], "started async work that raised")

    def _hung(self) -> Halt:
        names = dict.fromkeys(f"`{self.cluster.actions.names[job.action]}`" for _, job in self.tasks.values())
        return Halt(
            next((engine.participant for engine, _ in self.tasks.values()), 0),
            f"Async work was still going on after {self.cluster.settings.timeout:g} s. "
            f"Still waiting: {', '.join(list(names)[:6]) or 'a timer'}. "
            "Make that work finish, or raise timeout if it is only slow.",
        )

    def close(self) -> None:
        was_idle = self.idle
        self._deadline, self._may_block = time.monotonic() + _GRACE, True
        with parked():
            for task in asyncio.all_tasks(self.loop):
                task.cancel()
            self.loop.create_task(self.loop.shutdown_asyncgens())
            self.loop.run_forever()
        for coroutine in list(self._coroutines):
            if inspect.getcoroutinestate(coroutine) == inspect.CORO_CREATED:
                coroutine.close()  # or it would warn, in some later cell, that it was never awaited
        for failed in self._finished_badly:
            failed.exception()
        self._threads.shutdown(wait=was_idle, cancel_futures=True)
        self.loop.close()
