"""Following a stored list: which rows have come, gone or moved, and an order for comparing any two."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from readbudget.reactive.store import ABSENT, Feed, Indexed, close_feed, fingerprint, open_feed, read_rows, same_leaf

_GAP = 1 << 32  # between the ranks of appended rows
_LEAST_GAP = 1 << 12  # after spreading out


@dataclass(slots=True, eq=False, repr=False)
class RowEntry:
    """One occurrence of a row in the list."""

    item: object
    rank: int | None = None  # rises along the list; unlike an index, it survives its neighbours' changes
    work: Any = None  # what runs for this row
    result: Any = ABSENT  # the callback's answer as the operator holds it; ABSENT while there is none
    outputs: Sequence[object] = ()  # what it puts in the resulting list


@dataclass(slots=True)
class Delta:
    """An entry that moved is in both `left` and `arrived`, and in neither `dropped` nor `fresh`."""

    left: list[RowEntry]
    arrived: list[RowEntry]
    dropped: list[RowEntry]
    fresh: list[RowEntry]
    spans: list[tuple[int, int]]  # where `arrived` now stand


class Follower:
    """Matches rows by identity and leaves by value. Splices only say where to look, so a new list needs no more."""

    def __init__(self) -> None:
        self.entries: list[RowEntry] = []
        self.node: Indexed | None = None
        self.feed = Feed()

    def stop(self) -> None:
        if self.node is not None:
            close_feed(self.node, self.feed)
        self.node = None

    def follow(self, node: Indexed) -> Delta:
        """Bring `entries` into line with `node`. Ranks are as before until `rank`."""
        data, entries = read_rows(node), self.entries
        if node is not self.node:
            self.stop()
            self.node, self.feed = node, open_feed(node)
        windows = self.feed.take(len(data), len(entries))
        delta = Delta([], [], [], [], [])
        if not windows:
            return delta
        replaced = []
        shift = 0
        for window in windows:
            start, stop = window.start, window.stop
            old_start, old_stop = start - shift, start - shift + window.length_before
            shift = stop - old_stop
            while start < stop and old_start < old_stop and same_leaf(entries[old_start].item, data[start]):
                start, old_start = start + 1, old_start + 1
            while start < stop and old_start < old_stop and same_leaf(entries[old_stop - 1].item, data[stop - 1]):
                stop, old_stop = stop - 1, old_stop - 1
            delta.left += entries[old_start:old_stop]
            replaced.append((start, stop, old_stop - old_start))

        spare: dict[Hashable, list[RowEntry]] = {}
        for entry in reversed(delta.left):
            spare.setdefault(fingerprint(entry.item), []).append(entry)
        for start, stop, length_before in replaced:
            arrived = []
            for item in data[start:stop]:
                if spare and (matches := spare.get(fingerprint(item))):
                    arrived.append(matches.pop())
                else:
                    arrived.append(entry := RowEntry(item))
                    delta.fresh.append(entry)
            entries[start : start + length_before] = arrived
            delta.arrived += arrived
            delta.spans.append((start, stop))
        delta.dropped = [entry for matches in spare.values() for entry in matches]
        return delta

    def rank(self, delta: Delta) -> None:
        for entry in delta.arrived:
            entry.rank = None
        for start, stop in delta.spans:
            if start < stop:
                self._spread(start, stop)

    def _spread(self, start: int, stop: int) -> None:
        """Rank `entries[start:stop]` between their neighbours, taking in more of those until there is room."""
        entries = self.entries
        least = 1
        while True:
            while stop < len(entries) and entries[stop].rank is None:
                stop += 1
            low = entries[start - 1].rank if start else None
            high = entries[stop].rank if stop < len(entries) else None
            count = stop - start
            gap = _GAP if low is None or high is None else (high - low) // (count + 1)
            if gap >= least:
                break
            # A wider stretch must be sparser, or inserting at one spot would spread the same stretch each time.
            start, stop = max(0, start - count), min(len(entries), stop + count)
            least = max(_LEAST_GAP, count * 16)
        rank = low if low is not None else (high or 0) - gap * (count + 1)
        for entry in entries[start:stop]:
            rank += gap
            entry.rank = rank
