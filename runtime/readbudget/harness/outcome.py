"""Why a sweep counts as a failure, in one line. The line is empty if it does not."""

from readbudget.analysis.growth.sweep import Sweep
from readbudget.report.diagnostic import why_failed


def why_sweep_failed(sweep: Sweep, expect_any: bool) -> str:
    if sweep.problems:
        return f"FAILED: {sweep.problems[0].splitlines()[0]}"
    size = next((size for size, report in sweep.reports.items() if not report.passed), min(sweep.reports))
    reason = why_failed(sweep.reports[size].verdict, expect_any)
    return f"{reason}, at {sweep.parameter}={size}" if reason and not sweep.reports[size].passed else reason
