"""The baseline file: a few lines about the whole, then a line for each test, in order of node id.

    # readbudget baseline, version 2
    # python 3.13
    # libraries django
    test_shop.py::test_from_version_1 accesses=400
    test_shop.py::test_partly_counted accesses=12 calls=3 queries=0 uncounted=1
    test_shop.py::test_total accesses=400 calls=1 queries=2
    test_shop.py::test_varies ignore

Version 1 has only the first line and the tests, each followed by the number of its accesses or by `ignore`.
"""

import contextlib
import re
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from readbudget.errors import UsageError
from readbudget.files import write_atomically
from readbudget.measurement.counters import COUNTERS, Counts

VERSION = 2
PYTHON = sysconfig.get_python_version()  # only ever shown, never acted on

_HEADER = re.compile(r"# readbudget baseline, version (\d{1,9})")
_SETTING = re.compile(r"# (python|libraries)[ \t]+(.+)")
_NUMBER = "[0-9]{1,18}"
_TEST = re.compile(
    rf"(?P<key>.*::.*\S)[ \t]+(?:ignore|(?:accesses=)?(?P<accesses>{_NUMBER})(?:[ \t]+calls=(?P<calls>{_NUMBER})"
    rf"[ \t]+queries=(?P<queries>{_NUMBER})(?:[ \t]+uncounted=(?P<uncounted>{_NUMBER}))?)?)"
)
_CONFLICT = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_REMEDY = "Mend that line, or delete the file and write it again with --readbudget-update."
_LOCK_SECONDS = 30


class Cost(NamedTuple):
    """What a test's line says."""

    counts: Counts
    uncounted: int = 0  # how many functions of the user's ran and could not be counted
    only_accesses: bool = False  # it was recorded in version 1, and the rest is unknown

    def __str__(self) -> str:
        if self.only_accesses:
            return f"accesses={self.counts.accesses}"
        words = [f"{name}={count}" for name, count in self.counts._asdict().items()]
        return " ".join([*words, f"uncounted={self.uncounted}"] if self.uncounted else words)


@dataclass
class Baseline:
    tests: dict[str, Cost | None] = field(default_factory=dict)  # None for `ignore`
    python: str = ""  # that last wrote it; unknown in version 1
    libraries: frozenset[str] = frozenset()  # that were looked into for the whole suite


def read_baseline(path: Path, *, updating: bool = False) -> Baseline:
    """A file that is being updated may be missing or empty, but not damaged."""
    try:
        text = "" if updating and not path.exists() else path.read_text("utf-8-sig", errors="replace")
    except FileNotFoundError:
        raise UsageError(f"The baseline {path} does not exist. Add --readbudget-update to write it.") from None
    except OSError as error:
        raise UsageError(f"The baseline {path} cannot be read: {error.strerror}.") from None
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines and not updating:
        raise UsageError(f"The baseline {path} is empty. Add --readbudget-update to write it.")
    baseline = Baseline()
    for index, (number, line) in enumerate(lines):
        try:
            if line.startswith(_CONFLICT):
                raise UsageError(
                    "a merge left a conflict here. Keep either side, then run pytest with --readbudget-update."
                )
            if "\ufffd" in line or "\0" in line:
                raise UsageError("this is not UTF-8 text. Save the file as UTF-8.")
            if index:
                _add_line(line, baseline)
            else:
                _check_header(line)
        except UsageError as fault:
            raise UsageError(f"{path}, line {number}: {fault}") from None
    return baseline


def _check_header(line: str) -> None:
    if not (header := _HEADER.fullmatch(line)):
        raise UsageError(
            f'a baseline starts with "# readbudget baseline, version {VERSION}", not {line[:60]!r}. Check the path.'
        )
    if not 1 <= int(header[1]) <= VERSION:
        raise UsageError(
            f"this is version {header[1]}, and this readbudget reads up to version {VERSION}. Upgrade readbudget-ipy."
        )


def _add_line(line: str, baseline: Baseline) -> None:
    if setting := _SETTING.fullmatch(line):
        if setting[1] == "python":
            baseline.python = setting[2]
        else:
            baseline.libraries = frozenset(setting[2].split())
    elif not (test := _TEST.fullmatch(line)):
        raise UsageError(
            f"{line[:100]!r} is not a test's node id followed by `ignore` or by counts such as "
            f"`accesses=400 calls=1 queries=0`. {_REMEDY}"
        )
    elif test["key"] in baseline.tests:
        raise UsageError(f"{test['key']} is listed a second time. {_REMEDY}")
    elif test["accesses"] is None:
        baseline.tests[test["key"]] = None
    else:
        counts = Counts(*(int(test[name] or 0) for name in COUNTERS))
        baseline.tests[test["key"]] = Cost(counts, int(test["uncounted"] or 0), only_accesses=test["calls"] is None)


def write_baseline(path: Path, baseline: Baseline) -> None:
    lines = [f"# readbudget baseline, version {VERSION}", f"# python {PYTHON}"]
    if baseline.libraries:
        lines.append(f"# libraries {' '.join(sorted(baseline.libraries))}")
    lines += [f"{key} {baseline.tests[key] or 'ignore'}" for key in sorted(baseline.tests)]
    write_atomically(path, "".join(f"{line}\n" for line in lines).encode())


@contextlib.contextmanager
def held_for_update(path: Path) -> Iterator[Baseline]:
    """The baseline as it is now. No other run can update it until the block ends."""
    import filelock  # slow to import

    lock = f"{path.resolve()}.lock"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.SoftFileLock(lock, timeout=_LOCK_SECONDS):  # the other kinds leave their file behind
            yield read_baseline(path, updating=True)
    except filelock.Timeout:
        raise UsageError(f"The baseline {path} is locked. If no other run is updating it, delete {lock}.") from None
    except OSError as error:
        raise UsageError(f"The baseline {path} cannot be written: {error.strerror}.") from None


def key_of(nodeid: str) -> str:
    """A node id in a form that stays on one line and can be encoded."""
    return "".join(each if each.isprintable() and each != "\ufffd" else ascii(each)[1:-1] for each in nodeid).strip()
