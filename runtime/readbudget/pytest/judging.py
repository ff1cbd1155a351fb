"""Judging what one test measured, against its marker and against the baseline."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import pytest

from readbudget.budgets.judge import Part
from readbudget.budgets.tolerance import Tolerance
from readbudget.budgets.verdicts import TestVerdict
from readbudget.errors import UsageError
from readbudget.harness.loading.cases import MISPLACED_MARKER
from readbudget.measurement.model import Problem
from readbudget.measurement.sites import innermost, site_of
from readbudget.pytest.baseline import read_baseline
from readbudget.pytest.marker import Marker
from readbudget.report.listing import listing_of
from readbudget.report.observing import Observed
from readbudget.report.report import Report
from readbudget.report.text import listing_text, printable

if TYPE_CHECKING:
    from readbudget.plain.counting import Count

_NOTHING_COUNTED = (
    "nothing was counted, so its budget guards nothing\n"
    "The test's own lines and its fixtures are free, and installed packages are not looked into.\n"
    "Have it call the code in question, or name that code's package in the marker's libraries=[...]."
)


class Summary(NamedTuple):
    """What the closing lines of the run need to know of a test."""

    kind: Literal["pattern", "counted", "ordinary"]  # an ordinary test only called `measure` or `sweep`
    total: int | None = None  # for the baseline
    enforced: int = 0
    unbudgeted: bool = False
    uncounted: str = ""  # a function of the user's that ran and could not be counted


class Measured(NamedTuple):
    summary: Summary
    parts: Sequence[Part] = ()  # for the saved report
    diagnostic: str = ""
    failed: Report | None = None


class Judge:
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
        self.shows_costs = any(config.getoption(f"readbudget_{name}") for name in ("accounting", "lines"))
        # Wording a diagnostic takes longer than many tests do, so one that passed gets it only if it will be seen.
        self.shows_passes = self.shows_costs or not set(config.getoption("reportchars", "")).isdisjoint("PA")

    def is_in_baseline(self, key: str, marker: Marker) -> bool:
        return self.path is not None and marker.in_baseline and self.baseline.get(key, 0) is not None

    def pattern_test(self, key: str, marker: Marker, report: Report, *, is_marked: bool) -> Measured:
        """`is_marked` says that the mark is on the test itself. One on its module may be meant for the others."""
        count = _total(report) if self.is_in_baseline(key, marker) else None
        summary = Summary("pattern", count, _enforced(report), any(not test.declared for test in report.verdict.tests))
        is_misplaced = marker.limits is not None and (is_marked or report.declaration is None)
        return self._judged(key, summary, report, MISPLACED_MARKER if is_misplaced else self._rise(key, count))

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
        is_idle = marker.limits is not None and not count.total and not count.reached
        if by_calls and inner and marker.limits is None:
            report, inner = Report.merge(Report(*part) for part in inner), []
        measured = self._judged(key, summary, report, _NOTHING_COUNTED if is_idle else rise)
        diagnostic = measured.diagnostic if marker.limits is not None or rise else ""
        return measured._replace(parts=[*measured.parts, *inner], diagnostic=diagnostic)

    def _judged(self, key: str, summary: Summary, report: Report, objection: str) -> Measured:
        """`objection` is a reason to fail that the report knows nothing of. Its own failures come first."""
        verbose = self.config.getoption("verbose") > 1
        if not objection or not report.passed:
            diagnostic = report.text(verbose) if self.shows_passes or not report.passed else ""
            return Measured(summary, report.parts, diagnostic, None if report.passed else report)
        costliest = max(report.verdict.tests, key=_test_total)
        costs = listing_text(listing_of(costliest, verbose)) if costliest.is_call else report.text(verbose)
        (measurement, declaration), *others = report.parts
        measurement = dataclasses.replace(measurement, problems=[Problem("error", f"{key}: {objection}")])
        failed = Report.merge([Report(measurement, declaration), *(Report(*part) for part in others)])
        headline, _, advice = objection.partition("\n")
        blocks = [f"FAILED {key}: {headline}", costs if _test_total(costliest) else "", advice]
        return Measured(summary, failed.parts, printable("\n\n".join(filter(None, blocks))), failed)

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
            f"the count rose from {before:,} to {count:,}, and the baseline allows {self.tolerance.ceiling(before):,}\n"
            "If that is meant, run again with --readbudget-update.\n"
            "If the count varies from run to run, set PYTHONHASHSEED=0, or write `ignore` for it in the baseline."
        )


def _test_total(test: TestVerdict) -> int:
    return sum(share.costs.total for interval in test.intervals for share in interval.shares)


def _total(report: Report) -> int:
    return sum(map(_test_total, report.verdict.tests))


def _enforced(report: Report) -> int:
    return sum(test.enforced for test in report.verdict.tests)
