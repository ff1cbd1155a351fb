"""Attempts that run once, from their start to their record: handlers, edits, assertions and the test itself."""

import weakref
from collections.abc import Callable
from time import perf_counter

from readbudget.errors import Abort
from readbudget.measurement.records import ABORTED, COMMITTED, ERROR, REJECTED
from readbudget.reactive.engine.attempts import call_each
from readbudget.reactive.engine.caps import STOPS
from readbudget.reactive.engine.edges import rewire
from readbudget.reactive.engine.graph import ON_DEMAND, Graph, Reaction, end_owned
from readbudget.reactive.engine.refresh import publish
from readbudget.reactive.engine.validators import Validator, validate_writes
from readbudget.reactive.store import check_no_lost_writes, revert
from readbudget.reactive.tracking import Change, Deferred, Source

_WRITERS = frozenset({"instantiate", "event", "edit"})
_MAY_ABORT = frozenset({"preflight", "event", "edit"})


class Transaction:
    """One attempt. If it may write and `run` leaves no error, it is open until `confirm` or `undo`."""

    __slots__ = (
        *("engine", "kind", "log", "may_send", "may_write", "tracks"),
        *("changes", "deferred", "error", "owned", "reads", "validated", "value"),
        *("accesses", "action", "body_accesses", "cause", "link_hops", "number", "outcome", "retry", "seconds"),
    )

    number: int
    reads: list[Source]
    log: list[object] | None

    def __init__(self, engine: Graph, action: int, cause: str = "", retry: int = 0) -> None:
        self.engine = engine
        self.action = action
        self.cause = cause
        self.retry = retry
        kind = self.kind = engine.actions.kinds[action]
        self.may_write = self.may_send = kind in _WRITERS
        # An assertion shows what it read; a commit among replicas is checked against what it read.
        self.tracks = engine.replicated if self.may_write else kind == "assertion"
        self.changes: list[Change] = []  # the writes that have been published
        self.validated: list[Validator] = []
        self.owned: list[Reaction] | None = None
        self.deferred: Deferred | None = None
        self.value: object = None
        self.error: BaseException | None = None

    def describe(self) -> str:
        return self.engine.actions.subject(self.action)

    def run(self, fn: Callable[[], object]) -> None:
        engine = self.engine
        engine.begin(self)
        self.log, self.reads = engine.log, engine.reads
        if self.may_write and self.tracks:
            engine.dropped_edges = {}
        began = perf_counter()
        failure = ERROR
        try:
            try:
                self.value = fn()
            finally:
                self.body_accesses = engine.accesses
            if engine.before_commit and self.may_write:
                calls, engine.before_commit = engine.before_commit, []
                call_each(calls)
            if self.deferred is not None:
                call_each(self.deferred.inspections.values())
            if engine.copies:
                check_no_lost_writes(engine)
            failure = REJECTED
            if self.deferred is not None:
                call_each(self.deferred.checks)
            if engine.has_validators and (engine.unpublished or engine.published):
                validate_writes(engine, self.validated)
            elif engine.unpublished:
                publish(engine)
        except BaseException as error:
            self.error = error
            self.outcome = ABORTED if isinstance(error, Abort) and self.kind in _MAY_ABORT else failure
        self.seconds = perf_counter() - began
        self.accesses, self.link_hops = engine.accesses, engine.hops
        engine.leave(engine.idle)
        engine.before_write = None
        if engine.published:
            self.changes, engine.published = engine.published, []
        if engine.copies:
            engine.copies = {}
        if self.error is None:
            if not self.may_write:
                self.confirm()
        elif isinstance(self.error, STOPS):
            # The runtime is closing, and an interrupt may have cut a write in two: there is nothing to go back to.
            self.record(ERROR)
            raise self.error
        else:
            self.undo(self.outcome)

    def confirm(self) -> None:
        self.record(COMMITTED)
        if self.owned and self.kind != "instantiate":
            self.engine.strays += [weakref.ref(node) for node in self.owned if node.phase == ON_DEMAND]
        for validator in self.validated:
            validator.accepted_reads = validator.reads or []
        if self.deferred is not None:
            call_each(self.deferred.sends)

    def undo(self, outcome: int) -> None:
        """Writes that were never published cancel out against their inverses, and mark nothing."""
        engine = self.engine
        self.record(outcome)
        end_owned(self)
        revert(self.changes + engine.unpublished)
        publish(engine)
        engine.published = []
        for validator in self.validated:  # the state is again one that it has accepted
            rewire(validator, validator.accepted_reads)
            engine.validators.append(validator)

    def record(self, outcome: int) -> None:
        self.outcome = outcome
        self.engine.dropped_edges = None
        if self.log is not None:
            reads = self.reads
            # The fields of a `Record`, which would take longer to make than all the rest of a small attempt.
            self.log += (
                self.number,
                0,
                self.action,
                outcome,
                self.retry,
                self.accesses,
                self.body_accesses,
                self.link_hops,
                len({source.document for source in reads}) if len(reads) > 1 else len(reads),
                len(set(reads)) if self.kind == "assertion" else 0,
                self.cause,
                1,
                self.seconds,
            )
