"""Validators: the reads of commit preparation, which belong to the attempt that is committing."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

from readbudget.engine.graph import CHECK, CLEAN, Reaction, end_owned, mark, observers_of, rewire
from readbudget.engine.reactions import refuse_unrun
from readbudget.engine.refresh import refresh
from readbudget.engine.state import Engine
from readbudget.store.nodes import Root, hand
from readbudget.tracking import Change, Source


def is_false(value: object) -> bool:
    """False, or NumPy's."""
    return is_boolean(value) and not value


def is_boolean(value: object) -> bool:
    kind = type(value)
    return kind is bool or (kind.__module__ == "numpy" and kind.__name__ in ("bool", "bool_"))


class Validator(Reaction):
    __slots__ = ("accepted_reads", "root", "validate")

    def __init__(self, engine: Engine, root: Root, validate: Callable[[Any], object]) -> None:
        super().__init__(engine, self._check, 0, root.document)
        self.root = root
        self.validate = validate
        self.queue = engine.validators
        self.accepted_reads: list[Source] = [root]  # what it read of the state that an undo goes back to
        engine.has_validators = True

    def describe(self) -> str:
        return f"The validator of `{self.document.label}`"

    def _check(self) -> None:
        answer = self.validate(hand(self.engine, self.document, self.root.value))
        refuse_unrun(answer)
        if is_false(answer):
            raise ValueError(f"{self.describe()} returned False.")

    def run(self) -> None:
        engine = self.engine
        end_owned(self)
        outer, stamp, outer_reads = engine.attempt, engine.stamp, engine.reads
        self.action, self.number, self.depth = outer.action, outer.number, outer.depth
        reads: list[Source] = [self.root]
        engine.attempt, engine.stamp, engine.reads = self, object(), reads
        try:
            self.fn()
        finally:
            engine.attempt, engine.stamp, engine.reads = outer, stamp, outer_reads
            rewire(self, reads)
            self.state = CLEAN
            if outer.may_write:
                outer.validated.append(self)
            else:
                self.accepted_reads = reads


def validate_writes(engine: Engine, changes: list[Change]) -> None:
    """Call each validator that read something written, even if the write changed nothing."""
    for source in {source: None for change in changes for source in change[0]._touched_(change)}:
        mark([reader for reader in observers_of(source) if type(reader) is Validator], "")
    engine.validators.sort(key=attrgetter("serial"))
    for validator in engine.validators:
        if validator.state:
            refresh(validator)
    engine.validators.clear()


def accept(validated: Iterable[Validator]) -> None:
    for validator in validated:
        validator.accepted_reads = validator.reads or []


def restore(engine: Engine, validated: Iterable[Validator]) -> None:
    """After an undo, the state is again one that the validators have accepted."""
    for validator in validated:
        rewire(validator, validator.accepted_reads)
    waiting = dict.fromkeys([*engine.validators, *validated])
    engine.validators.clear()
    for reaction in waiting:
        # Marks stop at a stale computed, so a validator that read one has to stay in the queue.
        reaction.state = CHECK if any(source.state for source in reaction.upstream) else CLEAN
        if reaction.state:
            engine.validators.append(reaction)
