"""Making a sweep's runs in this process, so that each starts as the others do."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Self

from readbudget.analysis.growth.timing import Times
from readbudget.harness.options import Options
from readbudget.harness.sweeping.caches import EmptyCaches
from readbudget.harness.sweeping.targets import Target, Tests
from readbudget.harness.sweeping.timing import best_times
from readbudget.interpreter.stopwatch import LineWatch, Stopwatch
from readbudget.measurement.progress import Progress
from readbudget.plain.counting import kept_ready, nothing_counted
from readbudget.plain.scope import scope_of
from readbudget.report.report import Report


@dataclasses.dataclass
class Bench:
    """It warms up as its `with` block begins, and empties the caches that it has filled as the block ends."""

    target: Target
    parameter: str
    sizes: Sequence[float]  # all of the sweep's that are above 0, if any is
    options: Options

    def __enter__(self) -> Self:
        self._caches = EmptyCaches()
        self._hooks: contextlib.ExitStack | None = None
        with contextlib.ExitStack() as unless_warm:
            unless_warm.push(self)
            self._count(self.sizes[0])
            # A cache that is filled on first use stays full. One that a second size adds to depends on the data.
            if self._caches.spare_the_filled() and self.sizes[1:]:
                self._count(self.sizes[1])
            unless_warm.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._take_hooks_out()
        self._caches.empty_all()

    def count(self, sizes: Sequence[float]) -> dict[float, Report]:
        def counted(size: float) -> Report:
            if len(self.sizes) > 1 and size == self.sizes[-1]:
                return self._caches.checked(self._count, self.sizes[-2], size)
            return self._count(size)

        return {size: counted(size) for size in sizes}

    def count_if_possible(self, sizes: Sequence[float]) -> dict[float, Report]:
        """For runs that the user did not ask for, and that their `args` may have no data for."""
        reports = {}
        for size in sizes:
            with contextlib.suppress(Exception):
                reports[size] = self._count(size)
        return reports

    def time(self, sizes: Sequence[float], rounds: int) -> dict[float, Times]:
        with self._uncounted():
            return best_times(functools.partial(self._time, Stopwatch), sizes, rounds)

    def find_slowest_lines(self, sizes: Sequence[float]) -> dict[float, Times]:
        watch = functools.partial(LineWatch, scope_of(self.target.libraries).wanted)
        with self._uncounted():
            return {size: self._time(watch, size) for size in sizes}

    def _count(self, size: float) -> Report:
        if self._hooks is None:  # they go in once, and not for each run. A `step.call` has callbacks
            self._hooks = contextlib.ExitStack()
            self._hooks.enter_context(kept_ready(self.target.libraries, callbacks=isinstance(self.target, Tests)))
        self._caches.empty_the_changed()
        return self.target.count(size, self._watched(size))

    def _time(self, watch: Callable[[], Stopwatch], size: float) -> Times:
        self._caches.empty_the_changed()
        try:
            return self.target.time(size, self._watched(size), watch)
        except Exception:  # it went well when it was counted, so it cannot be run twice
            return {}

    def _uncounted(self) -> contextlib.AbstractContextManager[None]:
        self._take_hooks_out()
        return nothing_counted()  # a test that runs a sweep may itself be counted

    def _take_hooks_out(self) -> None:
        hooks, self._hooks = self._hooks, None
        if hooks is not None:
            hooks.close()

    def _watched(self, size: float) -> Options:
        """The options, with the size named in their progress."""

        def watch_at_size(read: Callable[[], Progress]) -> None:
            self.options.watch(lambda: (now := read())._replace(test=f"{now.test} at {self.parameter}={size}"))

        return dataclasses.replace(self.options, watch=watch_at_size)
