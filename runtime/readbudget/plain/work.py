"""What a count has seen: the exact count of each line, and the paths that led there."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile
from types import CodeType
from typing import NamedTuple

from readbudget.measurement.counters import COUNTERS, CallPath, CounterName, Counts, Query, SourceLine
from readbudget.plain.sampling import Charge, Costs
from readbudget.plain.stacks import path_of

Lines = dict[CounterName, dict[SourceLine, int]]
Paths = dict[CallPath, int]

_LARGE = 0.01  # of the count


class Sample(NamedTuple):
    stack: list[SourceLine]  # innermost first
    costs: Costs
    weight: int


class Work:
    def __init__(self) -> None:
        self.charged: defaultdict[CodeType | None, dict[Charge, int]] = defaultdict(dict)  # by callback
        self.samples: list[Sample] = []
        self.queries: dict[Query, int] = {}

    @property
    def counts(self) -> Counts:
        return Counts(*(sum(lines.values()) for lines in self.lines.values()))

    @property
    def lines(self) -> Lines:
        return _by_line(*self.charged.values())

    @property
    def lines_by_callback(self) -> dict[CodeType | None, Lines]:
        """None has all that no callback did."""
        return {code: _by_line(charged) for code, charged in self.charged.items()}

    def paths(self, counter: CounterName) -> Paths:
        """The leaves of the call tree. They add up to the exact count, but only queries are split exactly.

        A line with a large share keeps its exact count, which its samples split among its callers. The other lines have
        too few samples for that, so all of theirs together split the rest.
        """
        paths: Paths = defaultdict(int)
        if counter == "queries":
            for query, count in self.queries.items():
                paths[query.path] += count
            return dict(paths)
        lines = self.lines[counter]
        sampled = self._sampled(counter, lines)
        least = sum(lines.values()) * _LARGE
        small = {line: count for line, count in lines.items() if count < least}
        pooled = {path: weight for line, found in sampled.items() if line in small for path, weight in found.items()}
        paths.update(_split(sum(small.values()), pooled))
        for line, count in lines.items():
            if not pooled or line not in small:
                paths.update(_split(count, sampled.get(line) or self._like_its_function(line)))
        return {path: count for path, count in paths.items() if count}

    def _sampled(self, counter: CounterName, lines: dict[SourceLine, int]) -> dict[SourceLine, Paths]:
        found: dict[SourceLine, Paths] = defaultdict(lambda: defaultdict(int))
        for stack, costs, weight in self.samples:
            for charge, cost in costs.items():
                if charge.counter == counter and charge.line in lines:
                    found[charge.line][path_of([charge.line, *stack])] += cost * weight
        return found

    def _like_its_function(self, line: SourceLine) -> Paths:
        """A line that no sample hit is given the callers that its function last had, or else those of every sample."""
        for stack, _, _ in reversed(self.samples):
            for depth, each in enumerate(stack):
                if each.function == line.function and each.filename == line.filename:
                    return {path_of([line, *stack[depth:]]): 1}
        levels = zip(*(reversed(each.stack) for each in self.samples), strict=False)
        shared = [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]
        return {path_of([line, *reversed(shared)]): 1}


def _by_line(*parts: dict[Charge, int]) -> Lines:
    lines: Lines = {counter: {} for counter in COUNTERS}
    for charged in parts:
        for (counter, line), count in charged.items():
            lines[counter][line] = lines[counter].get(line, 0) + count
    return {counter: {line: n for line, n in counts.items() if n} for counter, counts in lines.items()}


def _split(count: int, weights: Paths) -> Iterator[tuple[CallPath, int]]:
    """Whole numbers in proportion to the weights, which add up to `count`."""
    whole = sum(weights.values()) or 1
    bounds = pairwise(count * each // whole for each in accumulate(weights.values(), initial=0))
    return zip(weights, (end - start for start, end in bounds), strict=True)
