"""Judging what one test measured, against its marker and against the baseline."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pytest

from readbudget.budgets.judge import Part
from readbudget.budgets.verdicts import TestVerdict
from readbudget.errors import UsageError
from readbudget.harness.loading.cases import MISPLACED_MARKER
from readbudget.measurement.model import Limits, Problem
from readbudget.measurement.sites import innermost, site_of
from readbudget.pytest.baseline import Baseline, Cost, key_of, read_baseline
from readbudget.pytest.changes import CostChange, counts_of
from readbudget.pytest.commands import diff_command
from readbudget.pytest.configuration import Configuration
from readbudget.pytest.marker import Marker, marker_of
from readbudget.pytest.objections import NOTHING_COUNTED, Objection, objection_to
from readbudget.pytest.outcome import Outcome
from readbudget.report.observing import Observed
from readbudget.report.report import Report
from readbudget.report.text import printable

if TYPE_CHECKING:
    from readbudget.plain.counting import Count

KEY = pytest.StashKey[str]()


def key_of_item(item: pytest.Item) -> str:
    return item.stash.get(KEY, "") or key_of(item.nodeid)


class Judged(NamedTuple):
    outcome: Outcome
    parts: Sequence[Part] = ()  # for the saved report
    diagnostic: str = ""
    failed: Report | None = None
    limits: Limits | None = None  # the marker's, as they were when the test began


class Judge:
    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        path, libraries = configuration.baseline, configuration.libraries
        self.baseline = read_baseline(path, updating=configuration.updating) if path else Baseline()
        is_meant = configuration.updating and configuration.config.getoption("readbudget_libraries") is not None
        if not is_meant and (missing := self.baseline.libraries - libraries):
            raise UsageError(
                f"The baseline {path} counts the work inside {', '.join(sorted(missing))}, and this run would not. Add "
                f"--readbudget-libraries={','.join(sorted(self.baseline.libraries))}. To change the list, give "
                "that option with --readbudget-update."
            )

    def why_left_out(self, item: pytest.Item, marker: Marker) -> str:
        """Why the baseline does without this test, if it does."""
        if self.baseline.tests.get(key_of_item(item), "") is None:
            return "its line says `ignore`"
        return marker.left_out if isinstance(item, pytest.Function) else "it is not a Python function"

    def is_in_baseline(self, item: pytest.Item, marker: Marker) -> bool:
        return self.configuration.baseline is not None and not self.why_left_out(item, marker)

    def pattern_test(self, item: pytest.Function, marker: Marker, report: Report) -> Judged:
        outcome = Outcome("pattern", unbudgeted=any(not test.declared for test in report.verdict.tests))
        if self.is_in_baseline(item, marker):
            outcome = _with_cost(outcome, [report])
        objection = self._objection(item, outcome.cost, lambda: [report])
        # A mark on its module may be meant for the other tests there.
        is_marked = any(mark.name == "read_budget" for mark in item.own_markers)
        if marker.limits is not None and (is_marked or report.declaration is None):
            headline, remedy = MISPLACED_MARKER.split("\n")
            objection = Objection(headline, remedy)
        return self._judged(item, outcome, report, objection)._replace(limits=marker.limits)

    def counted_test(
        self, item: pytest.Function, marker: Marker, whole: Count | None, own: Count | None, observed: list[Observed]
    ) -> Judged:
        """`whole` counted for the marker. `own` counted for the baseline, and left out the work of `observed`."""
        outcome, objection, count = Outcome("counted"), None, whole or own
        assert count is not None
        if own is not None:
            reports = [Report(*each.part) for each in observed]
            outcome = _with_cost(outcome, reports, own)
            objection = self._objection(item, outcome.cost, lambda: [_report_of(item, own, None), *reports])
        if whole is not None and not any(whole.counts) and not whole.reached:
            objection = NOTHING_COUNTED
        if whole is None and objection is None and not self.configuration.report:
            return Judged(outcome)  # most tests of a baseline run, which need no report
        judged = self._judged(item, outcome, _report_of(item, count, marker.limits), objection)
        parts = [*judged.parts, *parts_of(item, observed)]
        return Judged(
            judged.outcome, parts, judged.diagnostic if whole or objection else "", judged.failed, marker.limits
        )

    def _objection(self, item: pytest.Item, cost: Cost | None, reports: Callable[[], list[Report]]) -> Objection | None:
        configuration, before = self.configuration, self.baseline.tests.get(key_of_item(item))
        if configuration.updating or not (configuration.baseline and before and cost):
            return None
        change = CostChange(before, cost, configuration.tolerance)
        if not change.fails or marker_of(item, configuration.libraries).left_out:  # it may have become so as it ran
            return None
        diff = diff_command(item, configuration, configuration.baseline)
        return objection_to(change, reports(), self.baseline.python, diff, configuration.shows_all)

    def _judged(self, item: pytest.Item, outcome: Outcome, report: Report, objection: Objection | None) -> Judged:
        """`objection` is a reason to fail that the report knows nothing of. Its own failures come first."""
        outcome = outcome._replace(enforced=sum(test.enforced for test in report.verdict.tests))
        if objection is None or not report.passed:
            is_shown = self.configuration.shows_passes or not report.passed
            diagnostic = report.text(self.configuration.shows_all) if is_shown else ""
            return Judged(outcome, report.parts, diagnostic, None if report.passed else report)
        problem = Problem("error", f"{key_of_item(item)}: {objection.headline}")
        failed = Report(dataclasses.replace(report.measurement, problems=[problem]), report.declaration)
        outcome = outcome._replace(headline=f"FAILED {problem.message}", cause=objection.cause)
        return Judged(outcome, failed.parts, printable(f"{outcome.headline}\n\n{objection.explanation}"), failed)


def _with_cost(outcome: Outcome, reports: Sequence[Report], *counts: Count) -> Outcome:
    """`outcome`, with the sum of `reports` and `counts` as its cost."""
    tests = [test for report in reports for test in report.verdict.tests]
    sources: list[TestVerdict | Count] = [*tests, *counts]
    uncounted = sorted({(each.name, each.line) for source in sources for each in source.uncounted})
    cost = Cost(counts_of(tests, *(count.counts for count in counts)), len(uncounted))
    return outcome._replace(cost=cost, uncounted=uncounted[0][0] if uncounted else "")


def parts_of(item: pytest.Item, observed: list[Observed]) -> Iterator[Part]:
    """The reports that a test made itself, under its node id. The test has judged them, so no limit is kept."""
    key = key_of_item(item)
    for (measurement, _), size in observed:
        runs = [
            dataclasses.replace(run, name=f"{key}::{run.name}", variant="-".join(filter(None, [run.variant, size])))
            for run in measurement.tests
        ]
        names = tuple(run.name for run in runs)
        part = Part(dataclasses.replace(measurement, path="", defined=names, tests=runs), None)
        if Report(*part).passed:
            yield part


def _report_of(item: pytest.Function, count: Count, limits: Limits | None) -> Report:
    from readbudget.plain.measuring import report_of

    return report_of(count, key_of_item(item), site_of(innermost(item.function).__code__), limits, entrance="marker")
