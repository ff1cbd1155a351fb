"""The two caps that stop runaway work: on the attempts in one interval, and on how deep computeds nest."""

from collections import Counter
from collections.abc import Iterable

from readbudget.errors import PatternError
from readbudget.interpreter.frames import stack_depth
from readbudget.interpreter.recursion import SpareFrames

MOST_NESTED = 1000
_LEVELS_BETWEEN_CHECKS = 25
_LOOP_SAMPLE = 200  # how many of the last attempts are kept, to name the loop


class Halt(BaseException):
    """Unwinds every attempt in progress. It is no Exception, so that the user's `except Exception` lets it by."""

    def __init__(self, participant: int, message: str) -> None:
        super().__init__(message)
        self.participant = participant


STOPS = (KeyboardInterrupt, Halt)
"""What ends a run. Anything else that user code raises, `SystemExit` too, is that code's failure."""


class AttemptCap:
    """`max_attempts`, for one participant. For speed, only attempts numbered above `unwatched` go through `admit`."""

    def __init__(self, most: int, participant: int) -> None:
        self._most = most
        self.participant = participant
        self._sampled = min(most, _LOOP_SAMPLE)
        self.restart(0)

    def restart(self, started: int) -> None:
        """Allow the full number again, after the `started` attempts so far."""
        self.unwatched = started + self._most - self._sampled
        self._last: list[str] = []

    def admit(self, name: str) -> None:
        if len(self._last) >= self._sampled:
            raise self.reached(self._last)
        self._last.append(name)

    def admit_task(self, started: int, name: str) -> None:
        """A task is no attempt, but tasks too can start each other for ever."""
        if started >= self.unwatched:
            self.admit(name)
        self.unwatched -= 1

    def reached(self, names: Iterable[str]) -> Halt:
        commonest = ", ".join(f"`{name}`" for name, _ in Counter(names).most_common(6))
        return Halt(
            self.participant,
            f"Work was still going on at max_attempts ({self._most:,}). The last attempts ran {commonest}. "
            "End that loop, or raise max_attempts if the work is finite.",
        )


class Nesting:
    """How many computeds are running, each demanded by the last. Going deeper than `allowed` takes a `deepen`."""

    def __init__(self) -> None:
        self.depth = self.allowed = 0
        self._spare = SpareFrames()

    def deepen(self, name: str) -> None:
        if self.depth >= MOST_NESTED:
            raise PatternError(
                f"Computeds are nested more than {MOST_NESTED:,} deep at `{name}`. "
                "Shorten the chain, or read it from its start so that each link is cached before the next."
            )
        self.allowed = min(self.depth + _LEVELS_BETWEEN_CHECKS, MOST_NESTED)
        # Python's limit rises only by the frames that nesting has used, so it still stops runaway recursion.
        if self.depth and (frames := stack_depth()) > self._spare.lent:
            self._spare.lend(frames)

    def reset(self) -> None:
        self.allowed = 0
        if self._spare.lent:
            self._spare.lend(0)
