"""Jobs: the writing work that waits in a queue, and is tried again when storage refuses its commit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from readbudget.errors import Abort, ConflictError, PatternError
from readbudget.measurement.records import CONFLICT, REJECTED
from readbudget.reactive.engine.answers import answer_of, refuse_unrun
from readbudget.reactive.engine.attempts import INTERACTION
from readbudget.reactive.engine.graph import end_owned
from readbudget.reactive.engine.state import Engine
from readbudget.reactive.engine.transactions import Transaction

RETRIES = 5


@dataclass(slots=True)
class Expectation:
    """What a step has asked of its own event."""

    conflicts: int = 0  # commits that storage has still to refuse
    raises: tuple[type[BaseException], ...] = ()
    raised: bool = False


@dataclass(slots=True, eq=False)
class Job:
    action: int
    fn: Callable[[], Any]
    cause: str = ""
    expectation: Expectation | None = None
    retries: int = RETRIES  # 0 for code that cannot be run a second time, such as the test function itself
    retry: int = 0
    value: Any = None  # once it is confirmed
    error: BaseException | None = None  # once it has failed, or been declined
    arguments: object = None  # their state before the first try, if that could meet a conflict
    interaction: int = field(default_factory=INTERACTION.get)

    def start(self, engine: Engine) -> None:
        INTERACTION.set(self.interaction)
        if not self.retry and (engine.replicated or (self.expectation is not None and self.expectation.conflicts)):
            self.arguments = self._state_of_arguments()
        transaction = Transaction(engine, self.action, self.cause, self.retry)
        transaction.run(self.body)
        if transaction.error is None:
            engine.unconfirmed = self, transaction
        else:
            self.failed(engine, transaction.error, transaction.outcome == REJECTED)

    def body(self) -> object:
        return self.fn()

    def refused(self, engine: Engine, transaction: Transaction) -> None:
        transaction.undo(CONFLICT)
        if self.retry >= self.retries:
            message = f"Storage refused the commit {self.retry + 1} times. Read and write less that others change."
            self.failed(engine, ConflictError(message), rejected=False)
        elif self._state_of_arguments() != self.arguments:
            message = (
                "It changed or used up an argument, so it cannot be tried again after a conflict. "
                "Pass a list in place of an iterator, and change only a copy of an argument."
            )
            self.failed(engine, PatternError(message), rejected=False)
        else:
            self.retry += 1
            self.cause = "a conflict"
            engine.retry = self

    def _state_of_arguments(self) -> object:
        from readbudget.reactive.engine.arguments import state_of_arguments  # few runs need pickle

        return state_of_arguments(self.fn)

    def confirmed(self, value: object) -> None:
        self.value = value

    def failed(self, engine: Engine, error: BaseException, rejected: bool) -> None:
        self.error = error
        if self.expectation is not None and isinstance(error, self.expectation.raises):
            self.expectation.raised = True
            if error is engine.refusal:
                engine.refusal = None
        elif not isinstance(error, Abort) or engine.actions.kinds[self.action] not in ("event", "edit"):
            self.blame(engine, error, "was rejected by a validator, with" if rejected else "raised")

    def blame(self, engine: Engine, error: BaseException, verb: str) -> None:
        INTERACTION.set(self.interaction)
        engine.fail(self.action, error, verb)


class Preflight(NamedTuple):
    action: int
    check: partial[object]


@dataclass(slots=True, eq=False)
class Event(Job):
    preflight: Preflight | None = None
    background: bool = False  # its handler is an `async def`

    def start(self, engine: Engine) -> None:
        INTERACTION.set(self.interaction)
        if self.preflight is not None and not self.retry and not self._passes(engine, *self.preflight):
            self.error = self.error or Abort()
        elif self.background:
            engine.cluster.background().spawn(engine, self)
        else:
            Job.start(self, engine)

    def body(self) -> None:
        if (value := self.fn()) is not None:
            refuse_unrun(value)

    def _passes(self, engine: Engine, action: int, preflight: partial[object]) -> bool:
        check = Transaction(engine, action, self.cause)
        check.run(lambda: bool(answer_of(preflight.func, *preflight.args, **preflight.keywords)))
        end_owned(check)
        if check.error is not None:
            self.failed(engine, check.error, check.outcome == REJECTED)
        return check.error is None and bool(check.value)
