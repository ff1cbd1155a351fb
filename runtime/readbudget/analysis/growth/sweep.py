"""A sweep's result: the reports at each size, and how the cost of each interval grew."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

from readbudget.analysis.growth.explaining import grounds
from readbudget.analysis.growth.overview import SweepOverview, sweep_overview
from readbudget.analysis.growth.problems import blind_spots, excesses, failed_runs, too_few_sizes, unmet_expectations
from readbudget.analysis.growth.series import Series, series_of, with_times
from readbudget.analysis.growth.shapes import CLASSES
from readbudget.analysis.growth.timing import IntervalId, Times
from readbudget.budgets.declare import name_hint
from readbudget.errors import UsageError
from readbudget.measurement.counters import COUNTERS, CounterName
from readbudget.report.report import Report
from readbudget.report.text import printable
from readbudget.wording import Printable, aligned

if TYPE_CHECKING:
    from pandas import DataFrame


class GrowthExceeded(AssertionError):
    """An `AssertionError` for a cost that grew faster than allowed, or in an unknown way. `.sweep` is the sweep."""

    def __init__(self, message: str, sweep: Sweep) -> None:
        super().__init__(message)
        self.sweep = sweep

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.sweep)


def growth_rank(name: object) -> int:
    """The place in `CLASSES` of a class as a user typed it."""
    letters = [text.lower().translate(dict.fromkeys(map(ord, " _-"))) for text in (str(name), *CLASSES)]
    if letters[0] not in letters[1:]:
        raise UsageError(f"at_most cannot be {name!r}. {name_hint(str(name), CLASSES, 'classes')}")
    return letters.index(letters[0], 1) - 1


def check_bound(at_most: str | None, only: str | None) -> None:
    """Refuse a misspelt bound before the runs, which may be long."""
    if at_most is not None:
        growth_rank(at_most)
    elif only is not None:
        raise UsageError("--only narrows --at-most, so it needs that too.")


class Sweep(Printable):
    """Runs at several sizes. `print(result)` shows each interval's totals, and how they grow."""

    def __init__(
        self,
        parameter: str,
        reports: Mapping[float, Report],
        between: Mapping[float, Report] = {},
        times: Mapping[float, Times] = {},
        counters: Sequence[CounterName] = COUNTERS,
    ) -> None:
        self.parameter = parameter
        self.reports = dict(sorted(reports.items()))
        """A dict from each size to its report, smallest first."""
        self.between = dict(between)
        """The same for any further sizes that the sweep ran to decide between two kinds of growth."""
        self.times = dict(times)
        """What each interval took uncounted, at each size."""
        self._counters = tuple(counters)  # those that were counted

    @cached_property
    def series(self) -> list[Series]:
        """Each interval of each participant across the sizes, with its fit."""
        return [with_times(each, self.times) for each in series_of(self.reports, self.between)]

    def _series_by(self, of: str | None) -> list[Series]:
        if of is None:
            return self.series
        if of not in COUNTERS:
            raise UsageError(f"of cannot be {of!r}. {name_hint(str(of), COUNTERS, 'counters')}")
        if of not in self._counters:
            raise UsageError(f"This sweep was saved by a version that did not count {of}. Run it again.")
        return series_of(self.reports, self.between, [of])

    @cached_property
    def problems(self) -> list[str]:
        """A list of the reasons why any growth is unknown. An exceeded budget is not one of them."""
        return self._faults + list(blind_spots(self.reports, self.series))

    @cached_property
    def _faults(self) -> list[str]:
        faults = too_few_sizes(self.reports) + failed_runs(self.parameter, self.reports)
        return faults or ([] if self.series else ["No interval was measured."])

    def __bool__(self) -> bool:
        raise TypeError('A sweep has no verdict of its own. Use .check(at_most="linear"), or .problems.')

    def check(self, at_most: str = "linear", only: str | None = None, *, of: str | None = None) -> None:
        """Raise `GrowthExceeded` unless every interval is known to grow no faster than `at_most`.

        `only` narrows that to the intervals with one name or label, or with "steps" to all but initialization. `of`
        judges one counter alone, such as "queries", and time then plays no part.
        """
        __tracebackhide__ = True
        if reason := self._above(at_most, only, of):
            raise GrowthExceeded(f"FAILED: {reason}\n{_text(self.overview(of=of))}", self)

    def why_failed(
        self, at_most: str | None = None, only: str | None = None, expect_any: bool = False, *, of: str | None = None
    ) -> str:
        """One line that says why `readbudget sweep` would fail this sweep, or `""` if it would pass.

        With `at_most`, only growth is judged. Without it, the budgets are. A test that has `expect_fail` must exceed
        those limits at one size or more. `expect_any` asks the same of any limit.
        """
        check_bound(at_most, only)
        if of is not None and at_most is None:
            raise UsageError(f'of= narrows at_most, so it needs that too, as in why_failed("constant", of={of!r}).')
        over = excesses(self.parameter, self.reports)
        if at_most is not None:
            reasons = [self._above(at_most, only, of)]
        else:
            reasons = self._faults + [each.text for each in over if not each.expected and not expect_any]
        reasons += unmet_expectations(self.reports)
        if expect_any and not over:
            reasons.append("--expect-fail was given, but no limit was exceeded at any size.")
        return next((f"FAILED: {reason.splitlines()[0]}" for reason in reasons if reason), "")

    def _above(self, at_most: str, only: str | None, of: str | None) -> str:
        rank = growth_rank(at_most)
        chosen = [each for each in self._series_by(of) if only is None or only in each.names]
        if not chosen and not self._faults:
            hint = name_hint(str(only), (name for each in self.series for name in each.names), "names")
            raise UsageError(f"No interval or label is called {only!r}. {hint}")
        if faster := [each for each in chosen if each.fit and each.fit.rank > rank]:
            worst = max(faster, key=lambda each: each.urgency)
            verdict = f"{worst.title(with_test=True)} is {worst.growth_in_words}, which is above {CLASSES[rank]}."
            return f"{verdict} {grounds(worst, self.parameter)}".rstrip()
        return next((reason.splitlines()[0] for reason in [*self._faults, *blind_spots(self.reports, chosen)]), "")

    def save(self, path: str | PathLike[str]) -> None:
        """Write the sweep as JSON. The file is replaced whole or not at all."""
        from readbudget.analysis.growth.saved import Contents, save

        save(path, Contents(self.parameter, self.reports, self.between, self.times, self._counters))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Sweep:
        """Read a sweep written by `save`."""
        from readbudget.analysis.growth.saved import load

        return cls(*load(path))

    def overview(self, verbose: bool = False, of: str | None = None) -> SweepOverview:
        """What a display shows. With `verbose`, no interval or size is left out."""
        series = self._series_by(of)
        problems = self._faults + list(blind_spots(self.reports, series))
        asks = of is None and any(point.all_of("queries") for each in series for point in each.points.values())
        queries = self._series_by("queries") if asks else []
        return sweep_overview(self.parameter, self.reports, series, problems, queries, verbose)

    def text(self, verbose: bool = False) -> str:
        """What `print(result)` shows. With `verbose`, no interval or size is left out."""
        return _text(self.overview(verbose))

    def __repr__(self) -> str:
        return f"<Sweep {self.overview().headline}>"

    @cached_property
    def frame(self) -> DataFrame:
        """The `intervals` frames of all the runs, with the size as the first column and `seconds` as the last."""
        import pandas as pd

        frames = []
        for size, report in self.reports.items():
            times = self.times.get(size, {})
            seconds = [
                times.get(IntervalId(test.title, each.name), each).seconds
                for test in report.verdict.tests
                for each in test.run.intervals
                for _ in each.shares
            ]
            frame = report.intervals.assign(seconds=pd.Series(seconds, dtype=float))
            frame.insert(0, f"{self.parameter}_" if self.parameter in frame else self.parameter, size)
            frames.append(frame)
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def growth(self) -> DataFrame:
        """A pandas frame with a row for each interval of each participant, which says how its cost grows."""
        from readbudget.report.frames import typed_frame

        rows = [
            (
                *(each.test, each.participant, each.interval, each.label),
                *(each.fit and each.fit.exponent, each.growth, bool(each.fit and each.fit.exact)),
                *(each.action.name if each.action else "", each.uncounted_work, each.plain_work, each.counter),
            )
            for each in self.series
        ]
        types = {"label": "str", "exponent": "float", "growth": "str", "exact": "bool", "action": "str"}
        return typed_frame(rows, types | {"uncounted_work": "bool", "plain_work": "bool", "counter": "str"})


def _text(shown: SweepOverview) -> str:
    cells = ([row.title, row.growth, row.exponent, *row.totals, row.time, row.action] for row in shown.rows)
    table = aligned([shown.headings, *cells], range(2, len(shown.headings) - 1)) if shown.rows else []
    problems = [textwrap.indent(problem, "  ").lstrip() for problem in shown.problems]
    top, footnotes, remarks = map("\n".join, ([shown.headline, *table], shown.footnotes, shown.remarks))
    return printable("\n\n".join(filter(None, [top, footnotes, *problems, *shown.lines, remarks])))
