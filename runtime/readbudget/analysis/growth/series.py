"""Follow each interval through the runs of a sweep, and fit those that every run measured."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from readbudget.analysis.growth.fit import CLASSES, QUADRATIC, Fit, fit, shortfall
from readbudget.budgets.costs import Costs
from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict
from readbudget.measurement.model import Action, Interval
from readbudget.report.report import Report
from readbudget.wording import one_line

_NOTICEABLE_SECONDS = 0.02
_SECONDS_PER_ACCESS = 5e-6  # far above what one costs
_ACCESSES_PER_ATTEMPT = 20  # what an attempt's own time is worth, at most
_TELLING_RISE = 20  # accesses

_Steps = dict[Hashable, list[IntervalVerdict]]


class Point(NamedTuple):
    interval: Interval
    costs: Costs


class Series(NamedTuple):
    """One participant's interval at each size that reached it."""

    test: str
    participant: str
    interval: str  # `step 2 to 9` for steps whose number depends on the size; the costliest of them is followed
    label: str
    points: dict[float, Point]
    fit: Fit | None
    action: Action | None  # the one behind the growth
    uncounted_work: bool  # its time clearly outgrew its reads

    @property
    def growth(self) -> str:
        return self.fit.growth if self.fit else "unknown"

    @property
    def urgency(self) -> tuple[int, int]:
        """Higher for what a short display should keep: the unknown, then faster growth, then a larger total."""
        return self.fit.rank if self.fit else len(CLASSES), self.points[max(self.points)].costs.total

    @property
    def names(self) -> list[str]:
        """What `only=` may call it."""
        return list(filter(None, (self.interval, self.label, "steps" * (self.interval != "initialization"))))

    def title(self, named: bool) -> str:
        title = f"{self.test}: " * named + f"{self.interval} {self.label}".rstrip()
        return one_line(f"{title} ({self.participant})" if self.participant else title)


def series_of(reports: Mapping[float, Report]) -> list[Series]:
    runs: dict[str, dict[float, TestVerdict]] = {}
    for size, report in reports.items():
        for test in report.verdict.tests:
            runs.setdefault(test.title, {})[size] = test
    sizes = [size for size in reports if size > 0]
    usable = not shortfall(sizes) and not any(report.verdict.problems for report in reports.values())
    found = []
    for title, tests in runs.items():
        sound = usable and all(test.run.accounting and not test.malfunctions for test in tests.values())
        for name, label, participant, points in _follow(tests):
            each = Series(title, participant, name, label, points, None, None, False)
            found.append(_fitted(each, sizes) if sound and all(size in points for size in sizes) else each)
    return found


def problems_of(parameter: str, reports: Mapping[float, Report], series: Sequence[Series]) -> list[str]:
    lacking = shortfall([size for size in reports if size > 0])
    problems = [f"Too few sizes: {lacking}."] if lacking else []
    failed: dict[str, list[float]] = {}
    messages: dict[str, str] = {}
    for size, report in reports.items():
        for failure in report.verdict.problems + [m for test in report.verdict.tests for m in test.malfunctions[:1]]:
            failed.setdefault(failure.test, []).append(size)
            place = f" In {failure.place}:" if failure.interval else ""
            messages.setdefault(failure.test, f"{place}\n{failure.message}")
    for test, sizes in failed.items():
        where = f"{parameter}={', '.join(map(str, dict.fromkeys(sizes)))}"
        problems.append(f"{one_line(test) or 'The run'} failed at {where}, so it was not fitted.{messages[test]}")
    if not lacking and "" not in failed:
        absent = [each for each in series if each.fit is None and each.test not in failed]
        problems += [f"{each.title(named=True)} was not measured at every size." for each in absent[:3]]
    return problems or ([] if series else ["No interval was measured."])


def _follow(tests: Mapping[float, TestVerdict]) -> Iterator[tuple[str, str, str, dict[float, Point]]]:
    """The name, label, participant and points of each interval."""
    steps = _matched_steps(tests)
    for key in dict.fromkeys(key for size in reversed(steps) for key in steps[size]):
        groups = {size: steps[size][key] for size in steps if key in steps[size]}
        first, *others = (each.interval for each in groups[max(groups)])
        name = first.name + (f" to {others[-1].name.removeprefix('step ')}" if others else "")
        points: dict[str, dict[float, Point]] = {}
        for size, group in groups.items():
            for each in group:
                for who, _, costs, *_ in (
                    each.shares if tests[size].run.accounting and not each.interval.skipped else ()
                ):
                    known = points.setdefault(who, {})
                    if size not in known or costs.total > known[size].costs.total:
                        known[size] = Point(each.interval, costs)
        yield from ((name, first.label, who, its) for who, its in points.items())


def _matched_steps(tests: Mapping[float, TestVerdict]) -> dict[float, _Steps]:
    """At each size, the intervals under keys that mean the same at every size."""
    scripts = {tuple(each.interval.kind for each in test.intervals) for test in tests.values() if test.run.finished}
    labels = {size: [(each.interval.kind, each.interval.label) for each in t.intervals] for size, t in tests.items()}
    if len(scripts) <= 1:
        return {size: {each.interval.name: [each] for each in test.intervals} for size, test in tests.items()}
    first, *others = map(Counter, labels.values())
    steps: dict[float, _Steps] = {size: {} for size in tests}
    for size, test in tests.items():
        seen: Counter[Hashable] = Counter()
        for label, each in zip(labels[size], test.intervals, strict=True):
            seen[label] += all(other[label] == first[label] for other in others)
            steps[size].setdefault((label, seen[label]), []).append(each)
    return steps


def _fitted(series: Series, sizes: Sequence[float]) -> Series:
    points = [series.points[size] for size in sizes]
    whole = fit(sizes, [point.costs.total for point in points])
    counts: dict[Action, list[int]] = {}
    for at, point in enumerate(points if whole.rank or not whole.exact else ()):
        for each in point.costs.contributors:
            counts.setdefault(each.action, [0] * len(points))[at] += each.accesses
    action = max(counts, key=lambda each: counts[each][-1] - counts[each][-2]) if whole.rank else None
    # A large linear action can drown a small quadratic one in the total, but not in that action's own counts.
    for candidate, own in counts.items():
        if own[-1] - own[0] >= _TELLING_RISE and all(a < b for a, b in pairwise(own)):
            part = fit(sizes, own)
            if part.rank > whole.rank and (part.exact or part.rank >= QUADRATIC):
                whole, action = part, candidate
    return series._replace(fit=whole, action=action, uncounted_work=_time_outgrows_reads(sizes, points))


def _time_outgrows_reads(sizes: Sequence[float], points: Sequence[Point]) -> bool:
    seconds = [point.interval.seconds for point in points]
    logs = [[share.attempts for share in point.interval.shares] for point in points]
    work = [1.0 + sum(sum(log.column("accesses")) + _ACCESSES_PER_ATTEMPT * len(log) for log in each) for each in logs]
    if seconds[-1] < max(_NOTICEABLE_SECONDS, work[-1] * _SECONDS_PER_ACCESS):
        return False
    if points[0].interval.kind == "initialization":  # storing the data takes time, and is no read
        work = [max(done, work[0] * size / sizes[0]) for done, size in zip(work, sizes, strict=True)]
    first, before, last = (seconds[at] / work[at] for at in (0, -2, -1))
    # One slow run is a pause of the machine's, so the run before must be on the way up too.
    return last > 3 * first and last > 1.3 * before and seconds[-2] > 1.5 * seconds[0]
