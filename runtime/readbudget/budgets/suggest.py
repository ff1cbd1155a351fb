"""Work out a declaration that a run passes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from numbers import Real
from typing import Any

from readbudget.budgets.declare import DEFAULT_KEYS, MAX_LIMIT, CallBudget, Declaration, default_keys, limits_dict
from readbudget.budgets.literals import literal_source
from readbudget.budgets.skipped import carry_over
from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict, Verdict
from readbudget.errors import UsageError
from readbudget.measurement.model import IntervalKind, Limits
from readbudget.wording import Printable, one_line

MAX_NOTES = 10
_KINDS: dict[str, IntervalKind] = {"initialization": "initialization", "steps": "action", "assertions": "assertion"}
"""A kind of interval that each default key governs."""


class Suggestion(Printable, dict[str, Any]):
    """Budgets that a run passes. It is a dict, which `Report.judge` takes. Printed, it shows its source and notes."""

    loose: list[str]
    """A sentence for each present limit that is more than twice its count."""

    notes: list[str]
    """Sentences on the limits that the suggestion could not change, or left as they were."""

    def __init__(self, declaration: Declaration, loose: Iterable[str] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(declaration.as_dict())
        self._declaration, self.loose, self.notes = declaration, list(loose), list(notes)

    @property
    def source(self) -> str:
        """`read_budgets = {...}`, or a call's `read_budget={...}`, ready to paste."""
        return self._declaration.restated(self).source

    def text(self) -> str:
        more = len(self.loose) - MAX_NOTES
        remarks = self.notes + self.loose[:MAX_NOTES] + [f"Loose: {more:,} more limits."] * (more > 0)
        return "\n".join([self.source, *(f"# {' '.join(remark.splitlines())}" for remark in remarks)])


def suggest(verdict: Verdict, headroom: float = 0.1) -> Suggestion:
    """Each limit is the largest count that it applies to, plus `headroom` of it."""
    if isinstance(headroom, bool) or not isinstance(headroom, Real) or not 0 <= headroom < math.inf:
        raise UsageError(f"headroom must be a fraction from 0 up, such as 0.1 for 10%, not {headroom!r}.")
    _refuse_unsound(verdict)
    factor = 1 + Fraction(str(headroom))  # in floats, 100 * 1.1 rounds up to 111
    old = next((module.declaration for module in verdict.modules if module.declaration), Declaration())
    if isinstance(old, CallBudget) and len(verdict.tests) == 1:
        need = _need(verdict.tests[0].intervals[-1], factor)
        return Suggestion(CallBudget.of(need, old.entrance), _loose_limits(verdict.tests))
    defined = dict.fromkeys(name for module in verdict.modules for name in module.measurement.defined)
    runs: dict[str, list[TestVerdict]] = {}
    for test in verdict.tests:
        runs.setdefault(test.run.name, []).append(test)
    controls = [name for name, tests in runs.items() if any(test.run.expect_fail for test in tests)]
    absent = [name for name in defined if name not in runs]
    fitted = {name: tests for name, tests in runs.items() if name not in controls}

    notes = [f"{name} has expect_fail, so its limits stay as they are." for name in controls]
    if absent:
        notes.append(f"These tests did not run, so their limits stay as they are: {', '.join(absent)}.")
    aggregate = old.aggregate
    if aggregate is None and any(test.run.participants for test in verdict.tests):
        aggregate = "each"
        notes.append('"aggregate": "each" limits each participant; "sum" would limit their sum.')

    entries = {name: _fit_test(tests, factor, old) for name, tests in fitted.items()}
    # The module's own keys also govern the tests that are not being fitted, so then they must stay.
    defaults = {
        key: getattr(old, key)
        if controls or absent
        else _as_declared(
            _widest(getattr(entry, key) for entry in entries.values()), old.limits_for("", _KINDS[key])[0]
        )
        for key in DEFAULT_KEYS
    }
    tests = {name: entry for name, entry in old.tests.items() if name in controls or name in absent}
    for name, entry in entries.items():
        own = {key: getattr(entry, key) for key in DEFAULT_KEYS if getattr(entry, key) != defaults[key]}
        policy = old.tests[name].aggregate if name in old.tests else None
        if (entry := Declaration(**own, aggregate=policy, labels=entry.labels)) != Declaration():
            tests[name] = entry
    measured = [test for group in fitted.values() for test in group]
    new, kept = carry_over(old, Declaration(**defaults, aggregate=aggregate, tests=tests), fitted)
    if kept:
        names = ", ".join(".".join(key) for key in kept[:MAX_NOTES]) + " and others" * (len(kept) > MAX_NOTES)
        notes.append(f"Skipped steps were not measured, so they keep their limits: {names}.")
    loose = _loose_limits(measured, shared_too=not (controls or absent))
    return Suggestion(new, loose, notes + _exceeded_overrides(measured, factor))


def _refuse_unsound(verdict: Verdict) -> None:
    """Counts from a run that broke or stopped early say nothing about what the working code needs."""
    paths = {module.measurement.path for module in verdict.modules}
    if len(paths) > 1:
        raise UsageError(f"This report covers {len(paths)} files, and a declaration belongs to one. Run one at a time.")
    problems = [problem.message for module in verdict.modules for problem in module.measurement.problems]
    if problems or not verdict.tests:
        raise UsageError(f"No limits can be suggested. {(problems or ['No test ran.'])[0]}")
    for test in verdict.tests:
        failure = next((each for each in test.failures if each.interval and not each.over_budget), None)
        if failure is not None:
            reason = f"failed in {failure.interval} ({failure.kind}). Fix that first"
        elif not test.run.finished:
            reason = "stopped before its last step. Fix that first"
        elif test.uncounted:
            reason = f"ran code that could not be counted ({one_line(test.uncounted[0].name)}). Fix that first"
        elif not test.run.accounting:
            reason = "was not measured. Run it with accounting on"
        else:
            continue
        raise UsageError(f"No limits can be suggested, because {test.title} {reason}.")


def _fit_test(runs: Sequence[TestVerdict], factor: Fraction, old: Declaration) -> Declaration:
    """Limits for the runs of one test function: each key's widest need, and a label wherever that is too wide."""
    name = runs[0].run.name
    by_key: dict[str, list[Limits]] = {key: [] for key in DEFAULT_KEYS}
    by_label: dict[str, list[tuple[str, Limits]]] = {}
    for each in (each for test in runs for each in test.intervals):
        if each.key is not None and not each.interval.skipped:
            key = default_keys(each.interval.kind)[0]
            by_key[key].append(need := _need(each, factor))
            by_label.setdefault(each.interval.label, []).append((key, need))
    defaults: dict[str, Any] = {
        key: _as_declared(_widest(needs), old.limits_for(name, _KINDS[key])[0]) for key, needs in by_key.items()
    }
    # A label that one variant of a test lacks would fail that variant.
    runs_with = Counter(label for test in runs for label in {each.interval.label for each in test.intervals})
    labels = {}
    for label, steps in by_label.items():
        keys, needs = zip(*steps, strict=True)
        limits = _widest(needs)
        if label and limits and runs_with[label] == len(runs) and any(defaults[key] != limits for key in keys):
            labels[label] = limits
    return Declaration(**defaults, labels=labels)


def _need(interval: IntervalVerdict, factor: Fraction) -> Limits:
    """Accesses are rounded up. Runs, where limited, are rounded down, or what runs once could always run twice."""
    above, below = factor.as_integer_ratio()
    total, per_run = (min(-(-count * above // below), MAX_LIMIT) for count in (interval.total, interval.max_run))
    runs = None if interval.limits.runs is None else min(interval.most_runs * above // below, MAX_LIMIT)
    return Limits(total, per_run, runs)


def _as_declared(need: Limits | None, declared: Limits | None) -> Limits | None:
    """`need`, with a `runs` limit only if `declared` has one."""
    runs = declared.runs if declared else None
    return need and need._replace(runs=runs if runs is None or need.runs is None else need.runs)


def _widest(needs: Iterable[Limits | None]) -> Limits | None:
    columns = [[limit for limit in column if limit is not None] for column in zip(*filter(None, needs), strict=True)]
    return Limits(*(max(column, default=None) for column in columns)) if columns else None


def _loose_limits(tests: Sequence[TestVerdict], *, shared_too: bool = True) -> list[str]:
    """The module's own keys can be called loose only if `tests` are all that they govern."""
    largest: dict[tuple[str, int], int] = {}
    for test in tests:
        for each in test.intervals:
            if each.key and len(each.key) == 1 and not shared_too:
                continue
            where = ".".join(each.key) if each.key else f"{test.title}, {each.interval.name}: read_budget"
            counts = each.total, each.max_run, 0 if each.limits.runs is None else each.most_runs
            for name, limit, count in zip(Limits._fields, each.limits, counts, strict=True):
                if limit is not None:
                    named = (f"{where}.{name}", limit)
                    largest[named] = max(count, largest.get(named, 0))
    return [
        f"Loose: {where} is {limit:,}, more than twice the {count:,} measured."
        for (where, limit), count in largest.items()
        if limit > 2 * count
    ]


def _exceeded_overrides(tests: Sequence[TestVerdict], factor: Fraction) -> list[str]:
    notes = [
        f"{test.title}, {each.title} exceeds its own read_budget=, which no declaration changes. "
        f"It needs {literal_source(limits_dict(_need(each, factor)))}."
        for test in tests
        for each in test.intervals
        if each.key is None and each.failures
    ]
    more = len(notes) - MAX_NOTES
    return notes[:MAX_NOTES] + [f"{more:,} more steps exceed their own read_budget=."] * (more > 0)
