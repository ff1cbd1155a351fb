"""The rows of a test's table, and which intervals a short table leaves out."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from readbudget.budgets.verdicts import Gauge, IntervalVerdict, ShareVerdict, Status, TestVerdict
from readbudget.measurement.counters import Counts
from readbudget.measurement.model import LIMIT_NAMES, LimitName, Limits
from readbudget.report.listing import telling_counters
from readbudget.wording import one_line, plural

MAX_ROWS = 12
MAX_PARTICIPANTS = 5  # rows for one interval
MEASURES = dict(zip(LIMIT_NAMES, ("total", "largest run", "most runs", "calls", "queries"), strict=True))
"""What each limit is compared with."""


class IntervalRow(NamedTuple):
    """A line of a test's table."""

    title: str  # "step 1 set_qty"
    participant: str  # empty in an ordinary test; "(sum)" for the row that a summed total is judged on
    status: Status | Literal["expected"]  # which stands for "failed" in a test that failed as expected
    gauges: dict[LimitName, Gauge]
    shares: Sequence[ShareVerdict]  # those that it covers

    @property
    def total(self) -> Gauge:
        return self.gauges["total"]


def table_of(test: TestVerdict, verbose: bool) -> tuple[list[IntervalRow], list[str]]:
    """The rows, and footnotes on what was left out. A call has no table, since its headline holds its one count."""
    if test.is_call or not test.run.accounting:
        return [], []
    rows, footnotes = _rows_shown(test, verbose)
    if test.failed_as_expected:
        rows = [row._replace(status="expected") if row.status == "failed" else row for row in rows]
    return rows, footnotes


def _rows_shown(test: TestVerdict, verbose: bool) -> tuple[list[IntervalRow], list[str]]:
    if verbose:
        return [row for interval in test.intervals for row in interval_rows(interval)], []
    # A passing assertion is only counted, unless it is where the accesses are.
    others = max((each.total for each in test.intervals if each.interval.kind != "assertion"), default=0)
    listed = [
        each
        for each in test.intervals
        if each.interval.kind != "assertion" or each.status != "passed" or each.total > others
    ]
    footnotes = []
    if folded := len(test.intervals) - len(listed):
        also = any(each.interval.kind == "assertion" and each.status == "passed" for each in listed)
        footnotes.append(plural(folded, "more passing assertion" if also else "passing assertion"))

    most = max(3, MAX_ROWS // min(len(test.run.participants) or 1, MAX_PARTICIPANTS))
    ranked = most_telling_first(listed)
    if hidden := ranked[most:]:
        accesses = sum(share.costs.total for each in hidden for share in each.shares)
        statuses = ", ".join(f"{count:,} {status}" for status, count in Counter(each.status for each in hidden).items())
        footnotes.insert(0, f"{plural(len(hidden), 'more interval')} ({statuses}), with {accesses:,} accesses")
    if len(test.run.participants) > MAX_PARTICIPANTS:
        footnotes.insert(0, f"the costliest {MAX_PARTICIPANTS} of {len(test.run.participants):,} participants")
    shown = {each.interval.name for each in ranked[:most]}
    rows = [row for each in listed if each.interval.name in shown for row in interval_rows(each, MAX_PARTICIPANTS)]
    return rows, footnotes


def most_telling_first(intervals: Sequence[IntervalVerdict]) -> list[IntervalVerdict]:
    """Initialization, then the costliest interval of each label before any label's second; failures before passes."""
    seen: Counter[tuple[str, str, str]] = Counter()
    ranks = {}
    for each in sorted(intervals, key=lambda each: -each.total):
        alike = (each.interval.kind, each.interval.label, each.status)
        ordinary = each.interval.kind != "initialization"
        ranks[each.interval.name] = (ordinary, seen[alike] > 0, not each.failures, seen[alike], -each.total)
        seen[alike] += 1
    return sorted(intervals, key=lambda each: ranks[each.interval.name])


def interval_rows(interval: IntervalVerdict, most: int | None = None) -> list[IntervalRow]:
    """A row for each participant, or for the `most` costliest, after one for their sum if that is what is limited."""
    title, shares = one_line(interval.title), interval.shares
    ranked = sorted(shares, key=lambda share: (share.status != "failed", -share.costs.total))
    shown = {share.participant for share in ranked[:most]}
    rows = [
        IntervalRow(title, one_line(each.participant), each.status, _gauges(each.measured, each.limits), [each])
        for each in shares
        if each.participant in shown
    ]
    if not interval.summed:
        return rows
    sums = _gauges(interval.measured, interval.limits._replace(per_run=None, runs=None))
    return [IntervalRow(title, "(sum)", interval.status, sums, shares), *rows]


def _gauges(measured: Callable[[LimitName], int], limits: Limits) -> dict[LimitName, Gauge]:
    """The total, the largest run, and whatever else is limited or says something."""
    telling = {"total", "per_run", *telling_counters(Counts(measured("total"), measured("calls"), measured("queries")))}
    pairs = zip(LIMIT_NAMES, limits, strict=True)
    return {name: Gauge(measured(name), limit) for name, limit in pairs if limit is not None or name in telling}


def gauge_columns(rows: Sequence[IntervalRow]) -> dict[str, list[Gauge | None]]:
    """By their headings, those that are not empty."""
    columns = {f"{words} / limit": [row.gauges.get(name) for row in rows] for name, words in MEASURES.items()}
    return {heading: gauges for heading, gauges in columns.items() if any(gauges)}
