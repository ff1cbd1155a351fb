"""What an action did in an interval, in words: how often it ran, and why."""

from collections.abc import Sequence
from typing import NamedTuple

from readbudget.budgets.costs import Contributor
from readbudget.wording import one_line, plural


class Item(NamedTuple):
    """A line of a list of contributors. It reads `before + name + after`, and a display may stress the name."""

    accesses: int
    before: str  # the participant, where a list has several
    name: str  # empty in the last item, which says what the list left out
    after: str


def list_contributors(
    shown: Sequence[Contributor], every: Sequence[Contributor], named: bool, sized: bool = True
) -> tuple[Item, ...]:
    """`shown` as items, and one more for the rest of `every`.

    With `named`, each starts with its participant. With `sized`, each gives the accesses of its largest run.
    """
    items = [describe(each, named, sized) for each in shown]
    if left_out := sum(each.accesses for each in every) - sum(each.accesses for each in shown):
        others = sum(each.accesses > 0 for each in every) - sum(each.accesses > 0 for each in shown)
        items.append(Item(left_out, "", "", f"in {plural(others, 'other action')}"))
    return tuple(items)


def describe(contributor: Contributor, named: bool, sized: bool = True) -> Item:
    """`cart.total, line 13, 1 run, because lines[*].qty changed`"""
    # An operator's rows can have its name and its line.
    action = contributor.action
    runs = plural(contributor.runs, "row run" if action.kind == "row" else "run")
    if contributor.runs > 1 and sized:
        runs += f" of {'' if contributor.accesses == contributor.runs * contributor.max_run else 'up to '}"
        runs += f"{contributor.max_run:,}"
    after = "".join(f", {clause}" for clause in (action.source, runs, why_it_ran(contributor)) if clause)
    before = f"{one_line(contributor.participant)}: " if named else ""
    return Item(contributor.accesses, before, one_line(action.name), after)


def why_it_ran(contributor: Contributor) -> str:
    """Its causes, first builds, retries and reruns that changed nothing. It is empty for a handler's one run."""
    clauses = []
    is_built = contributor.reactive and contributor.action.kind not in ("assertion", "call", "callback")
    if is_built and contributor.first_builds:
        every = "first build" if contributor.runs == 1 else "all first builds"
        some = plural(contributor.first_builds, "first build")
        clauses.append(every if contributor.first_builds == contributor.runs else some)
    if contributor.causes and contributor.reactive:
        changed = _either([cause for cause, _ in contributor.causes])
        written = f" (after a write to {_either(contributor.first_causes)})" if contributor.first_causes else ""
        clauses.append(f"{'the rest ' if clauses else ''}because {changed} changed{written}")
    if contributor.retries:
        clauses.append(plural(contributor.retries, "retry", "retries"))
    text = ", ".join(clauses)
    if contributor.unchanged:
        subject = "it" if contributor.runs == 1 else f"{contributor.unchanged:,}"
        text += f"{'; ' if text else ''}{subject} gave the same result as before"
    return text


def _either(causes: Sequence[str]) -> str:
    more = [plural(len(causes) - 2, "other value")] if len(causes) > 2 else []
    return " or ".join([*map(one_line, causes[:2]), *more])
