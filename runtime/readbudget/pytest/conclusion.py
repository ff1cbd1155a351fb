"""The end of a run that has a baseline: what has changed, and the update of the file."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from readbudget.errors import UsageError
from readbudget.measurement.grouping import grouped
from readbudget.pytest.baseline import Baseline, Cost, held_for_update, write_baseline
from readbudget.pytest.changes import CostChange
from readbudget.pytest.configuration import Configuration
from readbudget.pytest.inventory import check_root
from readbudget.pytest.objections import WHERE_IS_THE_CODE
from readbudget.pytest.outcome import Outcome
from readbudget.wording import MORE_WITH_V, first_few, plural

FAILED = "it failed"
_MOST_LISTED = 10


class Conclusion:
    def __init__(
        self,
        configuration: Configuration,
        baseline: Baseline,
        outcomes: Mapping[str, Outcome],
        unfinished: Mapping[str, str],
        removed: set[str],
    ) -> None:
        """`unfinished` says of a test why its counts are not to be recorded."""
        self.configuration, self.before, self.outcomes = configuration, baseline.tests, outcomes
        self.unfinished, self.removed = unfinished, removed - outcomes.keys()
        self.costs = {key: each.cost for key, each in outcomes.items() if each.cost and key not in unfinished}
        self.left_out = {key: each.left_out for key, each in outcomes.items() if each.left_out}

    def conclude(self, path: Path, ended: bool) -> str:
        """Update the file if that was asked for and the run `ended` in the usual way. Say what was done."""
        check_root(self.configuration.config.rootpath, path, self.before, self.removed, self.outcomes)
        shown = self.configuration.relative(path)
        if self.configuration.updating:
            return f"{'did not update' if not ended else 'updated' if self._update(path) else 'no change to'} {shown}"
        if self.costs and not self.before:
            raise UsageError(f"The baseline {path} has no tests, so nothing was compared. Add --readbudget-update.")
        if any(cost and cost.only_accesses for cost in map(self.before.get, self.costs)):
            return f"compared with {shown}; calls and queries go unchecked until it is updated"
        return f"compared with {shown}"

    def _update(self, path: Path) -> bool:
        """Return whether the file has changed."""
        dropped = self.removed | {key for key in self.left_out if self.before.get(key)}
        with held_for_update(path) as present:  # another run may have updated other tests meanwhile
            tests = {key: cost for key, cost in present.tests.items() if key not in dropped}
            for key, cost in self.costs.items():
                if (before := tests.get(key)) is None or self._change(before, cost).needs_recording:
                    tests[key] = cost
            if self.costs and not any(cost and (any(cost.counts) or cost.uncounted) for cost in tests.values()):
                raise UsageError(f"Nothing was counted in any test, so {path} would guard nothing. {WHERE_IS_THE_CODE}")
            updated = Baseline(tests, present.python, self.configuration.libraries)
            is_changed = updated != present or not present.python
            if is_changed:
                write_baseline(path, updated)
            return is_changed

    def _change(self, before: Cost, after: Cost) -> CostChange:
        return CostChange(before, after, self.configuration.tolerance)

    def lists(self) -> Iterator[str]:
        """The tests that were left out, and those that differ from the file as it was."""
        reasons = {**self.unfinished, **self.left_out}
        for reason, keys in sorted(grouped(reasons, reasons.__getitem__).items()):
            if self.configuration.updating or reason != FAILED:  # pytest lists those, and a check changes no line
                yield from self._listed(f"{plural(len(keys), 'test')} left out of the baseline ({reason})", keys)
        for word, entries in self._differences().items():
            yield from self._listed(plural(len(entries), f"{word} test"), entries)

    def _differences(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {"partly counted": [], "dearer": [], "cheaper": [], "new": []}
        for key, outcome in self.outcomes.items():
            if outcome.uncounted:
                found["partly counted"].append(f"{key}: {outcome.uncounted} could not be counted")
            if outcome.cost and (before := self.before.get(key)):
                change = self._change(before, outcome.cost)
                if change.risen or (change.fallen and key in self.costs):
                    found["dearer" if change.risen else "cheaper"].append(f"{key}: {change}")
            elif key in self.costs and self.before:
                found["new"].append(f"{key}: {outcome.cost}")
        return found | {"removed": list(self.removed)}

    def _listed(self, heading: str, entries: list[str]) -> Iterator[str]:
        verbose = self.configuration.config.getoption("verbose") > 0
        if entries:
            yield f"readbudget: {heading}:"
        yield from (f"  {entry}" for entry in first_few(sorted(entries), _MOST_LISTED, MORE_WITH_V, verbose))
