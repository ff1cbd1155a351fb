"""What one runtime holds. The other modules of the engine are the steps that act on it."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from readbudget.errors import PatternError
from readbudget.measurement.actions import Actions
from readbudget.reactive.store.leaves import SCALARS
from readbudget.reactive.store.snapshot import peek
from readbudget.reactive.tracking import NO_ATTEMPT, Change, Meter, Source

if TYPE_CHECKING:
    from readbudget.reactive.engine.cluster import Cluster
    from readbudget.reactive.engine.graph import Reaction
    from readbudget.reactive.engine.jobs import Job
    from readbudget.reactive.engine.transactions import Transaction

# What the scheduler lets run. An owner is rerun ahead of what it owns only if its own phase has come,
# which for a validator it never does.
ON_DEMAND, RENDERS, EFFECTS, COMMITS = range(4)


@dataclass(frozen=True)
class Settings:
    timeout: float = 60
    max_attempts: int = 2_000_000
    check_idempotency: bool = False
    allow_network: bool = False
    fetch_mocks: Mapping[str, object] = field(default_factory=dict)


@dataclass(slots=True)
class Failure:
    """An error that nothing caught. Repeats from the same action are counted, not kept."""

    action: int
    error: BaseException
    verb: str = "raised"
    times: int = 1


class Engine(Meter):
    __slots__ = (
        "actions",
        "cluster",
        "created",
        "demanded",
        "depth",
        "dropped_edges",
        "edits",
        "effects",
        "events",
        "failures",
        "has_validators",
        "log",
        "outer",
        "phase",
        "published",
        "rechecks",
        "renders",
        "retry",
        "room",
        "started",
        "unconfirmed",
        "validators",
        "validators_read_computeds",
        "watch_from",
        "watched",
    )

    attempt: Any  # a Reaction, a Transaction or NO_ATTEMPT

    def __init__(self, cluster: Cluster) -> None:
        super().__init__()
        self.cluster = cluster
        self.actions: Actions = cluster.actions
        self.log: list[Any] | None = None  # the values of an AttemptLog; None while accounting is off
        self.failures: dict[tuple[int, type], Failure] = {}
        self.started = 0  # attempts so far
        self.created = 0  # cells and reactions so far
        self.demanded: dict[int, bool] = {}  # for each computed's action, whether any of them ever ran
        self.rechecks = cluster.settings.check_idempotency

        self.outer: Any = NO_ATTEMPT  # the attempt that the reactions now running are inside
        self.phase = ON_DEMAND
        self.renders: list[Reaction] = []
        self.effects: list[Reaction] = []
        self.validators: list[Reaction] = []
        self.has_validators = self.validators_read_computeds = False  # only for speed
        self.published: list[Change] = []  # the open transaction's writes whose readers are marked
        self.retry: Job | None = None
        self.events: deque[Job] = deque()
        self.edits: deque[Job] = deque()
        self.unconfirmed: Transaction | None = None
        # Edges removed since the open commit began, when there are replicas: a conflict can pass along them.
        self.dropped_edges: dict[Source, list[Reaction]] | None = None

        self.depth = 0  # computeds that are running, each demanded by the last
        # Only past these marks, of depth and of attempts, does work go through the checks of `limits`.
        self.room = 0
        self.watch_from = 0
        self.watched: list[int] = []

    def resume_at(self, accesses: int) -> None:
        """Go back to the count of an attempt that others have interrupted."""
        self.accesses = accesses

    def fail(self, action: int, error: BaseException, verb: str = "raised") -> None:
        failure = self.failures.get((action, type(error)))
        if failure is None:
            if any(type(argument) not in SCALARS for argument in error.args):
                error.args = peek(error.args)  # a view could not be shown once its transaction is over
            self.failures[action, type(error)] = Failure(action, error, verb)
        else:
            failure.times += 1

    def take_failures(self) -> list[Failure]:
        failures = list(self.failures.values())
        self.failures.clear()
        return failures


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
