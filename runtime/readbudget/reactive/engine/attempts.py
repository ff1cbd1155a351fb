"""Attempts: how code gets the meter and gives it back, and where its record and its errors go."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import perf_counter
from typing import NoReturn, cast

from readbudget.errors import PatternError
from readbudget.measurement.actions import Actions
from readbudget.reactive.engine.caps import AttemptCap, Halt
from readbudget.reactive.store import SCALARS, peek
from readbudget.reactive.tracking import NO_ATTEMPT, OUTSIDE_REMEDY, Meter, Reader, Source


@dataclass(slots=True)
class Suspended:
    """The meter as `suspend` found it."""

    attempt: Reader
    stamp: object
    reads: list[Source]
    outer: Reader
    hops: int
    accesses: int


INTERACTION: ContextVar[int] = ContextVar("readbudget_interaction", default=0)
"""On a live page, the number of the one that the work in progress follows from. Jobs and tasks inherit it."""


@dataclass(slots=True)
class Uncaught:
    """An error that nothing caught. Repeats from the same action are counted, not kept."""

    action: int
    error: BaseException
    verb: str = "raised"
    times: int = 1
    interaction: int = field(default_factory=INTERACTION.get)


def call_each(callbacks: Iterable[Callable[[], object]]) -> None:
    for callback in list(callbacks):
        callback()


@dataclass(slots=True)
class _NoReads:
    """The list of reads between attempts. It refuses each, and tells its meter."""

    meter: AttemptMeter

    def append(self, source: Source) -> None:
        what = f"`{source.document.label}`" if source.document.label else "Stored data"
        message = f"{what} was read outside a transaction, where the read cannot be counted. {OUTSIDE_REMEDY}"
        self.meter.refuse(message)


@dataclass(slots=True, eq=False, repr=False)
class AttemptMeter(Meter):
    """Only `begin` and `enter` hand the meter over, and only `leave` gives it back."""

    actions: Actions
    cap: AttemptCap
    outer: Reader = NO_ATTEMPT  # the attempt that the reactions now being refreshed run inside
    log: list[object] | None = None  # the values of an AttemptLog; None while accounting is off
    clock: float = 0.0  # when the last run ended, or the refresh began: the next run is timed from then
    started: int = 0  # attempts so far
    threads_before: int = 0  # how many threads there were besides the main one, when its work began
    barred: dict[object, str] = field(default_factory=dict)  # threads that may not read, and what bars each
    uncaught: dict[tuple[int, type], Uncaught] = field(default_factory=dict)
    refusal: PatternError | None = None  # see `refuse`
    idle: Suspended = field(init=False)  # the meter between attempts

    def __post_init__(self) -> None:
        self.reads = cast(list[Source], _NoReads(self))
        self.idle = self.suspend()

    def suspend(self) -> Suspended:
        """What `leave` needs to give the meter back, whatever has it in between."""
        if self.walks:
            self.end_walks()
        if self.log is not None:
            self.clock = perf_counter()
        return Suspended(self.attempt, self.stamp, self.reads, self.outer, self.hops, self.accesses)

    def begin(self, attempt: Reader) -> None:
        """Give `attempt` its number, and the meter with nothing counted."""
        number = self.started + 1
        if number > self.cap.unwatched:
            self.cap.admit(self.actions.names[attempt.action])
        attempt.number = self.stamp = self.started = number
        self.attempt, self.reads = attempt, []
        self.accesses = self.hops = 0

    def enter(self, attempt: Reader) -> Suspended:
        """For code that has no record of its own: it reads as `attempt`, into a new list, and the count goes on."""
        suspended = self.suspend()
        self.attempt, self.stamp, self.reads = attempt, object(), []
        return suspended

    def leave(self, suspended: Suspended, charge: bool = False) -> None:
        """Give the meter back. What was suspended pays for the reads made meanwhile only with `charge`."""
        self.attempt, self.stamp, self.reads = suspended.attempt, suspended.stamp, suspended.reads
        self.outer = suspended.outer
        if not charge:
            self.hops, self.raw_accesses = suspended.hops, suspended.accesses

    def halt(self, message: str) -> Halt:
        return Halt(self.cap.participant, message)

    def fail(self, action: int, error: BaseException, verb: str = "raised") -> None:
        earlier = self.uncaught.get((action, type(error)))
        if earlier is None:
            if any(type(argument) not in SCALARS for argument in error.args):
                error.args = peek(error.args)  # a view could not be shown once its transaction is over
            self.uncaught[action, type(error)] = Uncaught(action, error, verb)
        else:
            earlier.times += 1

    def refuse(self, message: str) -> NoReturn:
        """Raise for an access that cannot be counted. The work fails even if the error is caught, or ends a thread."""
        error = PatternError(message)
        if self.thread is not None and self.refusal is None:
            self.refusal = error
        raise error

    def take_uncaught(self) -> list[Uncaught]:
        if self.refusal is not None and not self.uncaught:
            self.fail(0, self.refusal, "went on after")  # action 0 is the test itself
        uncaught, self.uncaught, self.refusal = self.uncaught, {}, None
        return list(uncaught.values())
