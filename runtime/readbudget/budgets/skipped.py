"""A skipped step measures nothing, so a suggestion leaves it the limits that it had."""

from collections.abc import Mapping, Sequence

from readbudget.budgets.declare import Declaration, Declared, Key, default_keys
from readbudget.budgets.verdicts import TestVerdict
from readbudget.measurement.model import IntervalKind, Limits

_Step = tuple[str, IntervalKind, str]  # the test's name, and the step's kind and label


def carry_over(
    old: Declaration, new: Declaration, runs: Mapping[str, Sequence[TestVerdict]]
) -> tuple[Declaration, list[Key]]:
    """`new` with the limits of `old` that only skipped steps need, and their keys. No measured step is affected."""
    skipped: dict[_Step, Declared] = {}
    refitted: set[Key] = set()  # the old keys of the measured steps
    closed: set[Key] = set()  # the keys that cannot take old limits
    for name, tests in runs.items():
        labels = [{each.interval.label for each in test.intervals} for test in tests]
        # A label that one variant of a test lacks would fail that variant.
        closed.update(_label_key(name, label) for label in {""}.union(*labels) - set.intersection(*labels))
        for each in (each for test in tests for each in test.intervals):
            kind, label = each.interval.kind, each.interval.label
            if each.key is None:
                continue
            if not each.interval.skipped:
                refitted.add(each.key)
                default = default_keys(kind)[0]
                closed.update([(default,), ("tests", name, default), _label_key(name, label)])
            elif (declared := old.limits_for(name, kind, label)) != Declared(Limits(), ("steps",)):
                skipped[name, kind, label] = declared

    kept = {key: limits for limits, key in skipped.values() if key not in closed}
    new = new.with_each(kept)
    # Where measured steps have taken its key over, a skipped step's limits move to its label.
    moved = {
        _label_key(name, label): limits
        for (name, kind, label), (limits, key) in skipped.items()
        if key not in refitted and _label_key(name, label) not in closed
        if new.limits_for(name, kind, label).limits != limits
    }
    return new.with_each(moved), [*kept, *moved]


def _label_key(test: str, label: str) -> Key:
    return "tests", test, "labels", label
