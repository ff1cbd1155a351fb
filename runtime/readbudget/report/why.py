"""Why an interval cost what it did, in the sentences that every display shares."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from readbudget.budgets.costs import Contributor
from readbudget.budgets.verdicts import Failure, IntervalVerdict
from readbudget.measurement.model import Action

MAX_CONTRIBUTORS = 5
_MANY_RUNS = 5
_ADDED_UP = ("runs", "accesses", "first_builds", "unchanged", "retries")


class Item(NamedTuple):
    """A line of a list of contributors. The last, with no contributor, says what the list left out."""

    accesses: int
    text: str
    contributor: Contributor | None = None


class Paragraph(NamedTuple):
    """A failure explained: a heading, then contributors or a preformatted `detail`, then perhaps a closing remark."""

    heading: str
    items: tuple[Item, ...] = ()
    detail: str = ""
    remark: str = ""


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def one_line(name: str) -> str:
    """A user's name or label, with its line breaks and terminal escapes spelled out."""
    return name if name.isprintable() else repr(name)[1:-1]


def explain_excess(interval: IntervalVerdict, failures: Sequence[Failure], limit: int = MAX_CONTRIBUTORS) -> Paragraph:
    """Explain an interval's budget failures: those of one participant, or the one of their sum."""
    who = failures[0].participant
    together = interval.summed and not who
    shares = [share for share in interval.shares if together or share.participant == who]
    contributors = [each for each in interval.contributors if together or each.participant == who]
    if together:
        contributors = _across_participants(contributors)
    exceeded = {failure.kind: failure.limit or 0 for failure in failures}

    leading = []
    if "per_run" in exceeded:
        leading = [each for each in contributors if each.reactive and each.max_run > exceeded["per_run"]]
        leading.sort(key=lambda each: -each.max_run)
        above = sum(share.costs.runs_above(exceeded["per_run"]) for share in shares)
        shape = "One expensive run" if above == 1 else f"{above:,} expensive runs"
    if "total" in exceeded:
        large = [each for each in contributors[:limit] if each.accesses * 10 >= contributors[0].accesses]
        leading = sorted(dict.fromkeys(leading[:2] + large + leading[2:limit]), key=lambda each: -each.accesses)
        if "per_run" not in exceeded or sum(each.max_run > exceeded["per_run"] for each in large) < len(large):
            shape = cost_shape(contributors, exceeded["total"])

    place = f"{interval.interval.name}, all participants" if together else place_of(failures[0])
    heading = f"{place}: {', '.join(failure.message for failure in failures)}. {shape}:"
    return Paragraph(heading, list_contributors(leading[:limit], contributors, together))


def _across_participants(contributors: Sequence[Contributor]) -> list[Contributor]:
    """One contributor for each action, since it is their sum that is limited."""
    by_action: dict[Action, list[Contributor]] = {}
    for each in contributors:
        by_action.setdefault(each.action, []).append(each)
    merged = []
    for group in by_action.values():
        causes = sum((Counter(dict(each.causes)) for each in group), Counter[str]())
        sums: dict[str, Any] = {name: sum(getattr(each, name) for each in group) for name in _ADDED_UP}
        who = group[0].participant if len(group) == 1 else plural(len(group), "participant")
        largest = max(each.max_run for each in group)
        merged.append(group[0]._replace(participant=who, max_run=largest, causes=tuple(causes.most_common()), **sums))
    return sorted(merged, key=lambda each: -each.accesses)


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


def list_contributors(shown: Sequence[Contributor], every: Sequence[Contributor], named: bool) -> tuple[Item, ...]:
    """`shown` as items, and one more for the rest of `every`. With `named`, each starts with its participant."""
    items = [Item(each.accesses, f"{one_line(each.participant)}: " * named + describe(each), each) for each in shown]
    if left_out := sum(each.accesses for each in every) - sum(each.accesses for each in shown):
        others = sum(each.accesses > 0 for each in every) - len(shown)
        items.append(Item(left_out, f"in {plural(others, 'other action')}"))
    return tuple(items)


def describe(contributor: Contributor) -> str:
    """`cart.total, line 13, 1 run, because lines[*].qty changed`"""
    # An operator's rows can have its name and its line.
    action = contributor.action
    runs = plural(contributor.runs, "row run" if action.kind == "row" else "run")
    if contributor.runs > 1:
        runs += f" of {'' if contributor.accesses == contributor.runs * contributor.max_run else 'up to '}"
        runs += f"{contributor.max_run:,}"
    return ", ".join(filter(None, (one_line(action.name), action.source, runs, why_it_ran(contributor))))


def why_it_ran(contributor: Contributor) -> str:
    """Its causes, first builds, retries and reruns that changed nothing. It is empty for a handler's one run."""
    clauses = []
    if contributor.first_builds and contributor.reactive and contributor.action.kind not in ("assertion", "call"):
        every = "first build" if contributor.runs == 1 else "all first builds"
        some = plural(contributor.first_builds, "first build")
        clauses.append(every if contributor.first_builds == contributor.runs else some)
    if contributor.causes and contributor.reactive:
        names = [one_line(cause) for cause, _ in contributor.causes[:2]]
        if len(contributor.causes) > 2:
            names.append(plural(len(contributor.causes) - 2, "other value"))
        clauses.append(f"{'the rest ' if clauses else ''}because {' or '.join(names)} changed")
    if contributor.retries:
        clauses.append(plural(contributor.retries, "retry", "retries"))
    text = ", ".join(clauses)
    if contributor.unchanged:
        subject = "it" if contributor.runs == 1 else f"{contributor.unchanged:,}"
        text += f"{'; ' if text else ''}{subject} gave the same result as before"
    return text


def place_of(failure: Failure) -> str:
    """`step 1`, or `step 1, alice`."""
    return ", ".join(filter(None, (failure.interval, one_line(failure.participant))))


def paragraph_text(paragraph: Paragraph) -> str:
    width = max((len(f"{item.accesses:,}") for item in paragraph.items), default=0)
    lines = [paragraph.heading]
    lines += [f"  {item.accesses:>{width},}  {item.text}" for item in paragraph.items]
    lines += [f"  {line}".rstrip() for line in (*paragraph.detail.splitlines(), *paragraph.remark.splitlines())]
    return "\n".join(lines)


def failure_message(failure: Failure, interval: IntervalVerdict) -> str:
    """A budget failure in full, to be read apart from its report."""
    return f"{failure.test}, {paragraph_text(explain_excess(interval, [failure]))}"
