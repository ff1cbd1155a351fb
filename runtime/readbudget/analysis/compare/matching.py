"""Match the tests, steps and actions of two runs, and say how each one's cost and limits changed."""

from collections.abc import Iterator
from operator import gt
from typing import Literal, NamedTuple

from readbudget.analysis.compare.pairing import Pair, paired
from readbudget.budgets.costs import Contributor, Costs
from readbudget.budgets.kinds import LIMIT_KINDS
from readbudget.budgets.tolerance import Tolerance
from readbudget.budgets.verdicts import IntervalVerdict, ShareVerdict, TestVerdict, Verdict
from readbudget.measurement.counters import CounterName, Counts
from readbudget.measurement.model import LIMIT_NAMES, Action, Limits, Share
from readbudget.report.ways import SHOWN_SHARE, Stop, rise_of, tree_of, way_of

Direction = Literal["increased", "decreased", "same", "added", "removed", "unknown"]


class ActionChange(NamedTuple):
    action: Action
    before: Contributor | None
    after: Contributor | None

    @property
    def difference(self) -> int:
        return (self.after.accesses if self.after else 0) - (self.before.accesses if self.before else 0)


class Side(NamedTuple):
    """One participant's interval in one of the two runs."""

    interval: IntervalVerdict
    costs: Costs | None  # None if it was not measured
    share: Share


class IntervalChange(NamedTuple):
    test: str
    participant: str
    interval: str  # its name in the later run, if it is there
    label: str  # `old -> new` if it was renamed
    before: Side | None
    after: Side | None
    change: Direction = "unknown"
    reason: str = ""  # why the change is unknown

    @property
    def costs(self) -> tuple[Costs | None, Costs | None]:
        return self.before.costs if self.before else None, self.after.costs if self.after else None

    @property
    def difference(self) -> int | None:
        """The rise in its total, if the two can be compared."""
        old, new = self.costs
        return new.total - old.total if old and new and self.change != "unknown" else None

    def rose(self, tolerance: Tolerance) -> bool:
        """Whether it increased by more than `tolerance`, which does not apply to runs."""
        old, new = self.costs
        if self.change != "increased" or not (old and new):
            return False
        before, after = self.limited_runs
        return bool(tolerance.risen(*self.counts)) or tolerance.rose(old.max_run, new.max_run) or after > before

    @property
    def counts(self) -> tuple[Counts, Counts]:
        """Calls and queries are left at 0 unless both runs counted them."""
        old, new = self.costs
        if old and new and old.is_plain and new.is_plain:
            return old.counts, new.counts
        return Counts(old.total if old else 0), Counts(new.total if new else 0)

    def rise(self, counter: CounterName) -> int:
        old, new = self.counts
        return new.of(counter) - old.of(counter)

    @property
    def limited_runs(self) -> tuple[int, int]:
        """The most runs before and after, if either run limits them. Elsewhere, more runs are often the fix."""
        old, new = self.costs
        is_limited = any(side and side.interval.limits.runs is not None for side in (self.before, self.after))
        return (old.most_runs, new.most_runs) if old and new and is_limited else (0, 0)

    def way_to_rise(self, counter: CounterName) -> list[Stop]:
        """It is empty for a rise so small that the error in the trees' estimates could hide it."""
        least = 1 if counter == "queries" else max(1, self.counts[1].of(counter) * SHOWN_SHARE)
        if not (self.before and self.after) or (rise := self.rise(counter)) < least:
            return []
        before, after = (tree_of([side.share.tree], counter) for side in (self.before, self.after))
        return way_of(rise_of(before, after, rise), rise)

    def actions(self) -> list[ActionChange]:
        """Every action of either run, the largest change first."""
        old, new = (sorted(c.contributors if c else (), key=lambda each: each.action.line) for c in self.costs)
        pairs = paired(old, new, lambda c: (c.action[:2], c.action.code.strip()), lambda c: c.action[:2])
        changes = [ActionChange(latest.action, a, b) for a, b, latest in pairs]
        return sorted(changes, key=lambda each: -abs(each.difference))


class Loosening(NamedTuple):
    """A limit that was raised, or is enforced no longer."""

    test: str
    interval: str
    limit: str  # one of LIMIT_NAMES
    before: int
    after: int | None
    how: str


class TestChange(NamedTuple):
    title: str
    before: TestVerdict | None
    after: TestVerdict | None
    intervals: list[IntervalChange]
    loosened: list[Loosening]


def match_tests(before: Verdict, after: Verdict) -> list[TestChange]:
    old, new = (
        [(module.measurement.path, test) for module in verdict.modules for test in module.tests]
        for verdict in (before, after)
    )
    pairs = paired(old, new, lambda each: (each[0], each[1].run.title), lambda each: each[1].run.title)
    if len(old) == len(new) == 1:  # a function beside its fix, say, which has another name
        pairs = [Pair(old[0], new[0], new[0])]
    is_broken = bool(before.problems), bool(after.problems)
    return [_test_change(latest[1].title, a and a[1], b and b[1], is_broken) for a, b, latest in pairs]


def _renamed(old: str, new: str) -> str:
    return f"{old} -> {new}" if old and new and old != new else new or old


def _test_change(
    title: str, before: TestVerdict | None, after: TestVerdict | None, is_broken: tuple[bool, bool]
) -> TestChange:
    if before and after and before.run.title != after.run.title:
        title = _renamed(before.title, after.title)
    old_doubt, new_doubt = _doubt(before, is_broken[0], " before"), _doubt(after, is_broken[1])
    steps = paired(
        before.intervals if before else (),
        after.intervals if after else (),
        lambda each: (each.interval.kind, each.interval.label, _asserted(each)),
        lambda each: (each.interval.kind, each.interval.label),
        # A renamed handler must not take its cost out of the comparison.
        lambda each: (each.interval.kind, each.interval.name),
    )
    intervals, loosened = [], list[Loosening]()
    for old, new, latest in steps:
        name = latest.interval.name
        label = _renamed(old.interval.label if old else "", new.interval.label if new else "")
        shares = paired(old.shares if old else (), new.shares if new else (), lambda share: share.participant)
        for was, now, (who, *_) in shares:
            both = IntervalChange(title, who, name, label, _side(before, old, was), _side(after, new, now))
            change, reason = _classify(both, old_doubt, new_doubt)
            intervals.append(both._replace(change=change, reason=reason))
        # Where a run broke off, its limits are unknown rather than gone.
        if before and old and not (new_doubt and (new is None or new.interval.incomplete)):
            expected = set(after.run.expect_fail if after else ()) - set(before.run.expect_fail)
            loosened += _loosened(title, name, old, new, expected)
    return TestChange(title, before, after, intervals, loosened)


def _doubt(test: TestVerdict | None, is_broken: bool, when: str = "") -> str:
    """Why its counts cannot be relied on. `is_broken` says that a module of its report failed as a whole."""
    if test is None:
        return f"it did not run{when}" if is_broken else ""
    if test.malfunctions or test.uncounted:
        return f"it failed{when}" if test.malfunctions else f"it was not wholly counted{when}"
    return "" if test.run.accounting else f"it was not measured{when}"


def _asserted(interval: IntervalVerdict) -> str:
    """Most assertions share one label, so their source tells an inserted one from the others."""
    if interval.interval.kind != "assertion":
        return ""
    return next((each.action.code.strip() for each in interval.contributors if each.action.kind == "assertion"), "")


def _side(test: TestVerdict | None, interval: IntervalVerdict | None, share: ShareVerdict | None) -> Side | None:
    return test and interval and share and Side(interval, share.costs if test.run.accounting else None, share.share)


def _classify(both: IntervalChange, old_doubt: str, new_doubt: str) -> tuple[Direction, str]:
    before, after = both.before, both.after
    if after is None:
        return ("unknown", new_doubt) if new_doubt else ("removed", "")
    if before is None:
        return ("unknown", new_doubt or old_doubt) if new_doubt or old_doubt else ("added", "")
    if before.costs is None or after.costs is None or old_doubt:
        return "unknown", new_doubt or old_doubt
    if before.interval.interval.skipped != after.interval.interval.skipped:
        return "unknown", new_doubt or ("it is now skipped" if after.interval.interval.skipped else "it was skipped")
    # A run that failed may have done less than its job, so only a rise can be believed.
    (old_runs, new_runs), (old_counts, new_counts) = both.limited_runs, both.counts
    was, now = (*old_counts, before.costs.max_run, old_runs), (*new_counts, after.costs.max_run, new_runs)
    if any(map(gt, now, was)):
        return "increased", ""
    if new_doubt:
        return "unknown", new_doubt
    return "same" if now == was else "decreased", ""


def _loosened(
    test: str, interval: str, before: IntervalVerdict, after: IntervalVerdict | None, expected: set[str]
) -> Iterator[Loosening]:
    for name, old, new in zip(LIMIT_NAMES, before.limits, after.limits if after else Limits(), strict=True):
        if old is None:
            continue
        if after is None:
            how = "removed with its step"
        elif new is None:
            how = "not enforced: the step is skipped" if after.interval.skipped else "removed"
        elif new > old or name in expected:
            how = f"raised to {new:,}" if new > old else "now expected to fail"
        elif LIMIT_KINDS[name].adds_up and before.summed and not after.summed and new * len(after.shares) > old:
            how = f"for the sum is now {new:,} for each participant"
        else:
            continue
        yield Loosening(test, interval, name, old, new, how)
