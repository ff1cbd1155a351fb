"""One mistake makes several lines steep. This groups them by their loop, and picks the line to show."""

import ast
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple

from readbudget.analysis.growth.timing import Trail
from readbudget.growing.curves import EXPLOSIVE, power_of
from readbudget.interpreter.source import line_of, per_file
from readbudget.measurement.counters import COUNTERS, CallPath, SourceLine
from readbudget.plain.branches import trail_of
from readbudget.plain.work import Work

_LOOPS = (ast.For, ast.AsyncFor, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class GrowthCause(NamedTuple):
    trail: Trail
    counts: dict[int, int]  # of its costliest line, by size; empty if only time shows it
    lines: frozenset[SourceLine] = frozenset()  # all that it makes steep


def causes_of(steep: Mapping[SourceLine, dict[int, int]], work: Work, cell: str) -> list[GrowthCause]:
    """The costliest first. `work` is that of the largest size."""
    sampled: Counter[CallPath] = sum((Counter(work.paths(each)) for each in COUNTERS if steep), Counter())
    paths = {path[-1]: path for path, _ in reversed(sampled.most_common())}
    # A function that is started too often, such as `__eq__`, is not to blame for that.
    calls = work.lines["calls"]
    starts = {line for line, own in steep.items() if _is_a_start(line) and 8 * calls.get(line, 0) > max(own.values())}
    overused = {_function(line) for line in starts if power_of(steep[line]) < EXPLOSIVE}
    groups: dict[object, list[CallPath]] = defaultdict(list)
    for line in sorted(steep, key=lambda line: (line in starts, -max(steep[line].values()), line)):
        if line in paths or not groups:  # a line that no sample hit costs next to nothing
            path = paths.get(line, (line,))
            loops = ((each.filename, loop) for each in path if (loop := _outermost_loops(each.filename).get(each.line)))
            groups[next(loops, _function(line))].append(path)
    causes = []
    for path, *others in groups.values():
        blamed = tuple(takewhile(lambda each: _function(each) not in overused, path))
        is_in_a_loop = any(each.line in _outermost_loops(each.filename) for each in blamed)
        trail = trail_of(blamed if is_in_a_loop else path, cell)
        causes.append(GrowthCause(trail, steep[path[-1]], frozenset(each[-1] for each in (path, *others))))
    unsampled = frozenset(steep).difference(*(cause.lines for cause in causes))
    return [cause._replace(lines=cause.lines | unsampled) for cause in causes[:1]] + causes[1:]


def _function(line: SourceLine) -> tuple[str, str]:
    return line.filename, line.function


def _is_a_start(line: SourceLine) -> bool:
    text = line_of(line.filename, line.line).lstrip()
    return line.function.endswith("<lambda>") or text.startswith(("def ", "async def ", "@"))


@per_file
def _outermost_loops(tree: ast.Module) -> dict[int, int]:
    """For each line that is in a loop, the line on which the outermost begins."""
    spans = sorted((node.lineno, node.end_lineno or 0) for node in ast.walk(tree) if isinstance(node, _LOOPS))
    return {line: first for first, last in reversed(spans) for line in range(first, last + 1)}
