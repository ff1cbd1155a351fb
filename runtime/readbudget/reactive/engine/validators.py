"""Validators: the reads of commit preparation, which belong to the attempt that is committing."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from readbudget.reactive.engine.answers import answer_of
from readbudget.reactive.engine.attempts import call_each
from readbudget.reactive.engine.edges import CLEAN, DIRTY, SUSPECT, downstream, mark, observers_of, rewire
from readbudget.reactive.engine.graph import COMMITS, Graph, Reaction, adopt, end_owned
from readbudget.reactive.engine.refresh import publish, refresh
from readbudget.reactive.store import Root, hand, preview, written_sources
from readbudget.reactive.tracking import Source


class Validator(Reaction):
    __slots__ = ("accepted_reads", "root", "validate")

    def __init__(self, engine: Graph, root: Root, validate: Callable[[Any], object]) -> None:
        super().__init__(engine, self._check, 0, root.document, COMMITS, engine.validators)
        self.root = root
        self.validate = validate
        self.accepted_reads: list[Source] = [root]  # what it read of the state that an undo goes back to
        engine.has_validators = True
        adopt(self)
        self.owner = None  # it ends with the run that made its cell, but never waits for that to rerun
        engine.deferred().checks.append(self.call_if_stale)

    def end(self) -> list[Reaction]:
        """The cell may outlive the run that made it. It is still validated, but must not block other writes."""
        self.accepted_reads = [source for source in self.accepted_reads if source.document is self.document]
        rewire(self, self.accepted_reads)
        self.state = CLEAN
        return []

    def describe(self) -> str:
        return f"The validator of `{self.document.label}`"

    def _check(self) -> None:
        answer = answer_of(self.validate, hand(self.engine, self.document, self.root.value))
        if not answer:
            raise ValueError(f"{self.describe()} returned {preview(answer)}, which is a no.")

    def call_if_stale(self) -> None:
        refresh((source for source in self.upstream if self.state == SUSPECT), self.engine)
        if self.state == DIRTY:
            self.run()
        self.state = CLEAN

    def run(self) -> None:
        engine = self.engine
        end_owned(self)
        outer: Any = engine.attempt  # one that may write is a `Transaction`
        self.action, self.number = outer.action, outer.number
        suspended = engine.enter(self)
        reads = engine.reads
        reads.append(self.root)
        try:
            self.fn()
            if self.deferred is not None:
                call_each(self.deferred.inspections.values())
        finally:
            self.deferred = None
            engine.leave(suspended, charge=True)
            rewire(self, reads)
            self.state = CLEAN
            engine.validators_read_computeds |= bool(self.upstream)
            if outer.may_write:
                outer.validated.append(self)
            else:
                self.accepted_reads = reads


def validate_writes(engine: Graph, called: list[Validator]) -> None:
    """Call each validator that read something written, even if the write changed nothing, and then publish.

    Publishing comes last, so that a rejected commit reruns nothing. Only a validator that reads a computed forces it
    sooner. None is called twice: `called` has those of the cells that this attempt created.
    """
    written = written_sources(engine.published + engine.unpublished)
    for source in written:
        mark([reader for reader in observers_of(source) if type(reader) is Validator], "")
    if engine.validators_read_computeds:
        computeds: list[Source] = [r for source in written for r in observers_of(source) if type(r) is not Validator]
        if any(type(reader) is Validator for reader in downstream(computeds)):
            publish(engine)
    done: set[Reaction] = set(called)
    engine.validators.sort(key=attrgetter("serial"))
    for validator in engine.validators:
        if type(validator) is Validator and validator not in done:
            done.add(validator)
            validator.call_if_stale()
    publish(engine)
    for validator in engine.validators:
        validator.state = CLEAN
    engine.validators.clear()


def unmark_validators(engine: Graph) -> None:
    """Clear the marks that an undo or a remote commit left on validators, so that no later commit pays for them."""
    for validator in engine.validators:
        refresh(validator.upstream, engine)  # a stale computed would not pass a later mark on to it
        validator.state = CLEAN
    engine.validators.clear()
