"""Which runs a sweep makes: counted ones at each size, then timed ones, and more only where those leave a doubt."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from readbudget.analysis.growth.fit import sizes_between
from readbudget.analysis.growth.series import series_of, work_in
from readbudget.analysis.growth.sweep import Sweep
from readbudget.analysis.growth.timing import ROUGH, IntervalId, Times
from readbudget.harness.options import Options
from readbudget.harness.running import check_selection
from readbudget.harness.sweeping.bench import Bench
from readbudget.harness.sweeping.targets import Target
from readbudget.harness.sweeping.timing import least_of
from readbudget.measurement.model import Interval
from readbudget.report.report import Report

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from readbudget.harness.sweeping.executors import Workers

_RERUNS = 2  # that must each agree before a time is believed to outgrow the counts
_DEAREST_COUNTING = 20  # times the uncounted time


def run_sweep(target: Target, name: str, sizes: list[float], options: Options, executor: Executor | None) -> Sweep:
    bench = Bench(target, name, [size for size in sizes if size > 0] or sizes, options)
    if executor is None:
        with bench:
            return _sweep(bench, bench, sizes)
    from readbudget.harness.sweeping.executors import Workers  # executors and cloudpickle are slow to import

    return _sweep(Workers(executor, bench), bench, sizes)


def _sweep(runner: Bench | Workers, bench: Bench, sizes: list[float]) -> Sweep:
    """All counting comes first, so that no count depends on how many runs were timed."""
    reports = runner.count(sizes)
    check_selection(reports[bench.sizes[0]], bench.options.select)
    fits = [each.fit for each in series_of(reports, {}) if each.fit]
    between = runner.count_if_possible(sizes_between(bench.sizes)) if any(fit.close_call for fit in fits) else {}
    if not fits:
        return Sweep(bench.parameter, reports)
    times = runner.time(sizes, rounds=1)
    for key in _spared_by_a_cache(runner, reports, times):
        times = {size: {other: time for other, time in each.items() if other != key} for size, each in times.items()}
    result = Sweep(bench.parameter, reports, between, times)
    if _time_outgrows(result):
        again = runner.time(sizes, rounds=_RERUNS)
        result = _with_times(result, {size: least_of(times[size], again.get(size, {})) for size in times})
    if _time_outgrows(result):
        largest = result.times[sizes[-1]]
        traced = runner.find_slowest_lines(sizes[-1:]).get(sizes[-1], {})
        found = {key: time._replace(slowest=traced.get(key, time).slowest) for key, time in largest.items()}
        result = _with_times(result, result.times | {sizes[-1]: found})
    return result


def _time_outgrows(result: Sweep) -> bool:
    return any(each.uncounted_work and each.time for each in result.series)


def _with_times(result: Sweep, times: Mapping[float, Times]) -> Sweep:
    """An interval whose times were set aside gets no new ones."""
    kept = {size: {key: times[size][key] for key in known} for size, known in result.times.items()}
    return Sweep(result.parameter, result.reports, result.between, kept)


def _spared_by_a_cache(
    runner: Bench | Workers, reports: Mapping[float, Report], times: Mapping[float, Times]
) -> set[IntervalId]:
    """The calls whose repeats do less than their first run did, and so must not overrule its time."""
    size = max(reports)
    first, timed = _calls_in(reports[size]), times.get(size, {})

    def doing_less() -> set[tuple[IntervalId, float]]:
        again = {
            key: work_in(call)
            for report in runner.count_if_possible([size]).values()
            for key, call in _calls_in(report).items()
        }
        return {(key, again[key]) for key in much_faster & again.keys() if again[key] < work_in(first[key])}

    much_faster = {
        key
        for key in first.keys() & timed.keys()
        if first[key].cpu_seconds > max(ROUGH.seconds, _DEAREST_COUNTING * timed[key].seconds)
    }
    # Random data can count less too, but not twice by the same amount.
    return {key for key, _ in less & doing_less()} if much_faster and (less := doing_less()) else set()


def _calls_in(report: Report) -> dict[IntervalId, Interval]:
    tests = report.verdict.tests
    return {
        IntervalId(test.title, each.name): each for test in tests for each in test.run.intervals if each.kind == "call"
    }
