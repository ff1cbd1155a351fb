"""Judging what one test measured, against its marker and against the baseline."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pytest

from readbudget.budgets.judge import Part
from readbudget.budgets.tolerance import Tolerance
from readbudget.errors import UsageError
from readbudget.measurement.model import Problem
from readbudget.measurement.sites import innermost, site_of
from readbudget.pytest.baseline import read_baseline
from readbudget.pytest.marker import Marker
from readbudget.report.observing import Observed
from readbudget.report.report import Report

if TYPE_CHECKING:
    from readbudget.plain.counting import Count

_NOTHING_COUNTED = (
    "Nothing was counted, so the budget guards nothing. The test's own lines and its fixtures are free, and installed "
    "packages are not looked into. Have it call the code in question, or name that code's package in libraries=[...]."
)
_MISPLACED = "@pytest.mark.read_budget does not limit a pattern test. Declare its limits in the module's read_budgets."


class Summary(NamedTuple):
    """What the closing lines of the run need to know of a test."""

    kind: str  # "pattern", "counted", or "ordinary" for one that only called `measure` or `sweep`
    total: int | None = None  # for the baseline
    enforced: int = 0
    unbudgeted: bool = False
    uncounted: str = ""  # a function of the user's that ran and could not be counted


class Measured(NamedTuple):
    summary: Summary
    parts: Sequence[Part] = ()  # for the saved report
    diagnostic: str = ""
    failed: Report | None = None


class Guard:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        given, tolerance = config.getoption("readbudget_baseline"), config.getoption("readbudget_tolerance")
        self.updating = bool(config.getoption("readbudget_update"))
        if not given and (given == "" or self.updating or tolerance is not None):
            raise UsageError("Name the baseline's file, as in --readbudget-baseline=reads.txt.")
        self.path = config.invocation_params.dir / Path(given).expanduser() if given else None
        self.baseline = read_baseline(self.path, updating=self.updating) if self.path else {}
        self.tolerance = Tolerance() if tolerance is None else Tolerance.parse(tolerance)
        self.saving = config.getoption("readbudget_json") is not None

    def is_in_baseline(self, key: str, marker: Marker) -> bool:
        return self.path is not None and marker.in_baseline and self.baseline.get(key, 0) is not None

    def pattern_test(self, key: str, marker: Marker, report: Report, *, is_marked: bool) -> Measured:
        """`is_marked` says that the mark is on the test itself. One on its module may be meant for the others."""
        if marker.limits is not None and (is_marked or report.declaration is None):
            report = _with_problem(report, _MISPLACED)
        count = _total(report) if self.is_in_baseline(key, marker) else None
        if report.passed and (rise := self._rise(key, count)):
            report = _with_problem(report, rise)
        tests = report.verdict.tests
        summary = Summary("pattern", count, _enforced(report), any(not test.declared for test in tests))
        return Measured(summary, report.parts, self._text(report), None if report.passed else report)

    def counted_test(
        self, item: pytest.Function, key: str, marker: Marker, count: Count, observed: list[Observed]
    ) -> Measured:
        inner = list(self.parts_of(key, observed))
        of_calls = sum(_total(Report(*part)) for part in inner)
        # A sweep reruns what its timings leave in doubt, so only its reports repeat from one run to the next.
        # A measured lambda is among the test's own lines, so only its report has its cost.
        by_calls = of_calls > count.total or any(each.size for each in observed)
        total = of_calls if by_calls else count.total
        in_baseline = total if self.is_in_baseline(key, marker) else None
        rise = self._rise(key, in_baseline)
        summary = Summary("counted", in_baseline, uncounted=next((each.name for each in count.uncounted), ""))
        if marker.limits is None and not rise and not self.saving:
            return Measured(summary)  # most tests of a baseline run, which need no report

        from readbudget.plain.measuring import report_of

        report = report_of(count, key, site_of(innermost(item.function).__code__), marker.limits, entrance="marker")
        summary = summary._replace(enforced=_enforced(report))
        if marker.limits is not None and not count.total and not count.reached:
            report = _with_problem(report, _NOTHING_COUNTED)
        elif rise and report.passed:
            report = _with_problem(
                Report.merge(Report(*part) for part in inner) if inner and by_calls else report, rise
            )
        diagnostic = self._text(report) if marker.limits is not None or rise else ""
        parts = (report.parts if rise else inner) if by_calls and marker.limits is None else [*report.parts, *inner]
        return Measured(summary, parts, diagnostic, None if report.passed else report)

    def parts_of(self, key: str, observed: list[Observed]) -> Iterator[Part]:
        """The reports that a test made itself, under its node id. The test has judged them, so no limit is kept."""
        for (measurement, _), size in observed:
            runs = [
                dataclasses.replace(run, name=f"{key}::{run.name}", variant="-".join(filter(None, [run.variant, size])))
                for run in measurement.tests
            ]
            names = tuple(run.name for run in runs)
            part = Part(dataclasses.replace(measurement, path="", defined=names, tests=runs), None)
            if Report(*part).passed:
                yield part

    def _rise(self, key: str, count: int | None) -> str:
        before = self.baseline.get(key)
        if self.updating or count is None or before is None or not self.tolerance.rose(before, count):
            return ""
        return (
            f"The count rose from {before:,} to {count:,} accesses, and the baseline allows "
            f"{self.tolerance.ceiling(before):,}. If that is meant, run again with --readbudget-update. If the "
            "test's work varies from run to run, write `ignore` in place of its count in the baseline."
        )

    def _text(self, report: Report) -> str:
        return report.text(verbose=self.config.getoption("verbose") > 1)


def _total(report: Report) -> int:
    return sum(share.costs.total for test in report.verdict.tests for each in test.intervals for share in each.shares)


def _enforced(report: Report) -> int:
    return sum(test.enforced for test in report.verdict.tests)


def _with_problem(report: Report, message: str) -> Report:
    (measurement, declaration), *others = report.parts
    measurement = dataclasses.replace(measurement, problems=[*measurement.problems, Problem("error", message)])
    return Report.merge([Report(measurement, declaration), *(Report(*part) for part in others)])
