"""`map`, `filter` and `flat_map`: lists in the order of their source."""

from collections.abc import Iterable
from typing import Any

from readbudget.reactive.operators.coordinator import Coordinator, by_rank
from readbudget.reactive.operators.derived import DerivedList
from readbudget.reactive.operators.following import Entry
from readbudget.reactive.operators.ordered import Ordered


class Listing(Coordinator):
    __slots__ = ("ordered",)

    def begin(self) -> None:
        self.ordered = Ordered(by_rank, DerivedList._of_(self, self.document))

    def outputs(self, entry: Entry) -> Any:
        raise NotImplementedError

    def attach(self, entries: list[Entry]) -> None:
        for entry in entries:
            entry.outputs = self.outputs(entry)
        self.ordered.add(entries)

    def detach(self, entries: list[Entry]) -> None:
        self.ordered.remove(entries)

    def revise(self, entries: list[Entry]) -> None:
        # Only for speed: a new answer leaves an entry where it is, so the rest of the list need not shift twice.
        if self.ordered.too_many(len(entries)):
            super().revise(entries)
            return
        for entry in entries:
            length_before = len(entry.outputs)
            entry.result = entry.work.value
            entry.outputs = self.outputs(entry)
            self.ordered.splice(entry, length_before, entry.outputs)

    def answer(self) -> Any:
        if self.ordered.finish():
            self.changed_in_place()
        return self.ordered.view


class Map(Listing):
    __slots__ = ()

    stores_answers = True

    def outputs(self, entry: Entry) -> Any:
        return (entry.result,)


class Filter(Listing):
    __slots__ = ()

    def ask(self, row: Any) -> bool:
        return bool(super().ask(row))

    def outputs(self, entry: Entry) -> Any:
        return (entry.item,) if entry.result else ()


class FlatMap(Listing):
    __slots__ = ()

    stores_answers = True

    def ask(self, row: Any) -> list[Any]:
        outputs = super().ask(row)
        if not isinstance(outputs, Iterable):
            raise TypeError(
                f"The callback of `{self.document.label}` must return an iterable, not {type(outputs).__name__}. "
                "Return [] for a row with no outputs."
            )
        return list(outputs)

    def outputs(self, entry: Entry) -> Any:
        return entry.result._data_

    def pay_for(self, entry: Entry) -> int:
        return 1 + len(entry.work.value._data_)
