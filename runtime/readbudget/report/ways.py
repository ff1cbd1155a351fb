"""The way from a measured call to its cost, read from the call tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from readbudget.measurement.counters import CounterName
from readbudget.measurement.grouping import grouped
from readbudget.measurement.model import Branch, LineCount, source_label
from readbudget.wording import function_name, one_line, percentage, plural, source_text

SHOWN_SHARE = 0.2  # a way goes on while it holds this much of the count
MAX_RUN = 7  # lines of the user's, or of libraries, that follow one another


@dataclass(slots=True)
class WayLine:
    """A line that ran, with one count for it and for all that it called."""

    branch: Branch
    count: int = 0
    children: list["WayLine"] = field(default_factory=list)  # the costliest first


class Stop(NamedTuple):
    """A row of a way."""

    indent: int  # it grows only where the way forks
    share: str
    place: str  # `shelves, shop.py:12`, or what a row that stands for several lines says
    text: str
    yours: bool


def tree_of(trees: Iterable[Sequence[Branch]], counter: CounterName) -> list[WayLine]:
    """The roots of one tree that adds up `trees`."""
    roots: list[WayLine] = []
    known: dict[tuple[int, str, int, str], WayLine] = {}  # by the id of its list of siblings, and its line
    for tree in trees:
        levels = [roots]
        for branch in tree:
            if count := branch.counts.of(counter):
                del levels[branch.depth + 1 :]
                key = id(levels[-1]), branch.file, branch.line, branch.text
                if key not in known:
                    levels[-1].append(known.setdefault(key, WayLine(branch)))
                known[key].count += count
                levels.append(known[key].children)
    for siblings in (roots, *(node.children for node in known.values())):
        siblings.sort(key=lambda node: -node.count)
    return roots


def rise_of(before: Sequence[WayLine], after: Sequence[WayLine], total: int) -> list[WayLine]:
    """The later tree, with each count replaced by its share of a rise of `total`."""
    roots: list[WayLine] = []
    levels = [(before, after, total, roots)]
    while levels:
        before, after, whole, risen = levels.pop()
        # An edit shifts line numbers, so a line is known by its text. A new one may be an edit of one that has gone.
        had = grouped(before, lambda node: node.branch.text.strip())
        same = [had.pop(node.branch.text.strip(), []) for node in after]
        gone = [node for nodes in had.values() for node in nodes]
        rises = [max(0, node.count - sum(each.count for each in old)) for node, old in zip(after, same, strict=True)]
        scale = min(1, whole / (sum(rises) or 1))  # what other lines saved is shared out
        for node, old, rise in zip(after, same, rises, strict=True):
            if count := round(rise * scale):
                risen.append(WayLine(node.branch, count))
                called = [child for each in old or gone for child in each.children]
                levels.append((called, node.children, count, risen[-1].children))
        risen.sort(key=lambda node: -node.count)
    return roots


def place_of(line: Branch | LineCount) -> str:
    function = function_name(line.function)
    file = without_cell_name(line.file) if function else line.file
    return one_line(", ".join(filter(None, (function, source_label(file, line.line)))))


def without_cell_name(file: str) -> str:
    """A cell's label names its last function, which misleads beside the name of another."""
    return "notebook" if file.startswith("notebook[") else file


def way_heading(counter: CounterName, which: str = "", where: str = "") -> str:
    return f"The way to the {which}{counter}{where}" + ("" if counter == "queries" else " (shares are estimates)")


def way_of(roots: Sequence[WayLine], total: int, verbose: bool = False) -> list[Stop]:
    """The costly part of a tree. It is empty if the cost is in the measured code itself, which a listing shows."""
    goes_on = any(_costly(root.children, total) or _spread(root, total, 0) for root in roots)
    enters_a_library = any(child.branch.library for root in roots[:1] for child in root.children)
    return list(_stops(_costly(roots, total) or roots[:1], total, 0, verbose)) if goes_on or enters_a_library else []


def _costly(siblings: Sequence[WayLine], total: int) -> list[WayLine]:
    return [node for node in siblings if node.count >= total * SHOWN_SHARE]


def _stops(siblings: Sequence[WayLine], total: int, indent: int, verbose: bool) -> Iterator[Stop]:
    for node in siblings:
        chain = [node]
        while len(onward := _costly(chain[-1].children, total)) == 1:
            chain += onward
        inner = indent + (len(siblings) > 1)
        yield _stop(node, total, indent)
        for _, group in groupby(chain[1:], lambda each: bool(each.branch.library)):
            run = list(group)
            hidden = [] if verbose or len(run) <= MAX_RUN else run[1 : 2 - MAX_RUN]
            yield _stop(run[0], total, inner)
            if hidden:
                names = ", ".join(dict.fromkeys(each.branch.library or "your code" for each in hidden))
                yield Stop(inner, "", f"... {plural(len(hidden), 'more call')} in {one_line(names)}", "", False)
            yield from (_stop(each, total, inner) for each in run[1 + len(hidden) :])
        yield from _stops(onward, total, inner + 1, verbose) if onward else _spread(chain[-1], total, inner)


def _spread(caller: WayLine, total: int, indent: int) -> list[Stop]:
    """The functions that it called which are costly as a whole. For a caller with no one costly line below it."""
    functions = grouped(
        caller.children, lambda it: (function_name(it.branch.function), without_cell_name(it.branch.file))
    )
    stops = []
    for names, lines in functions.items():
        if (count := sum(each.count for each in lines)) >= total * SHOWN_SHARE:
            place, is_users = one_line(", ".join(filter(None, names))), not lines[0].branch.library
            stops.append(Stop(indent, percentage(count, total), place, "(several lines)", is_users))
    return stops


def _stop(node: WayLine, total: int, indent: int) -> Stop:
    branch = node.branch
    return Stop(indent, percentage(node.count, total), place_of(branch), source_text(branch.text), not branch.library)


def callers_of(line: LineCount, roots: Sequence[WayLine]) -> list[Branch]:
    """The lines that led to most of a line's count, the outermost first. None are known if it is not in the tree."""
    best: tuple[int, list[Branch]] = 0, []
    waiting = [(root, list[Branch]()) for root in roots]
    while waiting:
        node, callers = waiting.pop()
        branch = node.branch
        if (branch.file, branch.line, branch.text) == (line.file, line.line, line.text) and node.count > best[0]:
            best = node.count, callers
        waiting += [(child, [*callers, branch]) for child in node.children]
    return best[1]
