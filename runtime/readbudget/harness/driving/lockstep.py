"""Checking a step before it runs: that it is one, and that all participants gave the same."""

from readbudget.budgets.declare import name_hint, parse_limits
from readbudget.errors import DeclarationError
from readbudget.harness.steps import Step
from readbudget.measurement.model import Interval, Limits, Problem
from readbudget.measurement.names import safe_text
from readbudget.reactive.store import ABSENT, preview


def adopt_step(interval: Interval, given: list[object], participants: tuple[str, ...], opted_in: bool) -> list[Step]:
    """Give `interval` the kind, label and limits of its step. If it cannot be run, record why, and return none."""
    steps = []
    for index, step in enumerate(given):
        if type(step) is Step:
            steps.append(step)
            if not interval.label:
                interval.kind, interval.label = step.kind, step.label
        elif step is not ABSENT:
            message = (
                f"The test gave {preview(step)} for {interval.name}, which is not a step. "
                "Use `step.action`, `step.assertion`, `step.call` or another function of `step`."
            )
            interval.shares[index].problems.append(Problem("error", message))
            return []
    first = steps[0]
    try:
        if len(given) > 1:
            _check_agreement(interval.name, dict(zip(participants, given, strict=True)), opted_in)
        if first.by is not None:
            if not participants:
                raise DeclarationError(f"{interval.name} has by={first.by!r}, but the test has no `participants=`.")
            if first.by not in participants:
                hint = name_hint(str(first.by), participants, "participants")
                raise DeclarationError(f"{interval.name} has by={first.by!r}, which names no participant. {hint}")
            interval.label = steps[participants.index(first.by)].label
        if first.budgets:
            interval.override = _override(first, interval.name, opted_in)
    except DeclarationError as error:
        interval.shares[0].problems.append(Problem("declaration", str(error)))
        return []
    interval.skipped = first.skip
    return steps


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


def _check_agreement(name: str, steps: dict[str, object], opted_in: bool) -> None:
    terms = {
        who: {"kind": step.kind, "by": step.by, "skip": step.skip, "read_budget": _override(step, name, opted_in)}
        for who, step in steps.items()
        if type(step) is Step
    }
    one, ours = next(iter(terms.items()))
    for other in steps:
        if other not in terms:
            difference = f"{other} has no such step"
        elif term := next((term for term in ours if ours[term] != terms[other][term]), None):
            difference = f"its {term} is {ours[term]!r} for {one} and {terms[other][term]!r} for {other}"
        else:
            continue
        raise DeclarationError(
            f"The participants disagree on {name}: {safe_text(difference)}. "
            "Give them all the same steps, and use `by=` for a step that only one takes."
        )
