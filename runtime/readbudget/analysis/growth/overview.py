"""What a sweep says, as data that any display can lay out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from readbudget.analysis.growth.problems import excesses
from readbudget.analysis.growth.series import Series
from readbudget.report.report import Report
from readbudget.wording import one_line, plural

MAX_ROWS = 15
MAX_SIZES = 6
MAX_EXCESSES = 3


class GrowthRow(NamedTuple):
    series: Series
    title: str
    growth: str
    exponent: str
    totals: list[str]  # at each size that is shown
    action: str


class SweepOverview(NamedTuple):
    headline: str
    headings: list[str]  # over a row's title, growth, exponent, each of its totals, and its action
    rows: list[GrowthRow]
    problems: list[str]
    remarks: list[str]


def sweep_overview(
    parameter: str, reports: Mapping[float, Report], series: Sequence[Series], problems: list[str], verbose: bool
) -> SweepOverview:
    tests = list(dict.fromkeys(each.test for each in series))
    with_test = len(tests) > 1
    sizes = list(reports)
    if len(sizes) > MAX_SIZES and not verbose:
        sizes = [sizes[round(at * (len(sizes) - 1) / (MAX_SIZES - 1))] for at in range(MAX_SIZES)]
    fastest = sorted(range(len(series)), key=lambda at: series[at].urgency, reverse=True)
    most = len(series) if verbose else MAX_ROWS
    rows = [_row(series[at], with_test, sizes) for at in sorted(fastest[:most])]

    subject = one_line(tests[0]) if len(tests) == 1 else plural(len(tests), "test")
    if problems:
        verdict = "growth unknown"
    else:
        worst = series[fastest[0]]
        where = "every interval" if worst.growth == "constant" else worst.title(with_test)
        verdict = f"{worst.growth_in_words} in {where}"

    hidden = [f"{count:,} {growth}" for growth, count in Counter(series[at].growth for at in fastest[most:]).items()]
    if len(reports) > len(sizes):
        hidden.append(plural(len(reports) - len(sizes), "size"))
    remarks = [f"Not shown: {', '.join(hidden)}."] if hidden else []
    if any(row.series.plain_work for row in rows):
        remarks.append("Plain work is on data that is not stored, such as a local list. No budget limits it.")
    over = [each.text for each in excesses(parameter, reports)]
    if len(over) > MAX_EXCESSES and not verbose:
        over[MAX_EXCESSES:] = [f"{len(over):,} limits were exceeded in all."]
    notes = (note for report in reports.values() for part in report.parts for note in part.measurement.notes)
    remarks += [*over, *dict.fromkeys(notes)]
    headings = ["interval", "growth", "exponent", *(f"{parameter}={size:,}" for size in sizes), "mostly in"]
    return SweepOverview(f"Growth of {subject} with {parameter}: {verdict}", headings, rows, problems, remarks)


def _row(series: Series, with_test: bool, sizes: Sequence[float]) -> GrowthRow:
    totals = series.totals
    action = ", ".join(filter(None, (one_line(series.action.name), series.action.source))) if series.action else ""
    exponent = f"{series.fit.exponent:.2f}" if series.fit else ""
    shown = [f"{totals[size]:,}" if size in totals else "-" for size in sizes]
    return GrowthRow(series, series.title(with_test), series.growth, exponent, shown, action)
