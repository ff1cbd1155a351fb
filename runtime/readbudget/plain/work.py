"""What a count has seen: the exact count of each line, and the paths that led there."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise, takewhile
from types import CodeType
from typing import NamedTuple

from readbudget.measurement.counters import COUNTERS, CallPath, CounterName, Counts, Query, SourceLine
from readbudget.plain.sampling import Charge, Costs
from readbudget.plain.stacks import holder_of, path_of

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
        return {counter: _by_line(counter, *self.charged.values()) for counter in COUNTERS}

    @property
    def lines_by_callback(self) -> dict[CodeType | None, Lines]:
        """None has all that no callback did."""
        return {code: {each: _by_line(each, charged) for each in COUNTERS} for code, charged in self.charged.items()}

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
        lines = _by_line(counter, *self.charged.values())
        stacks = chain.from_iterable(each.stack for each in self.samples)
        if not lines or all(map(holder_of(next(iter(lines))).__eq__, map(holder_of, chain(lines, stacks)))):
            return {(line,): count for line, count in lines.items()}  # one function has done it all
        sampled = self._sampled(counter, lines)
        least = sum(lines.values()) * _LARGE
        small = {line: count for line, count in lines.items() if count < least}
        pooled = {path: weight for line, found in sampled.items() if line in small for path, weight in found.items()}
        paths.update(_split(sum(small.values()), pooled))
        own = [line for line in lines if not pooled or line not in small]
        sampled |= self._like_their_functions([line for line in own if line not in sampled])
        for line in own:
            paths.update(_split(lines[line], sampled[line]))
        return {path: count for path, count in paths.items() if count}

    def _sampled(self, counter: CounterName, lines: dict[SourceLine, int]) -> dict[SourceLine, Paths]:
        by_stack: dict[tuple[SourceLine, ...], int] = defaultdict(int)  # a loop is sampled in one place many times
        for stack, costs, weight in self.samples:
            for charge, cost in costs.items():
                if charge.counter == counter and charge.line in lines:
                    by_stack[charge.line, *stack] += cost * weight
        found: dict[SourceLine, Paths] = defaultdict(lambda: defaultdict(int))
        for whole, weight in by_stack.items():
            found[whole[0]][path_of(list(whole))] += weight
        return found

    def _like_their_functions(self, lines: list[SourceLine]) -> dict[SourceLine, Paths]:
        """A line that no sample hit is given the callers that its function last had, or else those of every sample."""
        stacks = [each.stack for each in reversed(self.samples)] if lines else []
        levels = zip(*map(reversed, stacks), strict=False)
        shared = [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)][::-1]
        callers = dict.fromkeys(map(holder_of, lines), shared)
        unfound = set(callers)
        for stack in takewhile(lambda _: unfound, stacks):
            holders = list(map(holder_of, stack))
            for holder in unfound.intersection(holders):
                callers[holder] = stack[holders.index(holder) :]
                unfound.remove(holder)
        return {line: {path_of([line, *callers[holder_of(line)]]): 1} for line in lines}


def _by_line(counter: CounterName, *parts: dict[Charge, int]) -> dict[SourceLine, int]:
    lines: dict[SourceLine, int] = {}
    for charged in parts:
        for (its_counter, line), count in charged.items():
            if its_counter == counter:
                lines[line] = lines.get(line, 0) + count
    # Counters are read in an order that depends on what ran before.
    return {line: lines[line] for line in sorted(lines) if lines[line]}


def _split(count: int, weights: Paths) -> Iterator[tuple[CallPath, int]]:
    """Whole numbers in proportion to the weights, which add up to `count`."""
    whole = sum(weights.values()) or 1
    bounds = pairwise(count * each // whole for each in accumulate(weights.values(), initial=0))
    return zip(weights, (end - start for start, end in bounds), strict=True)
