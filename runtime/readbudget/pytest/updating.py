"""Writing a run's costs into the baseline."""

from collections.abc import Mapping
from pathlib import Path

from readbudget.errors import UsageError
from readbudget.pytest.baseline import Baseline, Cost, held_for_update, write_baseline
from readbudget.pytest.changes import Change
from readbudget.pytest.configuration import Configuration
from readbudget.pytest.objections import WHERE_IS_THE_CODE


def update_baseline(path: Path, costs: Mapping[str, Cost], dropped: set[str], configuration: Configuration) -> bool:
    """Record `costs`, and take out the lines of `dropped`. Return whether that changed the file."""
    with held_for_update(path) as present:  # another run may have updated other tests meanwhile
        tests = {key: cost for key, cost in present.tests.items() if key not in dropped}
        for key, cost in costs.items():
            if (before := tests.get(key)) is None or Change(before, cost, configuration.tolerance).needs_recording:
                tests[key] = cost
        if costs and not any(cost and (any(cost.counts) or cost.uncounted) for cost in tests.values()):
            raise UsageError(f"Nothing was counted in any test, so {path} would guard nothing. {WHERE_IS_THE_CODE}")
        updated = Baseline(tests, present.python, configuration.libraries)
        is_changed = updated != present or not present.python
        if is_changed:
            write_baseline(path, updated)
        return is_changed
