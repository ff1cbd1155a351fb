"""How far a count may move between two runs before that is a change. The baseline and `compare` share this rule."""

import functools
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from readbudget.budgets.declare import MAX_LIMIT
from readbudget.errors import UsageError
from readbudget.measurement.counters import COUNTERS, CounterName, Counts

_TEXT = re.compile(r"(?:(?P<percent>\d{1,9}(?:\.\d{1,9})?) ?%)? ?,? ?(?P<accesses>\d{1,15})?")


@dataclass(frozen=True)
class Tolerance:
    """A count has moved only if it moved by more than both the fraction and the accesses."""

    fraction: float = 0.05
    accesses: int = 20

    @classmethod
    def parse(cls, given: object) -> Self:
        """From `"5%,20"`, `"10%"`, `"50"` or `50`. A part that is left out is 0, so `0` tolerates nothing."""
        if isinstance(given, cls):
            return given
        parts = _TEXT.fullmatch(str(given).strip())
        if parts is None or not any(parts.groups()):
            raise UsageError(
                f'A tolerance is a percentage, a whole number of accesses or both, such as "5%,20", not {given!r}.'
            )
        return cls(float(Fraction(parts["percent"] or 0) / 100), int(parts["accesses"] or 0))

    @functools.cached_property
    def _exactly(self) -> tuple[int, int]:
        """In floats, 100 * 0.29 rounds down to 28."""
        return Fraction(str(self.fraction)).as_integer_ratio()

    def ceiling(self, before: int) -> int:
        """The highest count that is not a rise."""
        numerator, denominator = self._exactly
        share = before * numerator // denominator
        return min(before + max(share, self.accesses), MAX_LIMIT)

    def rose(self, before: int, after: int) -> bool:
        return after > self.ceiling(before)

    def allowed(self, before: Counts) -> Counts:
        """The highest counts that are no rise. Calls move in proportion to all the work, and queries not at all."""
        work = before.accesses + before.calls
        return Counts(self.ceiling(before.accesses), before.calls + self.ceiling(work) - work, before.queries)

    def risen(self, before: Counts, after: Counts) -> list[CounterName]:
        return [name for name, now, most in zip(COUNTERS, after, self.allowed(before), strict=True) if now > most]

    def fallen(self, before: Counts, after: Counts) -> list[CounterName]:
        moves = zip(COUNTERS, before, after, self.allowed(before), strict=True)
        return [name for name, was, now, most in moves if was - now > most - was]

    def __str__(self) -> str:
        """As `parse` reads it."""
        return f"{self.fraction * 100:.10g}%,{self.accesses}"
