"""The engine of one runtime: its graph, its queues of jobs, and the order in which their work is done."""

from __future__ import annotations

from collections import deque
from contextvars import ContextVar
from typing import TYPE_CHECKING

from readbudget.errors import PatternError
from readbudget.reactive.engine.caps import AttemptCap
from readbudget.reactive.engine.graph import EFFECTS, RENDERS, Graph
from readbudget.reactive.engine.refresh import flush, flush_gates
from readbudget.reactive.engine.strays import FIRST_BATCH, free_strays
from readbudget.reactive.engine.transactions import Transaction
from readbudget.reactive.engine.validators import unmark_validators
from readbudget.reactive.store import drop_unread_sources
from readbudget.reactive.tracking import NO_ATTEMPT

if TYPE_CHECKING:
    from readbudget.reactive.engine.cluster import Cluster
    from readbudget.reactive.engine.jobs import Job


class Engine(Graph):
    def __init__(self, cluster: Cluster, participant: int) -> None:
        cap = AttemptCap(cluster.settings.max_attempts, participant)
        super().__init__(cluster.actions, cap, rechecks=cluster.settings.check_idempotency, replicated=cluster.size > 1)
        self.cluster = cluster
        self.participant = participant  # its position in the cluster
        self.events: deque[Job] = deque()
        self.edits: deque[Job] = deque()  # of async work
        self.most_strays = FIRST_BATCH
        self.retry: Job | None = None
        self.unconfirmed: tuple[Job, Transaction] | None = None  # the commit that waits for storage's verdict

    def advance(self) -> bool:
        """Run until a commit waits for storage's verdict (True), or nothing is left but async work (False)."""
        while True:
            if self.render_gates:
                flush_gates(self, self.render_gates, RENDERS)
            elif self.renders:
                flush(self, self.renders, RENDERS)
            elif self.unconfirmed is not None:
                return True
            elif self.validators:
                unmark_validators(self)
            elif self.retry is not None:
                job, self.retry = self.retry, None
                job.start(self)
            elif self.effect_gates:
                flush_gates(self, self.effect_gates, EFFECTS)
            elif self.effects:
                flush(self, self.effects, EFFECTS)
            elif self.events:
                self.events.popleft().start(self)
            elif self.edits:
                self.edits.popleft().start(self)
            elif self.crowded:
                drop_unread_sources(self)
            elif len(self.strays) > self.most_strays:
                self.most_strays = free_strays(self)
            else:
                return False

    def has_work(self) -> bool:
        marked = self.renders or self.effects or self.render_gates or self.effect_gates
        return bool(marked or self.retry or self.events or self.edits)

    def queue_event(self, event: Job) -> None:
        """For events that events send, which could fill the memory long before `max_attempts` of them have run."""
        self.events.append(event)
        if len(self.events) > self.cluster.settings.max_attempts:
            raise self.cap.reached(self.actions.names[job.action] for job in self.events)


CURRENT: ContextVar[Engine | None] = ContextVar("readbudget_engine", default=None)


def running_engine(what: str) -> Engine:
    """The engine whose attempt is in progress, for creating `what` in it."""
    engine = CURRENT.get()
    if engine is None or engine.attempt is NO_ATTEMPT:
        raise PatternError(
            f"{what} was called outside a transaction. Call it inside a @patterntest function, or in a pattern that "
            "one calls; in async code, inside `await edit_with_retry(fn)`."
        )
    return engine
