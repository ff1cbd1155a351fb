"""What a sweep says, as data that any display can lay out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from readbudget.analysis.growth.series import Series
from readbudget.report.report import Report
from readbudget.wording import one_line, plural

MAX_ROWS = 15
MAX_REMARKS = 3


class GrowthRow(NamedTuple):
    series: Series
    title: str
    totals: list[str]  # at each size
    growth: str
    exponent: str
    action: str


class SweepOverview(NamedTuple):
    headline: str
    headings: list[str]  # over the title, each total, and the other three texts of a row
    rows: list[GrowthRow]
    problems: list[str]
    remarks: list[str]


def sweep_overview(
    parameter: str, reports: Mapping[float, Report], series: Sequence[Series], problems: list[str], verbose: bool
) -> SweepOverview:
    tests = list(dict.fromkeys(each.test for each in series))
    named = len(tests) > 1
    fastest = sorted(range(len(series)), key=lambda at: series[at].urgency, reverse=True)
    most = len(series) if verbose else MAX_ROWS
    rows = [_row(series[at], named, list(reports)) for at in sorted(fastest[:most])]

    subject = one_line(tests[0]) if len(tests) == 1 else plural(len(tests), "test")
    if problems:
        verdict = "growth unknown"
    else:
        worst = series[fastest[0]]
        where = "every interval" if worst.growth == "constant" else worst.title(named)
        verdict = f"{worst.growth.replace('worse', 'worse than quadratic')} in {where}"
    remarks = _remarks(parameter, reports, series, named)
    if hidden := Counter(series[at].growth for at in fastest[most:]):
        remarks.insert(0, f"Not shown: {', '.join(f'{count:,} {growth}' for growth, count in hidden.items())}.")
    headings = ["interval", *(f"{parameter}={size:,}" for size in reports), "growth", "exponent", "mostly in"]
    return SweepOverview(f"Growth of {subject} with {parameter}: {verdict}", headings, rows, problems, remarks)


def _row(series: Series, named: bool, sizes: Sequence[float]) -> GrowthRow:
    totals = [f"{series.points[size].costs.total:,}" if size in series.points else "-" for size in sizes]
    action = ", ".join(filter(None, (one_line(series.action.name), series.action.source))) if series.action else ""
    exponent = f"{series.fit.exponent:.2f}" if series.fit else ""
    return GrowthRow(series, series.title(named), totals, series.growth, exponent, action)


def _remarks(parameter: str, reports: Mapping[float, Report], series: Sequence[Series], named: bool) -> list[str]:
    # An interval's time is that of all its participants, so it is remarked on once.
    slow = dict.fromkeys(each._replace(participant="").title(named) for each in series if each.uncounted_work)
    remarks = [
        f"In {title}, time grows clearly faster than reads: the work is on uncounted data, such as a snapshot, "
        "a local list or a DataFrame."
        for title in list(slow)[:MAX_REMARKS]
    ]
    if series and not any(point.costs.total for each in series for point in each.points.values()):
        remarks.append("No reads were counted at any size. Only stored data counts: cells, or a function's arguments.")
    over = [str(size) for size, report in reports.items() if any(f.over_budget for f in report.verdict.failures)]
    if over:
        remarks.append(f"Over budget at {parameter}={', '.join(over)}.")
    notes = (note for report in reports.values() for part in report.parts for note in part.measurement.notes)
    return remarks + list(dict.fromkeys(notes))
