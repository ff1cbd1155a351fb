"""A transaction's writes: the two kinds of change, what they come to together, and how to take them back.

Each kind of node, and a cell's root, has the three methods that are used here: `_net_`, `_touched_` and `_revert_`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from readbudget.reactive.store.leaves import ABSENT, same_leaf
from readbudget.reactive.tracking import Change, Source

Marks = list[tuple[Source, str]]
"""Sources that have changed, each with the name of the change."""

Position = tuple[int, Any]
"""Where a key stands among a dict's keys: its rank, and the key as it is stored (`1`, even if asked for as `1.0`)."""


@dataclass(slots=True, eq=False)
class Assignment(Change):
    """A new value for a cell, key or field. `old` or `new` is ABSENT if the key came or went."""

    key: Any
    old: Any
    new: Any
    position: Position | None = None  # where a deleted key was, or where a new one went if not at the end


@dataclass(slots=True, eq=False)
class Splice(Change):
    """The elements `removed`, from index `start` on, were replaced by `inserted`."""

    start: int
    removed: list[Any]
    inserted: list[Any]


def net_changes(changes: list[Change]) -> Marks:
    """The sources that are not as they were before `changes`."""
    if len(changes) == 1:
        marks: Marks = changes[0].node._net_(changes)
        return marks
    by_node: dict[int, list[Change]] = {}
    for change in changes:
        by_node.setdefault(id(change.node), []).append(change)
    marks = []
    for own in by_node.values():
        marks += own[0].node._net_(own)
    return marks


def written_sources(changes: list[Change]) -> list[Source]:
    """The sources that `changes` wrote, each once, whether or not they changed them."""
    return list({source: None for change in changes for source in change.node._touched_(change)})


def revert(changes: list[Change]) -> None:
    """Undo by inverse writes, which are logged and published like any others."""
    disordered: dict[int, Any] = {}
    for change in reversed(changes):
        node = change.node
        node._revert_(change)
        if isinstance(change, Assignment) and change.new is ABSENT:
            disordered[id(node)] = node
    for node in disordered.values():
        node._sort_keys_()


def differs(data: list[Any], splices: Sequence[Splice]) -> bool:
    """Whether `data` is any different from what it was before `splices`. It looks only where they were made."""
    length = low = untouched_tail = len(data)
    for splice in splices:  # `min` would take longer than all the rest
        if splice.start < low:
            low = splice.start
        if (tail := length - splice.start - len(splice.removed)) < untouched_tail:
            untouched_tail = tail
        length += len(splice.inserted) - len(splice.removed)
    if length != len(data):
        return True
    high = length - untouched_tail
    if low >= high:
        return False
    # Only for speed: a row that moved far shows at once, with no copy of all that it passed.
    if not same_leaf(_item_before(data, splices, low), data[low]):
        return True
    before = data[low:high]
    for splice in reversed(splices):
        start = splice.start - low
        before[start : start + len(splice.inserted)] = splice.removed
    return not all(map(same_leaf, before, data[low:high]))


def _item_before(data: list[Any], splices: Sequence[Splice], index: int) -> Any:
    for splice in splices:
        if splice.start <= index < splice.start + len(splice.removed):
            return splice.removed[index - splice.start]
        if splice.start <= index:
            index += len(splice.inserted) - len(splice.removed)
    return data[index]
