"""What a series of splices did to a list, found without going through the whole list."""

from collections.abc import Sequence
from typing import Any

from readbudget.reactive.store.leaves import same_leaf

Splice = tuple[int, list[Any], list[Any]]
"""`(start, removed, inserted)`."""


def differs(data: list[Any], splices: Sequence[Splice]) -> bool:
    """Whether `data` is any different from what it was before `splices`."""
    if sum(len(inserted) - len(removed) for _, removed, inserted in splices):
        return True
    length = low = untouched_tail = len(data)
    for start, removed, inserted in splices:
        low = min(low, start)
        untouched_tail = min(untouched_tail, length - start - len(removed))
        length += len(inserted) - len(removed)
    high = length - untouched_tail
    if low >= high:
        return False
    # Only for speed: a row that moved far shows at once, with no copy of all that it passed.
    if not same_leaf(_item_before(data, splices, low), data[low]):
        return True
    before = data[low:high]
    for start, removed, inserted in reversed(splices):
        before[start - low : start - low + len(inserted)] = removed
    return not all(map(same_leaf, before, data[low:high]))


def _item_before(data: list[Any], splices: Sequence[Splice], index: int) -> Any:
    for start, removed, inserted in splices:
        if start <= index < start + len(removed):
            return removed[index - start]
        if start <= index:
            index += len(inserted) - len(removed)
    return data[index]


class Feed:
    """Where a list has been spliced since its follower last looked. A hint: the follower reads the list itself."""

    __slots__ = ("windows",)

    MOST_WINDOWS = 1024

    def __init__(self) -> None:
        # Disjoint `[start, length, length before]`, ascending, in the list as it is now. None means anywhere.
        self.windows: list[list[int]] | None = None

    def add(self, start: int, removed: int, inserted: int) -> None:
        windows = self.windows
        if windows is None:
            return
        stop, growth = start + removed, inserted - removed
        after = len(windows)
        while after and windows[after - 1][0] > stop:
            after -= 1
            windows[after][0] += growth
        first, grown = after, 0
        while first and windows[first - 1][0] + windows[first - 1][1] >= start:
            first -= 1
            at, length, length_before = windows[first]
            start, stop = min(start, at), max(stop, at + length)
            grown += length - length_before
        windows[first:after] = [[start, stop - start + growth, stop - start - grown]]
        if len(windows) > self.MOST_WINDOWS:
            self.windows = None

    def take(self) -> list[list[int]] | None:
        windows, self.windows = self.windows, []
        return windows
