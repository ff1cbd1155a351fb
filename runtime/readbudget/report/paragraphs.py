"""Which of a test's failures get a paragraph. Like failures share one, so that a long test gives a short report."""

from collections.abc import Sequence
from typing import NamedTuple

from readbudget.budgets.verdicts import Failure, IntervalVerdict, TestVerdict
from readbudget.measurement.grouping import grouped
from readbudget.report.why import MAX_CONTRIBUTORS, Paragraph, explain_excess
from readbudget.wording import one_line, some_of

MAX_PARAGRAPHS = 3  # for budget failures, and as many again for the other kinds

PROBLEM_NAMES = {
    "assertion": "failed assertion",
    "error": "error",
    "declaration": "declaration error",
    "incomplete": "incomplete run",
    "uncounted": "incomplete count",
}


class _Case(NamedTuple):
    """The failures that one paragraph would explain."""

    position: int
    interval: IntervalVerdict | None
    failures: list[Failure]


def paragraphs_of(test: TestVerdict, verbose: bool) -> tuple[list[Paragraph], int]:
    """One paragraph for the worst of each group of like failures, and how many failures none of them mentions."""
    problems: dict[object, list[_Case]] = {}
    excesses: dict[object, list[_Case]] = {}
    for position, each in enumerate(test.intervals):
        for failure in each.failures:
            if not failure.over_budget:
                problems.setdefault(failure.message, []).append(_Case(position, each, [failure]))
        over = (failure for failure in each.failures if failure.over_budget)
        for failures in grouped(over, lambda failure: failure.participant).values():
            alike = (each.interval.kind, each.interval.label, *(failure.kind for failure in failures))
            excesses.setdefault(alike, []).append(_Case(position, each, failures))
    for failure in test.failures:
        if not failure.interval:
            problems.setdefault(failure.message, []).append(_Case(len(test.intervals), None, [failure]))

    if verbose:
        groups = [[case] for group in (*problems.values(), *excesses.values()) for case in group]
    else:
        worst_first = [sorted(group, key=_excess, reverse=True) for group in excesses.values()]
        worst_first.sort(key=lambda group: _excess(group[0]), reverse=True)
        # What stopped a test is always the last problem, and must not be cut.
        earliest = list(problems.values())
        groups = earliest[:-1][: MAX_PARAGRAPHS - 1] + earliest[-1:] + worst_first[:MAX_PARAGRAPHS]
    groups.sort(key=lambda group: group[0].position)
    mentioned = sum(len(case.failures) for group in groups for case in group)
    if test.is_call and any(each.share.lines and len(each.costs.contributors) < 2 for each in test.shares):
        # Its headline and its lines say all there is to say of its limits.
        groups = [group for group in groups if not group[0].failures[0].over_budget]
    paragraphs = [_paragraph(group, verbose, test.is_call) for group in groups]
    return paragraphs, len(test.failures) - mentioned


def _excess(case: _Case) -> float:
    return max((failure.measured or 0) / ((failure.limit or 0) + 1) for failure in case.failures)


def _paragraph(group: Sequence[_Case], verbose: bool, call: bool) -> Paragraph:
    """A call has no steps to tell apart, and its headline has stated the limits that it broke."""
    (_, interval, failures), *others = group
    first = failures[0]
    if interval is not None and first.over_budget:
        most = 4 * MAX_CONTRIBUTORS if verbose else MAX_CONTRIBUTORS
        paragraph = explain_excess(interval, failures, most, stated=not call)
    else:
        what = PROBLEM_NAMES[first.kind] if first.interval or first.kind != "assertion" else "unmet expectation"
        subject = one_line(first.test) if call or not first.place else first.place
        paragraph = Paragraph(f"{subject}: {what}", detail=first.message)
    places = [f"{each.interval} ({one_line(each.participant)})".removesuffix(" ()") for _, _, (each, *_) in others]
    return paragraph._replace(remark=f"Also in {some_of(places, verbose)}." if others else "")
