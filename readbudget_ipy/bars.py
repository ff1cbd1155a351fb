"""What the two charts of a test show. The tuner draws them in HTML, and `plot` with matplotlib."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from readbudget.budgets.costs import Contributor, Costs
from readbudget.budgets.verdicts import Gauge, IntervalVerdict, ShareVerdict, TestVerdict
from readbudget.errors import UsageError
from readbudget.measurement.model import Action
from readbudget.report.diagnostic import summary_line
from readbudget.report.report import Report
from readbudget.report.rows import IntervalRow, interval_rows, most_telling_first
from readbudget.wording import one_line
from readbudget_ipy.palette import FAIL, OTHER, SERIES

MOST_PARTICIPANTS = 4  # bars for one interval, besides their sum
_TOO_SMALL = 25  # bars this many times shorter than the longest are magnified
_TOO_LARGE = 4  # an initialization this many times longer than every step is shrunk
FARTHEST_LIMIT = 3.0  # a limit beyond this many times the longest bar is off the scale


Extent = tuple[float, float | None]
"""How long a bar is, and where its limit is."""


Block = tuple[float, float, str]
"""A stretch of a bar: its start, its length and its colour."""


class Shape(NamedTuple):
    """What to draw for a bar, in fractions of the axis."""

    blocks: list[Block]
    excess: Block | None  # from the limit to the end of the bar
    limit: float | None  # above 1 if it is off the scale


class Bar(NamedTuple):
    position: int  # of its interval in the test, or of its contributor in `ranked_runs`
    name: str
    gauge: Gauge
    segments: list[tuple[str, int]]  # a colour and a count for each
    remark: str = ""  # a word on its state, such as "skipped"
    failing: bool = False
    zoom: float = 1  # it and its limit are drawn this many times their size

    @property
    def drawn(self) -> Extent:
        count, limit = self.gauge
        return count * self.zoom, limit and limit * self.zoom

    def shape(self, scale: float) -> Shape:
        """`scale` is the count at the far end of the axis."""
        unit, (count, limit) = self.zoom / scale, self.gauge
        starts = accumulate((accesses for _, accesses in self.segments), initial=0)
        blocks = [
            (start * unit, size * unit, colour) for start, (colour, size) in zip(starts, self.segments, strict=False)
        ]
        if limit is None:
            return Shape(blocks, None, None)
        excess = (limit * unit, (count - limit) * unit, FAIL) if self.gauge.exceeded else None
        return Shape(blocks, excess, limit * self.zoom / scale)

    @property
    def zoom_text(self) -> str:
        if self.zoom < 1:
            return f" (drawn \N{DIVISION SIGN}{1 / self.zoom:,.0f})"
        return f" (drawn \N{MULTIPLICATION SIGN}{self.zoom:,})" if self.zoom > 1 else ""


class Legend:
    """The colours of a test's actions. No limit bears on them, so they hold still while limits move."""

    def __init__(self, test: TestVerdict) -> None:
        # A large initialization must not take every colour from the steps.
        costliest_step = max([each.total for each in test.intervals[1:]] + [1])
        weights: defaultdict[Action, float] = defaultdict(float)
        for interval in test.intervals:
            for each in chain.from_iterable(share.costs.contributors for share in interval.shares):
                if each.accesses:
                    weights[each.action] += each.accesses / max(interval.total, costliest_step)
        ranked = sorted(weights, key=lambda action: -weights[action])
        self._colours = dict(zip(ranked, SERIES, strict=False))
        self._repeated = {name for name, count in Counter(each.name for each in test.run.actions).items() if count > 1}
        self._by_colour: dict[Costs, Counter[str]] = {}
        self.entries = [(colour, self.name(action)) for action, colour in self._colours.items()]
        if others := len(ranked) - len(self._colours):
            self.entries.append((OTHER, f"{others:,} more"))

    def name(self, action: Action) -> str:
        where = f" ({action.source or action.kind})" if action.name in self._repeated else ""
        return one_line(action.name) + where

    def colour(self, action: Action) -> str:
        return self._colours.get(action, OTHER)

    def segments(self, shares: Iterable[ShareVerdict]) -> list[tuple[str, int]]:
        counts: Counter[str] = Counter()
        for share in shares:
            if share.costs not in self._by_colour:
                own = self._by_colour[share.costs] = Counter()
                for each in share.costs.contributors:
                    own[self.colour(each.action)] += each.accesses
            counts.update(self._by_colour[share.costs])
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


def total_bars(test: TestVerdict, legend: Legend, most: int, chosen: int) -> list[Bar]:
    """At most `most` bars, for the interval at `chosen` and the most telling others, in the order of the test."""
    each_takes = len(interval_rows(test.intervals[chosen], MOST_PARTICIPANTS))
    names = dict.fromkeys(each.interval.name for each in [test.intervals[chosen], *most_telling_first(test.intervals)])
    wanted = set(list(names)[: most // each_takes])
    shown = {position: each for position, each in enumerate(test.intervals) if each.interval.name in wanted}

    # Intervals under one limit are magnified together, so that they stay comparable.
    largest = max((each.total for position, each in shown.items() if position), default=0)
    peaks: Counter[object] = Counter()
    for position, each in shown.items():
        peaks[each.key or position] = max(peaks[each.key or position], each.total)
    return [
        _total_bar(position, row, legend)._replace(zoom=_zoom(peaks[each.key or position], largest))
        for position, each in shown.items()
        for row in interval_rows(each, MOST_PARTICIPANTS)
    ]


def _zoom(peak: int, largest_step: int) -> float:
    if peak and largest_step >= peak * _TOO_SMALL:
        return _round_down(largest_step // peak)
    return 1 / _round_down(peak // largest_step) if 0 < largest_step * _TOO_LARGE <= peak else 1


def _round_down(number: int) -> int:
    """To 1, 2 or 5 times a power of ten."""
    power: int = 10 ** (len(str(number)) - 1)
    return max(digit * power for digit in (1, 2, 5) if digit * power <= number)


def _total_bar(position: int, row: IntervalRow, legend: Legend) -> Bar:
    if row.total.exceeded or row.max_run.exceeded:
        remark = "exceeded" if row.total.exceeded else "per_run exceeded"
    elif row.status == "failed":  # perhaps only because the participants' sum did
        remark = "failed" if any(share.share.problems for share in row.shares) else ""
    else:
        remark = "" if row.status == "passed" else row.status
    name = ", ".join(filter(None, (row.title, row.participant)))
    return Bar(position, name, row.total, legend.segments(row.shares), remark, row.status in ("failed", "incomplete"))


def ranked_runs(interval: IntervalVerdict) -> list[Contributor]:
    """An interval's contributors by their largest run. Those that `per_run` does not limit come last."""
    return sorted(interval.contributors, key=lambda each: (not each.reactive, -each.max_run, -each.accesses))


def contributor_name(contributor: Contributor, legend: Legend) -> str:
    return ": ".join(filter(None, (one_line(contributor.participant), legend.name(contributor.action))))


def run_bar(position: int, contributor: Contributor, limit: int | None, legend: Legend) -> Bar:
    gauge = Gauge(contributor.max_run, limit if contributor.reactive else None)
    name = contributor_name(contributor, legend)
    if contributor.runs > 1:
        name += f", {contributor.runs:,} runs"
    remark = "exceeded" if gauge.exceeded else "" if contributor.reactive else "in total only"
    return Bar(position, name, gauge, [(legend.colour(contributor.action), gauge.measured)], remark, gauge.exceeded)


def scale_of(extents: Sequence[Extent], farthest_limit: float = FARTHEST_LIMIT) -> float:
    """The count at the far end of a chart's axis."""
    longest = max([length for length, _ in extents] + [1])
    limits = [limit for _, limit in extents if limit is not None]
    return 1.04 * max(longest, min(max(limits, default=0), longest * farthest_limit))


def binned(gauges: Sequence[Gauge], most: int) -> list[Gauge]:
    """At most `most` gauges. Each stands for its neighbours, and is the worst of them."""
    size = max(1, math.ceil(len(gauges) / most))
    groups = (gauges[start : start + size] for start in range(0, len(gauges), size))
    return [max(group, key=lambda gauge: (gauge.exceeded, gauge.measured)) for group in groups]


def step_totals(test: TestVerdict) -> list[Gauge]:
    """The total of every step, for an overview of a long test."""
    return [Gauge(each.total, each.limits.total) for each in test.intervals[1:]]
