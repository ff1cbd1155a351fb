"""Which runs a sweep makes: a warm-up, one at each size, and more only where those leave a doubt."""

import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from readbudget.analysis.growth.fit import sizes_between
from readbudget.analysis.growth.sweep import Sweep
from readbudget.harness.options import Options, Progress
from readbudget.harness.running import check_selection
from readbudget.harness.sweeping.targets import RunAtSize
from readbudget.interpreter.memory import no_collections
from readbudget.report.report import Report

if TYPE_CHECKING:
    from concurrent.futures import Executor

_RERUNS = 2  # that must each agree before CPU time is believed


def run_sweep(run: RunAtSize, name: str, sizes: list[float], options: Options, executor: "Executor | None") -> Sweep:
    positive = [size for size in sizes if size > 0]
    smallest = (positive or sizes)[0]

    def reports_at(sizes: list[float], run: RunAtSize) -> dict[float, Report]:
        if executor is None:
            return {size: run(size, _watched(options, f"{name}={size}")) for size in sizes}
        from readbudget.harness.sweeping.executors import run_on  # executors and cloudpickle are slow to import

        return run_on(executor, run, sizes, smallest, options)

    if executor is None:
        reports_at([smallest], run)  # the warm-up, which fills first-use caches
    result = Sweep(name, reports_at(sizes, run))
    check_selection(result.reports[smallest], options.select)
    for _ in range(_RERUNS):
        if any(each.uncounted_work for each in result.series):
            rerun = Sweep(name, reports_at(sizes, functools.partial(_without_collecting, run)))
            result = _keeping_times_confirmed_by(rerun, result)
    if any(each.fit and each.fit.close_call for each in result.series):
        result = Sweep(name, result.reports, reports_at(sizes_between(positive), functools.partial(_if_possible, run)))
    return result


def _without_collecting(run: RunAtSize, size: float, options: Options) -> Report:
    """A garbage collection takes time that grows with all the data in the process, and not with the work."""
    with no_collections():
        return run(size, options)


def _keeping_times_confirmed_by(rerun: Sweep, result: Sweep) -> Sweep:
    confirmed = {each.title(with_test=True) for each in rerun.series if each.uncounted_work}
    for each in result.series:
        if each.uncounted_work and each.title(with_test=True) not in confirmed:
            for point in each.points.values():
                point.interval.cpu_seconds = 0.0
    return Sweep(result.parameter, result.reports)


def _if_possible(run: RunAtSize, size: float, options: Options) -> Report:
    """For a size that the user did not ask for, and that their `args` may have no data for."""
    try:
        return run(size, options)
    except Exception:
        return Report.merge([])


def _watched(options: Options, size: str) -> Options:
    """`options`, with the size named in its progress."""
    watch = options.watch
    if watch is None:
        return options

    def watch_at_size(read: Callable[[], Progress]) -> None:
        watch(lambda: (now := read())._replace(test=f"{now.test} at {size}"))

    return dataclasses.replace(options, watch=watch_at_size)
