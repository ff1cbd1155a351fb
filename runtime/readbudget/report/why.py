"""Why an interval is over budget: the shape of its cost, and the actions to blame."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from readbudget.budgets.costs import Contributor
from readbudget.budgets.kinds import PLAIN_ONLY
from readbudget.budgets.verdicts import Failure, IntervalVerdict
from readbudget.measurement.counters import CounterName
from readbudget.measurement.grouping import grouped, summed
from readbudget.measurement.model import Action
from readbudget.report.contributors import Item, list_contributors
from readbudget.wording import plural

MAX_CONTRIBUTORS = 5
_MANY_RUNS = 5
_ADDED_UP = ("runs", "accesses", "first_builds", "unchanged", "retries", "calls", "queries")


class Paragraph(NamedTuple):
    """A failure explained: a heading, then contributors or a preformatted `detail`, then perhaps a closing remark."""

    heading: str
    items: tuple[Item, ...] = ()
    detail: str = ""
    remark: str = ""


def explain_excess(
    interval: IntervalVerdict, failures: Sequence[Failure], most: int = MAX_CONTRIBUTORS, stated: bool = True
) -> Paragraph:
    """Explain an interval's budget failures: those of one participant, or the one of their sum.

    Without `stated`, the heading does not repeat them.
    """
    who = failures[0].participant
    together = interval.summed and not who
    shares = [share for share in interval.shares if together or share.participant == who]
    contributors = [each for each in interval.contributors if together or each.participant == who]
    if together:  # it is their sum that is limited
        contributors = _merged(contributors, lambda action: action)
    exceeded = {failure.kind: failure.limit or 0 for failure in failures}

    place = f"{interval.interval.name}, all participants" if together else failures[0].place
    heading = f"{place}: {', '.join(failure.message for failure in failures)}. " if stated else ""
    if exceeded.keys() <= set(PLAIN_ONLY):
        counter: CounterName = "queries" if "queries" in exceeded else "calls"
        # In this list, each action's number is its count of that kind.
        ranked = [each._replace(accesses=count) for each in contributors if (count := each.counts.of(counter))]
        ranked.sort(key=lambda each: -each.accesses)
        items = list_contributors(ranked[:most], ranked, together, sized=False)
        return Paragraph(f"{heading}{counter.title()} by action:", items)

    leading, shapes = [], []
    if "runs" in exceeded:
        contributors = _merged(contributors, lambda action: action.definition)
    if "per_run" in exceeded:
        leading = [each for each in contributors if each.reactive and each.max_run > exceeded["per_run"]]
        leading.sort(key=lambda each: -each.max_run)
        above = sum(body > exceeded["per_run"] for share in shares for body in share.costs.bodies)
        shapes = ["One expensive run" if above == 1 else f"{above:,} expensive runs"]
    if "total" in exceeded:
        large = [each for each in contributors[:most] if each.accesses * 10 >= contributors[0].accesses]
        leading = sorted(dict.fromkeys(leading[:2] + large + leading[2:most]), key=lambda each: -each.accesses)
        if "per_run" not in exceeded or sum(each.max_run > exceeded["per_run"] for each in large) < len(large):
            shapes = [cost_shape(contributors, exceeded["total"])]
    if "runs" in exceeded:
        frequent = sorted((each for each in contributors if each.runs > exceeded["runs"]), key=lambda each: -each.runs)
        leading = list(dict.fromkeys(leading[:1] + frequent[:2] + leading[1:] + frequent[2:]))
        shapes.append(f"{plural(len(frequent), 'action')} ran too often")

    return Paragraph(heading + f"{', and '.join(shapes)}:", list_contributors(leading[:most], contributors, together))


def _merged(contributors: Sequence[Contributor], key: Callable[[Action], Action]) -> list[Contributor]:
    """One contributor for all those whose actions have one `key`."""
    groups = grouped(contributors, lambda each: key(each.action))
    return sorted(map(_sum_of, groups.values()), key=lambda each: -each.accesses)


def _sum_of(group: Sequence[Contributor]) -> Contributor:
    first = group[0]
    names, people = len({each.action.name for each in group}), len({each.participant for each in group})
    causes = summed(cause for each in group for cause in each.causes)
    sums: dict[str, Any] = {name: sum(getattr(each, name) for each in group) for name in _ADDED_UP}
    name = first.action.name if names == 1 else f"{first.action.name} (and {plural(names - 1, 'other name')})"
    return first._replace(
        action=first.action._replace(name=name),
        participant=first.participant if people == 1 else plural(people, "participant"),
        max_run=max(each.max_run for each in group),
        causes=tuple(causes.most_common()),
        first_causes=tuple(dict.fromkeys(cause for each in group for cause in each.first_causes)),
        **sums,
    )


def cost_shape(contributors: Sequence[Contributor], limit: int | None = None) -> str:
    """Whether a total is one expensive run or many cheap ones. A run is expensive if it alone is above `limit`."""
    total = sum(each.accesses for each in contributors)
    if not total:
        return "No accesses"
    largest = max(max(each.max_run, each.accesses // each.runs) for each in contributors)
    if largest * 2 > total:
        return "One expensive run"
    if limit and largest > limit:
        return "Several expensive runs"
    return "Many cheap runs" if largest * _MANY_RUNS <= total else "Several runs"
