"""Compare measurements with limits. Every verdict, from the harness or from a slider, is made here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from readbudget.budgets.costs import Costs, RunCosts
from readbudget.budgets.declare import Declaration, Key, check_tests, limits_dict, name_hint
from readbudget.budgets.kinds import LIMIT_KINDS, PLAIN_ONLY
from readbudget.budgets.verdicts import (
    Failure,
    IntervalVerdict,
    ModuleVerdict,
    ShareVerdict,
    Status,
    TestVerdict,
    Verdict,
    exceeds,
)
from readbudget.errors import DeclarationError
from readbudget.measurement.model import LIMIT_NAMES, Interval, Limits, Measurement, TestRun, Uncounted, source_label
from readbudget.wording import MAX_NAMES, first_few, one_line, some_of

NO_LIMITS = Limits()
_NOT_MEASURED = "It ran with accounting off, so its limits cannot be judged. Run it again with accounting on."


class Part(NamedTuple):
    """One module's measurement, and the declaration that it is judged by."""

    measurement: Measurement
    declaration: Declaration | None


class _Limited(NamedTuple):
    interval: Interval
    limits: Limits
    key: Key | None


def judge(parts: Sequence[Part], costs: Sequence[list[RunCosts]]) -> Verdict:
    """The verdict on `parts`, given `costs_of` each of their tests."""
    titles = iter(_titles([part.measurement for part in parts]))
    # One declaration may be laid over several files, and then it may name the tests of any of them.
    defined: defaultdict[int, dict[str, None]] = defaultdict(dict)
    for measurement, declaration in parts:
        defined[id(declaration)] |= dict.fromkeys([*measurement.defined, *(run.name for run in measurement.tests)])
    modules = []
    for (measurement, declaration), module_costs in zip(parts, costs, strict=True):
        problems = [Failure("", "", "", kind, problem=message) for kind, message in measurement.problems]
        if declaration is not None and not problems:
            try:
                check_tests(declaration, defined[id(declaration)], any(run.participants for run in measurement.tests))
            except DeclarationError as error:
                problems.append(Failure("", "", "", "declaration", problem=str(error)))
        tests = tuple(
            _judge_test(next(titles), run, run_costs, declaration)
            for run, run_costs in zip(measurement.tests, module_costs, strict=True)
        )
        modules.append(ModuleVerdict(measurement, declaration, tuple(problems), tests))
    return Verdict(tuple(modules))


def _titles(measurements: Sequence[Measurement]) -> Iterator[str]:
    named = [(measurement.path, run.title) for measurement in measurements for run in measurement.tests]
    files_with = Counter(title for _, title in set(named))
    seen: Counter[str] = Counter()
    for path, name in named:
        title = f"{path}::{name}" if path and files_with[name] > 1 else name
        seen[title] += 1
        yield title if seen[title] == 1 else f"{title} #{seen[title]}"


def _judge_test(title: str, run: TestRun, costs: RunCosts, declaration: Declaration | None) -> TestVerdict:
    rules = declaration or Declaration()
    summed = bool(run.participants) and rules.aggregate_for(run.name) == "sum"
    limits_for = cache(rules.limits_for)  # only for speed
    failures: list[Failure] = []
    intervals, any_limit = [], False
    for_plain_code: list[_Limited] = []  # where calls or queries are limited
    for interval, interval_costs in zip(run.intervals, costs, strict=True):
        declared = limits_for(run.name, interval.kind, interval.label)
        limits, key = declared if interval.override is None else (interval.override, None)
        if limits.calls is not None or limits.queries is not None:
            for_plain_code.append(_Limited(interval, limits, key))
            if interval.kind != "call" or _lacks_plain_counts(interval):
                limits = limits._replace(**dict.fromkeys(PLAIN_ONLY))
        if not run.accounting:
            any_limit = any_limit or limits != NO_LIMITS
            limits = NO_LIMITS
        verdict = _judge_interval(title, interval, interval_costs, limits, key, summed)
        intervals.append(verdict)
        failures += verdict.failures

    mistakes = [_NOT_MEASURED] if any_limit else []
    mistakes += [*_idle_limits(run, for_plain_code), *_unmatched_labels(run, rules)]
    failures += (Failure(title, "", "", "declaration", problem=each) for each in mistakes)
    if not run.finished and all(failure.over_budget for failure in failures):
        failures.append(Failure(title, "", "", "incomplete", problem="The test stopped before its last step."))

    kinds = {failure.kind for failure in failures}
    passed = kinds == set(run.expect_fail)
    if missing := [kind for kind in run.expect_fail if kind not in kinds]:
        problem = f"expect_fail names {' and '.join(missing)}, but no such limit was exceeded."
        failures.append(Failure(title, "", "", "assertion", problem=problem))
    return TestVerdict(title, run, passed, declaration, tuple(intervals), tuple(failures))


def _lacks_plain_counts(interval: Interval) -> bool:
    return any(share.attempts for share in interval.shares) and not any(s.plain_attempts for s in interval.shares)


def _idle_limits(run: TestRun, limited: Sequence[_Limited]) -> list[str]:
    """A message for each limit on calls or queries that has no plain code to apply to."""
    if not limited:
        return []
    of_calls = {key for interval, _, key in limited if interval.kind == "call"}
    # The default for steps may be there for calls that have limits of their own, or that were not reached.
    has_calls = not run.finished or any(interval.kind == "call" for interval in run.intervals)
    messages = {}
    for interval, limits, key in limited:
        names = " and ".join(name for name in PLAIN_ONLY if name in limits_dict(limits))
        where = ".".join(("read_budgets", *key)) if key else f"The read_budget= of {interval.name}"
        if interval.kind == "call":
            if _lacks_plain_counts(interval):
                messages[where] = f"This report was saved without a count of {names}. Run it again to limit them."
        elif not key or not (key in of_calls or (has_calls and "labels" not in key[2:3] and key[-1] == "steps")):
            messages[where] = (
                f"{where} limits {names}, which are counted only in plain code, and it covers no step.call of "
                f"{run.name}. Move that limit to the test or the label that has the call, or delete it."
            )
    return list(messages.values())


def _unmatched_labels(run: TestRun, declaration: Declaration) -> Iterator[str]:
    if run.finished and run.name in declaration.tests:
        labels = {interval.label: None for interval in run.intervals if interval.label}
        for label in declaration.tests[run.name].labels:
            if label not in labels:
                hint = name_hint(label, labels, "labels")
                yield f"read_budgets.tests.{run.name}.labels.{label} matches no step. {hint}"


def _judge_interval(
    title: str, interval: Interval, costs: list[Costs], limits: Limits, key: Key | None, summed: bool
) -> IntervalVerdict:
    name = interval.name
    misdeclared = False  # a step with a bad override was meant to have other limits than the defaults
    total = max_run = 0
    for cost in costs:  # with `max`, this would be a fifth of the time for a small interval
        if summed:
            total += cost.total
        elif cost.total > total:
            total = cost.total
        if cost.max_run > max_run:
            max_run = cost.max_run
    for share in interval.shares:
        if share.problems and any(problem.kind == "declaration" for problem in share.problems):
            misdeclared = True
    if interval.skipped or interval.incomplete or misdeclared:
        limits = NO_LIMITS

    failures, own = [], limits
    for kind, limit in limits_dict(limits).items() if summed else ():
        if LIMIT_KINDS[kind].adds_up:
            own = own._replace(**{kind: None})
            if exceeds(count := sum(map(LIMIT_KINDS[kind].count, costs)), limit):
                failures.append(Failure(title, "", name, kind, limit, count))
    if interval.uncounted and limits != NO_LIMITS:
        problem = f"No limit can pass, because this code ran uncounted:\n{uncounted_lines(interval.uncounted)}"
        failures.append(Failure(title, "", name, "uncounted", problem=problem))
    if limits.queries is not None and interval.other_drivers:
        problem = f"The limit on queries cannot pass. {unheard_drivers(interval.other_drivers)}"
        failures.append(Failure(title, "", name, "uncounted", problem=problem))
    failed_together = bool(failures)
    shares = []
    for share, cost in zip(interval.shares, costs, strict=True):
        before, who = len(failures), share.participant
        failures += [Failure(title, who, name, each.kind, problem=each.message) for each in share.problems]
        for kind, most in zip(LIMIT_NAMES, own, strict=True):
            if most is not None and exceeds(count := LIMIT_KINDS[kind].count(cost), most):
                failures.append(Failure(title, who, name, kind, most, count))
        shares.append(ShareVerdict(who, _status(interval, failed_together or len(failures) > before), cost, share, own))
    if interval.incomplete and not failures:
        failures.append(Failure(title, "", name, "incomplete", problem="Its work never settled."))
    status = _status(interval, bool(failures))
    return IntervalVerdict(interval, status, total, max_run, limits, key, summed, tuple(shares), tuple(failures))


def uncounted_lines(functions: Iterable[Uncounted]) -> str:
    """A line for each function. Each reason ends in its own remedy."""
    lines = [
        f"  {', '.join(filter(None, (one_line(name), one_line(source_label(file, line)))))}: {reason}"
        for name, file, line, reason in dict.fromkeys(functions)
    ]
    return "\n".join(first_few(lines, MAX_NAMES, "  and {:,} more"))


def unheard_drivers(drivers: Sequence[str]) -> str:
    return (
        f"A driver is imported whose queries are not counted: {some_of(drivers)}. "
        "Go by calls instead, or run in a process that does not import it."
    )


def _status(interval: Interval, failed: bool) -> Status:
    if interval.incomplete:
        return "incomplete"
    return "failed" if failed else "skipped" if interval.skipped else "passed"
