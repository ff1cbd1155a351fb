"""Cutting a test's work into intervals, and writing each one down."""

import contextlib
from collections.abc import Iterator, Mapping
from time import perf_counter

from readbudget.engine.actions import Actions
from readbudget.engine.cluster import Cluster
from readbudget.engine.limits import Halt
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
            with contextlib.suppress(Halt), self.cluster.active():
                yield
        finally:
            self.cluster.close()
        actions = self.cluster.actions
        self.test.actions = [actions.record(action) for action in range(len(actions.names))]
        demanded = {action for engine in self.engines for action, ran in engine.demanded.items() if ran}
        self.test.undemanded = sorted({action for engine in self.engines for action in engine.demanded} - demanded)

    @contextlib.contextmanager
    def interval(self, name: str, kind: IntervalKind, label: str = "") -> Iterator[Interval]:
        """All that the block does, and all the work that follows from it, is the interval's."""
        interval = Interval(name, kind, label, [Share(participant) for participant in self.names])
        self.test.intervals.append(interval)
        if self.test.accounting:
            for engine, share in zip(self.engines, interval.shares, strict=True):
                engine.log = share.attempts.values
        self.cluster.begin_interval()
        began = perf_counter()
        try:
            yield interval
            self.cluster.settle()
        except Halt as halt:
            interval.incomplete = True
            interval.shares[self.cluster.current()].problems.append(Problem("incomplete", str(halt)))
            self.cluster.close()
            raise
        finally:
            interval.seconds = perf_counter() - began
            for engine, share in zip(self.engines, interval.shares, strict=True):
                if engine.failures:
                    share.problems[:0] = _problems(engine)
                if isinstance(engine, LineEngine):
                    share.lines = engine.take_lines()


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
