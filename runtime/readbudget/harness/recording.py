"""Cutting a test's work into intervals, and writing each one down."""

import contextlib
from collections.abc import Iterator, Mapping
from time import perf_counter

from readbudget.engine.actions import Actions
from readbudget.engine.cluster import Cluster
from readbudget.engine.limits import Halt, start_counting
from readbudget.engine.lines import LineEngine
from readbudget.engine.state import Engine, Settings
from readbudget.harness.options import Options, Progress
from readbudget.harness.tracebacks import describe
from readbudget.records import Interval, IntervalKind, Problem, Share, TestRun

_MOST_PROBLEMS = 10


class Recorder:
    """The runtimes of one test, and its record so far."""

    def __init__(self, test: TestRun, options: Options, cell: str = "", mocks: Mapping[str, object] = {}) -> None:
        settings = Settings(
            options.timeout, options.max_attempts, options.check_idempotency, options.allow_network, mocks
        )
        self.test = test
        self.names = test.participants or ("",)
        self.cluster = Cluster(settings, Actions(cell), size=len(self.names), lines=options.lines)
        self.engines = self.cluster.engines
        if options.watch is not None:
            options.watch(self._progress)

    def _progress(self) -> Progress:
        intervals = self.test.intervals
        started = sum(engine.started for engine in self.engines)
        return Progress(self.test.title, intervals[-1].name if intervals else "initialization", started)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Work that never settles ends the block early; an interrupt propagates."""
        try:
            with self.cluster.active():
                yield
        except Halt as halt:
            self._interval.incomplete = True
            self._interval.shares[halt.participant].problems.append(Problem("incomplete", str(halt)))
            self._write_down()
        finally:
            self.cluster.close()
        actions = self.cluster.actions
        self.test.actions = [actions.record(action) for action in range(len(actions.names))]
        demanded = {action for engine in self.engines for action, ran in engine.demanded.items() if ran}
        self.test.undemanded = sorted({action for engine in self.engines for action in engine.demanded} - demanded)

    def begin(self, name: str, kind: IntervalKind, label: str = "") -> Interval:
        """Until `end`, all work is this interval's."""
        shares = list(map(Share, self.names))
        interval = self._interval = Interval(name, kind, label, shares)
        self.test.intervals.append(interval)
        for index, engine in enumerate(self.engines):
            start_counting(engine)
            if self.test.accounting:
                engine.log = shares[index].attempts.values
        self._began = perf_counter()
        return interval

    def end(self) -> None:
        """Settle, so that the work that follows from the interval is its own too."""
        self.cluster.settle()
        self._write_down()

    def _write_down(self) -> None:
        self._interval.seconds = perf_counter() - self._began
        for index, engine in enumerate(self.engines):
            if engine.failures:
                self._interval.shares[index].problems[:0] = _problems(engine)
            if type(engine) is LineEngine:
                self._interval.shares[index].lines = engine.take_lines()


def _problems(engine: Engine) -> list[Problem]:
    failures = engine.take_failures()
    actions = engine.actions
    problems = []
    for failure in failures[:_MOST_PROBLEMS]:
        kind = actions.kinds[failure.action]
        name = f"`{actions.names[failure.action]}`"
        subject = f"The test {name}" if kind in ("instantiate", "descriptor") else actions.describe(failure.action)
        times = f" ({failure.times:,} times)" if failure.times > 1 else ""
        asserted = kind in ("instantiate", "descriptor") and isinstance(failure.error, AssertionError)
        message = f"{subject}{times} {failure.verb} {describe(failure.error, actions.cell)}"
        problems.append(Problem("assertion" if asserted else "error", message))
    if len(failures) > _MOST_PROBLEMS:
        problems.append(Problem("error", f"{len(failures) - _MOST_PROBLEMS:,} more actions raised errors."))
    return problems
