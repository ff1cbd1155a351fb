"""The lines that made tests dearer, gathered by function over all of those tests."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from readbudget.analysis.compare.lines import LineChange, line_changes
from readbudget.diff.sides import Revision
from readbudget.measurement.counters import CounterName
from readbudget.measurement.grouping import grouped, summed
from readbudget.measurement.model import Branch, LineCount, Share
from readbudget.pytest.outcome import unpack_parts
from readbudget.report.ways import callers_of, tree_of
from readbudget.wording import function_name, short_statement

_LEAST_PART = 0.1  # of the largest rise of any line in a test


@dataclass
class ChangedLine:
    file: str  # its path in the checkout, or a library's bare file name
    line: int
    function: str
    text: str
    edited: bool  # the base's version of its file has no such line
    library: str = ""


@dataclass
class GrownLine:
    at: ChangedLine
    before: int = 0
    after: int = 0


@dataclass
class Cause:
    """One counter's rise in one function. The counts are sums over `tests`."""

    counter: CounterName
    lines: list[GrownLine] = field(default_factory=list)
    callers: list[ChangedLine] = field(default_factory=list)  # in the first of `tests`, the outermost first
    statements: list[str] = field(default_factory=list)  # the queries that it makes more of, in that test
    tests: list[str] = field(default_factory=list)  # the most affected first

    @property
    def rise(self) -> int:
        return sum(line.after - line.before for line in self.lines)


class _Sources:
    """Finds the files of the working tree that a report's bare file names stand for."""

    def __init__(self, base: Revision, work: Revision) -> None:
        self._base, self._work = base, work
        tests = (test.file for test in work.finished.tests.values())
        names = dict.fromkeys([*map(work.in_checkout, work.finished.modules.values()), *tests])
        self._named = grouped(names, os.path.basename)

    def locate(self, line: LineCount | Branch) -> ChangedLine:
        text, library = line.text.strip(), line.library if isinstance(line, Branch) else ""
        for name in self._named.get(line.file, ()):
            if _lines(self._work.redirection.copy / name)[line.line - 1 : line.line] == [text]:
                edited = text not in _lines(self._base.redirection.copy / name)
                return ChangedLine(name, line.line, function_name(line.function), text, edited)
        return ChangedLine(line.file, line.line, function_name(line.function), text, False, library)


def _lines(path: Path) -> list[str]:
    content = path.read_bytes() if path.is_file() else b""
    return [line.decode("utf-8-sig", "replace").strip() for line in content.splitlines()]


def causes_of(risen: dict[str, list[CounterName]], base: Revision, work: Revision) -> list[Cause]:
    """`risen` has the counters that rose in each test. More queries come first, and then the largest rises."""
    found: defaultdict[tuple[CounterName, str, str], dict[str, list[LineChange]]] = defaultdict(dict)
    for name, counters in risen.items():
        old, new = ([line for share in _shares(side, name) for line in share.lines] for side in (base, work))
        changes = line_changes(old, new)
        for counter in _leading(counters, changes):
            least = max(1.0, _LEAST_PART * max((change.rise(counter) for change in changes), default=0))
            for change in (change for change in changes if change.rise(counter) >= least):
                found[counter, change.line.file, change.line.function].setdefault(name, []).append(change)
    sources = _Sources(base, work)
    causes = [_cause(counter, tests, sources, base, work) for (counter, *_), tests in found.items()]
    return sorted(causes, key=lambda cause: (cause.counter != "queries", -cause.rise))


def _leading(counters: Sequence[CounterName], changes: Sequence[LineChange]) -> list[CounterName]:
    """Queries, or else the counter that rose most. One change mostly moves several, and is to be shown once."""
    rises = {counter: sum(change.rise(counter) for change in changes) for counter in counters}
    return ["queries"] if "queries" in rises else sorted(rises, key=rises.__getitem__)[-1:]


def _cause(
    counter: CounterName, tests: dict[str, list[LineChange]], sources: _Sources, base: Revision, work: Revision
) -> Cause:
    cause = Cause(counter, tests=sorted(tests, key=lambda name: -sum(each.rise(counter) for each in tests[name])))
    lines: dict[tuple[int, str], GrownLine] = {}
    for line, before, after in (change for changes in tests.values() for change in changes):
        if (key := (line.line, line.text)) not in lines:
            lines[key] = GrownLine(sources.locate(line))
        lines[key].before += before.of(counter)
        lines[key].after += after.of(counter)
    cause.lines = [lines[key] for key in sorted(lines)]

    worst = cause.tests[0]
    shares, steepest = _shares(work, worst), max(tests[worst], key=lambda change: change.rise(counter)).line
    callers = callers_of(steepest, tree_of((share.tree for share in shares), counter))
    cause.callers = list(map(sources.locate, callers))
    if counter == "queries":
        old, new = (
            summed((each.text, each.queries) for share in side for each in share.statements)
            for side in (_shares(base, worst), shares)
        )
        here = {each.text for share in shares for each in share.statements if (each.file, each.line) == steepest[1:3]}
        more = (text for text in new if text in here and new[text] > old[text])
        cause.statements = [f"{new[text]:,} × {short_statement(text)}" for text in more]
    return cause


def _shares(side: Revision, test: str) -> list[Share]:
    parts = unpack_parts(side.ran[test].parts)
    intervals = (each for part in parts for run in part.measurement.tests for each in run.intervals)
    return [share for each in intervals for share in each.shares]
