"""The baseline file: a line that gives its version, then a node id and a count on each line, in order of id.

The word `ignore` in place of a count leaves that test out. Here it is None.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from readbudget.errors import UsageError
from readbudget.files import write_atomically

VERSION = 1
_HEADER = re.compile(r"# readbudget baseline, version (\d{1,9})")
_ENTRY = re.compile(r"(.*::.*\S)[ \t]+(\d{1,18}|ignore)", re.ASCII)
_CONFLICT = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_REMEDY = "Mend that line, or delete the file and write it again with --readbudget-update."


def read_baseline(path: Path, *, updating: bool = False) -> dict[str, int | None]:
    """The count of each test. A file that is being updated may be missing or empty, but not damaged."""
    try:
        text = "" if updating and not path.exists() else path.read_text("utf-8-sig", errors="replace")
    except FileNotFoundError:
        raise UsageError(f"The baseline {path} does not exist. Add --readbudget-update to write it.") from None
    except OSError as error:
        raise UsageError(f"The baseline {path} cannot be read: {error.strerror}.") from None
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines and not updating:
        raise UsageError(f"The baseline {path} is empty. Add --readbudget-update to write it.")
    counts: dict[str, int | None] = {}
    for index, (number, line) in enumerate(lines):
        if fault := _fault_in(line, counts, is_first=not index):
            raise UsageError(f"{path}, line {number}: {fault}")
        if index:
            test, count = line.rsplit(None, 1)
            counts[test] = None if count == "ignore" else int(count)
    return counts


def _fault_in(line: str, counts: Mapping[str, int | None], *, is_first: bool) -> str:
    if line.startswith(_CONFLICT):
        return "a merge left a conflict here. Keep either side, then run pytest with --readbudget-update."
    if "\ufffd" in line or "\0" in line:
        return "this is not UTF-8 text. Save the file as UTF-8."
    if is_first:
        if not (header := _HEADER.fullmatch(line)):
            return (
                f'a baseline starts with "# readbudget baseline, version {VERSION}", not {line[:60]!r}. Check the path.'
            )
        if int(header[1]) != VERSION:
            return f"this is version {header[1]}, and this readbudget reads version {VERSION}. Upgrade readbudget-ipy."
    elif not (entry := _ENTRY.fullmatch(line)):
        return f"{line[:100]!r} is not a test's node id followed by a whole number or `ignore`. {_REMEDY}"
    elif entry[1] in counts:
        return f"{entry[1]} is listed a second time. {_REMEDY}"
    return ""


def write_baseline(path: Path, counts: Mapping[str, int | None]) -> None:
    entries = (f"{test} {'ignore' if counts[test] is None else counts[test]}" for test in sorted(counts))
    lines = [f"# readbudget baseline, version {VERSION}", *entries]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, "".join(f"{line}\n" for line in lines).encode())
    except OSError as error:
        raise UsageError(f"The baseline {path} cannot be written: {error.strerror}.") from None


def key_of(nodeid: str) -> str:
    """A node id in a form that stays on one line and can be encoded."""
    if nodeid.isprintable() and "\ufffd" not in nodeid:
        return nodeid.strip()
    return "".join(each if each.isprintable() and each != "\ufffd" else ascii(each)[1:-1] for each in nodeid).strip()
