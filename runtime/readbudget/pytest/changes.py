"""How a run differs from the baseline: the tests that are new, removed or cheaper, and the update of the file."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pytest

from readbudget.errors import UsageError
from readbudget.pytest.baseline import key_of, read_baseline, write_baseline
from readbudget.pytest.judging import Judge
from readbudget.wording import plural

_MOST_LISTED = 10


class Inventory:
    """Which tests exist. A test that was not run may only have been deselected, so this goes by what was collected."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.members: dict[str, set[str]] = {}  # of each file or class that was collected
        self.left_out: set[str] = set()

    def add(self, report: pytest.CollectReport) -> None:
        if report.passed and not self.config.getoption("lf", False):  # --last-failed hides the tests that passed
            self.members.setdefault(key_of(report.nodeid), set()).update(key_of(node.nodeid) for node in report.result)

    def is_removed(self, key: str) -> bool:
        holder, *names = key.split("::")
        if holder not in self.members and not (self.config.rootpath / holder).exists():
            return True
        for name in names:
            if holder not in self.members or key in self.members[holder]:
                break
            if f"{holder}::{name}" not in self.members[holder]:
                return True
            holder = f"{holder}::{name}"
        return key in self.left_out


def conclude_baseline(
    judge: Judge, path: Path, counts: Mapping[str, int], removed: set[str], update: bool
) -> list[str]:
    """Update the file if asked, and return the lines that say what has changed."""
    before, root = judge.baseline, judge.config.rootpath
    is_foreign = before.keys().isdisjoint(counts) and not any((root / key.split("::")[0]).exists() for key in before)
    if before and counts and is_foreign:
        raise UsageError(
            f"No test in the baseline {path} is under pytest's rootdir, {root}, so nothing was compared. Run pytest "
            "where the baseline was written, and join the option to its file: --readbudget-baseline=FILE."
        )
    removed = removed - counts.keys()
    if update:
        present = read_baseline(path, updating=True)  # another run may have updated other tests meanwhile
        write_baseline(path, {key: count for key, count in present.items() if key not in removed} | dict(counts))
    both = [(key, old, count) for key, count in counts.items() if (old := before.get(key)) is not None]
    groups = {
        "dearer": [f"{key}: {old:,} -> {new:,}" for key, old, new in both if judge.tolerance.rose(old, new)],
        "cheaper": [f"{key}: {old:,} -> {new:,}" for key, old, new in both if judge.tolerance.fell(old, new)],
        "new": [f"{key}: {count:,}" for key, count in counts.items() if key not in before and (before or not update)],
        "removed": list(removed),
    }
    return [line for word, entries in groups.items() for line in listed(word, entries, judge.config)]


def listed(word: str, entries: list[str], config: pytest.Config) -> Iterator[str]:
    most = len(entries) if config.getoption("verbose") > 0 else _MOST_LISTED
    if entries:
        yield f"readbudget: {plural(len(entries), f'{word} test')}:"
    yield from (f"  {entry}" for entry in sorted(entries)[:most])
    if len(entries) > most:
        yield f"  and {len(entries) - most:,} more, which -v lists"
