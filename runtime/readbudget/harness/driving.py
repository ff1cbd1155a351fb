"""Taking one test through its intervals. An ordinary test is the case of one participant."""

import contextlib
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any

from readbudget.errors import PatternError
from readbudget.harness import assertions
from readbudget.harness.lockstep import adopt_step
from readbudget.harness.marking import PatternTest
from readbudget.harness.recording import Recorder
from readbudget.harness.steps import UNYIELDED, Step
from readbudget.measurement.model import Interval, Problem
from readbudget.reactive.engine.graph import Reaction, end
from readbudget.reactive.engine.jobs import Call, Expectation
from readbudget.reactive.engine.state import CURRENT, Engine
from readbudget.reactive.engine.transactions import Transaction
from readbudget.reactive.patterns.ui import renders_for
from readbudget.reactive.store import ABSENT, preview


class Script:
    """One participant's steps, each demanded only when its turn comes."""

    def __init__(self, engine: Engine, test: PatternTest) -> None:
        self.engine = engine
        self.test = test
        self.steps: Iterator[object] = iter(())
        self.descriptor: int | None = None  # the action that stands for producing a later step
        self.lazy = False  # the steps come from an iterator, so asking for one runs the user's code
        self.ahead: list[object] = []  # a generator's first step, which comes with instantiation
        self.failed = False
        self.worked = False  # producing the last step read or created something

    def instantiate(self, /, *args: object, **params: object) -> None:
        def body() -> None:
            steps = self.test.function(*args, **params)
            if not isinstance(steps, Iterable) or isinstance(steps, str | set | Mapping):
                shown = repr(steps) if isinstance(steps, Step) else preview(steps)
                raise PatternError(
                    f"It returned {shown}, not steps. Yield them, or return a list: `[]` checks initialization alone."
                )
            self.steps, self.lazy = iter(steps), type(steps) not in (list, tuple)
            if isinstance(steps, Generator):
                self.ahead.append(self._produce())

        call = Call(self.engine.actions.of(self.test.function, "instantiate"), body)
        CURRENT.set(self.engine)
        call.start(self.engine)
        # Confirmed before the next participant begins: a test function cannot be retried after a conflict.
        if call.error is None:
            self.engine.cluster.commit_round([self.engine])
        self.failed = call.error is not None

    def next(self) -> object:
        """The next step, or ABSENT at the end."""
        if self.ahead or not self.lazy:
            return self.ahead.pop() if self.ahead else next(self.steps, ABSENT)
        engine = self.engine
        created = engine.created
        if self.descriptor is None:
            self.descriptor = engine.actions.of(self.test.function, "descriptor")
        descriptor = Transaction(engine, self.descriptor)
        CURRENT.set(engine)
        descriptor.run(self._produce)
        self.worked = bool(descriptor.reads) or engine.created != created
        if descriptor.error is not None:
            engine.fail(descriptor.action, descriptor.error)
            self.failed = True
            return ABSENT
        return descriptor.value

    def _produce(self) -> object:
        step = next(self.steps, ABSENT)
        if unyielded := UNYIELDED.get():
            unyielded.pop(id(step), None)
        return step

    def close(self) -> None:
        """A generator that was left early runs its `finally` blocks now, not at some later garbage collection."""
        if isinstance(self.steps, Generator):
            with contextlib.suppress(Exception):  # the test has failed already
                self.steps.close()


def drive(test: PatternTest, params: Mapping[str, object], recorder: Recorder, *, opted_in: bool) -> None:
    scripts = [Script(engine, test) for engine in recorder.engines]
    token = UNYIELDED.set({})
    try:
        with recorder.running():
            recorder.begin("initialization", "initialization")
            for script, name in zip(scripts, recorder.names, strict=True):
                script.instantiate(*([name] if test.participants else []), **params)
            recorder.end()
            going = not any(script.failed for script in scripts)
            while going:
                going = _next_interval(scripts, recorder, opted_in)
    finally:
        UNYIELDED.reset(token)
        for script in scripts:
            script.close()


def _next_interval(scripts: list[Script], recorder: Recorder, opted_in: bool) -> bool:
    """Run a step, or the teardown. False when there will be no more."""
    test = recorder.test
    interval = recorder.begin(f"step {len(test.intervals)}", "settle")
    steps: list[Any] = []
    failed, ended = False, True
    for script in scripts:
        steps.append(script.next())
        failed, ended = failed or script.failed, ended and steps[-1] is ABSENT
    going = not (failed or ended) and adopt_step(interval, steps, test.participants, opted_in)
    if going and not interval.skipped:
        _perform(interval, steps, recorder)
    elif failed or ended:
        interval.name, interval.kind = "teardown", "teardown"
        generators = all(isinstance(script.steps, Generator) for script in scripts)
        if not failed and generators and (unyielded := UNYIELDED.get()):
            shown = ", ".join(map(repr, list(unyielded.values())[:3]))
            message = f"The test made steps that it never yielded: {shown}. Yield each, with `skip=True` if need be."
            interval.shares[0].problems.append(Problem("error", message))
        elif not failed and not any(script.worked for script in scripts):
            recorder.collector.discard()
    recorder.end()
    test.finished = ended and not failed
    return going


def _perform(interval: Interval, steps: list[Step], recorder: Recorder) -> None:
    cluster = recorder.cluster
    awaited = []
    mounted: list[Reaction] = []
    if interval.kind == "assertion":
        cluster.settle()  # finish what the code before the `yield` started
    for index, step in enumerate(steps):
        engine, share = recorder.engines[index], interval.shares[index]
        if step.by is not None and step.by != share.participant:
            continue
        if step.kind == "action":
            expectation = Expectation(step.conflicts, step.raises) if step.conflicts or step.raises else None
            engine.events.append(step.subject.event(engine, step.args, step.kwargs or {}, "the step", expectation))
            if expectation is not None and step.raises:
                awaited.append((step, share, expectation))
        elif step.kind == "render":
            mounted += renders_for(engine, step.subject, step.site)
        elif step.kind == "assertion":
            CURRENT.set(engine)
            if problem := assertions.check(engine, step.subject):
                share.problems.append(problem)
    if mounted or awaited:
        cluster.settle()
        end(mounted)
    for step, share, expectation in awaited:
        if not expectation.raised:
            names = " or ".join(kind.__name__ for kind in step.raises)
            share.problems.append(Problem("assertion", f"`{step.subject.name}` did not raise {names}."))
