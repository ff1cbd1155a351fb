"""The way from a measured call to its cost, read from the call tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from readbudget.measurement.counters import CounterName
from readbudget.measurement.model import Branch, LineCount, source_label
from readbudget.wording import function_name, one_line, percentage, plural, source_text

SHOWN_SHARE = 0.2  # a way goes on while it holds this much of the count
MAX_RUN = 7  # lines of the user's, or of libraries, that follow one another


@dataclass(slots=True)
class Node:
    """A line that ran, with one count for it and for all that it called."""

    branch: Branch
    count: int = 0
    children: list["Node"] = field(default_factory=list)  # the costliest first


class Stop(NamedTuple):
    """A row of a way."""

    indent: int  # it grows only where the way forks
    share: str
    place: str  # `shelves, shop.py:12`, or what a row that stands for several lines says
    text: str
    yours: bool


def tree_of(trees: Iterable[Sequence[Branch]], counter: CounterName) -> list[Node]:
    """The roots of one tree that adds up `trees`."""
    roots: list[Node] = []
    known: dict[tuple[int, str, int, str], Node] = {}  # by the id of its list of siblings, and its line
    for tree in trees:
        levels = [roots]
        for branch in tree:
            if count := branch.counts.of(counter):
                del levels[branch.depth + 1 :]
                key = id(levels[-1]), branch.file, branch.line, branch.text
                if key not in known:
                    levels[-1].append(known.setdefault(key, Node(branch)))
                known[key].count += count
                levels.append(known[key].children)
    for siblings in (roots, *(node.children for node in known.values())):
        siblings.sort(key=lambda node: -node.count)
    return roots


def place_of(line: Branch | LineCount) -> str:
    return one_line(", ".join(filter(None, (function_name(line.function), source_label(line.file, line.line)))))


def way_of(roots: Sequence[Node], total: int, verbose: bool = False) -> list[Stop]:
    """The costly part of a tree. It is empty if the cost is in the measured code itself, which a listing shows."""
    stops = list(_stops(_costly(roots, total, must=True), total, 0, verbose))
    return stops if any(_costly(root.children, total) for root in roots) or _enters_a_library(roots) else []


def _enters_a_library(roots: Sequence[Node]) -> bool:
    return any(child.branch.library for root in roots[:1] for child in root.children)


def _costly(siblings: Sequence[Node], total: int, must: bool = False) -> Sequence[Node]:
    return [node for node in siblings if node.count >= total * SHOWN_SHARE] or (siblings[:1] if must else [])


def _stops(siblings: Sequence[Node], total: int, indent: int, verbose: bool) -> Iterator[Stop]:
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
        yield from _stops(onward, total, inner + 1, verbose)


def _stop(node: Node, total: int, indent: int) -> Stop:
    branch = node.branch
    return Stop(indent, percentage(node.count, total), place_of(branch), source_text(branch.text), not branch.library)


def callers_of(line: LineCount, roots: Sequence[Node]) -> list[Branch]:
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
