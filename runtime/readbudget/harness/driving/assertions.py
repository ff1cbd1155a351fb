"""Running an assertion, and saying why it failed."""

import textwrap
from collections.abc import Callable

from readbudget.harness.driving.turn import Turn
from readbudget.harness.tracebacks import describe
from readbudget.measurement.actions import user_code
from readbudget.measurement.model import Problem
from readbudget.measurement.names import safe_text
from readbudget.measurement.syntax import only_says_yes
from readbudget.reactive.engine.answers import NO_ANSWER, answer_of
from readbudget.reactive.engine.graph import Reaction, end_owned
from readbudget.reactive.engine.transactions import Transaction
from readbudget.reactive.store import ABSENT, Handle, Root, is_loaded_subclass, preview, preview_part
from readbudget.reactive.tracking import Source

_MOST_VALUES = 6
_MOST_SOURCE_LINES = 8


def perform_assertion(turn: Turn) -> None:
    fn = turn.step.subject
    attempt = Transaction(turn.engine, turn.engine.actions.of(fn, "assertion"))
    attempt.run(lambda: answer_of(fn))
    if problem := _problem(attempt, fn):
        turn.problems.append(problem)
    end_owned(attempt)


def _problem(attempt: Transaction, fn: Callable[[], object]) -> Problem | None:
    actions, error, answer = attempt.engine.actions, attempt.error, attempt.value
    if error is not None:
        message = f"The assertion raised {describe(error, actions.cell)}{_values_read(attempt)}"
        return Problem("assertion" if isinstance(error, AssertionError) else "error", message)
    if answer is NO_ANSWER:
        code = user_code(fn)
        if code is not None and code.co_name != "<lambda>" and not only_says_yes(code, code.co_filename):
            return None
        answer = None
    if type(answer) is bool or is_loaded_subclass(type(answer), "numpy", "bool_"):
        if answer:
            return None
        headline = "The assertion is false"
    elif isinstance(answer, Handle):
        headline = f"The assertion returned {answer!r}, not True. Read it with `.get()`"
    else:
        headline = f"The assertion returned {preview(answer)}, not True. Return a comparison, or `bool(...)`"
    action = actions.described(attempt.action)
    lines = textwrap.dedent(action.code).splitlines()[:_MOST_SOURCE_LINES]
    source = "".join(f"\n    {line}" for line in lines)
    message = f"{headline}.\n  {action.source or action.name}{source}{_values_read(attempt)}"
    return Problem("assertion", safe_text(message))


def _values_read(attempt: Transaction) -> str:
    sources = list(dict.fromkeys(attempt.reads))
    lines = [_value_of(source) for source in sources[:_MOST_VALUES]]
    shown = "".join(f"\n    {line}" for line in dict.fromkeys(lines))
    more = f"\n    and {len(sources) - len(lines):,} more" if len(sources) > len(lines) else ""
    return f"\n  It read:{shown}{more}" if lines else ""


def _value_of(source: Source) -> str:
    if isinstance(source, Reaction) and source.error is not None:
        return f"{source.document.label}, which raised {type(source.error).__name__}"
    if isinstance(source, Reaction) and source.value is ABSENT:
        return f"{source.document.label}, which has no value"
    if isinstance(source, Reaction | Root):
        return f"{source.document.label} = {preview(source.value)}"
    return source.document.label if source.node is None else preview_part(source)
