"""Why a report or a sweep counts as a failure, in one line. The line is empty if it does not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from readbudget.report.diagnostic import summary_line
from readbudget.report.report import Report

if TYPE_CHECKING:
    from readbudget.analysis.growth.sweep import Sweep

_NOTHING_FAILED = "FAILED: --expect-fail was given, but every test passed."


def why_failed(result: Report | Sweep, expect_any: bool = False) -> str:
    """With `expect_any`, some limit must be exceeded, and nothing else may go wrong."""
    if not isinstance(result, Report):
        return _why_sweep_failed(result, expect_any)
    if result.passed:
        return _NOTHING_FAILED if expect_any else ""
    if not expect_any:
        return summary_line(result.verdict)
    if not all(failure.over_budget for failure in result.verdict.failures):
        return f"{summary_line(result.verdict)}. --expect-fail accepts only exceeded limits."
    return ""


def _why_sweep_failed(sweep: Sweep, expect_any: bool) -> str:
    if sweep.problems:
        return f"FAILED: {sweep.problems[0].splitlines()[0]}"
    for size, report in sweep.reports.items():
        if not report.passed:
            reason = why_failed(report, expect_any)
            return reason and f"{reason}, at {sweep.parameter}={size}"
    return _NOTHING_FAILED if expect_any else ""
