"""What hears of each splice of a list: an operator's feed, and the finder that `Cell.remove` uses."""

from bisect import bisect_left
from typing import Any


class Feed:
    """Where a list has been spliced since its follower last looked. A hint: the follower reads the list itself."""

    MOST_WINDOWS = 1024

    def __init__(self) -> None:
        # Disjoint `[start, length, length before]`, ascending, in the list as it is now. None means anywhere.
        self.windows: list[list[int]] | None = None

    def add(self, start: int, removed: list[Any], inserted: list[Any]) -> None:
        windows = self.windows
        if windows is None:
            return
        stop, growth = start + len(removed), len(inserted) - len(removed)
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


class Finder:
    """Finds a row in a long list by bisection. Each row has a rank, and the ranks rise along the list."""

    LEAST_ROWS = 256
    _PATIENCE = 3  # ranking takes about as long as this many searches from the start

    def __init__(self, rows: list[Any]) -> None:
        self._rows = rows
        self._ranks: dict[int, float] | None = None  # by id; None if a row is there twice, or there was no room
        self._misses = 0

    def find(self, row: object) -> int | None:
        """None if it is not known: the caller then searches from the start."""
        if self._ranks is None:
            self._misses += 1
            if self._misses % self._PATIENCE == 0:
                ranks: dict[int, float] = dict(zip(map(id, self._rows), range(len(self._rows)), strict=True))
                self._ranks = ranks if len(ranks) == len(self._rows) else None
        known = self._ranks
        if known is None or id(row) not in known:
            return None
        return bisect_left(self._rows, known[id(row)], key=lambda each: known[id(each)])

    def add(self, start: int, removed: list[Any], inserted: list[Any]) -> None:
        ranks, rows, stop = self._ranks, self._rows, start + len(inserted)
        if ranks is None:
            return
        for row in removed:
            del ranks[id(row)]
        low = ranks[id(rows[start - 1])] if start else None
        high = ranks[id(rows[stop])] if stop < len(rows) else None
        gap = 1 if low is None or high is None else (high - low) / (len(inserted) + 1)
        first = low + gap if low is not None else (high or 0) - len(inserted)
        ranks.update((id(row), first + gap * offset) for offset, row in enumerate(inserted))
        if len(ranks) != len(rows) or gap < 1e-6:
            self._ranks = None
