"""`sweep`: the same tests, or one plain function, at several sizes."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeGuard

from readbudget.analysis.growth.sweep import Sweep
from readbudget.errors import UsageError
from readbudget.harness.loading.suite import Suite
from readbudget.harness.options import Options
from readbudget.harness.sweeping.targets import Args, target_of
from readbudget.measurement.progress import shown_progress
from readbudget.plain.scope import Libraries, scope_of
from readbudget.reactive.store import preview
from readbudget.report.observing import announce, observing

if TYPE_CHECKING:
    from concurrent.futures import Executor

MOST_SIZES = 1000

_OPTIONS = {field.name for field in dataclasses.fields(Options)}


def sweep(
    target: str | os.PathLike[str] | Suite | Callable[..., object],
    *,
    args: Args | None = None,
    libraries: Libraries = True,
    executor: Executor | None = None,
    **one_parameter: Any,
) -> Sweep:
    """Run at each size of one parameter, as in `n=[10, 100, 1000]`, and work out how the cost grows.

    `target` is a file's path, a `@patterntest` function, or a plain function. For a plain function, `args=lambda n:
    (...)` builds the arguments for each size, and `libraries` is as for `measure`. `params` and the other keywords of
    `run` apply at every size. `executor` runs the sizes side by side, such as on a `ProcessPoolExecutor`.

    A failure is not raised. Call `check` on the result to raise one.
    """
    # A test's parameter may share an option's name, as `lines=[10, 100]` does.
    settings = {name: value for name, value in one_parameter.items() if name in _OPTIONS and not _is_series(value)}
    given = {name: value for name, value in one_parameter.items() if name not in settings}
    if len(given) != 1:
        found = f", not {' and '.join(given)}. Give the others one value each, in params={{...}}" if given else ""
        raise UsageError(f"`sweep()` varies one parameter, as in n=[10, 100, 1000]{found}.")
    [(name, values)] = given.items()
    settings = {name: value for name, value in settings.items() if value is not None}
    options = Options(**settings)
    with shown_progress(options.watch) as watch, observing():
        result = sweep_over(target, name, values, dataclasses.replace(options, watch=watch), args, executor, libraries)
    for size, report in result.reports.items():  # but not the warm-up and the reruns, which `observing` kept back
        announce(report.parts, f"{name}={size}")
    return result


def sweep_over(
    target: object,
    name: str,
    values: object,
    options: Options,
    args: Args | None = None,
    executor: Executor | None = None,
    libraries: Libraries = True,
) -> Sweep:
    """`sweep`, for a parameter whose name is text, and so may be anything."""
    from readbudget.harness.sweeping.runs import run_sweep  # slow to import

    sizes = _sizes(name, values)
    options = dataclasses.replace(options, accounting=True)
    if name in options.params:
        raise UsageError(f"{name} is both swept and given one value. Keep one of the two.")
    swept = target_of(target, args, name, options, scope_of(libraries).libraries)
    return run_sweep(swept, name, sizes, options, executor)


def _is_series(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _sizes(name: str, values: object) -> list[float]:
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
