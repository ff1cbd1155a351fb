"""Telling an operator where the list that it follows has changed."""


class Feed:
    """Where a list has been spliced since its follower last looked. A hint: the follower reads the list itself."""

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
