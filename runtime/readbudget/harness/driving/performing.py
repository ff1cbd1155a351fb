"""What each kind of step does.

A new kind needs a function of `step` that makes it, a name in `IntervalKind`, and an entry in `PERFORMERS`.
"""

from collections.abc import Callable

from readbudget.errors import ConflictError, PatternError
from readbudget.harness.driving.assertions import perform_assertion
from readbudget.harness.driving.calling import perform_call
from readbudget.harness.driving.turn import Turn
from readbudget.measurement.model import IntervalKind, Problem
from readbudget.reactive.engine.graph import end
from readbudget.reactive.engine.jobs import Expectation
from readbudget.reactive.ui import gestures
from readbudget.reactive.ui.controls import Controls
from readbudget.reactive.ui.renders import renders_for
from readbudget.wording import plural

AfterSettling = Callable[[], None]
"""What a performer may return. It is called once the work of every participant's turn is done."""
Performer = Callable[[Turn], AfterSettling | None]


def _action(turn: Turn) -> AfterSettling | None:
    step, engine = turn.step, turn.engine
    expected = Expectation(step.conflicts, step.raises) if step.conflicts or step.raises else None
    engine.events.append(step.subject.event(engine, step.args, step.kwargs or {}, "the step", expected))
    return None if expected is None else lambda: _check_expectation(turn, expected)


def _use_control(turn: Turn) -> AfterSettling | None:
    step, controls = turn.step, Controls.of(turn.engine)
    expected = Expectation(raises=step.raises) if step.raises else None
    try:
        control = controls.find(step.subject, step.nth)
        sent = gestures.USES[step.kind](controls.page, control, step.subject, *step.args)
    except PatternError as refusal:
        turn.problems.append(Problem("error", str(refusal)))
        return None
    gestures.send(turn.engine, sent, expected)
    return None if expected is None else lambda: _check_expectation(turn, expected)


def _check_expectation(turn: Turn, expected: Expectation) -> None:
    step, refused = turn.step, turn.step.conflicts - expected.conflicts
    gave_up = refused and expected.raised and issubclass(ConflictError, step.raises)
    if step.raises and not expected.raised:
        turn.problems.append(step.did_not_raise(step.subject.name if step.kind == "action" else step.label))
    elif expected.conflicts and not gave_up and not turn.engine.uncaught:
        message = (
            f"conflicts={step.conflicts} was not used up: `{step.subject.name}` offered storage "
            f"{plural(refused, 'commit')} to refuse. An event that is dropped, aborts or raises makes no commit. "
            f"Send one that commits, or lower conflicts to {refused}."
        )
        turn.problems.append(Problem("error", message))


def _render(turn: Turn) -> AfterSettling:
    mounted = renders_for(turn.engine, turn.step.subject, turn.step.site)
    return lambda: end(render.node for render in mounted)


PERFORMERS: dict[IntervalKind, Performer] = {
    "action": _action,
    "click": _use_control,
    "fill": _use_control,
    "assertion": perform_assertion,
    "call": perform_call,
    "render": _render,
    "settle": lambda turn: None,
}
