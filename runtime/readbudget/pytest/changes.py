"""How a test's cost differs from its line in the baseline, and whether that fails it."""

from collections.abc import Iterable

from readbudget.budgets.tolerance import Tolerance
from readbudget.budgets.verdicts import TestVerdict
from readbudget.measurement.counters import COUNTERS, CounterName, Counts
from readbudget.pytest.baseline import Cost


def counts_of(tests: Iterable[TestVerdict], *more: Counts) -> Counts:
    """The sum of them all."""
    shares = (share.costs.counts for test in tests for share in test.shares)
    return Counts(*map(sum, zip(Counts(), *more, *shares, strict=True)))


class CostChange:
    def __init__(self, before: Cost, after: Cost, tolerance: Tolerance) -> None:
        self.before, self.after = before, after
        self._now = Counts(after.counts.accesses) if before.only_accesses else after.counts
        self._allowed = tolerance.allowed(before.counts)
        self.risen = tolerance.risen(before.counts, self._now)
        self.fallen = tolerance.fallen(before.counts, self._now)

    @property
    def lost_sight(self) -> bool:
        """Whether code that was counted now runs uncounted. Version 1 did not say, so there it takes a fall."""
        return self.after.uncounted > self.before.uncounted and bool(self.fallen or not self.before.only_accesses)

    @property
    def fails(self) -> bool:
        """A fall to nothing most likely means that the code is no longer looked into."""
        return bool(self.risen) or self.lost_sight or (bool(self.fallen) and not any(self.after.counts))

    @property
    def needs_recording(self) -> bool:
        """A line stays while it is near enough, so that small rises add up until they fail."""
        is_marked_alike = self.before.uncounted == self.after.uncounted and not self.before.only_accesses
        return bool(self.risen or self.fallen) or not is_marked_alike

    def sentences(self) -> list[str]:
        """One for each counter that moved at all. Those that rose too far come first."""
        moved = [name for name in COUNTERS if self.before.counts.of(name) != self._now.of(name)]
        return [self._sentence(name) for name in sorted(moved, key=lambda name: name not in self.risen)]

    def _sentence(self, name: CounterName) -> str:
        old, new, most = (counts.of(name) for counts in (self.before.counts, self._now, self._allowed))
        limit = f", and the baseline allows {most:,}" if name in self.risen and most != old else ""
        return f"{name} {'rose' if new > old else 'fell'} from {old:,} to {new:,}{limit}"

    def __str__(self) -> str:
        pairs = zip(COUNTERS, self.before.counts, self._now, strict=True)
        return ", ".join(f"{name} {old:,} -> {new:,}" for name, old, new in pairs if old != new)
