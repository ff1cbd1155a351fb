"""Work out a declaration that a run passes."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from numbers import Real
from typing import Any

from readbudget.budgets.declare import DEFAULT_KEYS, MAX_LIMIT, CallBudget, Declaration, default_keys, limits_dict
from readbudget.budgets.kinds import LIMIT_KINDS, PLAIN_ONLY
from readbudget.budgets.literals import literal_source
from readbudget.budgets.skipped import carry_over
from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict, Verdict
from readbudget.errors import UsageError
from readbudget.measurement.grouping import grouped
from readbudget.measurement.model import IntervalKind, Limits
from readbudget.wording import Printable, first_few, one_line, some_of

MAX_NOTES = 10
_GOVERNED: dict[str, IntervalKind] = {"initialization": "initialization", "steps": "action", "assertions": "assertion"}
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
        remarks = self.notes + first_few(self.loose, MAX_NOTES, "Loose: {:,} more limits.")
        return "\n".join([self.source, *(f"# {' '.join(remark.splitlines())}" for remark in remarks)])


def suggest(verdict: Verdict, headroom: float = 0.1) -> Suggestion:
    """Each limit is the largest count that it applies to, plus `headroom` of it."""
    factor = _factor(headroom)
    _refuse_unsound(verdict)
    old = next((module.declaration for module in verdict.modules if module.declaration), Declaration())
    if isinstance(old, CallBudget) and len(verdict.tests) == 1:
        need = limits_dict(_need(verdict.tests[0].intervals[-1], factor))
        limits = Limits(**{name: need.get(name) for name in old.limit_names})
        return Suggestion(CallBudget.of(limits, old.entrance), _loose_limits(verdict.tests))

    left, notes = _left_alone(verdict)
    if old.aggregate is None and verdict.has_participants:
        old = replace(old, aggregate="each")
        notes.append('"aggregate": "each" limits each participant; "sum" would limit their sum.')
    measured = [test for test in verdict.tests if test.run.name not in left]
    runs = grouped(measured, lambda test: test.run.name)
    entries = {name: _fit_test(tests, factor, old) for name, tests in runs.items()}
    new, kept = carry_over(old, _fit_module(entries, old, left), runs)
    if kept:
        names = some_of([".".join(key) for key in kept], most=MAX_NOTES)
        notes.append(f"Skipped steps were not measured, so they keep their limits: {names}.")
    return Suggestion(new, _loose_limits(measured, shared_too=not left), notes + _exceeded_overrides(measured, factor))


def _factor(headroom: float) -> Fraction:
    if isinstance(headroom, bool) or not isinstance(headroom, Real) or not 0 <= headroom < math.inf:
        raise UsageError(f"headroom must be a fraction from 0 up, such as 0.1 for 10%, not {headroom!r}.")
    return 1 + Fraction(str(headroom))  # in floats, 100 * 1.1 rounds up to 111


def _left_alone(verdict: Verdict) -> tuple[list[str], list[str]]:
    """The names of the tests whose limits cannot be fitted, and notes that say why."""
    controls = list(dict.fromkeys(test.run.name for test in verdict.tests if test.run.expect_fail))
    notes = [f"{name} has expect_fail, so its limits stay as they are." for name in controls]
    if absent := verdict.not_run:
        how = " in every variant" if any(test.run.name in absent for test in verdict.tests) else ""
        notes.append(f"These tests did not run{how}, so their limits stay as they are: {', '.join(absent)}.")
    return controls + absent, notes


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


def _fit_module(entries: Mapping[str, Declaration], old: Declaration, left: Collection[str]) -> Declaration:
    """The widest of the tests' `entries` become the module's own keys, and each test keeps what differs from those."""
    shared = old  # those keys also govern the tests that are `left` alone, so then they must stay
    if not left:
        shared = _fit_defaults({key: [getattr(each, key) for each in entries.values()] for key in DEFAULT_KEYS}, old)
    tests = {name: entry for name, entry in old.tests.items() if name in left}
    for name, entry in entries.items():
        differing = {key: getattr(entry, key) for key in DEFAULT_KEYS if getattr(entry, key) != getattr(shared, key)}
        aggregate = old.tests.get(name, Declaration()).aggregate
        if (own := Declaration(**differing, aggregate=aggregate, labels=entry.labels)) != Declaration():
            tests[name] = own
    return replace(shared, aggregate=old.aggregate, tests=tests)


def _fit_defaults(needs: Mapping[str, Iterable[Limits | None]], old: Declaration, test: str = "") -> Declaration:
    """The widest need under each default key, for one `test` or for the module."""
    declared = {key: old.limits_for(test, kind).limits for key, kind in _GOVERNED.items()}
    # Assertions fall back on the limits for steps, of which those for plain code would be an error under their own key.
    declared["assertions"] = declared["assertions"]._replace(**dict.fromkeys(PLAIN_ONLY))
    return Declaration().with_each({(key,): _as_declared(_widest(needs[key]), declared[key]) for key in declared})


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
    defaults = _fit_defaults(by_key, old, name)
    # A label that one variant of a test lacks would fail that variant.
    runs_with = Counter(label for test in runs for label in {each.interval.label for each in test.intervals})
    labels = {}
    for label, steps in by_label.items():
        keys, needs = zip(*steps, strict=True)
        limits = _widest(needs)
        if label and limits and runs_with[label] == len(runs) and any(getattr(defaults, key) != limits for key in keys):
            labels[label] = limits
    return replace(defaults, labels=labels)


def _need(interval: IntervalVerdict, factor: Fraction) -> Limits:
    above, below = factor.as_integer_ratio()
    need = {
        name: min((interval.measured(name) * above + (below - 1 if kind.rounds_up else 0)) // below, MAX_LIMIT)
        for name, kind in LIMIT_KINDS.items()
        if kind.always_suggested or getattr(interval.limits, name) is not None
    }
    return Limits(**need)


def _as_declared(need: Limits | None, declared: Limits) -> Limits | None:
    """`need`, with the optional limits that are `declared` and no others. One that no step needs stays as it is."""
    if need is None:
        return None
    present = limits_dict(declared)
    limits = present | limits_dict(need)
    return Limits(**{name: limits[name] for name in limits if name in present or LIMIT_KINDS[name].always_suggested})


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
            for name, limit in limits_dict(each.limits).items():
                named = (name if test.is_call else f"{where}.{name}", limit)
                largest[named] = max(each.measured(name), largest.get(named, 0))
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
    return first_few(notes, MAX_NOTES, "{:,} more steps exceed their own read_budget=.")
