"""The rows of a test's table, and which intervals a short table leaves out."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from readbudget.budgets.verdicts import Gauge, IntervalVerdict, ShareVerdict, Status, TestVerdict
from readbudget.measurement.counters import Counts
from readbudget.measurement.model import Limits
from readbudget.report.listing import telling_counters
from readbudget.wording import one_line, plural

MAX_ROWS = 12
MAX_PARTICIPANTS = 5  # rows for one interval


class IntervalRow(NamedTuple):
    """A line of a test's table."""

    title: str  # "step 1 set_qty"
    participant: str  # empty in an ordinary test; "(sum)" for the row that a summed total is judged on
    status: Status | Literal["expected"]  # which stands for "failed" in a test that failed as expected
    total: Gauge
    max_run: Gauge
    shares: Sequence[ShareVerdict]  # those that it covers
    runs: Gauge | None = None  # only where `runs` is limited
    calls: Gauge | None = None  # these two only where they are limited, or say something
    queries: Gauge | None = None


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
        IntervalRow(
            title,
            one_line(each.participant),
            each.status,
            each.total,
            each.max_run,
            [each],
            each.runs,
            *_plain_gauges(each.costs.counts, each.limits),
        )
        for each in shares
        if each.participant in shown
    ]
    if not interval.summed:
        return rows
    gauges = Gauge(interval.total, interval.limits.total), Gauge(interval.max_run, None)
    sums = Counts(interval.total, interval.measured("calls"), interval.measured("queries"))
    return [
        IntervalRow(title, "(sum)", interval.status, *gauges, shares, None, *_plain_gauges(sums, interval.limits)),
        *rows,
    ]


def _plain_gauges(counts: Counts, limits: Limits) -> tuple[Gauge | None, Gauge | None]:
    telling = telling_counters(counts)
    return (
        Gauge(counts.calls, limits.calls) if limits.calls is not None or "calls" in telling else None,
        Gauge(counts.queries, limits.queries) if limits.queries is not None or "queries" in telling else None,
    )
