"""The two kinds of change, and what a series of splices did to a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from readbudget.reactive.store.leaves import same_leaf
from readbudget.reactive.tracking import Change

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
