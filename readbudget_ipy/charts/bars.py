"""What the two charts of a test show. The tuner draws them in HTML, and `plot` with matplotlib."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from readbudget.budgets.costs import Contributor
from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict
from readbudget.errors import UsageError
from readbudget.records import Action
from readbudget.report.diagnostic import Gauge, Row, _most_telling_first, interval_rows, summary_line
from readbudget.report.report import Report
from readbudget.report.why import one_line
from readbudget_ipy.palette import OTHER, SERIES

MOST_PARTICIPANTS = 4  # bars for one interval, besides their sum
_TOO_SMALL = 25  # bars this many times shorter than the longest are magnified
_FARTHEST_LIMIT = 3  # a limit beyond this many times the longest bar is off the scale


class Bar(NamedTuple):
    position: int  # of its interval in the test, or of its contributor in `ranked_runs`
    name: str
    gauge: Gauge
    segments: list[tuple[str, int]]  # a colour and a count for each
    remark: str = ""  # a word on its state, such as "skipped"
    zoom: int = 1  # it and its limit are drawn this many times their size

    @property
    def drawn(self) -> Gauge:
        count, limit, exceeded = self.gauge
        return Gauge(count * self.zoom, limit and limit * self.zoom, exceeded)

    @property
    def zoom_text(self) -> str:
        return f" (drawn \N{MULTIPLICATION SIGN}{self.zoom:,})" if self.zoom > 1 else ""


class Legend:
    """The colours of a test's actions. No limit bears on them, so they hold still while limits move."""

    def __init__(self, test: TestVerdict) -> None:
        # The root keeps a large initialization from taking every colour from the steps.
        weights: defaultdict[Action, float] = defaultdict(float)
        for interval in test.intervals:
            for each in interval.contributors:
                if each.accesses:
                    weights[each.action] += each.accesses / math.sqrt(interval.total)
        ranked = sorted(weights, key=lambda action: -weights[action])
        self._colours = dict(zip(ranked, SERIES, strict=False))
        self._repeated = {name for name, count in Counter(each.name for each in test.run.actions).items() if count > 1}
        self.entries = [(colour, self.name(action)) for action, colour in self._colours.items()]
        if others := len(ranked) - len(self._colours):
            self.entries.append((OTHER, f"{others:,} more"))

    def name(self, action: Action) -> str:
        where = f" ({action.source or action.kind})" if action.name in self._repeated else ""
        return one_line(action.name) + where

    def colour(self, action: Action) -> str:
        return self._colours.get(action, OTHER)

    def segments(self, contributors: Iterable[Contributor]) -> list[tuple[str, int]]:
        counts: Counter[str] = Counter()
        for each in contributors:
            counts[self.colour(each.action)] += each.accesses
        return [(colour, counts[colour]) for colour in (*SERIES, OTHER) if counts[colour]]


def measured_tests(report: Report) -> list[TestVerdict]:
    """The tests that have counts to draw."""
    if tests := [test for test in report.verdict.tests if test.run.accounting and test.intervals]:
        return tests
    raise UsageError(f"This report has no counts to show. {summary_line(report.verdict)}")


def most_telling(test: TestVerdict) -> int:
    """The position of the interval to look at first: a failure, or else the costliest step."""

    def rank(position: int) -> tuple[bool, bool, int]:
        each = test.intervals[position]
        return bool(each.failures), each.interval.kind != "initialization", each.total

    return max(range(len(test.intervals)), key=rank)


def total_bars(test: TestVerdict, legend: Legend, room: int, chosen: int) -> list[Bar]:
    """At most `room` bars, for the interval at `chosen` and the most telling others, in the order of the test."""
    each_takes = len(interval_rows(test.intervals[chosen], MOST_PARTICIPANTS))
    names = dict.fromkeys(each.interval.name for each in [test.intervals[chosen], *_most_telling_first(test.intervals)])
    wanted = set(list(names)[: room // each_takes])
    shown = {position: each for position, each in enumerate(test.intervals) if each.interval.name in wanted}

    # Intervals under one limit are magnified together, so that they stay comparable.
    largest = max(each.total for each in shown.values())
    peaks: Counter[object] = Counter()
    for position, each in shown.items():
        peaks[each.key or position] = max(peaks[each.key or position], each.total)
    return [
        _total_bar(position, each, row, legend)._replace(zoom=_zoom(peaks[each.key or position], largest))
        for position, each in shown.items()
        for row in interval_rows(each, MOST_PARTICIPANTS)
    ]


def _zoom(peak: int, largest: int) -> int:
    return 10 ** (len(str(largest // peak)) - 1) if peak and largest >= peak * _TOO_SMALL else 1


def _total_bar(position: int, interval: IntervalVerdict, row: Row, legend: Legend) -> Bar:
    own = [share for share in interval.shares if one_line(share.participant) == row.participant] or interval.shares
    segments = legend.segments(each for share in own for each in share.costs.contributors)
    remark = "" if row.status == "passed" else row.status
    if row.total.exceeded or row.max_run.exceeded:
        remark = "over" if row.total.exceeded else "run over"
    return Bar(position, ", ".join(filter(None, (row.title, row.participant))), row.total, segments, remark)


def ranked_runs(interval: IntervalVerdict) -> list[Contributor]:
    """An interval's contributors by their largest run. Those that `per_run` does not limit come last."""
    return sorted(interval.contributors, key=lambda each: (not each.reactive, -each.max_run, -each.accesses))


def contributor_name(contributor: Contributor, legend: Legend) -> str:
    return ": ".join(filter(None, (one_line(contributor.participant), legend.name(contributor.action))))


def run_bar(position: int, contributor: Contributor, limit: int | None, legend: Legend) -> Bar:
    limit = limit if contributor.reactive else None
    gauge = Gauge(contributor.max_run, limit, limit is not None and contributor.max_run > limit)
    name = contributor_name(contributor, legend)
    if contributor.runs > 1:
        name += f", {contributor.runs:,} runs"
    remark = "over" if gauge.exceeded else "" if contributor.reactive else "total only"
    return Bar(position, name, gauge, [(legend.colour(contributor.action), gauge.measured)], remark)


def scale_of(gauges: Sequence[Gauge]) -> float:
    """The count at the far end of a chart's axis."""
    longest = max([gauge.measured for gauge in gauges] + [1])
    limits = [gauge.limit for gauge in gauges if gauge.limit is not None]
    return 1.04 * max(longest, min(max(limits, default=0), longest * _FARTHEST_LIMIT))


def binned(gauges: Sequence[Gauge], most: int) -> list[Gauge]:
    """At most `most` gauges. Each stands for its neighbours, and is the worst of them."""
    size = max(1, math.ceil(len(gauges) / most))
    groups = (gauges[start : start + size] for start in range(0, len(gauges), size))
    return [max(group, key=lambda gauge: (gauge.exceeded, gauge.measured)) for group in groups]


def step_totals(test: TestVerdict) -> list[Gauge]:
    """The total of every step, for an overview of a long test."""
    return [
        Gauge(each.total, each.limits.total, bool(each.failures) and any(one.kind == "total" for one in each.failures))
        for each in test.intervals[1:]
    ]
