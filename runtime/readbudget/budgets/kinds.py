"""The kinds of limit. Judging, suggesting and the tuner all go by this table."""

from collections.abc import Callable
from typing import NamedTuple

from readbudget.budgets.costs import Costs
from readbudget.measurement.model import LimitName


class LimitKind(NamedTuple):
    count: Callable[[Costs], int]  # what it is compared with, for one participant
    adds_up: bool = False  # under "aggregate": "sum", it limits the sum of the participants' counts
    always_suggested: bool = True  # or else only where it is declared already
    rounds_up: bool = True  # its headroom
    plain_only: bool = False  # a pattern's own steps have no such count


LIMIT_KINDS: dict[LimitName, LimitKind] = {
    "total": LimitKind(lambda costs: costs.total, adds_up=True),
    "per_run": LimitKind(lambda costs: costs.max_run),
    # Rounded up, what runs once could always run twice.
    "runs": LimitKind(lambda costs: costs.most_runs, always_suggested=False, rounds_up=False),
    "calls": LimitKind(lambda costs: costs.calls, adds_up=True, always_suggested=False, plain_only=True),
    # One query more is the start of one for each row.
    "queries": LimitKind(
        lambda costs: costs.queries, adds_up=True, always_suggested=False, rounds_up=False, plain_only=True
    ),
}

PLAIN_ONLY = tuple(name for name, kind in LIMIT_KINDS.items() if kind.plain_only)
