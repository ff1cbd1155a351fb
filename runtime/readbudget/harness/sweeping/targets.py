"""Running what a sweep was given, a plain function or pattern tests, at one size."""

import dataclasses
import os
from collections.abc import Callable

from readbudget.analysis.growth.timing import IntervalId, Time, Times
from readbudget.errors import UsageError
from readbudget.harness.driving.calling import call_uncounted
from readbudget.harness.driving.plain_work import Swept
from readbudget.harness.loading.suite import Suite
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options
from readbudget.harness.running import load, run_suite
from readbudget.interpreter.stopwatch import Stopwatch
from readbudget.measurement.actions import function_name
from readbudget.measurement.names import safe_name
from readbudget.measurement.progress import Progress
from readbudget.measurement.sites import innermost
from readbudget.plain.branches import trail_of
from readbudget.plain.measuring import measure
from readbudget.plain.scope import Libraries
from readbudget.reactive.store import preview
from readbudget.report.report import Report

Args = Callable[..., tuple[object, ...]]
"""Builds the arguments of a plain function for one size."""


@dataclasses.dataclass(frozen=True)
class Function:
    fn: Callable[..., object]
    args: Args
    libraries: Libraries

    def count(self, size: float, options: Options) -> Report:
        built = self._built(size, options)
        with Stopwatch() as watch:
            report = measure(
                self.fn, *built, kwargs=options.params, libraries=self.libraries, lines=options.lines, check=False
            )
            report.measurement.tests[0].intervals[-1].cpu_seconds = watch.lap().seconds
        report.value = None  # it may be large, or refuse to be pickled
        return report

    def time(self, size: float, options: Options, watch: Callable[[], Stopwatch]) -> Times:
        built = self._built(size, options)
        with watch() as running:
            _result = call_uncounted(self.fn, built, options.params)  # held, so that freeing it is not timed
            lap = running.lap()
        return {IntervalId(safe_name(self._name), "step 1"): Time(lap.seconds, trail_of(lap.path))}

    @property
    def _name(self) -> str:
        return str(getattr(innermost(self.fn), "__name__", function_name(self.fn)))

    def _built(self, size: float, options: Options) -> tuple[object, ...]:
        options.watch(lambda: Progress(self._name))
        built = self.args(size)
        if not isinstance(built, tuple):
            raise UsageError(f"args must return a tuple of arguments, not a {type(built).__name__}. For one: (rows,).")
        return built


@dataclasses.dataclass(frozen=True)
class Tests:
    suite: Suite
    parameter: str
    libraries: Libraries

    def count(self, size: float, options: Options) -> Report:
        return self._run(size, options, Swept(self.libraries, Stopwatch, {}))

    def time(self, size: float, options: Options, watch: Callable[[], Stopwatch]) -> Times:
        swept = Swept(None, watch, {})
        report = self._run(size, dataclasses.replace(options, accounting=False, lines=False), swept)
        sound = {test.title for test in report.verdict.tests if not test.malfunctions}
        cell = self.suite.filename if self.suite.is_cell else ""
        return {
            key: Time(lap.seconds, trail_of(lap.path, cell)) for key, lap in swept.laps.items() if key.test in sound
        }

    def _run(self, size: float, options: Options, swept: Swept) -> Report:
        params = {**options.params, self.parameter: size}
        return run_suite(self.suite, dataclasses.replace(options, params=params), swept)


Target = Function | Tests
"""It can be pickled, so that an executor's worker can be sent it."""


def target_of(target: object, args: Args | None, name: str, options: Options, libraries: Libraries) -> Target:
    if callable(target) and not isinstance(target, PatternTest):
        if not callable(args):
            raise UsageError(
                f"To sweep a plain function, say how to build its data: args=lambda {name}: (make_rows({name}),)."
            )
        return Function(target, args, libraries)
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
    return Tests(suite, name, libraries)
