"""Follow each interval through the runs of a sweep, and fit those that every run measured."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from readbudget.analysis.growth.fit import BySize, Fit, shortfall
from readbudget.analysis.growth.parts import fit_whole, most_turns
from readbudget.analysis.growth.shapes import CLASSES, LINEAR, SHAPES, WORSE
from readbudget.analysis.growth.timing import BEST_OF_SEVERAL, ROUGH, IntervalId, Time, Times, time_outgrows
from readbudget.budgets.costs import Costs
from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict
from readbudget.measurement.counters import CounterName
from readbudget.measurement.model import Action, Interval, Share
from readbudget.report.report import Report
from readbudget.wording import one_line

_ACCESSES_PER_ATTEMPT = 20  # what an attempt's own time is worth, at most

_Steps = dict[Hashable, list[IntervalVerdict]]


class Point(NamedTuple):
    """One participant's interval at one size."""

    interval: Interval
    share: Share
    costs: Costs
    time: Time | None = None  # of an uncounted run

    def total(self, counter: CounterName, plain_work: bool) -> int:
        return sum(line.of(counter) for line in self.share.plain_work) if plain_work else self.costs.counts.of(counter)

    def all_of(self, counter: CounterName) -> int:
        return self.total(counter, plain_work=False) + self.total(counter, plain_work=True)

    def parts(self, counter: CounterName, plain_work: bool) -> Mapping[Action, int]:
        """The lines of plain code, or the actions of a pattern."""
        parts: Counter[Action] = Counter()
        lines = self.share.plain_work if plain_work else self.share.lines
        if plain_work or (self.interval.kind == "call" and sum(line.accesses for line in lines) == self.costs.total):
            for line in lines:
                name = line.function.replace(".<locals>", "")
                parts[Action(name, "call", line.file, line.line, line.text)] += line.of(counter)
        else:
            for each in self.costs.contributors:
                parts[each.action] += each.counts.of(counter)
        return +parts


class Series(NamedTuple):
    """One participant's interval at each size that reached it."""

    test: str
    participant: str
    interval: str  # `step 2 to 9` for steps whose number depends on the size; the costliest of them is followed
    label: str
    points: dict[float, Point]
    is_function: bool = False  # the whole test is one call of a plain function
    counter: CounterName = "accesses"  # the one that its growth goes by
    fit: Fit | None = None  # None when the growth is unknown
    growing: Mapping[Action, BySize] = {}  # the actions, or lines of plain code, that are behind the growth
    plain_work: bool = False  # the fit is that of a pattern's plain work, which outgrew its reads of stored data
    uncounted_work: bool = False  # its CPU time outgrew its counts

    @property
    def action(self) -> Action | None:
        """The one that is most behind the growth."""
        return next(iter(self.growing), None)

    @property
    def time(self) -> Time | None:
        """At its largest size, if it was timed uncounted at every size."""
        return self.points[max(self.points)].time if all(point.time for point in self.points.values()) else None

    @property
    def seconds(self) -> dict[float, float]:
        """The times that its growth goes by. They are those of the counted runs if it could not be timed uncounted."""
        uncounted = {size: point.time.seconds for size, point in self.points.items() if point.time}
        return uncounted if self.time else {size: point.interval.cpu_seconds for size, point in self.points.items()}

    @property
    def growth(self) -> str:
        return self.fit.growth if self.fit else "unknown"

    @property
    def growth_in_words(self) -> str:
        return "worse than quadratic" if self.growth == "worse" else self.growth

    @property
    def totals(self) -> dict[float, int]:
        """The counts that its growth goes by."""
        return {size: point.total(self.counter, self.plain_work) for size, point in self.points.items()}

    @property
    def urgency(self) -> tuple[int, int]:
        """Higher for what a short display should keep: the unknown, then faster growth, then a larger total."""
        return self.fit.rank if self.fit else len(CLASSES), self.totals[max(self.points)]

    @property
    def names(self) -> list[str]:
        """What `only=` may call it."""
        names = [self.interval, self.label, f"{self.interval} {self.label}"] if self.label else [self.interval]
        return names if self.interval == "initialization" else [*names, "steps"]

    def title(self, with_test: bool) -> str:
        title = interval_title(self.test if with_test else "", f"{self.interval} {self.label}", self.participant)
        title = one_line(self.test) if self.is_function else title
        marks = ["plain work"] if self.plain_work else []
        marks += [] if self.counter == "accesses" else [self.counter]
        return f"{title} ({', '.join(marks)})" if marks else title


def interval_title(test: str, interval: str, participant: str) -> str:
    title = f"{test}: {interval}".rstrip() if test else interval.rstrip()
    return one_line(f"{title} ({participant})" if participant else title)


def runs_by_test(reports: Mapping[float, Report]) -> dict[str, dict[float, TestVerdict]]:
    runs: dict[str, dict[float, TestVerdict]] = {}
    for size, report in reports.items():
        for test in report.verdict.tests:
            runs.setdefault(test.title, {})[size] = test
    return runs


def counted_nothing(runs: Iterable[TestVerdict], counters: Sequence[CounterName]) -> bool:
    """The start of the function that an interval runs is a call, but says nothing of its work."""
    points = (Point(each.interval, it.share, it.costs) for run in runs for each in run.intervals for it in each.shares)
    if list(counters) == ["queries"]:  # the driver may be one that is not known
        return not any(point.all_of("queries") for point in points)
    return not any(point.all_of("accesses") or point.all_of("queries") or point.all_of("calls") > 1 for point in points)


def other_drivers(runs: Iterable[TestVerdict], counters: Sequence[CounterName]) -> list[str]:
    """Those that may have taken some of the queries, if queries are what is judged."""
    intervals = (each for run in runs for each in run.run.intervals if "queries" in counters)
    return sorted({driver for each in intervals for driver in each.other_drivers})


def series_of(
    reports: Mapping[float, Report],
    between: Mapping[float, Report],
    counters: Sequence[CounterName] = ("accesses", "calls"),
) -> list[Series]:
    """Each goes by the fastest growing of `counters`. Runs at sizes `between` only decide close calls, and may fail."""
    sizes = [size for size in reports if size > 0]
    usable = not shortfall(sizes) and not any(report.verdict.problems for report in reports.values())
    further = runs_by_test(between)
    found = []
    for title, runs in runs_by_test(reports).items():
        sound = usable and all(map(_is_sound, runs.values())) and not counted_nothing(runs.values(), counters)
        sound = sound and not other_drivers(runs.values(), counters)
        helping = {size: run for size, run in further.get(title, {}).items() if _is_sound(run)}
        for whole in _follow(title, dict(sorted((runs | helping).items())), counters):
            points = whole.points
            asked_for = {size: points[size] for size in runs if size in points}
            each = whole._replace(points=asked_for, is_function=runs[max(runs)].is_call, counter=counters[0])
            if sound and all(size in points for size in sizes):
                found.append(_fitted(each, sizes, {n: point for n, point in points.items() if n > 0}, counters))
            elif each.points:
                found.append(each)
    return found


def _is_sound(run: TestVerdict) -> bool:
    return run.run.accounting and not run.malfunctions and not run.uncounted


def _follow(title: str, runs: Mapping[float, TestVerdict], counters: Sequence[CounterName]) -> Iterator[Series]:
    steps = _matched_steps(runs)
    for key in dict.fromkeys(key for size in reversed(steps) for key in steps[size]):
        groups = {size: steps[size][key] for size in steps if key in steps[size]}
        first, *others = (each.interval for each in groups[max(groups)])
        name = first.name + (f" to {others[-1].name.removeprefix('step ')}" if others else "")
        points: dict[str, dict[float, list[Point]]] = {}
        for size, group in groups.items():
            for each in group:
                for share in each.shares if runs[size].run.accounting and not each.interval.skipped else ():
                    point = Point(each.interval, share.share, share.costs)
                    points.setdefault(share.participant, {}).setdefault(size, []).append(point)
        for who, its in points.items():
            costliest = {size: max(its[size], key=lambda point: sum(map(point.all_of, counters))) for size in its}
            yield Series(title, who, name, first.label, costliest)


def _matched_steps(runs: Mapping[float, TestVerdict]) -> dict[float, _Steps]:
    """At each size, the intervals under keys that mean the same at every size."""
    scripts = {tuple(each.interval.kind for each in run.intervals) for run in runs.values() if run.run.finished}
    if len(scripts) <= 1:
        return {size: {each.interval.name: [each] for each in run.intervals} for size, run in runs.items()}
    # The steps differ by size. Those of one label are told apart only if every size has as many of them.
    labels = {size: [(each.interval.kind, each.interval.label) for each in run.intervals] for size, run in runs.items()}
    first, *others = map(Counter, labels.values())
    steps: dict[float, _Steps] = {size: {} for size in runs}
    for size, run in runs.items():
        seen: Counter[Hashable] = Counter()
        for label, each in zip(labels[size], run.intervals, strict=True):
            seen[label] += all(other[label] == first[label] for other in others)
            steps[size].setdefault((label, seen[label]), []).append(each)
    return steps


def _fitted(
    series: Series, sizes: Sequence[float], points: Mapping[float, Point], counters: Sequence[CounterName]
) -> Series:
    wholes = {}
    for counter, plain_work in product(counters, (False, True)):
        parts = {size: point.parts(counter, plain_work) for size, point in points.items()}
        reads = {size: point.parts("accesses", plain_work) for size, point in points.items()}
        wholes[counter, plain_work] = fit_whole(sizes, parts, most_turns(sizes, reads))
    (counter, plain_work), fastest = max(wholes.items(), key=lambda each: each[1].fit.rank)
    fit = fastest.fit._replace(close_call=any(whole.fit.close_call for whole in wholes.values()))
    return series._replace(counter=counter, plain_work=plain_work, fit=fit, growing=fastest.growing)


def with_times(series: Series, times: Mapping[float, Times]) -> Series:
    """Time that outgrows the counts makes growth linear. If it outgrows the size too, growth is unknown."""
    points = {
        size: point._replace(time=times.get(size, {}).get(IntervalId(series.test, point.interval.name)))
        for size, point in series.points.items()
    }
    series = series._replace(points=points)
    if series.fit is None or series.fit.rank == WORSE:
        return series
    seconds = {size: took for size, took in series.seconds.items() if size > 0}
    work = {size: work_in(points[size].interval) for size in seconds}
    allowed = {size: max(SHAPES[max(series.fit.rank, LINEAR)](size), size) for size in seconds}
    if series.time is None and list(seconds.values()) != sorted(seconds.values()):  # one run each, and so noise
        return series
    margin = BEST_OF_SEVERAL if series.time else ROUGH
    if time_outgrows(seconds, work, allowed, margin=margin):
        return series._replace(fit=None, growing={}, uncounted_work=True)
    # A pattern's time includes that of the runtime, which moves some memory for each row.
    margin = margin if points[max(points)].interval.kind == "call" else ROUGH
    if series.fit.rank < LINEAR and time_outgrows(seconds, work, margin=margin):
        return series._replace(fit=Fit(LINEAR, 1.0, exact=False), growing={}, uncounted_work=True)
    return series


def work_in(interval: Interval) -> float:
    """All that was counted, for every participant, since they share the interval's time."""
    return 1.0 + sum(
        sum(share.attempts.column("accesses"))
        + _ACCESSES_PER_ATTEMPT * len(share.attempts)
        + sum(each.calls + each.queries for each in share.plain_attempts)
        + sum(sum(line.counts) for line in share.plain_work)
        for share in interval.shares
    )
