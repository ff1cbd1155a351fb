"""A pattern that runs for as long as someone uses its page. Each interaction is an interval, as a test's step is."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from readbudget.budgets.declare import Declaration
from readbudget.budgets.verdicts import IntervalVerdict
from readbudget.errors import PatternError
from readbudget.harness.driving.interrupts import where_stopped
from readbudget.harness.driving.recording import Recorder, problem_of
from readbudget.harness.live_errors import Errors
from readbudget.harness.options import Options
from readbudget.interpreter.memory import fewer_collections
from readbudget.measurement.model import Interval, IntervalKind, Measurement, Problem, TestRun
from readbudget.measurement.names import safe_name
from readbudget.measurement.records import REJECTED, AttemptLog
from readbudget.measurement.sites import file_label
from readbudget.reactive.engine.attempts import INTERACTION, Uncaught
from readbudget.reactive.engine.edges import ENDED
from readbudget.reactive.engine.jobs import Job
from readbudget.reactive.ui import gestures
from readbudget.reactive.ui.controls import Controls
from readbudget.reactive.ui.elements import as_ui
from readbudget.reactive.ui.renders import mount, mounts_of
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
        self._typing: dict[int, Job] = {}  # the keys whose handlers may be unfinished, by their intervals
        self.busy = False
        self.overlapped = False  # an interaction began while async work was under way
        self.mounts_itself = False

    def start(self, pattern: Callable[..., object], args: tuple[object, ...]) -> BaseException | None:
        """Build and mount the page. Returns what the pattern raised, if it did."""

        def build() -> None:
            ui, mounts = pattern(*args), mounts_of(self._engine)
            self.mounts_itself = bool(mounts) and (ui is None or any(ui is shown.ui for shown in mounts))
            if not self.mounts_itself:
                mount(as_ui(ui, "`show()` needs a pattern that returns its page. It"))

        call = Job(self._engine.actions.of(pattern, "instantiate"), build, retries=0, interaction=0)
        self._recorder.begin("initialization", "initialization")
        self._engine.events.append(call)
        self._work()
        return call.error

    def interact(self, control: PageNode, *values: object) -> Job:
        """Click `control`, or fill it in with a value. Returns the job, whose error says what kept a value out.

        What a step could not do raises, and leaves no record.
        """
        if self._recorder.cluster.closed:
            raise PatternError("This page has stopped. Run its cell again.")
        done = Interaction("fill" if values else "click", *self.controls.address(control), values)
        sent = gestures.USES[done.kind](self.controls.page, control, done.target, *values)
        self.interactions.append(done)
        self.overlapped |= self.busy
        self._recorder.begin(f"step {len(self.interactions)}", done.kind, safe_name(f"{done.kind} {done.target}"))
        INTERACTION.set(number := len(self.interactions))
        event, *_ = gestures.send(self._engine, sent)
        self.errors.begin(number, control)
        if values and control.kind in ("text", "number"):
            self._typing[number] = event
        self._carry_on()
        return event

    def poll(self) -> bool:
        """Do the work that is ready, which is counted under the latest interaction. False if there was none."""
        before = self._engine.started, len(self._typing)
        self._carry_on()
        return (self._engine.started, len(self._typing)) != before or not self.busy or bool(self.errors.unread)

    def is_undecided(self, key: Job) -> bool:
        """Whether the async handler of a key that was typed is still at work."""
        return self.busy and key.interaction in self._typing

    def _carry_on(self) -> None:
        try:
            self._work()
        except KeyboardInterrupt as interrupt:
            self.close()  # a write may have been cut in two
            self._recorder.collector.interval.incomplete = True
            place = where_stopped(interrupt, lambda name: file_label(name, ""))
            message = f"The page was interrupted, and {place}"
            self._recorder.collector.add_problem(Problem("incomplete", message))

    @fewer_collections()
    def _work(self) -> None:
        cluster, self.busy = self._recorder.cluster, False
        with self._recorder.working():
            self.busy = cluster.poll()
            for uncaught in self._engine.take_uncaught():
                self._file(uncaught)
            self._recorder.write_down()
        waiting = {job for _, job in cluster.background().tasks.values()} if self.busy else set()
        self._typing = {number: job for number, job in self._typing.items() if job in waiting and not job.error}
        screen = screen_of(self._engine)
        screen.failing = {render for render in screen.failing if render.state != ENDED}
        self.errors.drop_mended({render.action for render in screen.failing}, self.busy)
        self.controls.catch_up()

    def _file(self, uncaught: Uncaught) -> None:
        intervals, actions, number = self._recorder.test.intervals, self._engine.actions, uncaught.interaction
        is_of_a_key = number in self._typing and self._typing[number].error is uncaught.error
        if is_of_a_key and REJECTED in self._recorder.collector.log().column("outcome"):
            # No fault of the pattern's: 45 is typed by way of 4. Repeats of an error come as one.
            for at, key in self._typing.items():
                if (key.action, type(key.error)) == (uncaught.action, type(uncaught.error)):
                    self.interactions[at - 1] = self.interactions[at - 1]._replace(rejection=type(uncaught.error))
            return
        if number < len(intervals) - 1:
            intervals[number] = _copy(intervals[number])  # an earlier report holds it
        problem = problem_of(actions, uncaught)
        intervals[number].shares[0].problems.append(problem)
        kind = actions.kinds[uncaught.action]
        self.errors.add(intervals[number].label, problem.message, uncaught, kind, is_of_a_key)

    def report(self) -> Report:
        """The interactions so far. Later work does not change it."""
        *earlier, last = self._recorder.test.intervals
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
