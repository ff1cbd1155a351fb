"""A sweep's result: the reports at each size, and how the cost of each interval grew."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from readbudget.analysis.growth.fit import CLASSES
from readbudget.analysis.growth.overview import SweepOverview, sweep_overview
from readbudget.analysis.growth.series import Series, problems_of, series_of
from readbudget.budgets.declare import name_hint
from readbudget.errors import UsageError
from readbudget.render.sweep import sweep_text
from readbudget.report.report import Report
from readbudget.wording import Printable

if TYPE_CHECKING:
    from pandas import DataFrame


class GrowthExceeded(AssertionError):
    """A cost grew faster than allowed, or its growth is unknown. `sweep` is the sweep."""

    def __init__(self, message: str, sweep: Sweep) -> None:
        super().__init__(message)
        self.sweep = sweep

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.sweep)


def growth_rank(name: object) -> int:
    """The place in `CLASSES` of a class as a user typed it."""
    letters = [text.lower().translate(dict.fromkeys(map(ord, " _-"))) for text in (str(name), *CLASSES)]
    if letters[0] not in letters[1:]:
        raise UsageError(f"at_most cannot be {name!r}. {name_hint(str(name), CLASSES, 'classes')}")
    return letters.index(letters[0], 1) - 1


class Sweep(Printable):
    """Runs at several sizes. `str(sweep)` shows each interval's totals and growth."""

    def __init__(self, parameter: str, reports: Mapping[float, Report]) -> None:
        self.parameter = parameter
        self.reports = dict(sorted(reports.items()))
        """The report at each size, smallest first."""

    @cached_property
    def series(self) -> list[Series]:
        """Each interval of each participant across the sizes, with its fit."""
        return series_of(self.reports)

    @cached_property
    def problems(self) -> list[str]:
        """What kept growth from being fitted: too few sizes, or runs that failed. A blown budget is not one."""
        return problems_of(self.parameter, self.reports, self.series)

    def __bool__(self) -> bool:
        raise TypeError('A sweep has no verdict of its own. Use .check(at_most="linear"), or .problems.')

    def check(self, at_most: str = "linear", only: str | None = None) -> None:
        """Raise `GrowthExceeded` unless every interval is known to grow no faster than `at_most`.

        `only` narrows that to the intervals with one name or label, or with "steps" to all but initialization.
        """
        __tracebackhide__ = True
        rank, chosen = growth_rank(at_most), self.series
        if only is not None:
            chosen = [each for each in chosen if only in each.names]
            if not chosen and not self.problems:
                hint = name_hint(str(only), (name for each in self.series for name in each.names), "names")
                raise UsageError(f"No interval or label is called {only!r}. {hint}")
        faster = [each for each in chosen if each.fit and each.fit.rank > rank]
        if faster:
            reason = f"{faster[0].title(named=True)} is {faster[0].growth}, which is above {CLASSES[rank]}"
        elif self.problems:
            reason = f"growth is not known to be at most {CLASSES[rank]}"
        else:
            return
        raise GrowthExceeded(f"FAILED: {reason}.\n{self}", self)

    def overview(self, verbose: bool = False) -> SweepOverview:
        """What a display shows. With `verbose`, no interval is left out."""
        return sweep_overview(self.parameter, self.reports, self.series, self.problems, verbose)

    def text(self, verbose: bool = False) -> str:
        return sweep_text(self.overview(verbose))

    def __repr__(self) -> str:
        return f"<Sweep {self.overview().headline}>"

    @cached_property
    def frame(self) -> DataFrame:
        """The `intervals` frames of all the runs, with the size as the first column and `seconds` as the last."""
        import pandas as pd

        frames = []
        for size, report in self.reports.items():
            tests = report.verdict.tests
            seconds = [each.interval.seconds for test in tests for each in test.intervals for _ in each.shares]
            frame = report.intervals.assign(seconds=pd.Series(seconds, dtype=float))
            frame.insert(0, self.parameter + "_" * (self.parameter in frame), size)
            frames.append(frame)
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def growth(self) -> DataFrame:
        """A row for each interval of each participant. Where nothing was fitted, `growth` is "unknown"."""
        from readbudget.report.frames import typed_frame

        rows = [
            (
                *(each.test, each.participant, each.interval, each.label),
                *(each.fit and each.fit.exponent, each.growth, bool(each.fit and each.fit.exact)),
                *(each.action.name if each.action else "", each.uncounted_work),
            )
            for each in self.series
        ]
        types = {"label": str, "exponent": float, "growth": str, "exact": bool, "action": str, "uncounted_work": bool}
        return typed_frame(rows, types)
