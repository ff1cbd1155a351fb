"""Running what a sweep was given, a plain function or pattern tests, at one size."""

import dataclasses
import functools
import os
from collections.abc import Callable
from time import process_time

from readbudget.errors import UsageError
from readbudget.harness.driving.plain_work import SWEPT
from readbudget.harness.loading.suite import Suite
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options, Progress
from readbudget.harness.running import load, run_suite
from readbudget.plain.measuring import measure
from readbudget.plain.scope import Libraries
from readbudget.reactive.store import preview
from readbudget.report.report import Report

RunAtSize = Callable[[float, Options], Report]
"""It can be pickled, so that an executor's worker can be sent it."""

Args = Callable[..., tuple[object, ...]]
"""Builds the arguments of a plain function for one size."""


def runner_of(target: object, args: Args | None, name: str, options: Options, libraries: Libraries) -> RunAtSize:
    if callable(target) and not isinstance(target, PatternTest):
        if not callable(args):
            raise UsageError(
                f"To sweep a plain function, say how to build its data: args=lambda {name}: (make_rows({name}),)."
            )
        return functools.partial(_function_at, target, args, libraries)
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
    return functools.partial(_tests_at, suite, name, libraries)


def _tests_at(suite: Suite, name: str, libraries: Libraries, size: float, options: Options) -> Report:
    token = SWEPT.set(libraries)
    try:
        return run_suite(suite, dataclasses.replace(options, params={**options.params, name: size}))
    finally:
        SWEPT.reset(token)


def _function_at(fn: Callable[..., object], args: Args, libraries: Libraries, size: float, options: Options) -> Report:
    if options.watch is not None:
        options.watch(lambda: Progress(getattr(fn, "__name__", "the function"), "", 0))
    built = args(size)
    if not isinstance(built, tuple):
        raise UsageError(f"args must return a tuple of arguments, not a {type(built).__name__}. For one: (rows,).")
    from readbudget.plain.counting import kept_ready  # slow to import

    with kept_ready(libraries):  # putting the hooks in takes time that grows with all the data, and is not the call's
        began = process_time()
        report = measure(fn, *built, kwargs=options.params, libraries=libraries, lines=options.lines, check=False)
        report.measurement.tests[0].intervals[-1].cpu_seconds = process_time() - began
    report.value = None  # it may be large, or refuse to be pickled
    return report
