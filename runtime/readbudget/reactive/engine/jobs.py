"""Jobs: the writing work that waits in a queue, and is tried again when storage refuses its commit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from readbudget.errors import Abort, ConflictError
from readbudget.measurement.records import CONFLICT, REJECTED
from readbudget.reactive.engine.graph import end_owned
from readbudget.reactive.engine.results import is_false, refuse_unrun
from readbudget.reactive.engine.state import Engine
from readbudget.reactive.engine.transactions import Transaction

RETRIES = 5


@dataclass(slots=True)
class Expectation:
    """What a step has asked of its own event."""

    conflicts: int = 0  # commits that storage has still to refuse
    raises: tuple[type[BaseException], ...] = ()
    raised: bool = False


class Job:
    __slots__ = ("action", "cause", "expectation", "fn", "retries", "retry")

    def __init__(
        self,
        action: int,
        fn: Callable[[], Any],
        cause: str = "",
        expectation: Expectation | None = None,
        retries: int = RETRIES,
    ) -> None:
        self.action = action
        self.fn = fn
        self.cause = cause
        self.expectation = expectation
        self.retries = retries
        self.retry = 0

    def start(self, engine: Engine) -> None:
        transaction = Transaction(engine, self.action, self.cause, self)
        transaction.run(self.body)
        if transaction.error is not None:
            self.failed(engine, transaction.error, transaction.outcome == REJECTED)

    def body(self) -> Any:
        return self.fn()

    def refused(self, engine: Engine, transaction: Transaction) -> None:
        transaction.undo(CONFLICT)
        if self.retry < self.retries:
            self.retry += 1
            self.cause = "a conflict"
            engine.retry = self
        else:
            message = f"Storage refused the commit {self.retry + 1} times. Read and write less that others change."
            self.failed(engine, ConflictError(message), rejected=False)

    def confirmed(self, value: Any) -> None:
        pass

    def failed(self, engine: Engine, error: BaseException, rejected: bool) -> None:
        if self.expectation is not None and isinstance(error, self.expectation.raises):
            self.expectation.raised = True
        elif not isinstance(error, Abort) or engine.actions.kinds[self.action] not in ("event", "edit"):
            engine.fail(self.action, error, "was rejected by a validator, with" if rejected else "raised")


class Call(Job):
    """A job whose caller wants to know how it went."""

    __slots__ = ("error", "value")

    def __init__(self, action: int, fn: Callable[[], Any]) -> None:
        super().__init__(action, fn, retries=0)
        self.value: Any = None
        self.error: BaseException | None = None

    def confirmed(self, value: Any) -> None:
        self.value = value

    def failed(self, engine: Engine, error: BaseException, rejected: bool) -> None:
        self.error = error
        super().failed(engine, error, rejected)


class Event(Job):
    __slots__ = ("background", "preflight")

    preflight: tuple[int, Callable[[], object]] | None
    background: bool  # its handler is an `async def`

    def start(self, engine: Engine) -> None:
        if self.preflight is not None and not self.retry and not self._passes(engine, *self.preflight):
            return
        if self.background:
            engine.cluster.background().spawn(engine, self)
        else:
            Job.start(self, engine)

    def body(self) -> None:
        refuse_unrun(self.fn())

    def _passes(self, engine: Engine, action: int, preflight: Callable[[], object]) -> bool:
        check = Transaction(engine, action, self.cause)
        check.run(lambda: not is_false(refuse_unrun(preflight())))
        end_owned(check)
        if check.error is not None:
            self.failed(engine, check.error, check.outcome == REJECTED)
        return check.error is None and bool(check.value)
