"""`sort_by`, `min` and `max`: rows in the order of a key, with ties in the order of their source."""

import datetime
from operator import attrgetter
from typing import Any, ClassVar

from readbudget.reactive.operators.coordinator import Coordinator, derived_list
from readbudget.reactive.operators.following import Entry
from readbudget.reactive.operators.ordered import Ordered
from readbudget.reactive.store import SCALARS, DerivedList, is_value, snapshot

_by_result = attrgetter("result")
_ascending = attrgetter("result", "rank")


def _descending(entry: Any) -> tuple[Any, int]:
    """Read from the far end, this has ties in source order."""
    return entry.result, -entry.rank


def _has_fixed_place(key: Any) -> bool:
    """Whether `key` has a fixed place among the keys that it can be compared with. NaN and sets have none."""
    kind = type(key)
    if kind is int or kind is str:
        return True
    if isinstance(key, tuple | list):
        return all(map(_has_fixed_place, key))
    # Times in different zones can be neither equal nor unequal, in the hour that a clock change repeats.
    zoned = isinstance(key, datetime.datetime) and key.tzinfo is not None and key.fold
    return is_value(kind) and key.__eq__(key) is True and not zoned


class Ranking(Coordinator):
    """While a key has no fixed place, or two cannot be compared, the builtin does all the work at each change."""

    descending: ClassVar[bool] = False

    def begin(self) -> None:
        self.ordered = Ordered(_descending if self.descending else _ascending, self.output(), mirrored=self.descending)
        self.unplaced: set[Entry] = set()  # those whose keys have no fixed place
        self.in_order = True  # `ordered` has every entry

    def output(self) -> DerivedList | None:
        return None

    def ask(self, row: Any) -> Any:
        key = super().ask(row)
        return key if type(key) in SCALARS else snapshot(key)

    def attach(self, entries: list[Entry]) -> None:
        for entry in entries:
            entry.outputs = (entry.item,)
            if not _has_fixed_place(entry.result):
                self.unplaced.add(entry)
        self._try(self.ordered.add, entries)

    def detach(self, entries: list[Entry]) -> None:
        self._try(self.ordered.remove, entries)
        self.unplaced.difference_update(entries)

    def _try(self, change: Any, *arguments: Any) -> Any:
        try:
            if self.in_order and not self.unplaced:
                return change(*arguments)
        except TypeError:
            pass
        self.in_order = False
        return None

    def put_in_order(self) -> bool:
        """Whether the view has changed. Afterwards, `in_order` says if `ordered` can be relied on."""
        if not self.in_order:
            self.ordered.members, self.ordered.unsorted, self.in_order = self.follower.entries.copy(), True, True
        return bool(self._try(self.ordered.finish))


class SortBy(Ranking):
    def output(self) -> DerivedList:
        return derived_list(self)

    def answer(self) -> Any:
        changed = self.put_in_order()
        if not self.in_order:
            self.ordered.unsorted = False
            self.ordered.show(sorted(self.follower.entries, key=_by_result, reverse=self.descending))
            changed = self.ordered.finish()
        if changed:
            self.changed_in_place()
        return self.ordered.view


class SortByDescending(SortBy):
    descending = True


class Min(Ranking):
    def answer(self) -> Any:
        self.put_in_order()
        if not self.follower.entries:
            return None
        if self.in_order:
            return self.ordered.members[-1 if self.descending else 0].item
        return (max if self.descending else min)(self.follower.entries, key=_by_result).item


class Max(Min):
    descending = True
