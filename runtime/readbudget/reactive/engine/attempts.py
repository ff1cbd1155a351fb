"""Attempts: how code gets the meter and gives it back, and where its record and its errors go."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from readbudget.measurement.actions import Actions
from readbudget.reactive.engine.caps import AttemptCap
from readbudget.reactive.store import SCALARS, peek
from readbudget.reactive.tracking import NO_ATTEMPT, Meter, Place, Source

Suspended = tuple[Any, object, list[Source], Any, int, int]
"""The meter as `suspend` found it: attempt, stamp, reads, outer, hops and accesses."""
IDLE: Suspended = NO_ATTEMPT, NO_ATTEMPT, NO_ATTEMPT, NO_ATTEMPT, 0, 0


@dataclass(slots=True)
class Uncaught:
    """An error that nothing caught. Repeats from the same action are counted, not kept."""

    action: int
    error: BaseException
    verb: str = "raised"
    times: int = 1


@dataclass(slots=True)
class Deferred:
    """What a body has put off until the end of its attempt. Most attempts have none."""

    checks: list[Callable[[], None]] = field(default_factory=list)  # called before the commit, which they may reject
    sends: list[Callable[[], None]] = field(default_factory=list)  # called once it is confirmed
    untracked: set[Place] = field(default_factory=set)  # documents that it read without depending on them


def deferred_by(attempt: Any) -> Deferred:
    if attempt.deferred is None:
        attempt.deferred = Deferred()
    deferred: Deferred = attempt.deferred
    return deferred


def call_each(callbacks: list[Callable[[], None]]) -> None:
    for callback in callbacks:
        callback()


class AttemptMeter(Meter):
    """Only `begin` and `enter` hand the meter over, and only `leave` gives it back."""

    __slots__ = ("actions", "cap", "log", "outer", "started", "uncaught")

    attempt: Any  # a Reaction, a Transaction or NO_ATTEMPT

    def __init__(self, actions: Actions, cap: AttemptCap) -> None:
        super().__init__()
        self.actions = actions
        self.cap = cap
        self.log: list[Any] | None = None  # the values of an AttemptLog; None while accounting is off
        self.started = 0  # attempts so far
        self.outer: Any = NO_ATTEMPT  # the attempt that the reactions now being refreshed run inside
        self.uncaught: dict[tuple[int, type], Uncaught] = {}

    def suspend(self) -> Suspended:
        """What `leave` needs to give the meter back, whatever has it in between."""
        return self.attempt, self.stamp, self.reads, self.outer, self.hops, self.accesses

    def begin(self, attempt: Any) -> None:
        """Give `attempt` its number, and the meter with nothing counted."""
        number = self.started + 1
        if number > self.cap.unwatched:
            self.cap.admit(self.actions.names[attempt.action])
        attempt.number = self.stamp = self.started = number
        self.attempt, self.reads = attempt, []
        self.accesses = self.hops = 0

    def enter(self, attempt: Any) -> Suspended:
        """For code that has no record of its own: it reads as `attempt`, into a new list, and the count goes on."""
        suspended = self.suspend()
        self.attempt, self.stamp, self.reads = attempt, object(), []
        return suspended

    def leave(self, suspended: Suspended, charge: bool = False) -> None:
        """Give the meter back. What was suspended pays for the reads made meanwhile only with `charge`."""
        self.attempt, self.stamp, self.reads, self.outer, hops, accesses = suspended
        if not charge:
            self.hops, self.accesses = hops, accesses

    def fail(self, action: int, error: BaseException, verb: str = "raised") -> None:
        earlier = self.uncaught.get((action, type(error)))
        if earlier is None:
            if any(type(argument) not in SCALARS for argument in error.args):
                error.args = peek(error.args)  # a view could not be shown once its transaction is over
            self.uncaught[action, type(error)] = Uncaught(action, error, verb)
        else:
            earlier.times += 1

    def take_uncaught(self) -> list[Uncaught]:
        uncaught, self.uncaught = self.uncaught, {}
        return list(uncaught.values())
