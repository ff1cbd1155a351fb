"""`sweep`: the same tests, or one plain function, at several sizes."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import gc
import math
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from time import process_time
from typing import TYPE_CHECKING, Any

from readbudget.analysis.growth.fit import sizes_between
from readbudget.analysis.growth.sweep import Sweep
from readbudget.errors import UsageError
from readbudget.harness.marking import PatternTest
from readbudget.harness.measuring import measure
from readbudget.harness.options import Options, Progress
from readbudget.harness.progress import with_progress
from readbudget.harness.running import check_selection, load, run_suite
from readbudget.harness.suite import Suite
from readbudget.reactive.store import preview
from readbudget.report.observing import announce, observing
from readbudget.report.report import Report

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from readbudget.harness.executors import RunAtSize

Libraries = bool | list[str]
MOST_SIZES = 1000
_RERUNS = 2  # that must each agree before CPU time is believed

_OPTIONS = {field.name for field in dataclasses.fields(Options)}


def sweep(
    target: str | os.PathLike[str] | Suite | Callable[..., object],
    *,
    args: Callable[[Any], tuple[object, ...]] | None = None,
    libraries: Libraries = True,
    executor: Executor | None = None,
    options: Options | None = None,
    **one_parameter: Any,
) -> Sweep:
    """Run at each size of one parameter, as in `n=[10, 100, 1000]`, and fit how each interval's total grows.

    `target` is a path, a `@patterntest` function, or a plain function with `args=lambda n: (...)` to build its
    arguments. `libraries=` is as for `measure`. `params=` and the other options of `run` apply at every size.
    Failures are in the result.
    """
    # A test's parameter may share an option's name, as `lines=[10, 100]` does.
    settings = {name: value for name, value in one_parameter.items() if name in _OPTIONS and not _is_series(value)}
    given = {name: value for name, value in one_parameter.items() if name not in settings}
    if len(given) != 1:
        found = f", not {' and '.join(given)}. Give the others one value each, in params={{...}}" if given else ""
        raise UsageError(f"`sweep()` varies one parameter, as in n=[10, 100, 1000]{found}.")
    [(name, values)] = given.items()
    settings = {name: value for name, value in settings.items() if value is not None}
    with with_progress(dataclasses.replace(options or Options(), **settings)) as watched, observing():
        result = sweep_over(target, name, values, watched, args, executor, libraries)
    for size, report in result.reports.items():  # but not the warm-up and the reruns, which `observing` kept back
        announce(report.parts, f"{name}={size}")
    return result


def sweep_over(
    target: object,
    name: str,
    values: object,
    options: Options,
    args: Callable[[Any], object] | None = None,
    executor: Executor | None = None,
    libraries: Libraries = True,
) -> Sweep:
    """`sweep`, for a parameter whose name is text, and so may be anything."""
    sizes = _sizes(name, values)
    options = dataclasses.replace(options, accounting=True)
    if name in options.params:
        raise UsageError(f"{name} is both swept and given one value. Keep one of the two.")
    smallest = next(filter(None, sizes), 0)
    with contextlib.nullcontext():
        run = _run_at_size(target, args, name, options, libraries)
        if executor is None:
            run(smallest, _watched(options, f"{name}={smallest}"))  # a warm-up, which fills first-use caches

        def reports_at(sizes: list[float], run: RunAtSize = run) -> dict[float, Report]:
            if executor is None:
                return {size: run(size, _watched(options, f"{name}={size}")) for size in sizes}
            from readbudget.harness.executors import run_on  # executors and cloudpickle are slow to import

            return run_on(executor, run, sizes, smallest, options)

        result = Sweep(name, reports_at(sizes))
        check_selection(result.reports[sizes[0]], options.select)
        for _ in range(_RERUNS):
            if any(each.uncounted_work for each in result.series):
                rerun = Sweep(name, reports_at(sizes, functools.partial(_without_collecting, run)))
                result = _keeping_times_confirmed_by(rerun, result)
        if any(each.fit and each.fit.close_call for each in result.series):
            between = sizes_between([size for size in sizes if size > 0])
            result = Sweep(name, result.reports, reports_at(between, functools.partial(_if_possible, run)))
    return result


def _without_collecting(run: RunAtSize, size: float, options: Options) -> Report:
    """A garbage collection takes time that grows with all the data in the process, and not with the work."""
    with contextlib.ExitStack() as leaving:
        if gc.isenabled():
            leaving.callback(gc.enable)
            gc.disable()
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


def _is_series(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _sizes(name: str, values: Any) -> list[float]:
    usage = f"{name} must be a list of sizes, such as [10, 100, 1000]"
    if not _is_series(values):
        raise UsageError(f"{usage}, not {preview(values)}.")
    sizes: list[float] = []
    for size in values:
        if isinstance(size, bool) or not isinstance(size, Real) or not 0 <= float(size) < math.inf:
            raise UsageError(f"{usage}, and {preview(size)} is no size.")
        sizes.append(int(float(size)) if float(size).is_integer() else float(size))
        if len(sizes) > MOST_SIZES:
            raise UsageError(f"A sweep takes at most {MOST_SIZES:,} sizes. A few, far apart, show growth best.")
    if not sizes:
        raise UsageError(f"{usage}, but it is empty.")
    return sorted(set(sizes))


def _run_at_size(
    target: object, args: Callable[[Any], object] | None, name: str, options: Options, libraries: Libraries
) -> RunAtSize:
    if callable(target) and not isinstance(target, PatternTest):
        if not callable(args):
            raise UsageError(
                f"To sweep a plain function, say how to build its data: args=lambda {name}: (make_rows({name}),)."
            )
        return functools.partial(_measure_at, target, args, libraries)
    if not isinstance(target, Suite | PatternTest | str | os.PathLike):
        raise UsageError(f"`sweep()` takes a path, a @patterntest function or a plain function, not {preview(target)}.")
    if args is not None:
        raise UsageError(f"args= is for a plain function. A pattern test is given {name} itself.")
    suite = target if isinstance(target, Suite) else load(target)
    chosen = [test for test in suite.tests if options.selects(test.name)]
    swept = [test for test in chosen if test.taking({name: 0})]
    if swept and (others := [test.name for test in chosen if test not in swept]):
        note = f"Not swept, for want of a parameter {name}: {', '.join(others)}."
        blank = dataclasses.replace(suite.blank, notes=[*suite.blank.notes, note])
        suite = dataclasses.replace(suite, tests=swept, blank=blank)
    return functools.partial(_test_at, suite, name, libraries)


def _test_at(suite: Suite, name: str, libraries: Libraries, size: float, options: Options) -> Report:
    return run_suite(suite, dataclasses.replace(options, params={**options.params, name: size}))


def _measure_at(
    fn: Callable[..., object], args: Callable[[Any], object], libraries: Libraries, size: float, options: Options
) -> Report:
    if options.watch is not None:
        options.watch(lambda: Progress(getattr(fn, "__name__", "the function"), "", 0))
    built = args(size)
    if not isinstance(built, tuple):
        raise UsageError(f"args must return a tuple of arguments, not a {type(built).__name__}. For one: (rows,).")
    began = process_time()
    report = measure(fn, *built, kwargs=options.params, lines=options.lines, check=False)
    report.measurement.tests[0].intervals[-1].cpu_seconds = process_time() - began
    report.value = None  # it may be large, or refuse to be pickled
    return report


def _watched(options: Options, size: str) -> Options:
    """`options`, with the size named in its progress."""
    watch = options.watch
    if watch is None:
        return options

    def watch_at_size(read: Callable[[], Progress]) -> None:
        watch(lambda: (now := read())._replace(test=f"{now.test} at {size}"))

    return dataclasses.replace(options, watch=watch_at_size)
