"""`map`, `filter` and `flat_map`: lists in the order of their source."""

from collections.abc import Iterable, Sequence
from typing import Any

from readbudget.reactive.operators.coordinator import Coordinator, by_rank, derived_list
from readbudget.reactive.operators.following import RowEntry
from readbudget.reactive.operators.ordered import Ordered
from readbudget.reactive.store import peek_rows


class Map(Coordinator):
    """Each row puts its answer in the result. In a subclass, it can put any number of `outputs` there."""

    stores_answers = True

    def begin(self) -> None:
        self.ordered = Ordered(by_rank, derived_list(self))

    def outputs(self, entry: RowEntry) -> Sequence[object]:
        return (entry.result,)

    def attach(self, entries: list[RowEntry]) -> None:
        for entry in entries:
            entry.outputs = self.outputs(entry)
        self.ordered.add(entries)

    def detach(self, entries: list[RowEntry]) -> None:
        self.ordered.remove(entries)

    def revise(self, entries: list[RowEntry]) -> None:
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


class Filter(Map):
    def ask(self, row: object) -> bool:
        return bool(super().ask(row))

    def outputs(self, entry: RowEntry) -> Sequence[object]:
        return (entry.item,) if entry.result else ()


class FlatMap(Map):
    def ask(self, row: object) -> list[Any]:
        outputs = super().ask(row)
        if not isinstance(outputs, Iterable):
            raise TypeError(
                f"The callback of `{self.document.label}` must return an iterable, not {type(outputs).__name__}. "
                "Return [] for a row with no outputs."
            )
        return list(outputs)

    def outputs(self, entry: RowEntry) -> Sequence[object]:
        return peek_rows(entry.result)

    def pay_for(self, entry: RowEntry) -> int:
        return 1 + len(peek_rows(entry.work.value))
