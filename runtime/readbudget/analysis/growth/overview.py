"""What a sweep says, as data that any display can lay out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from readbudget.analysis.growth.explaining import grounds, lines_behind, mostly_in, queries_remark
from readbudget.analysis.growth.problems import excesses
from readbudget.analysis.growth.series import Series
from readbudget.analysis.growth.shapes import N_LOG_N
from readbudget.analysis.growth.timing import duration
from readbudget.measurement.model import Action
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
    grounds: str  # for a growth that is marked with a star


class SweepOverview(NamedTuple):
    headline: str
    headings: list[str]  # over a row's title, growth, exponent, totals, time and action
    rows: list[GrowthRow]
    footnotes: list[str]  # on the rows that are marked with a star
    problems: list[str]
    lines: list[str]  # a listing for each of the intervals that grow fastest
    remarks: list[str]


def sweep_overview(
    parameter: str,
    reports: Mapping[float, Report],
    series: Sequence[Series],
    problems: list[str],
    queries: Sequence[Series],
    verbose: bool,
) -> SweepOverview:
    """`queries` are series that the table does not go by, and that are mentioned if they grow."""
    with_test = len({each.test for each in series}) > 1
    sizes = list(reports)
    if len(sizes) > MAX_SIZES and not verbose:
        sizes = [sizes[round(at * (len(sizes) - 1) / (MAX_SIZES - 1))] for at in range(MAX_SIZES)]
    order = sorted(range(len(series)), key=lambda at: series[at].urgency, reverse=True)
    fastest = [series[at] for at in order]
    most = len(series) if verbose else MAX_ROWS
    rows = [_row(series[at], with_test, sizes, parameter) for at in sorted(order[:most])]

    hidden = [f"{count:,} {growth}" for growth, count in Counter(each.growth for each in fastest[most:]).items()]
    if len(reports) > len(sizes):
        hidden.append(plural(len(reports) - len(sizes), "size"))
    remarks = [f"Not shown: {', '.join(hidden)}."] if hidden else []
    if any(row.series.plain_work for row in rows):
        remarks.append("Plain work is on data that is not stored, such as a local list. No budget limits it.")
    asking = [queries_remark(each, each.title(with_test)) for each in queries if each.fit and each.fit.rank]
    remarks += [*asking[: None if verbose else MAX_EXCESSES], *_remarks_on_runs(parameter, reports, verbose)]

    headings = ["function" if series and series[0].is_function else "interval", "growth", "exponent"]
    headings += [f"{parameter}={size:,}" for size in sizes]
    headings += [f"time at {sizes[-1]:,}" if any(row.time for row in rows) else "", "mostly in"]
    footnotes = [f"* {row.title} is {row.series.growth_in_words}. {row.grounds}" for row in rows if row.grounds]
    worst = _worth_a_listing(fastest)
    listings = filter(None, (lines_behind(each, each.title(with_test), sizes, verbose) for each in worst))
    lines = list(islice(listings, None if verbose else MAX_LISTINGS))
    headline = _headline(parameter, fastest, problems)
    return SweepOverview(headline, headings, rows, footnotes, problems, lines, remarks)


def _worth_a_listing(fastest: Sequence[Series]) -> Iterator[Series]:
    """Those above linear, or else the fastest. The same lines are not listed twice."""
    listed: set[Action] = set()
    for each in fastest:
        is_new = each.uncounted_work or not listed.issuperset(each.growing)
        if is_new and each.urgency[0] >= min(fastest[0].urgency[0], N_LOG_N):
            listed.update(each.growing)
            yield each


def _headline(parameter: str, fastest: Sequence[Series], problems: list[str]) -> str:
    tests = {each.test for each in fastest}
    subject = one_line(fastest[0].test) if len(tests) == 1 else plural(len(tests), "test")
    if problems:
        return f"Growth of {subject} with {parameter}: growth unknown"
    worst = fastest[0]
    if worst.is_function:
        where = "" if worst.counter == "accesses" else f" in {worst.counter}"
    else:
        where = " in every interval" if worst.growth == "constant" else f" in {worst.title(len(tests) > 1)}"
    return f"Growth of {subject} with {parameter}: {worst.growth_in_words}{where}"


def _remarks_on_runs(parameter: str, reports: Mapping[float, Report], verbose: bool) -> list[str]:
    over = [each.text for each in excesses(parameter, reports)]
    if len(over) > MAX_EXCESSES and not verbose:
        over[MAX_EXCESSES:] = [f"{len(over):,} limits were exceeded in all."]
    notes = (note for report in reports.values() for part in report.parts for note in part.measurement.notes)
    return [*over, *dict.fromkeys(notes)]


def _row(series: Series, with_test: bool, sizes: Sequence[float], parameter: str) -> GrowthRow:
    totals, why = series.totals, grounds(series, parameter)
    growth = f"{series.growth}*" if why else series.growth
    exponent = f"{series.fit.exponent:.2f}" if series.fit and not series.uncounted_work else ""
    counts = [f"{totals[size]:,}" if size in totals else "-" for size in sizes]
    time = duration(series.time.seconds) if series.time else ""
    return GrowthRow(series, series.title(with_test), growth, exponent, counts, time, mostly_in(series), why)
