"""What a search found, and how that is said."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from readbudget.analysis.growth.explaining import trail_text
from readbudget.analysis.growth.shapes import WORSE
from readbudget.analysis.growth.sweep import GrowthExceeded, Sweep
from readbudget.analysis.growth.timing import duration
from readbudget.growing.curves import EXPLOSIVE, PLAINLY_LINEAR, exponent, fit_of
from readbudget.report.ways import place_of
from readbudget.wording import Printable, one_line, plural

if TYPE_CHECKING:
    from pandas import DataFrame

    from readbudget.growing.causes import GrowthCause
    from readbudget.growing.shapes import Shape

_GROWTHS = ("exponential", "worse than quadratic", "quadratic")
_COLUMNS = ("function", "file", "line", "code", "callers", "growth", "shape", "size", "seconds", "time", "by", "test")


class Finding(NamedTuple):
    title: str
    shape: Shape
    cause: GrowthCause
    seconds: dict[int, float]  # uncounted, by `n`
    test: str
    sweep: Sweep | None

    @property
    def growth(self) -> str:
        counts = self.cause.counts
        power = exponent(counts or self.seconds)
        is_worse = fit_of(counts).rank == WORSE if counts else power > 2.6
        return _GROWTHS[0 if power > EXPLOSIVE else 1 if is_worse else 2]

    @property
    def shows_in_time(self) -> bool:
        return exponent(self.seconds) >= PLAINLY_LINEAR

    @property
    def urgency(self) -> tuple[int, float]:
        """Lower is worse: the faster growth, and then the smaller input that takes a second."""
        size = max(self.seconds)
        return _GROWTHS.index(self.growth), size * self.shape.scale / self.seconds[size] ** 0.5

    @property
    def time(self) -> str:
        size = max(self.seconds)
        return f"{duration(self.seconds[size])} at {self.shape.size_in_words(size)}"

    @property
    def place(self) -> str:
        return place_of(self.cause.trail[-1]) if self.cause.trail else self.title

    @property
    def headline(self) -> str:
        return f"{self.place} is {self.growth}: {self.time}"

    @property
    def details(self) -> list[str]:
        marks = [] if self.cause.counts else ["Found by its time alone, and not by counts."]
        if not self.shows_in_time:
            marks.append("Found by its counts. At this size, other work still hides it in the time.")
        return [f"Input: {one_line(self.shape.words)}.", *marks]

    def text(self) -> str:
        return "\n  ".join([self.headline, *self.details, *trail_text(self.cause.trail)])

    def row(self) -> tuple[object, ...]:
        *callers, last = self.cause.trail or [None]
        size = max(self.seconds)
        return (
            *((last.function, last.file, last.line, last.text.strip()) if last else (self.title, "", 0, "")),
            " > ".join(place_of(each) for each in callers if each),
            *(self.growth, self.shape.words, size * self.shape.scale, self.seconds[size], self.time),
            *("counts" if self.cause.counts else "time", self.test),
        )


@dataclass(repr=False)
class Growth(Printable):
    """What `grow` found. `print(result)` shows each finding."""

    title: str
    found: Sequence[Finding] = ()
    shapes: int = 0  # that were tried
    problems: Sequence[str] = ()
    """The reasons why the search is no pass, even with no finding."""
    notes: Sequence[str] = ()
    summary: str = ""  # of a cell: its growth, and its time at the full size

    @cached_property
    def findings(self) -> DataFrame:
        """A pandas frame with a row for each cause, worst first."""
        import pandas as pd

        return pd.DataFrame([each.row() for each in self.found], columns=list(_COLUMNS))

    @property
    def passed(self) -> bool:
        """Whether the search was made, and found nothing."""
        return not self.found and not self.problems

    @property
    def headline(self) -> str:
        if self.problems and not self.found:
            return f"{one_line(self.title)}: no verdict"
        what = plural(len(self.found), "finding") if self.found else "nothing found"
        return f"{one_line(self.title)}: {what} in {plural(self.shapes, 'shape')}"

    def check(self) -> None:
        """Raise `GrowthExceeded` if there is a finding, or if the search could not be made."""
        __tracebackhide__ = True
        if not self.passed:
            sweep = next((each.sweep for each in self.found if each.sweep is not None), Sweep("n", {}))
            raise GrowthExceeded(f"FAILED: {self.text()}", sweep)

    def text(self) -> str:
        findings = [f"\n{each.text()}" for each in self.found]
        remarks = "\n".join([*self.problems, *self.notes])
        return "\n".join(filter(None, [self.headline, self.summary, remarks, *findings]))

    def __bool__(self) -> bool:
        raise TypeError("The result of `grow` is neither true nor false. Use .check(), or .passed.")

    def __repr__(self) -> str:
        return f"<Growth {self.headline}>"
