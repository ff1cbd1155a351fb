"""Connecting a test's runtimes to the collector, an interval at a time."""

import contextlib
import threading
from collections.abc import Iterator, Mapping

from readbudget.harness.options import Options
from readbudget.harness.tracebacks import describe
from readbudget.interpreter.process import other_threads, wait_for_threads
from readbudget.measurement.actions import Actions
from readbudget.measurement.collector import Collector
from readbudget.measurement.model import Interval, IntervalKind, Problem, TestRun, source_label
from readbudget.measurement.progress import Progress
from readbudget.measurement.sites import file_label
from readbudget.reactive.engine.attempts import Uncaught
from readbudget.reactive.engine.caps import Halt
from readbudget.reactive.engine.cluster import Cluster
from readbudget.reactive.engine.lines import LineEngine
from readbudget.reactive.engine.state import Engine
from readbudget.reactive.ui.screen import screen_of

_MOST_PROBLEMS = 10


class Recorder:
    """The runtimes of one test, and its record so far."""

    def __init__(self, test: TestRun, options: Options, cell: str = "", mocks: Mapping[str, object] = {}) -> None:
        self.test = test
        self.names = test.participants or ("",)  # as given: the collector makes the test's own safe to show
        self.collector = Collector(test, cell)
        kind = LineEngine if options.lines else Engine
        self.cluster = Cluster(options, mocks, self.collector.actions, len(self.names), kind)
        self.engines = self.cluster.engines
        self._threads = threading.enumerate()
        options.watch(self._progress)

    def _progress(self) -> Progress:
        intervals = self.test.intervals
        started = sum(engine.started for engine in self.engines)
        return Progress(self.test.title, intervals[-1].name if intervals else "initialization", started)

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """Work that never settles ends the block early, and closes the runtimes; an interrupt propagates."""
        try:
            with self.cluster.active():
                yield
        except Halt as halt:
            self.collector.interval.incomplete = True
            self.collector.add_problem(Problem("incomplete", str(halt)), halt.participant)
            self.write_down()

    def finish(self) -> None:
        self.collector.finish()
        demanded = {action for engine in self.engines for action, ran in engine.demanded.items() if ran}
        self.test.undemanded = sorted({action for engine in self.engines for action in engine.demanded} - demanded)
        screens = list(map(screen_of, self.engines))
        unmounted = {site: tag for each in screens for site, tag in each.built.items()}
        self.test.unmounted = [
            f"<{tag}> ({source_label(file_label(site.filename, self.collector.actions.cell), site.line)})"
            for site, tag in unmounted.items()
            if not any(site in each.rendered for each in screens)
        ]

    def begin(self, name: str, kind: IntervalKind, label: str = "") -> Interval:
        """Until `end`, all work is this interval's."""
        interval = self.collector.begin(name, kind, label)
        self.cluster.restart_caps()
        if self.test.accounting:
            for engine in self.engines:
                engine.log = interval.shares[engine.participant].attempts.values
        return interval

    def end(self) -> None:
        """Settle, so that the work that follows from the interval is its own too."""
        self.cluster.settle()
        if other_threads():
            self._threads = wait_for_threads(self._threads)  # a read that one of them makes now is refused
        self.write_down()

    def write_down(self) -> None:
        self.collector.end()
        for engine in self.engines:
            if engine.uncaught or engine.refusal:
                self.collector.interval.shares[engine.participant].problems[:0] = _problems(engine)
            if type(engine) is LineEngine:
                self.collector.add_lines(engine.take_lines(), engine.participant)


def _problems(engine: Engine) -> list[Problem]:
    errors = engine.take_uncaught()
    problems = [problem_of(engine.actions, uncaught) for uncaught in errors[:_MOST_PROBLEMS]]
    if len(errors) > _MOST_PROBLEMS:
        problems.append(Problem("error", f"{len(errors) - _MOST_PROBLEMS:,} more actions raised errors."))
    return problems


def problem_of(actions: Actions, uncaught: Uncaught) -> Problem:
    kind = actions.kinds[uncaught.action]
    name = f"`{actions.names[uncaught.action]}`"
    subject = f"The test {name}" if kind in ("instantiate", "descriptor") else actions.subject(uncaught.action)
    times = f" ({uncaught.times:,} times)" if uncaught.times > 1 else ""
    asserted = kind in ("instantiate", "descriptor") and isinstance(uncaught.error, AssertionError)
    message = f"{subject}{times} {uncaught.verb} {describe(uncaught.error, actions.cell)}"
    return Problem("assertion" if asserted else "error", message)
