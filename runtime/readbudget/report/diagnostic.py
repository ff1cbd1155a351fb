"""What a report says, and what it leaves out to stay short. The text and the HTML lay out these same sentences."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from readbudget.budgets.verdicts import Failure, IntervalVerdict, Status, TestVerdict, Verdict
from readbudget.report.why import MAX_CONTRIBUTORS, Paragraph, explain_excess, one_line, place_of, plural

MAX_ROWS = 12
MAX_PARTICIPANTS = 5  # rows for one interval
MAX_PARAGRAPHS = 3  # for budget failures, and as many again for the other kinds
MAX_NAMES = 5

_PROBLEMS = {
    "assertion": "failed assertion",
    "error": "error",
    "declaration": "declaration error",
    "incomplete": "incomplete run",
}


class Gauge(NamedTuple):
    """A count beside its limit."""

    measured: int
    limit: int | None
    exceeded: bool

    @property
    def text(self) -> str:
        return f"{self.measured:,}" if self.limit is None else f"{self.measured:,} / {self.limit:,}"


class Row(NamedTuple):
    """A line of a test's table."""

    title: str  # "step 1 set_qty"
    participant: str  # empty in an ordinary test; "(sum)" for the row that a summed total is judged on
    status: Status
    total: Gauge
    max_run: Gauge


class TestDiagnostic(NamedTuple):
    test: TestVerdict
    word: str  # "PASSED" or "FAILED"
    headline: str  # "cart: 1 of 4 limits exceeded"
    rows: list[Row]  # none if the test was not measured
    footnotes: list[str]  # what the table left out
    paragraphs: list[Paragraph]
    notes: list[str]


class Diagnostic(NamedTuple):
    problems: list[Paragraph]  # the failures of whole modules; each heading starts with FAILED
    tests: list[TestDiagnostic]
    notes: list[str]
    summary: str  # empty when a single headline says it all


def diagnose(verdict: Verdict, verbose: bool = False) -> Diagnostic:
    """With `verbose`, nothing is left out."""
    located = [(module.measurement.path, problem) for module in verdict.modules for problem in module.problems]
    problems = []
    for path, problem in located or [("", problem) for problem in verdict.problems]:
        where = f" {one_line(path)}" if path and len(verdict.modules) > 1 else ""
        problems.append(Paragraph(f"FAILED{where}: {_PROBLEMS[problem.kind]}", detail=problem.message))
    tests = [diagnose_test(test, verbose) for test in verdict.tests]
    notes = list(dict.fromkeys(note for module in verdict.modules for note in module.measurement.notes))
    return Diagnostic(problems, tests, notes, summary_line(verdict) if tests and len(tests + problems) > 1 else "")


def diagnose_test(test: TestVerdict, verbose: bool = False) -> TestDiagnostic:
    rows, footnotes = _table(test, verbose) if test.run.accounting else ([], [])
    paragraphs, unexplained = _paragraphs(test, verbose)
    notes = [f"{plural(unexplained, 'more failure')} not shown: see report.failures, or use -v."] if unexplained else []
    if test.run.undemanded:
        actions = [test.run.actions[index] for index in dict.fromkeys(test.run.undemanded)]
        names = [one_line(action.name) + (f" ({action.source})" if action.source else "") for action in actions]
        notes.append(f"Never demanded, so no budget covers: {_some(names, verbose)}.")
    return TestDiagnostic(test, verdict_word(test.passed), headline(test), rows, footnotes, paragraphs, notes)


def verdict_word(passed: bool) -> str:
    return "PASSED" if passed else "FAILED"


def summary_line(verdict: Verdict) -> str:
    """A whole report in one line."""
    tests, problems = verdict.tests, verdict.problems
    word = verdict_word(verdict.passed)
    if len(tests) == 1 and not problems:
        return f"{word} {headline(tests[0])}"
    clauses = _count_problems(problems)
    if tests:
        passed = f"{sum(test.passed for test in tests):,} of {plural(len(tests), 'test')} passed"
        clauses += [passed, f"{plural(sum(test.enforced for test in tests), 'limit')} enforced"]
    return f"{word}: {', '.join(clauses)}"


def headline(test: TestVerdict) -> str:
    """What follows PASSED or FAILED: `cart: 1 of 4 limits exceeded`."""
    enforced, expected = test.enforced, " and ".join(test.run.expect_fail)
    if test.exceeded:
        limits = f"{test.exceeded:,} of {plural(enforced, 'limit')} exceeded"
    elif enforced:
        limits = f"{plural(enforced, 'limit')} enforced"
    else:
        limits = "0 limits enforced" if test.declared else "no budgets declared"
        limits += ": measured only" if test.run.accounting else ": not measured"
    if expected:
        limits += f", as expected ({expected})" if test.passed else f", but exactly {expected} was expected to fail"
    # An unmet `expect_fail` is an assertion with no interval, and the line above has covered it.
    problems = [each for each in test.failures if not each.over_budget and (each.interval or each.kind != "assertion")]
    return f"{one_line(test.title)}: {', '.join([*_count_problems(problems), limits])}"


def _count_problems(problems: Sequence[Failure]) -> list[str]:
    return [plural(count, _PROBLEMS[kind]) for kind, count in Counter(each.kind for each in problems).items()]


def _some(names: Sequence[str], verbose: bool) -> str:
    if verbose or len(names) <= MAX_NAMES:
        return ", ".join(names)
    return f"{', '.join(names[:MAX_NAMES])} and {len(names) - MAX_NAMES:,} more"


def _table(test: TestVerdict, verbose: bool) -> tuple[list[Row], list[str]]:
    if verbose:
        return [row for interval in test.intervals for row in interval_rows(interval)], []
    # A passing assertion is only counted, unless it is where the accesses are.
    others = max((each.total for each in test.intervals if each.interval.kind != "assertion"), default=0)
    listed = [
        each
        for each in test.intervals
        if each.interval.kind != "assertion" or each.status != "passed" or each.total > others
    ]
    footnotes = []
    if folded := len(test.intervals) - len(listed):
        also = any(each.interval.kind == "assertion" and each.status == "passed" for each in listed)
        footnotes.append(plural(folded, "more passing assertion" if also else "passing assertion"))

    room = max(3, MAX_ROWS // min(len(test.run.participants) or 1, MAX_PARTICIPANTS))
    ranked = most_telling_first(listed)
    if hidden := ranked[room:]:
        accesses = sum(share.costs.total for each in hidden for share in each.shares)
        statuses = ", ".join(f"{count:,} {status}" for status, count in Counter(each.status for each in hidden).items())
        footnotes.insert(0, f"{plural(len(hidden), 'more interval')} ({statuses}), with {accesses:,} accesses")
    if len(test.run.participants) > MAX_PARTICIPANTS:
        footnotes.insert(0, f"the costliest {MAX_PARTICIPANTS} of {len(test.run.participants):,} participants")
    shown = {each.interval.name for each in ranked[:room]}
    rows = [row for each in listed if each.interval.name in shown for row in interval_rows(each, MAX_PARTICIPANTS)]
    return rows, footnotes


def most_telling_first(intervals: Sequence[IntervalVerdict]) -> list[IntervalVerdict]:
    """Initialization, then the costliest interval of each label before any label's second; failures before passes."""
    seen: Counter[tuple[str, str, str]] = Counter()
    ranks = {}
    for each in sorted(intervals, key=lambda each: -each.total):
        alike = (each.interval.kind, each.interval.label, each.status)
        ordinary = each.interval.kind != "initialization"
        ranks[each.interval.name] = (ordinary, seen[alike] > 0, not each.failures, seen[alike], -each.total)
        seen[alike] += 1
    return sorted(intervals, key=lambda each: ranks[each.interval.name])


def interval_rows(interval: IntervalVerdict, most: int | None = None) -> list[Row]:
    """A row for each participant, or for the `most` costliest, after one for their sum if that is what is limited."""
    title, (total_limit, run_limit) = one_line(interval.title), interval.limits
    exceeded = {(failure.participant, failure.kind) for failure in interval.failures}
    rows = []
    if interval.summed:
        total = Gauge(interval.total, total_limit, ("", "total") in exceeded)
        rows.append(Row(title, "(sum)", interval.status, total, Gauge(interval.max_run, None, False)))
    ranked = sorted(interval.shares, key=lambda share: (share.status != "failed", -share.costs.total))
    shown = {share.participant for share in ranked[:most]}
    for who, status, costs, _ in interval.shares:
        if who in shown:
            total = Gauge(costs.total, None if interval.summed else total_limit, (who, "total") in exceeded)
            max_run = Gauge(costs.max_run, run_limit, (who, "per_run") in exceeded)
            rows.append(Row(title, one_line(who), status, total, max_run))
    return rows


class _Case(NamedTuple):
    """The failures that one paragraph would explain."""

    position: int
    interval: IntervalVerdict | None
    failures: list[Failure]


def _paragraphs(test: TestVerdict, verbose: bool) -> tuple[list[Paragraph], int]:
    """One paragraph for the worst of each group of like failures, and how many failures none of them mentions."""
    problems: dict[object, list[_Case]] = {}
    excesses: dict[object, list[_Case]] = {}
    for position, each in enumerate(test.intervals):
        by_participant: dict[str, list[Failure]] = {}
        for failure in each.failures:
            if failure.over_budget:
                by_participant.setdefault(failure.participant, []).append(failure)
            else:
                problems.setdefault(failure.message, []).append(_Case(position, each, [failure]))
        for failures in by_participant.values():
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
    return [_paragraph(group, verbose) for group in groups], len(test.failures) - mentioned


def _excess(case: _Case) -> float:
    return max((failure.measured or 0) / ((failure.limit or 0) + 1) for failure in case.failures)


def _paragraph(group: Sequence[_Case], verbose: bool) -> Paragraph:
    (_, interval, failures), *others = group
    first = failures[0]
    if interval is not None and first.over_budget:
        paragraph = explain_excess(interval, failures, 4 * MAX_CONTRIBUTORS if verbose else MAX_CONTRIBUTORS)
    else:
        what = _PROBLEMS[first.kind] if first.interval or first.kind != "assertion" else "unmet expectation"
        paragraph = Paragraph(f"{place_of(first) or one_line(first.test)}: {what}", detail=first.message)
    places = [f"{case.failures[0].interval} ({one_line(case.failures[0].participant)})" for case in others]
    return paragraph._replace(
        remark=f"Also in {_some([place.removesuffix(' ()') for place in places], verbose)}." if others else ""
    )
