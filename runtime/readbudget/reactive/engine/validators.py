"""Validators: the reads of commit preparation, which belong to the attempt that is committing."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any

from readbudget.reactive.engine.graph import (
    CHECK,
    CLEAN,
    DIRTY,
    Reaction,
    adopt,
    downstream,
    end_owned,
    mark,
    observers_of,
    rewire,
)
from readbudget.reactive.engine.refresh import publish, refresh
from readbudget.reactive.engine.results import is_false, refuse_unrun
from readbudget.reactive.engine.state import COMMITS, Engine
from readbudget.reactive.store.nodes import Root, hand
from readbudget.reactive.tracking import Source


class Validator(Reaction):
    __slots__ = ("accepted_reads", "root", "validate")

    def __init__(self, engine: Engine, root: Root, validate: Callable[[Any], object]) -> None:
        super().__init__(engine, self._check, 0, root.document)
        self.root = root
        self.validate = validate
        self.phase, self.queue = COMMITS, engine.validators
        self.accepted_reads: list[Source] = [root]  # what it read of the state that an undo goes back to
        engine.has_validators = True
        tether = Reaction(engine, tuple, 0, root.document)
        tether.on_end = self._keep_to_its_cell
        adopt(engine.attempt, tether)

    def _keep_to_its_cell(self) -> tuple[()]:
        """The run that made the cell has ended. The cell may live on, but must not get in the way of other writes."""
        self.accepted_reads = [source for source in self.accepted_reads if source.document is self.document]
        rewire(self, self.accepted_reads)
        self.state = CLEAN
        return ()

    def describe(self) -> str:
        return f"The validator of `{self.document.label}`"

    def _check(self) -> None:
        answer = self.validate(hand(self.engine, self.document, self.root.value))
        if is_false(refuse_unrun(answer)):
            raise ValueError(f"{self.describe()} returned False.")

    def call_if_stale(self) -> None:
        refresh((source for source in self.upstream if self.state == CHECK), self.engine)
        if self.state == DIRTY:
            self.run()
        self.state = CLEAN

    def run(self) -> None:
        engine = self.engine
        end_owned(self)
        outer, stamp, outer_reads = engine.attempt, engine.stamp, engine.reads
        self.action, self.number = outer.action, outer.number
        reads: list[Source] = [self.root]
        engine.attempt, engine.stamp, engine.reads = self, object(), reads
        try:
            self.fn()
        finally:
            engine.attempt, engine.stamp, engine.reads = outer, stamp, outer_reads
            rewire(self, reads)
            self.state = CLEAN
            engine.validators_read_computeds |= bool(self.upstream)
            if outer.may_write:
                outer.validated.append(self)
            else:
                self.accepted_reads = reads


def validate_writes(engine: Engine, called: list[Validator]) -> None:
    """Call each validator that read something written, even if the write changed nothing, and then publish.

    Publishing comes last, so that a rejected commit reruns nothing. Only a validator that reads a computed forces it
    sooner. None is called twice: `called` has those of the cells that this attempt created.
    """
    changes = engine.published + engine.unpublished
    written = list({source: None for change in changes for source in change[0]._touched_(change)})
    for source in written:
        mark([reader for reader in observers_of(source) if type(reader) is Validator], "")
    if engine.validators_read_computeds and any(type(reader) is Validator for reader in _through_computeds(written)):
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


def _through_computeds(written: list[Source]) -> Iterator[Source]:
    computeds: list[Source] = [r for source in written for r in observers_of(source) if type(r) is not Validator]
    return downstream(computeds)


def accept(validated: Iterable[Validator]) -> None:
    for validator in validated:
        validator.accepted_reads = validator.reads or []


def restore(engine: Engine, validated: Iterable[Validator]) -> None:
    """After an undo, the state is again one that the validators have accepted."""
    for validator in validated:
        rewire(validator, validator.accepted_reads)
        engine.validators.append(validator)


def stand_down(engine: Engine) -> None:
    """Clear the marks that an undo or a remote commit left on validators, so that no later commit pays for them."""
    for validator in engine.validators:
        refresh(validator.upstream, engine)  # marks stop at a stale computed, so none may stay stale
        validator.state = CLEAN
    engine.validators.clear()
