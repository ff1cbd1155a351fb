"""What hears of each splice of a list: an operator's feed, and the finder that `Cell.remove` uses."""

from bisect import bisect_left
from dataclasses import dataclass


@dataclass(slots=True)
class Window:
    """A stretch of the list as it is now, which has taken the place of `length_before` rows."""

    start: int
    stop: int
    length_before: int


class Feed:
    """Where a list has been spliced since its follower last looked. A hint: the follower reads the list itself."""

    MOST_WINDOWS = 1024

    def __init__(self) -> None:
        self.windows: list[Window] | None = None  # disjoint and ascending; None means anywhere

    def add(self, start: int, removed: list[object], inserted: list[object]) -> None:
        windows = self.windows
        if windows is None:
            return
        stop, growth = start + len(removed), len(inserted) - len(removed)
        after = len(windows)
        while after and (window := windows[after - 1]).start > stop:
            after -= 1
            window.start += growth
            window.stop += growth
        first, grown = after, 0
        while first and (window := windows[first - 1]).stop >= start:
            first -= 1
            start, stop = min(start, window.start), max(stop, window.stop)
            grown += window.stop - window.start - window.length_before
        windows[first:after] = [Window(start, stop + growth, stop - start - grown)]
        if len(windows) > self.MOST_WINDOWS:
            self.windows = None

    def take(self, length: int, length_before: int) -> list[Window]:
        windows, self.windows = self.windows, []
        return [Window(0, length, length_before)] if windows is None else windows


class Finder:
    """Finds a row in a long list by bisection. Each row has a rank, and the ranks rise along the list."""

    LEAST_ROWS = 256
    _PATIENCE = 3  # ranking takes about as long as this many searches from the start

    def __init__(self, rows: list[object]) -> None:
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

    def add(self, start: int, removed: list[object], inserted: list[object]) -> None:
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
