"""A pattern that runs for as long as someone uses its page. Each interaction is an interval, as a test's step is."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from readbudget.budgets.declare import Declaration
from readbudget.errors import PatternError
from readbudget.harness.driving.recording import Recorder
from readbudget.harness.options import Options
from readbudget.interpreter.memory import fewer_collections
from readbudget.measurement.model import Interval, IntervalKind, Measurement, TestRun
from readbudget.measurement.names import safe_name
from readbudget.measurement.records import AttemptLog
from readbudget.reactive.engine.jobs import Call
from readbudget.reactive.ui import gestures
from readbudget.reactive.ui.controls import Controls
from readbudget.reactive.ui.elements import as_ui
from readbudget.reactive.ui.page import PageNode
from readbudget.reactive.ui.renders import mount
from readbudget.reactive.ui.screen import screen_of
from readbudget.report.report import Report


class Interaction(NamedTuple):
    """What a user did, as `step.click` or `step.fill` would be given it."""

    kind: IntervalKind
    target: str
    nth: int | None
    values: tuple[object, ...]  # one for a fill, and none for a click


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
        self.poll()
        return call.error

    def interact(self, control: PageNode, *values: object) -> None:
        """Click `control`, or fill it in with a value. What a step could not do raises, and leaves no record."""
        if self.closed:
            raise PatternError("This page has stopped. Run its cell again.")
        done = Interaction("fill" if values else "click", *self.controls.address(control), values)
        sent = gestures.USES[done.kind](self.controls.page, control, done.target, *values)
        self.interactions.append(done)
        self.overlapped |= self.busy
        self._recorder.begin(f"step {len(self.interactions)}", done.kind, safe_name(f"{done.kind} {done.target}"))
        gestures.send(self._engine, sent)
        self.poll()

    @fewer_collections()
    def poll(self) -> bool:
        """Do the work that is ready, which belongs to the latest interaction. False if there was none."""
        started, self.busy = self._engine.started, False
        with self._recorder.working():
            self.busy = self._recorder.cluster.poll()
            self._recorder.write_down()
        self.controls.catch_up()
        return self._engine.started > started or not self.busy

    def report(self, latest: bool = False) -> Report:
        """The interactions so far, or the `latest` alone. Later work does not change it."""
        self._recorder.finish()
        test = self._recorder.test
        earlier = [] if latest else test.intervals[:-1]
        run = replace(test, intervals=[*earlier, _copy(test.intervals[-1])])
        return Report(Measurement(defined=(test.name,), tests=[run]), self._declaration)

    def close(self) -> None:
        self.busy = False
        self._recorder.cluster.close()


def _copy(interval: Interval) -> Interval:
    [share] = interval.shares
    attempts = AttemptLog(share.attempts.values.copy())
    return replace(interval, shares=[replace(share, attempts=attempts, problems=share.problems.copy())])
