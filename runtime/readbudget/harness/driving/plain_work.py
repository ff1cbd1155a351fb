"""What a sweep measures of a pattern besides its reads of stored data: its plain work, and its CPU time."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from readbudget.analysis.growth.timing import IntervalId
from readbudget.harness.steps import step
from readbudget.interpreter.bytecode import owners_of
from readbudget.interpreter.stopwatch import Lap, Stopwatch
from readbudget.measurement.actions import user_code
from readbudget.measurement.collector import Collector
from readbudget.measurement.sites import innermost
from readbudget.plain.scope import Libraries

if TYPE_CHECKING:
    from readbudget.plain.counting import Count

T = TypeVar("T")


class Swept(NamedTuple):
    """How a sweep is running its tests."""

    libraries: Libraries | None  # those that are looked into; None in a run that is only timed
    watch: Callable[[], Stopwatch]
    laps: dict[IntervalId, Lap]  # filled in


@contextlib.contextmanager
def plain_work_of(test: object, collector: Collector, swept: Swept | None) -> Iterator[PlainWork | None]:
    """The context in which a test runs. It gives None unless the test is being swept."""
    with contextlib.ExitStack() as leaving:
        count = None
        if swept.libraries is not None if swept else _uses_step_call(test):
            from readbudget.plain.counting import Count, kept_ready  # slow to import, and most runs need neither

            libraries = (swept and swept.libraries) or False
            leaving.enter_context(kept_ready(libraries, callbacks=True))  # for generators made before a call
            count = swept and leaving.enter_context(Count(libraries))
        yield swept and PlainWork(swept, count, leaving.enter_context(swept.watch()), collector)


def _uses_step_call(test: object) -> bool:
    """Whether its own code has `step.call`, under any name that its module has for `step`."""
    code, variables = user_code(test), getattr(innermost(test), "__globals__", {})
    return code is not None and any(name == "step" or variables.get(name) is step for name in owners_of("call", code))


class PlainWork:
    def __init__(self, swept: Swept, count: Count | None, watch: Stopwatch, collector: Collector) -> None:
        self._laps = swept.laps
        self.count = count  # None in a run that is only timed
        self._watch = watch
        self._collector = collector

    def for_free(self, scaffolding: Callable[[], T]) -> T:
        """Run the test function's own code, which is neither counted nor timed."""
        with self._watch.paused(), self.count.paused() if self.count else contextlib.nullcontext():
            return scaffolding()

    def start(self) -> None:
        """Putting the runtime's hooks in has taken a time that depends on all that ran before."""
        self._watch.lap()

    def write_down(self) -> None:
        """All since the last call belongs to the interval that has just ended."""
        with self._watch.paused():
            interval = self._collector.interval
            lap = self._laps[IntervalId(self._collector.test.title, interval.name)] = self._watch.lap()
            interval.cpu_seconds = lap.seconds
            if self.count is not None:
                self._write_counts(self.count)

    def _write_counts(self, count: Count) -> None:
        from readbudget.plain.branches import branches_of  # slow to import
        from readbudget.plain.recording import line_tally

        work, interval = count.take(), self._collector.interval
        if interval.kind != "call":  # which has its own count
            self._collector.add_lines(line_tally(work.lines, 0), plain_work=True)
            interval.shares[0].tree = tuple(branches_of(work, self._collector.actions.cell))
            count.write_gaps(self._collector)
            interval.priced_libraries = []  # a note on them would be about work that no budget limits
