"""`sort_by`, `min` and `max`: rows in the order of a key, with ties in the order of their source."""

import datetime
from collections.abc import Callable
from operator import attrgetter
from typing import Any, ClassVar

from readbudget.reactive.operators.coordinator import Coordinator, derived_list
from readbudget.reactive.operators.following import RowEntry
from readbudget.reactive.operators.ordered import Ordered
from readbudget.reactive.store import SCALARS, DerivedList, is_value, snapshot


def _has_fixed_place(key: object) -> bool:
    """Whether `key` has a fixed place among the keys that it can be compared with. NaN and sets have none."""
    kind = type(key)
    if kind is int or kind is str:
        return True
    if isinstance(key, tuple | list):
        return all(map(_has_fixed_place, key))
    # Times in different zones can be neither equal nor unequal, in the hour that a clock change repeats.
    zoned = isinstance(key, datetime.datetime) and key.tzinfo is not None and key.fold
    return is_value(kind) and key.__eq__(key) is True and not zoned


def sort_key(key: object) -> Any:
    """A callback's key in the form that is kept. Copying a view here makes its row pay for it."""
    return key if type(key) in SCALARS else snapshot(key)


class Ranking:
    """Entries in the order of their keys.

    While a key has no fixed place, or two cannot be compared, the builtin does all the work at each change.
    """

    def __init__(self, field: str, descending: bool, output: DerivedList | None = None) -> None:
        """`field` is the attribute of an entry that holds its key."""
        key_of = self.key_of = attrgetter(field)
        self.descending = descending
        # The descending order is read from the far end, where this has ties in source order.
        order: Callable[[Any], Any] = (lambda e: (key_of(e), -e.rank)) if descending else attrgetter(field, "rank")
        self.ordered = Ordered(order, output, mirrored=descending)
        self.unplaced: set[RowEntry] = set()  # those whose keys have no fixed place
        self.in_order = True  # `ordered` has every entry

    def add(self, entries: list[RowEntry]) -> None:
        for entry in entries:
            entry.outputs = (entry.item,)
            if not _has_fixed_place(self.key_of(entry)):
                self.unplaced.add(entry)
        self._try(self.ordered.add, entries)

    def remove(self, entries: list[RowEntry]) -> None:
        self._try(self.ordered.remove, entries)
        self.unplaced.difference_update(entries)

    def _try(self, change: Callable[..., bool | None], *arguments: list[RowEntry]) -> bool | None:
        try:
            if self.in_order and not self.unplaced:
                return change(*arguments)
        except TypeError:
            pass
        self.in_order = False
        return None

    def _put_in_order(self, entries: list[RowEntry]) -> bool:
        """Whether the view has changed. Afterwards, `in_order` says if `ordered` can be relied on."""
        if not self.in_order:
            self.ordered.members, self.ordered.unsorted, self.in_order = entries.copy(), True, True
        return bool(self._try(self.ordered.finish))

    def finish(self, entries: list[RowEntry]) -> bool:
        """Bring the view up to date, and say whether it has changed. `entries` is all of them, in source order."""
        changed = self._put_in_order(entries)
        if self.in_order:
            return changed
        self.ordered.unsorted = False
        self.ordered.show(sorted(entries, key=self.key_of, reverse=self.descending))
        return self.ordered.finish()

    def value(self, entries: list[RowEntry]) -> Any:
        """The first row, or None."""
        self._put_in_order(entries)
        if not entries:
            return None
        if self.in_order:
            return self.ordered.members[-1 if self.descending else 0].item
        return (max if self.descending else min)(entries, key=self.key_of).item


class Ranked(Coordinator):
    descending: ClassVar[bool] = False

    def begin(self) -> None:
        self.ranking = Ranking("result", self.descending)

    def ask(self, row: object) -> Any:
        return sort_key(super().ask(row))

    def attach(self, entries: list[RowEntry]) -> None:
        self.ranking.add(entries)

    def detach(self, entries: list[RowEntry]) -> None:
        self.ranking.remove(entries)


class Min(Ranked):
    def answer(self) -> Any:
        return self.ranking.value(self.follower.entries)


class Max(Min):
    descending = True


class SortBy(Ranked):
    def begin(self) -> None:
        self.ranking = Ranking("result", self.descending, derived_list(self))

    def answer(self) -> Any:
        if self.ranking.finish(self.follower.entries):
            self.changed_in_place()
        return self.ranking.ordered.view


class SortByDescending(SortBy):
    descending = True
