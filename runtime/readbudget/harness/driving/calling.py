"""`step.call`: plain code as a step of a pattern test."""

from collections.abc import Callable, Mapping, Sequence
from types import CoroutineType

from readbudget.harness.driving.turn import Turn
from readbudget.interpreter.awaiting import wait
from readbudget.measurement.names import safe_name
from readbudget.reactive.engine.caps import STOPS


def call_uncounted(fn: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]) -> object:
    """As under `measure`, a coroutine is awaited, and a generator is run to its end."""
    from readbudget.plain.draining import drained  # slow to import

    result = fn(*args, **kwargs)
    return drained(wait(result) if type(result) is CoroutineType else result)


def _call_for_timing(turn: Turn) -> None:
    step = turn.step
    try:
        turn.script.result = call_uncounted(step.subject, step.args, step.kwargs or {})
    except step.raises as error:
        turn.script.result = error
    except Exception as error:
        turn.engine.fail(turn.recorder.collector.actions.of(step.subject, "call", fallback=step.site), error)


def perform_call(turn: Turn) -> None:
    if turn.script.is_only_timed:
        return _call_for_timing(turn)
    from readbudget.plain.counting import Count, kept_ready  # slow to import, and most runs count no plain code
    from readbudget.plain.tallies import open_tallies

    step, engine, collector = turn.step, turn.engine, turn.recorder.collector
    error = None
    # The hooks stay in, so that later calls start at once. A count around the test, such as a sweep's, needs its own.
    if step.libraries not in turn.script.ready and not open_tallies:
        turn.leaving.enter_context(kept_ready(step.libraries, callbacks=True))
        turn.script.ready.append(step.libraries)
    with Count(libraries=step.libraries, callbacks=True, raises=step.raises, site=step.site) as count:
        try:
            result = count.call(step.subject, step.args, step.kwargs or {})
            turn.script.result = count.drain(count.wait(result) if type(result) is CoroutineType else result)
        except STOPS:
            raise
        except BaseException as raised:
            error = raised
    action = collector.actions.of(step.subject, "call", fallback=step.site)
    engine.started += count.write(collector, action, engine.participant, engine.started + 1, failed=error is not None)
    if not collector.test.accounting:
        share = collector.interval.shares[engine.participant]
        share.attempts.values.clear()
        share.lines.clear()
        share.plain_attempts = share.tree = share.statements = ()

    actions = collector.actions
    names = actions.names if count.errors else ()  # only for speed
    callbacks = {name: at for at, name in enumerate(names) if actions.kinds[at] == "callback"}
    for name, escaped in count.errors:
        if escaped is not error:
            engine.fail(callbacks[safe_name(name)], escaped)
    if isinstance(error, step.raises):
        turn.script.result = error
    elif error is not None:
        engine.fail(action, error)
        turn.script.failed = turn.script.needs_result()  # going on without it would only give a second, puzzling error
    elif step.raises and not any(issubclass(kind, step.raises) for kind in count.raised):
        turn.problems.append(step.did_not_raise(actions.names[action]))
