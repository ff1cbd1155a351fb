"""Attempts that run once, from their start to their record: handlers, edits, assertions and the test itself."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any

from readbudget.errors import Abort
from readbudget.measurement.records import ABORTED, COMMITTED, ERROR, REJECTED
from readbudget.reactive.engine import validators
from readbudget.reactive.engine.caps import STOPS, admit, endless
from readbudget.reactive.engine.graph import Reaction, end_owned
from readbudget.reactive.engine.refresh import publish
from readbudget.reactive.engine.state import Engine
from readbudget.reactive.store.intake import check_no_lost_writes
from readbudget.reactive.store.journal import revert
from readbudget.reactive.tracking import NO_ATTEMPT, Change, Place, Source

if TYPE_CHECKING:
    from readbudget.reactive.engine.jobs import Job

_WRITERS = frozenset({"instantiate", "event", "edit", "call"})
_MAY_ABORT = frozenset({"preflight", "event", "edit"})


class Leftovers:
    """What a body leaves for the end of its attempt: cells to validate, events to queue, and untracked reads."""

    __slots__ = ("body_ended_at", "events", "untracked", "validators")

    def __init__(self) -> None:
        self.body_ended_at: int | None = None  # the meter's count, once a reaction's body has returned
        self.untracked: set[Place] = set()  # documents
        self.events: list[Job] = []
        self.validators: list[validators.Validator] = []

    def validate(self) -> None:
        for validator in self.validators:
            validator.call_if_stale()

    def queue_events(self, engine: Engine) -> None:
        engine.events += self.events
        if len(engine.events) > engine.cluster.settings.max_attempts:
            raise endless(engine, [job.action for job in self.events])

    def finish(self, engine: Engine) -> None:
        """For a reaction, which writes nothing and so needs no verdict."""
        self.body_ended_at = engine.accesses
        self.validate()
        self.queue_events(engine)


def leftovers_of(attempt: Any) -> Leftovers:
    if attempt.leftovers is None:
        attempt.leftovers = Leftovers()
    leftovers: Leftovers = attempt.leftovers
    return leftovers


class Transaction:
    """One attempt. After `run` it is over, unless it is `engine.unconfirmed` and waits for storage's verdict."""

    __slots__ = (
        "accesses",
        "action",
        "body_accesses",
        "cause",
        "changes",
        "engine",
        "error",
        "hops",
        "job",
        "kind",
        "leftovers",
        "log",
        "may_write",
        "number",
        "outcome",
        "owned",
        "reads",
        "seconds",
        "tracks",
        "validated",
        "value",
    )

    def __init__(self, engine: Engine, action: int, cause: str = "", job: Job | None = None) -> None:
        self.engine = engine
        self.action = action
        self.cause = cause
        self.job = job
        kind = self.kind = engine.actions.kinds[action]
        self.may_write = kind in _WRITERS
        # An assertion shows what it read; a commit among replicas is checked against what it read.
        self.tracks = engine.cluster.replicas.several if self.may_write else kind == "assertion"
        self.reads: list[Source] = []
        self.changes: list[Change] = []  # the writes that have been published
        self.validated: list[validators.Validator] = []
        self.owned: list[Reaction] | None = None
        self.leftovers: Leftovers | None = None
        self.value: Any = None
        self.error: BaseException | None = None

    @property
    def may_send(self) -> bool:
        return self.may_write and self.kind != "call"

    def describe(self) -> str:
        return self.engine.actions.subject(self.action)

    def run(self, fn: Callable[[], Any]) -> None:
        engine = self.engine
        if engine.started >= engine.watch_from:
            admit(engine, self.action)
        self.log = engine.log
        self.number = engine.stamp = engine.started = engine.started + 1
        engine.attempt, engine.reads = self, self.reads
        engine.accesses = engine.hops = 0
        if self.may_write and self.tracks:
            engine.dropped_edges = {}
        began = perf_counter()
        failure = ERROR
        try:
            try:
                self.value = fn()
            finally:
                self.body_accesses = engine.accesses
            if engine.copies:
                check_no_lost_writes(engine)
            failure = REJECTED
            self._prepare()
        except BaseException as error:
            self.error = error
            self.outcome = ABORTED if isinstance(error, Abort) and self.kind in _MAY_ABORT else failure
        self.seconds = perf_counter() - began
        self.accesses, self.hops = engine.accesses, engine.hops
        engine.attempt = engine.stamp = engine.reads = NO_ATTEMPT
        if engine.published:
            self.changes, engine.published = engine.published, []
        if engine.copies:
            engine.copies = {}
        if isinstance(self.error, STOPS):
            # The runtime is closing, and an interrupt may have cut a write in two: there is nothing to go back to.
            self._record(ERROR)
            raise self.error
        if self.error is not None:
            self.undo(self.outcome)
        elif self.may_write:
            engine.unconfirmed = self
        else:
            self.confirm()

    def _prepare(self) -> None:
        engine = self.engine
        if self.leftovers is not None:
            self.leftovers.validate()
        if engine.has_validators and (engine.unpublished or engine.published):
            validators.validate_writes(engine, self.validated)
        elif engine.unpublished:
            publish(engine)

    def confirm(self) -> None:
        self._record(COMMITTED)
        if self.validated:
            validators.accept(self.validated)
        if self.leftovers is not None:
            self.leftovers.queue_events(self.engine)

    def undo(self, outcome: int) -> None:
        """Writes that were never published cancel out against their inverses, and mark nothing."""
        engine = self.engine
        self._record(outcome)
        end_owned(self)
        revert(self.changes + engine.unpublished)
        publish(engine)
        engine.published = []
        if engine.has_validators:
            validators.restore(engine, self.validated)

    def _record(self, outcome: int) -> None:
        self.outcome = outcome
        self.engine.unconfirmed = self.engine.dropped_edges = None
        if self.log is not None:
            reads = self.reads
            self.log += (
                self.number,
                0,
                self.action,
                outcome,
                self.job.retry if self.job else 0,
                self.accesses,
                self.body_accesses,
                self.hops,
                len({source.document for source in reads}) if len(reads) > 1 else len(reads),
                len(set(reads)) if self.kind == "assertion" else 0,
                self.cause,
                1,
                self.seconds,
            )

    def abandon(self) -> None:
        """The runtime is closing before the verdict."""
        self._record(ERROR)
