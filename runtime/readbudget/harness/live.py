"""A pattern that runs for as long as someone uses its page. Each interaction is an interval, as a test's step is."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from readbudget.budgets.declare import Declaration
from readbudget.budgets.verdicts import IntervalVerdict
from readbudget.errors import Abort, PatternError
from readbudget.harness.driving.interrupts import where_stopped
from readbudget.harness.driving.recording import Recorder, problem_of
from readbudget.harness.live_errors import Errors
from readbudget.harness.options import Options
from readbudget.interpreter.memory import fewer_collections
from readbudget.measurement.model import Interval, IntervalKind, Measurement, Problem, TestRun
from readbudget.measurement.names import safe_name
from readbudget.measurement.records import REJECTED, AttemptLog
from readbudget.measurement.sites import file_label
from readbudget.reactive.engine.attempts import Uncaught
from readbudget.reactive.engine.edges import ENDED
from readbudget.reactive.engine.jobs import Call, Job
from readbudget.reactive.ui import gestures
from readbudget.reactive.ui.controls import Controls
from readbudget.reactive.ui.elements import as_ui
from readbudget.reactive.ui.renders import mount
from readbudget.reactive.ui.screen import screen_of
from readbudget.reactive.ui.tree import PageNode
from readbudget.report.report import Report


class Interaction(NamedTuple):
    """What a user did, as `step.click` or `step.fill` would be given it."""

    kind: IntervalKind
    target: str
    nth: int | None
    values: tuple[object, ...]  # one for a fill, and none for a click
    rejection: type[BaseException] | None = None  # what a validator refused the typed value with


class LiveRun:
    """Its methods never wait: while `busy`, async work is under way, and `poll` must be called from time to time."""

    def __init__(
        self, name: str, declaration: Declaration | None, options: Options, mocks: Mapping[str, object]
    ) -> None:
        self._recorder = Recorder(TestRun(name, finished=True), options, mocks=mocks)
        self._engine = self._recorder.engines[0]
        self._declaration = declaration
        self.controls = Controls.of(self._engine)
        self.interactions: list[Interaction] = []
        self.errors = Errors()
        self._origins: dict[Job, int] = {}  # the interval that started each piece of async work
        self._waiting: set[Job] = set()  # those that were unfinished at the last poll
        self.busy = False
        self.overlapped = False  # an interaction began while async work was under way
        self.mounts_itself = False

    @property
    def closed(self) -> bool:
        return self._recorder.cluster.closed

    def start(self, pattern: Callable[..., object], args: tuple[object, ...]) -> BaseException | None:
        """Build and mount the page. Returns what the pattern raised, if it did."""

        def build() -> None:
            ui, mounts = pattern(*args), screen_of(self._engine).mounts
            self.mounts_itself = bool(mounts) and (ui is None or any(ui is shown.ui for shown in mounts))
            if not self.mounts_itself:
                mount(as_ui(ui, "`show()` needs a pattern that returns its page. It"))

        call = Call(self._engine.actions.of(pattern, "instantiate"), build)
        self._recorder.begin("initialization", "initialization")
        self._engine.events.append(call)
        self._work(0)
        return call.error

    def interact(self, control: PageNode, *values: object) -> BaseException | None:
        """Click `control`, or fill it in with a value. Returns the error that kept a value out, if one did.

        What a step could not do raises, and leaves no record.
        """
        if self.closed:
            raise PatternError("This page has stopped. Run its cell again.")
        done = Interaction("fill" if values else "click", *self.controls.address(control), values)
        sent = gestures.USES[done.kind](self.controls.page, control, done.target, *values)
        self.interactions.append(done)
        self.overlapped |= self.busy
        self._recorder.begin(f"step {len(self.interactions)}", done.kind, safe_name(f"{done.kind} {done.target}"))
        event, *_ = gestures.send(self._engine, sent)
        self.errors.begin(len(self.interactions), control, event)
        self._carry_on(len(self.interactions), event if control.kind in ("text", "number") and values else None)
        ran = event.background or event.action in self._recorder.collector.log().column("action")
        return event.error or (None if ran else Abort())  # its preflight said no

    def poll(self) -> bool:
        """Do the work that is ready, which is counted under the latest interaction. False if there was none."""
        started = self._engine.started
        self._carry_on(max(map(self._origins.__getitem__, self._waiting), default=len(self.interactions)))
        return self._engine.started > started or not self.busy or bool(self.errors.unread)

    def _carry_on(self, cause: int, typing: Job | None = None) -> None:
        try:
            self._work(cause, typing)
        except KeyboardInterrupt as interrupt:
            self.close()  # a write may have been cut in two
            self._recorder.collector.interval.incomplete = True
            place = where_stopped(interrupt, lambda name: file_label(name, ""))
            message = f"The page was interrupted, and {place}"
            self._recorder.collector.add_problem(Problem("incomplete", message))

    @fewer_collections()
    def _work(self, cause: int, typing: Job | None = None) -> None:
        """`cause` is the interval that gets the errors which no async job owns up to."""
        cluster, self.busy = self._recorder.cluster, False
        with self._recorder.working():
            self.busy = cluster.poll()
            for uncaught in self._engine.take_uncaught():
                if typing and uncaught.error is typing.error and REJECTED in self._outcomes():
                    # No fault of the pattern's: 45 is typed by way of 4.
                    self.interactions[-1] = self.interactions[-1]._replace(rejection=type(uncaught.error))
                else:
                    self._file(uncaught, self._origin_of(uncaught, cause))
            self._recorder.write_down()
        self._waiting = {job for _, job in cluster.background().tasks.values()} if self.busy else set()
        self._origins = dict.fromkeys(self._waiting, cause) | self._origins if self.busy else {}
        screen = screen_of(self._engine)
        screen.failing = {render for render in screen.failing if render.state != ENDED}
        self.errors.drop_mended({render.action for render in screen.failing}, self.busy)
        self.controls.catch_up()

    def _outcomes(self) -> list[int]:
        return self._recorder.collector.log().column("outcome")

    def _origin_of(self, uncaught: Uncaught, otherwise: int) -> int:
        for job, interval in reversed(self._origins.items()):
            # A job does not keep the error of a task or callback that it started.
            if job.error is uncaught.error or (job.action == uncaught.action and uncaught.verb != "raised"):
                return interval
        return otherwise

    def _file(self, uncaught: Uncaught, number: int) -> None:
        intervals, actions = self._recorder.test.intervals, self._engine.actions
        if number < len(intervals) - 1:
            intervals[number] = _copy(intervals[number])  # an earlier report holds it
        problem = problem_of(actions, uncaught)
        intervals[number].shares[0].problems.append(problem)
        self.errors.add(number, intervals[number].label, problem.message, uncaught, actions.kinds[uncaught.action])

    def report(self, latest: bool = False) -> Report:
        """The interactions so far, or the `latest` alone. Later work does not change it."""
        *earlier, last = self._recorder.test.intervals[-1 if latest else 0 :]
        return self._report_of([*earlier, _copy(last)])

    def verdict_on(self, number: int) -> IntervalVerdict:
        """That of one interval. Loading the page is number 0."""
        return self._report_of([_copy(self._recorder.test.intervals[number])]).verdict.tests[0].intervals[0]

    def _report_of(self, intervals: list[Interval]) -> Report:
        self._recorder.finish()
        test = replace(self._recorder.test, intervals=intervals)
        return Report(Measurement(defined=(test.name,), tests=[test]), self._declaration)

    def close(self) -> None:
        self.busy = False
        self._recorder.cluster.close()


def _copy(interval: Interval) -> Interval:
    [share] = interval.shares
    attempts = AttemptLog(share.attempts.values.copy())
    return replace(interval, shares=[replace(share, attempts=attempts, problems=share.problems.copy())])
