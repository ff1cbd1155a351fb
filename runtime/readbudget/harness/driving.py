"""Taking one test through its intervals. An ordinary test is the case of one participant."""

import contextlib
import functools
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any

from readbudget.budgets.declare import name_hint, parse_limits
from readbudget.engine.graph import Reaction, end
from readbudget.engine.jobs import Call, Expectation
from readbudget.engine.state import CURRENT, Engine
from readbudget.engine.transactions import Transaction
from readbudget.errors import DeclarationError, PatternError
from readbudget.harness import assertions
from readbudget.harness.marking import PatternTest
from readbudget.harness.recording import Recorder
from readbudget.harness.steps import Step
from readbudget.patterns.ui import renders_for
from readbudget.records import Interval, Limits, Problem
from readbudget.store.leaves import ABSENT
from readbudget.store.snapshot import preview


class Script:
    """One participant's steps, each demanded only when its turn comes."""

    def __init__(self, engine: Engine, test: PatternTest) -> None:
        self.engine = engine
        self.test = test
        self.steps: Iterator[object] = iter(())
        self.lazy = False  # producing a step runs the user's code
        self.ahead: list[object] = []  # a generator's first step, which comes with instantiation
        self.failed = False
        self.worked = False  # its last descriptor read or created something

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
                self.ahead.append(next(self.steps, ABSENT))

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
        descriptor = Transaction(engine, engine.actions.of(self.test.function, "descriptor"))
        CURRENT.set(engine)
        descriptor.run(functools.partial(next, self.steps, ABSENT))
        self.worked = bool(descriptor.reads) or engine.created != created
        if descriptor.error is not None:
            engine.fail(descriptor.action, descriptor.error)
            self.failed = True
            return ABSENT
        return descriptor.value

    def close(self) -> None:
        """A generator that was left early runs its `finally` blocks now, not at some later garbage collection."""
        if isinstance(self.steps, Generator):
            with contextlib.suppress(Exception):  # the test has failed already
                self.steps.close()


def drive(test: PatternTest, params: Mapping[str, object], recorder: Recorder, *, opted_in: bool) -> None:
    scripts = [Script(engine, test) for engine in recorder.engines]
    try:
        with recorder.running():
            with recorder.interval("initialization", "initialization"):
                for script, name in zip(scripts, recorder.names, strict=True):
                    script.instantiate(*([name] if test.participants else []), **params)
            going = not any(script.failed for script in scripts)
            while going:
                going = _next_interval(scripts, recorder, opted_in)
    finally:
        for script in scripts:
            script.close()


def _next_interval(scripts: list[Script], recorder: Recorder, opted_in: bool) -> bool:
    """Run a step, or the teardown. False when there will be no more."""
    test = recorder.test
    with recorder.interval(f"step {len(test.intervals)}", "settle") as interval:
        steps: list[Any] = [script.next() for script in scripts]
        failed = any(script.failed for script in scripts)
        if failed or all(step is ABSENT for step in steps):
            interval.name, interval.kind = "teardown", "teardown"
            if not failed and not any(script.worked for script in scripts):
                test.intervals.pop()
        elif _describe(interval, steps, test.participants, opted_in):
            if not interval.skipped:
                _perform(interval, steps, recorder)
            return True
        else:
            return False
    test.finished = not failed
    return False


def _describe(interval: Interval, steps: list[Any], participants: tuple[str, ...], opted_in: bool) -> bool:
    """Say in `interval` what its step is. False, with the problem recorded, if that is no step that can be run."""
    for step, share in zip(steps, interval.shares, strict=True):
        if step is not ABSENT and type(step) is not Step:
            message = (
                f"The test gave {preview(step)} for {interval.name}, which is not a step. "
                "Use `step.action`, `step.assertion`, `step.render` or `step.settle`."
            )
            share.problems.append(Problem("error", message))
            return False
    first = next(step for step in steps if step is not ABSENT)
    interval.kind, interval.label = first.kind, first.label
    try:
        terms = [_terms(step, interval.name, participants, opted_in) for step in steps]
        for name, own in zip(participants[1:], terms[1:], strict=True):
            _check_agreement(interval.name, (participants[0], terms[0]), (name, own))
    except DeclarationError as error:
        interval.shares[0].problems.append(Problem("declaration", str(error)))
        return False
    if first.by is not None:
        interval.label = steps[participants.index(first.by)].label
    interval.skipped, interval.override = first.skip, terms[0]["read_budget"]
    return True


def _terms(step: Any, name: str, participants: tuple[str, ...], opted_in: bool) -> dict[str, Any]:
    """What all participants must agree on."""
    if step is ABSENT:
        return {}
    if step.by is not None and not participants:
        raise DeclarationError(f"{name} has by={step.by!r}, but the test has no `participants=`.")
    if step.by is not None and step.by not in participants:
        hint = name_hint(str(step.by), participants, "participants")
        raise DeclarationError(f"{name} has by={step.by!r}, which names no participant. {hint}")
    return {"kind": step.kind, "by": step.by, "skip": step.skip, "read_budget": _override(step, name, opted_in)}


def _override(step: Step, name: str, opted_in: bool) -> Limits | None:
    if not step.budgets:
        return None
    if len(step.budgets) > 1:
        raise DeclarationError(f"{name} has both read_budget and readBudget, which mean the same. Keep only one.")
    if not opted_in:
        raise DeclarationError(
            f"{name} has a read_budget, but the module has not opted in. Add `read_budgets = {{}}` at its top level."
        )
    [(spelling, limits)] = step.budgets.items()
    return parse_limits(limits, f"{name}.{spelling}")


def _check_agreement(step: str, *scripts: tuple[str, dict[str, Any]]) -> None:
    (one, ours), (other, theirs) = scripts
    if ours == theirs:
        return
    if ours and theirs:
        term = next(term for term in ours if ours[term] != theirs[term])
        difference = f"its {term} is {ours[term]!r} for {one} and {theirs[term]!r} for {other}"
    else:
        difference = f"{other if ours else one} has no such step"
    raise DeclarationError(
        f"The participants disagree on {step}: {difference}. "
        "Give them all the same steps, and use `by=` for a step that only one takes."
    )


def _perform(interval: Interval, steps: list[Step], recorder: Recorder) -> None:
    cluster = recorder.cluster
    expectations = []
    mounted: list[Reaction] = []
    if interval.kind == "assertion":
        cluster.settle()  # what its descriptor started
    for step, engine, share in zip(steps, recorder.engines, interval.shares, strict=True):
        if step.by is not None and step.by != share.participant:
            continue
        if step.kind == "action":
            expectation = Expectation(step.conflicts, step.raises)
            expectations.append((step, share, expectation))
            engine.events.append(step.subject.event(engine, step.args, step.kwargs, "the step", expectation))
        elif step.kind == "render":
            mounted += renders_for(engine, step.subject, step.site)
        elif step.kind == "assertion":
            CURRENT.set(engine)
            if problem := assertions.check(engine, step.subject):
                share.problems.append(problem)
    cluster.settle()
    end(mounted)
    for step, share, expectation in expectations:
        if isinstance(step.raises, tuple) and step.raises and not expectation.raised:
            names = " or ".join(kind.__name__ for kind in step.raises)
            share.problems.append(Problem("assertion", f"`{step.subject.name}` did not raise {names}."))
