"""Which source lines cost more or less than they did."""

from collections.abc import Iterable
from operator import add
from typing import NamedTuple

from readbudget.analysis.compare.pairing import paired
from readbudget.measurement.counters import CounterName, Counts
from readbudget.measurement.model import LineCount
from readbudget.wording import function_name


class LineChange(NamedTuple):
    line: LineCount  # as it is in the later run, if it is there
    before: Counts
    after: Counts

    def rise(self, counter: CounterName) -> int:
        return self.after.of(counter) - self.before.of(counter)


def line_changes(before: Iterable[LineCount], after: Iterable[LineCount]) -> list[LineChange]:
    """The lines whose counts moved. An edit shifts line numbers, so a line is known by its function and its text."""
    pairs = paired(
        _merged(before),
        _merged(after),
        lambda line: (line.file, line.function, line.text.strip()),
        lambda line: (line.function, line.text.strip()),  # its function moved
        lambda line: (line.file, line.text.strip()),  # its function was renamed
        lambda line: (line.file, line.function, line.counts),  # it was edited, at no cost
        lambda line: (line.file, line.function, line.line),  # it was edited in place
    )
    changes = (LineChange(line, *(each.counts if each else Counts() for each in both)) for *both, line in pairs)
    return [change for change in changes if change.before != change.after]


def _merged(lines: Iterable[LineCount]) -> list[LineCount]:
    """One for each line of source, whichever actions and comprehensions ran it, in the order of the source."""
    merged: dict[tuple[str, int, str], LineCount] = {}
    for line in lines:
        key = line.file, line.line, line.text
        accesses, calls, queries = map(add, line.counts, merged[key].counts) if key in merged else line.counts
        merged[key] = LineCount(line.action, *key, accesses, function_name(line.function), calls, queries)
    return [merged[key] for key in sorted(merged)]
