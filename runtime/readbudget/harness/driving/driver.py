"""Taking one test through its intervals. An ordinary test is the case of one participant."""

import contextlib
from collections.abc import Callable, Mapping
from contextvars import ContextVar

from readbudget.harness.driving.interrupts import note_place
from readbudget.harness.driving.lockstep import adopt_step
from readbudget.harness.driving.performing import PERFORMERS, Performer
from readbudget.harness.driving.plain_work import PlainWork, Swept, plain_work_of
from readbudget.harness.driving.recording import Recorder
from readbudget.harness.driving.script import Script
from readbudget.harness.driving.turn import Turn
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options
from readbudget.harness.slips.made_steps import MADE_STEPS, MadeSteps, too_many_steps
from readbudget.harness.slips.unrun import dropped_generators
from readbudget.harness.steps import Step
from readbudget.measurement.model import Interval, Problem
from readbudget.reactive.engine.state import CURRENT
from readbudget.reactive.store import ABSENT

# A test that yields for ever must be stopped, however cheap or costly its steps are. Its caps follow `max_attempts`.
_LEAST_ATTEMPTS = Options.max_attempts  # a lower one, set to catch a loop early, does not shorten a test
_ATTEMPTS_FOR_A_STEP = 20
_ACCESSES_FOR_AN_ATTEMPT = 25
_INTERVALS_WORTH = 2  # of attempts, in the whole test; their records are what fills memory
_STEPS_WITH_ANY_ATTEMPTS, _STEPS_WITH_ANY_ACCESSES = 100, 1000
_STEPS_BETWEEN_CHECKS = 10

# The kinds of step that wait for the work that the test's code before them started.
_AFTER_SETTLING = ("assertion", "call", "click", "fill")
_NO_STEP = Step("settle", "", None)


TAKE_OVER: ContextVar[Callable[[Recorder], Performer] | None] = ContextVar("readbudget_take_over", default=None)
"""`--grow` sets it. It is called as each test begins, and gives what is to perform that test's steps."""


def drive(
    test: PatternTest, params: Mapping[str, object], recorder: Recorder, opted_in: bool, swept: Swept | None
) -> None:
    with contextlib.ExitStack() as leaving:
        plain_work = leaving.enter_context(plain_work_of(test.function, recorder.collector, swept))
        driver = _Driver(test, recorder, opted_in, plain_work)
        leaving.callback(TAKE_OVER.reset, TAKE_OVER.set(None))  # a run inside this one is left alone
        leaving.enter_context(driver.leaving)
        leaving.callback(MADE_STEPS.reset, MADE_STEPS.set(driver.made))
        for script in driver.scripts:
            leaving.callback(script.close)
        try:
            with contextlib.closing(recorder.cluster), recorder.working():
                driver.initialize(params)
                while driver.next_interval():
                    pass
            recorder.finish()
        except KeyboardInterrupt as interrupt:
            note_place(interrupt, recorder.test, test.function, [script.steps for script in driver.scripts])
            raise


class _Driver:
    def __init__(self, test: PatternTest, recorder: Recorder, opted_in: bool, plain_work: PlainWork | None) -> None:
        self.leaving = contextlib.ExitStack()
        self._test = test
        self._recorder = recorder
        self._opted_in = opted_in
        self._plain_work = plain_work
        self._most_attempts = max(recorder.cluster.settings.max_attempts, _LEAST_ATTEMPTS)
        self._performer = take_over(recorder) if (take_over := TAKE_OVER.get()) else None
        self._accesses = 0  # of the later steps
        self.made = MadeSteps(most=self._most_attempts // _ATTEMPTS_FOR_A_STEP)
        self.scripts = [Script(engine, test, self.made, plain_work) for engine in recorder.engines]
        # Only for speed, each participant has one turn, which is given each step as it comes.
        self._turns = [
            Turn(_NO_STEP, engine, [], script, recorder, self.leaving)
            for engine, script in zip(recorder.engines, self.scripts, strict=True)
        ]

    def initialize(self, params: Mapping[str, object]) -> None:
        if self._plain_work:
            self._plain_work.start()
        self._recorder.begin("initialization", "initialization")
        for script, name in zip(self.scripts, self._recorder.names, strict=True):
            script.instantiate(*([name] if self._test.participants else []), **params)
        self._complete([])

    def next_interval(self) -> bool:
        """Run a step, or the teardown. False when there will be no more."""
        for script in self.scripts:
            if script.failed:
                return False
        recorder = self._recorder
        number = len(recorder.test.intervals)
        interval = recorder.begin(f"step {number}", "settle")
        given: list[object] = []
        failed, ended = False, True
        for script in self.scripts:
            given.append(step := script.next())
            failed, ended = failed or script.failed, ended and step is ABSENT
        if failed or ended:
            self._tear_down(interval, failed)
            return False
        steps = adopt_step(interval, given, self._test.participants, self._opted_in)
        if number % _STEPS_BETWEEN_CHECKS == 1:
            self._check_caps(number - 1)
        self._complete([] if interval.skipped else steps)
        return bool(steps)

    def _tear_down(self, interval: Interval, failed: bool) -> None:
        interval.name, interval.kind = "teardown", "teardown"
        made, cell = self.made, self._recorder.collector.actions.cell
        lost = [] if failed else [*made.never_given(cell), *dropped_generators(self._test.function, made, cell)]
        interval.shares[0].problems += [Problem("error", message) for message in lost]
        self._complete([])
        if not (failed or lost or any(script.worked for script in self.scripts)):
            self._recorder.test.intervals.pop()  # it held no work
        self._recorder.test.finished = not failed

    def _check_caps(self, taken: int) -> None:
        engines = self._recorder.engines
        attempts = sum(engine.started for engine in engines) if taken >= _STEPS_WITH_ANY_ATTEMPTS else 0
        if taken > _STEPS_WITH_ANY_ACCESSES:
            latest = self._recorder.test.intervals[-_STEPS_BETWEEN_CHECKS - 1 : -1]
            self._accesses += sum(sum(share.attempts.column("accesses")) for each in latest for share in each.shares)
        if (
            taken * len(engines) >= self.made.most
            or attempts > self._most_attempts * _INTERVALS_WORTH
            or self._accesses > self._most_attempts * _ACCESSES_FOR_AN_ATTEMPT
        ):
            raise engines[0].halt(too_many_steps(taken))

    def _complete(self, steps: list[Step]) -> None:
        """Finish the open interval, in which the test's own code has run and given these steps."""
        recorder, interval = self._recorder, self._recorder.collector.interval
        if steps and interval.kind in _AFTER_SETTLING:
            recorder.cluster.settle()
        afterwards = []
        for turn in self._turns if steps else ():
            at = turn.engine.participant
            step = steps[at]
            if step.by is None or step.by == recorder.names[at]:
                turn.step, turn.problems = step, interval.shares[at].problems
                if turn.engine.replicated:
                    CURRENT.set(turn.engine)
                if finish := (self._performer or PERFORMERS[step.kind])(turn):
                    afterwards.append(finish)
        if afterwards:
            recorder.cluster.settle()
            for finish in afterwards:
                finish()
        recorder.end()
        if self._plain_work:
            self._plain_work.write_down()
