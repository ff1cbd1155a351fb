"""The runtimes of one test, one for each participant, and the storage that gives their commits a verdict."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from readbudget.errors import NotSettled
from readbudget.interpreter.awaiting import parked
from readbudget.interpreter.memory import fewer_collections
from readbudget.interpreter.process import keeping_interrupts, other_threads
from readbudget.measurement.actions import Actions
from readbudget.measurement.records import ERROR
from readbudget.reactive.engine.caps import Halt
from readbudget.reactive.engine.replicas import Replicas
from readbudget.reactive.engine.state import CURRENT, Engine
from readbudget.reactive.store import Chooser, Root, plain_calls
from readbudget_options import Settings

if TYPE_CHECKING:
    from readbudget.reactive.engine.background import Background

_POLL_SECONDS = 0.05  # for async work that always has more that is ready

RootMaker = Callable[[Engine, str, object, Callable[[object], Root]], Root]
"""Given a cell's name, its initial value and the way to store one, it makes the cell's root."""


class Cluster:
    def __init__(
        self,
        settings: Settings,
        fetch_mocks: Mapping[str, object],
        actions: Actions,
        size: int = 1,
        kind: type[Engine] = Engine,
    ) -> None:
        self.settings = settings
        self.fetch_mocks = fetch_mocks
        self.actions = actions
        self.size = size
        self.engines = [kind(self, participant) for participant in range(size)]
        self.replicas = Replicas(self.engines)
        self.make_root: RootMaker | None = None  # `--grow` sets it, to give cells larger values
        self._chooser = Chooser()
        self.closed = False
        self._background: Background | None = None

    def background(self) -> Background:
        if self._background is None:
            from readbudget.reactive.engine.background import Background  # asyncio is slow to import

            self._background = Background(self)
        return self._background

    def in_background(self) -> bool:
        return self._background is not None and self._background.loop.is_running()

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """All work happens inside this. An interrupt, or work without end, closes the runtimes."""
        outer = CURRENT.get()
        with keeping_interrupts(), parked(), fewer_collections(), plain_calls(self._chooser, self.engines):
            try:
                CURRENT.set(self.engines[0])
                for engine in self.engines:
                    engine.thread, engine.threads_before = threading.get_ident(), other_threads()
                yield
            except (KeyboardInterrupt, Halt):
                self.close()
                raise
            finally:
                try:
                    self._rest()
                except KeyboardInterrupt:  # it must not leave the recursion limit raised
                    self._rest()
                    raise
                finally:
                    CURRENT.set(outer)

    def _rest(self) -> None:
        for engine in self.engines:
            engine.thread = None
            engine.nesting.reset()

    def restart_caps(self) -> None:
        """Allow `max_attempts` and `timeout` in full again."""
        for engine in self.engines:
            engine.cap.restart(engine.started)
        if self._background is not None:
            self._background.waited = 0.0

    def poll(self) -> bool:
        """Do the work that is ready, and wait for none. Returns whether any is left."""
        until, background = time.monotonic() + _POLL_SECONDS, self._background
        while self.commit_round(self.engines) or (
            (background := self._background) and background.poll(until) and time.monotonic() < until
        ):
            pass
        return self._busy() or (background is not None and not background.idle)

    def settle(self, max_rounds: float = sys.maxsize, after_round: Callable[[], None] | None = None) -> None:
        """Run until nothing is left to do. A round ends with storage's verdicts, or with a wait for async work."""
        rounds = 0
        while True:
            if rounds >= max_rounds and self._busy():
                raise NotSettled(
                    f"Work was still going on after {rounds} rounds. Raise max_rounds, or end the loop that causes it."
                )
            rounds += 1
            if not self.commit_round(self.engines) and not (self._background and self._background.wait()):
                return
            if after_round is not None:
                after_round()

    def commit_round(self, engines: list[Engine]) -> bool:
        """Take each of `engines` to its next commit, and give those their verdicts. False if there was none."""
        committing = False
        for engine in engines:
            if engine.replicated:
                CURRENT.set(engine)
            committing |= engine.advance()
        if not committing:
            return False
        accepted = []
        for engine in engines:
            if engine.unconfirmed is None:
                continue
            (job, commit), engine.unconfirmed = engine.unconfirmed, None
            if job.expectation is not None and job.expectation.conflicts:
                job.expectation.conflicts -= 1
                job.refused(engine, commit)
            elif engine.replicated and not self.replicas.accept(commit):
                job.refused(engine, commit)
            else:
                accepted.append((job, commit))
        if self.size > 1:
            self.replicas.spread()
        for job, commit in accepted:
            commit.confirm()
            job.confirmed(commit.value)
        return True

    def _busy(self) -> bool:
        return any(map(Engine.has_work, self.engines)) or bool(self._background and self._background.tasks)

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        self._rest()
        for engine in self.engines:
            engine.leave(engine.idle)
            if engine.unconfirmed is not None:
                engine.unconfirmed[1].record(ERROR)
        if self._background is not None:
            with keeping_interrupts():
                self._background.close()
