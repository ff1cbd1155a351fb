"""The runtimes of one test, one for each participant, and the storage that gives their commits a verdict."""

from __future__ import annotations

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from readbudget.errors import NotSettled
from readbudget.measurement.actions import Actions
from readbudget.reactive.engine.caps import Halt
from readbudget.reactive.engine.interpreter import fewer_collections, lend_frames
from readbudget.reactive.engine.lines import LineEngine
from readbudget.reactive.engine.replicas import Replicas
from readbudget.reactive.engine.scheduler import advance, has_work
from readbudget.reactive.engine.state import CURRENT, Engine, Settings
from readbudget.reactive.engine.transactions import Transaction
from readbudget.reactive.tracking import NO_ATTEMPT

if TYPE_CHECKING:
    from readbudget.reactive.engine.background import Background


class Cluster:
    def __init__(self, settings: Settings, actions: Actions, *, size: int = 1, lines: bool = False) -> None:
        self.settings = settings
        self.actions = actions
        self.engines: list[Engine] = [(LineEngine if lines else Engine)(self) for _ in range(size)]
        self.replicas = Replicas(self.engines)
        self.extra_frames = 0  # added to Python's recursion limit, for nested computeds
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
        token = CURRENT.set(self.engines[0])
        with _callers_loop_parked(), fewer_collections():
            try:
                yield
            except (KeyboardInterrupt, Halt):
                self.close()
                raise
            finally:
                CURRENT.reset(token)
                lend_frames(-self.extra_frames)
                self.extra_frames = 0
                for engine in self.engines:
                    engine.room = 0

    def settle(self, max_rounds: float = math.inf, after_round: Callable[[], None] | None = None) -> None:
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
        commits = []
        for engine in engines:
            CURRENT.set(engine)
            if advance(engine):
                assert engine.unconfirmed is not None
                commits.append(engine.unconfirmed)
        if commits:
            self._give_verdicts(commits)
        return bool(commits)

    def _give_verdicts(self, commits: list[Transaction]) -> None:
        replicas = self.replicas
        accepted = []
        for commit in commits:
            job = commit.job
            assert job is not None
            if job.expectation is not None and job.expectation.conflicts:
                job.expectation.conflicts -= 1
                job.refused(commit.engine, commit)
            elif replicas.several and not replicas.accept(commit):
                job.refused(commit.engine, commit)
            else:
                accepted.append(commit)
        if replicas.several:
            replicas.spread()
        for commit in accepted:
            commit.confirm()
            assert commit.job is not None
            commit.job.confirmed(commit.value)

    def _busy(self) -> bool:
        return any(map(has_work, self.engines)) or bool(self._background and self._background.tasks)

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        for engine in self.engines:
            engine.attempt = engine.stamp = engine.reads = NO_ATTEMPT
            if engine.unconfirmed is not None:
                engine.unconfirmed.abandon()
        if self._background is not None:
            self._background.close()


def _callers_loop_parked() -> contextlib.AbstractContextManager[None]:
    if "asyncio" not in sys.modules:
        return contextlib.nullcontext()
    from readbudget.reactive.engine.event_loop import parked

    return parked()
