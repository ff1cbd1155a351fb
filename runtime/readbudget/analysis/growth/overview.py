"""What a sweep says, as data that any display can lay out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from readbudget.analysis.growth.explaining import grounds, lines_behind
from readbudget.analysis.growth.problems import excesses
from readbudget.analysis.growth.series import Series
from readbudget.analysis.growth.timing import duration
from readbudget.report.report import Report
from readbudget.wording import one_line, plural

MAX_ROWS = 15
MAX_SIZES = 6
MAX_EXCESSES = 3
MAX_LISTINGS = 2


class GrowthRow(NamedTuple):
    series: Series
    title: str
    growth: str
    exponent: str
    totals: list[str]  # at each size that is shown
    time: str  # at the largest size
    action: str

    @property
    def cells(self) -> list[str]:
        return [self.title, self.growth, self.exponent, *self.totals, self.time, self.action]


class SweepOverview(NamedTuple):
    headline: str
    headings: list[str]  # over a row's cells
    rows: list[GrowthRow]
    footnotes: list[str]  # on the rows that are marked with a star
    problems: list[str]
    lines: list[str]  # a listing for each of the intervals that grow fastest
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
    rows = [_row(series[at], with_test, sizes, parameter) for at in sorted(fastest[:most])]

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
    totals = [f"{parameter}={size:,}" for size in sizes]
    timed = f"time at {sizes[-1]:,}" if any(row.time for row in rows) else ""
    footnotes = [
        f"* {row.title} is {row.series.growth_in_words}. {why}"
        for row in rows
        if (why := grounds(row.series, parameter))
    ]
    listings = (lines_behind(series[at], series[at].title(with_test), verbose) for at in fastest[:most])
    return SweepOverview(
        f"Growth of {subject} with {parameter}: {verdict}",
        ["interval", "growth", "exponent", *totals, timed, "mostly in"],
        rows,
        footnotes,
        problems,
        list(islice(filter(None, listings), None if verbose else MAX_LISTINGS)),
        remarks,
    )


def _row(series: Series, with_test: bool, sizes: Sequence[float], parameter: str) -> GrowthRow:
    totals = series.totals
    action = ", ".join(filter(None, (one_line(series.action.name), series.action.source))) if series.action else ""
    exponent = f"{series.fit.exponent:.2f}" if series.fit else ""
    shown = [f"{totals[size]:,}" if size in totals else "-" for size in sizes]
    growth = f"{series.growth}*" if grounds(series, parameter) else series.growth
    time = duration(series.time.seconds) if series.time else ""
    if series.time and series.time.slowest and series.uncounted_work:
        action = series.time.slowest[-1].place
    return GrowthRow(series, series.title(with_test), growth, exponent, shown, time, action)
