"""Which of the baseline's tests exist, and whether their ids start from the same folder as this run's."""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

import pytest

from readbudget.errors import UsageError
from readbudget.pytest.baseline import key_of


class Inventory:
    """Which tests exist. A test that was not run may only have been deselected, so this goes by what was collected."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.members: dict[str, set[str]] = {}  # of each file or class that was collected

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
        return False


def check_root(root: Path, path: Path, listed: Collection[str], removed: set[str], ran: Iterable[str]) -> None:
    """An id starts from pytest's rootdir, which moves with the arguments. Refuse a baseline that starts elsewhere.

    That is so if more of its tests are found from another folder than from `root`, or if `root` has none of its files.
    """
    lines = Counter(map(_file_of, listed))  # in each file
    files = {root / _file_of(key) for key in ran}
    if not removed or not files:
        return
    others = {each for file in files for each in file.parents if file.relative_to(each).as_posix() in lines}
    for other in sorted({path.parent.resolve(), *others} - {root, root.resolve()}):
        if sum(count for file, count in lines.items() if (other / file).exists()) > len(listed) - len(removed):
            raise UsageError(
                f"The ids in the baseline {path} start from {other}, but pytest's rootdir is {root}, so nothing was "
                f"compared. Add --rootdir={other}. If the tests have moved, delete the baseline and write it again."
            )
    if not any((root / file).exists() for file in lines):
        raise UsageError(
            f"No test in the baseline {path} is under pytest's rootdir, {root}, so nothing was compared. Run pytest "
            "where the baseline was written, and join the option to its file: --readbudget-baseline=FILE. If the "
            "tests have moved, delete the baseline and write it again."
        )


def _file_of(key: str) -> str:
    return key.partition("::")[0]
