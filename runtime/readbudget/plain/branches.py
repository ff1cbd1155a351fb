"""The paths that a count has seen, as the call tree that a report keeps."""

from collections import defaultdict
from collections.abc import Iterable

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.source import line_of
from readbudget.measurement.counters import COUNTERS, Counts, SourceLine
from readbudget.measurement.grouping import summed
from readbudget.measurement.model import Branch, Statement
from readbudget.measurement.sites import file_label
from readbudget.plain.scope import package_of
from readbudget.plain.work import Work

_LEAST_SHARE = 0.005  # a smaller branch is a sample or two, and stays part of its caller


class _Fork:
    __slots__ = ("counts", "onward")

    def __init__(self) -> None:
        self.counts = [0] * len(COUNTERS)
        self.onward: defaultdict[SourceLine, _Fork] = defaultdict(_Fork)


def branches_of(work: Work, cell: str) -> list[Branch]:
    """`cell` is the file name of the notebook cell under test."""
    root = _Fork()
    for index, counter in enumerate(COUNTERS):
        for path, count in work.paths(counter).items():
            (fork := root).counts[index] += count
            for line in path:
                (fork := fork.onward[line]).counts[index] += count
    least = [count * _LEAST_SHARE for count in root.counts]
    branches, waiting = [], [(0, *each) for each in reversed(root.onward.items())]
    while waiting:
        depth, line, fork = waiting.pop()
        if any(counts := [n if n >= enough else 0 for n, enough in zip(fork.counts, least, strict=True)]):
            branches.append(_branch(depth, line, cell, Counts(*counts)))
            waiting += [(depth + 1, *each) for each in reversed(fork.onward.items())]
    return branches


def trail_of(path: Iterable[SourceLine], cell: str = "") -> tuple[Branch, ...]:
    """One path, with no counts."""
    return tuple(_branch(depth, line, cell, Counts()) for depth, line in enumerate(path))


def _branch(depth: int, line: SourceLine, cell: str, counts: Counts) -> Branch:
    filename, number, function = line
    library = "" if author_of(filename) == USER else package_of(filename) or "python"
    text = line_of(filename, number).rstrip()
    return Branch(depth, file_label(filename, cell), number, text, function, library, counts)


def statements_of(work: Work, cell: str) -> list[Statement]:
    counts = summed(((query.text, query.path[-1]), count) for query, count in work.queries.items())
    return [Statement(text, count, file_label(at.filename, cell), at.line) for (text, at), count in counts.items()]
