"""What the charts of a test show. The tuner draws them in HTML, and `plot` with matplotlib."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, compress
from typing import NamedTuple

from readbudget.budgets.costs import Contributor, Costs
from readbudget.budgets.verdicts import Gauge, IntervalVerdict, ShareVerdict, TestVerdict
from readbudget.errors import UsageError
from readbudget.measurement.grouping import grouped, summed
from readbudget.measurement.model import LIMIT_NAMES, Action
from readbudget.report.diagnostic import summary_line
from readbudget.report.listing import SourceListing
from readbudget.report.report import Report
from readbudget.report.rows import MAX_PARTICIPANTS, IntervalRow, interval_rows, most_telling_first
from readbudget.wording import one_line, plural
from readbudget_ipy.palette import FAIL, OTHER, SERIES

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
        blocks, start = [], 0
        for colour, size in self.segments:
            blocks.append((start * unit, size * unit, colour))
            start += size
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
        self._names = _distinct_names(test.run.actions)
        self._by_colour: dict[Costs, Counter[str]] = {}
        self.entries = [(colour, self.name(action)) for action, colour in self._colours.items()]
        if others := len(ranked) - len(self._colours):
            self.entries.append((OTHER, f"{others:,} more"))

    def name(self, action: Action) -> str:
        return self._names[action]

    def colour(self, action: Action) -> str:
        return self._colours.get(action, OTHER)

    def segments(self, shares: Iterable[ShareVerdict]) -> list[tuple[str, int]]:
        counts: Counter[str] = Counter()
        for share in shares:
            if share.costs not in self._by_colour:
                own = share.costs.contributors
                self._by_colour[share.costs] = summed((self.colour(each.action), each.accesses) for each in own)
            counts.update(self._by_colour[share.costs])
        return [(colour, counts[colour]) for colour in (*SERIES, OTHER) if counts[colour]]


def _distinct_names(actions: Iterable[Action]) -> dict[Action, str]:
    """Each action's name, with as much of its place and kind as tells it from the others of that name."""
    names = {}
    for name, group in grouped(dict.fromkeys(actions), lambda action: action.name).items():
        places, kinds = Counter(each.source for each in group), Counter((each.source, each.kind) for each in group)
        seen: Counter[tuple[str, str]] = Counter()
        for each in group:
            seen[alike := (each.source, each.kind)] += 1
            tells_apart = len(places) > 1, places[each.source] > kinds[alike], kinds[alike] > 1
            detail = ", ".join(filter(None, compress([each.source, each.kind, f"#{seen[alike]}"], tells_apart)))
            names[each] = one_line(f"{name} ({detail})" if detail else name)
    return names


def measured_tests(report: Report) -> list[TestVerdict]:
    """The tests that have counts to draw."""
    if tests := [test for test in report.verdict.tests if test.run.accounting and test.intervals]:
        return tests
    raise UsageError(f"This report has no counts to show. {summary_line(report.verdict)}")


def most_telling(test: TestVerdict) -> int:
    """The position of the interval to look at first: a failure, or else the costliest step."""
    ranks = [(bool(each.failures), each.interval.kind != "initialization", each.total) for each in test.intervals]
    return ranks.index(max(ranks))


def total_bars(test: TestVerdict, legend: Legend, most: int, chosen: int) -> list[Bar]:
    """About `most` bars, in the order of the test: the interval at `chosen`, then failures, then the most telling."""
    first = test.intervals[chosen]
    others = [each for each in most_telling_first(test.intervals) if each is not first]
    others.sort(key=lambda each: not each.failures)
    hides_failure = not first.failures and any(each.failures for each in others)
    room = max(most // len(_rows(first)) - 1, 1 if hides_failure else 0)
    wanted = {each.interval.name for each in [first, *others[:room]]}
    shown = {position: each for position, each in enumerate(test.intervals) if each.interval.name in wanted}

    # Intervals under one limit are magnified together, so that they stay comparable.
    largest = max((each.total for position, each in shown.items() if position), default=0)
    peaks: Counter[object] = Counter()
    for position, each in shown.items():
        peaks[each.key or position] = max(peaks[each.key or position], each.total)
    return [
        _total_bar(position, row, each, legend)._replace(zoom=_zoom(peaks[each.key or position], largest))
        for position, each in shown.items()
        for row in _rows(each)
    ]


def _rows(interval: IntervalVerdict) -> list[IntervalRow]:
    """A row for each participant. In a crowd, the worst of those that are left out stands for them all."""
    rows = interval_rows(interval)
    named = {one_line(failure.participant) for failure in interval.failures}
    people = rows[1:] if interval.summed else rows
    people = sorted(people, key=lambda row: (row.participant not in named, -row.total.measured))
    if len(rest := people[MAX_PARTICIPANTS:]) < 2:
        return rows
    failed = sum(row.participant in named for row in rest)
    others = f"worst of {len(rest):,} more" + (f" ({failed:,} failed)" if failed else "")
    hidden = {row.participant for row in rest}
    return [*(row for row in rows if row.participant not in hidden), rest[0]._replace(participant=others)]


def _zoom(peak: int, largest_step: int) -> float:
    if peak and largest_step >= peak * _TOO_SMALL:
        return _round_down(largest_step // peak)
    return 1 / _round_down(peak // largest_step) if 0 < largest_step * _TOO_LARGE <= peak else 1


def _round_down(number: int) -> int:
    """To 1, 2 or 5 times a power of ten."""
    power: int = 10 ** (len(str(number)) - 1)
    return max(digit * power for digit in (1, 2, 5) if digit * power <= number)


def _total_bar(position: int, row: IntervalRow, interval: IntervalVerdict, legend: Legend) -> Bar:
    # A failure of no one participant goes on the row of their sum, or else on every row.
    who = "" if row.shares is interval.shares else row.shares[0].participant
    failures = [each for each in interval.failures if each.participant in (who, who if interval.summed else "")]
    # The bar is the total, so any other limit that broke has to bring its own numbers.
    excesses = [each for each in failures if each.over_budget and each.kind != "total"]
    broken = [f"{each.kind} {each.measured:,} / {each.limit:,}" for each in excesses]
    if row.total.exceeded:
        remark = ", ".join(["exceeded", *broken])
    elif broken:
        remark = f"{' and '.join(broken)} exceeded"
    elif row.status == "failed":  # perhaps only because another participant did, or their sum
        remark = "failed" if failures else ""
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


def frequency_bars(interval: IntervalVerdict, legend: Legend) -> list[Bar]:
    """How often each definition ran, against `runs`, the most often first."""
    groups = grouped(enumerate(ranked_runs(interval)), lambda pair: (pair[1].participant, pair[1].action.definition))
    bars = []
    for group in groups.values():
        position, each = max(group, key=lambda pair: pair[1].runs)
        gauge = Gauge(sum(other.runs for _, other in group), interval.limits.runs)
        name = contributor_name(each, legend) + (f" and {len(group) - 1:,} like it" if group[1:] else "")
        segments = [(legend.colour(each.action), gauge.measured)]
        bars.append(Bar(position, name, gauge, segments, "exceeded" if gauge.exceeded else "", gauge.exceeded))
    return sorted(bars, key=lambda bar: -bar.gauge.measured)


def line_bars(listing: SourceListing) -> list[Bar]:
    """The lines of a listing that made accesses, the costliest first."""
    lines = [line for excerpt in listing.excerpts for line in excerpt.lines if line.accesses]
    return [
        Bar(0, f"{number}: {text.strip()}", Gauge(accesses, None), [(SERIES[0], accesses)], share)
        for number, text, accesses, _, share, _ in sorted(lines, key=lambda line: -line.accesses)
    ]


def scale_of(extents: Sequence[Extent], farthest_limit: float = FARTHEST_LIMIT) -> float:
    """The count at the far end of a chart's axis."""
    longest = max([length for length, _ in extents] + [1])
    limits = [limit for _, limit in extents if limit is not None]
    return 1.04 * max(longest, min(max(limits, default=0), longest * farthest_limit))


class Column(NamedTuple):
    """A step in the strip that shows a long test at a glance."""

    measured: int
    limit: int | None
    exceeded: bool  # any of its limits, and not only the one on its total


def binned(columns: Sequence[Column | Gauge], most: int) -> list[Column | Gauge]:
    """At most `most` columns. Each stands for its neighbours, and is the worst of them."""
    size = max(1, math.ceil(len(columns) / most))
    groups = (columns[start : start + size] for start in range(0, len(columns), size))
    return [max(group, key=lambda column: (column.exceeded, column.measured)) for group in groups]


def step_totals(test: TestVerdict) -> list[Column]:
    return [
        Column(each.total, each.limits.total, any(one.over_budget for one in each.failures)) for each in _steps(test)
    ]


def strip_caption(test: TestVerdict) -> str:
    """`All 60 steps: 5 over total, 20 over per_run`"""
    over = Counter(kind for each in _steps(test) for kind in {failure.kind for failure in each.failures})
    tally = ", ".join(f"{over[name]:,} over {name}" for name in LIMIT_NAMES if over[name])
    return f"All {plural(len(_steps(test)), 'step')}: {tally or 'none over a limit'}"


def _steps(test: TestVerdict) -> list[IntervalVerdict]:
    return [each for each in test.intervals if each.interval.kind != "initialization"]
