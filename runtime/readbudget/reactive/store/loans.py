"""A stored table, and the copies of it that running code borrows.

pandas and NumPy cannot be made to report their reads or writes. So a read costs every row and lends a copy, and an
inspection sees to it that the copy comes back unchanged.
"""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import ref

from readbudget.errors import PatternError
from readbudget.reactive.store.changes import Assignment
from readbudget.reactive.store.copying import peek, snapshot
from readbudget.reactive.store.leaves import Box
from readbudget.reactive.store.tables import copy_table, same_table
from readbudget.reactive.tracking import Meter, Place


class Table(Box):
    """Its `content` is a copy of its own, which nothing ever changes."""

    __slots__ = ("kept", "loan")

    def __init__(self, original: object) -> None:
        self.content = copy_table(original, snapshot)
        self.loan: Callable[[], Loan | None] = _nothing  # the latest, which serves every read of one attempt
        self.kept: Callable[[], object] = _nothing  # a copy that has outlived the attempt that borrowed it

    def open(self, meter: Meter, place: Place) -> Any:
        meter.accesses += len(self.content)
        loan = self.loan()
        if loan is None or meter.deferred().inspections.get(loan.key) is not loan:
            loan = Loan(self, self.copy(), meter, place)
            self.loan = ref(loan)
        return loan.copy

    def copy(self) -> Any:
        return copy_table(self.content, peek)

    def same(self, other: "Table") -> bool:
        return same_table(self.content, other.content)


def _nothing() -> None:
    """Stands for a weak reference to something that is gone."""


class Loan:
    """The inspection of a copy that was handed out, or of an original that was stored.

    Writing a copy back to its own cell makes a new loan with the same key, so that `df[...] = x; cell.set(df)` passes.
    """

    def __init__(self, table: Table, copy: object, meter: Meter, place: Place, *, lent: bool = True) -> None:
        self.table, self.copy, self.meter, self.place, self.lent = table, copy, meter, place, lent
        self.key = id(copy), place.document
        meter.deferred().inspections[self.key] = self

    def __call__(self) -> None:
        if not same_table(self.copy, self.table.content) and not (self.lent and self._was_replaced()):
            name, label = type(self.copy).__name__, self.place.label
            when = f"read from `{label}`, which lends" if self.lent else f"stored in `{label}`, which keeps"
            raise PatternError(
                f"A {name} was changed in place after it was {when} a copy, so that change would be lost. To store it, "
                "write the changed value with `.set` in a handler. To keep it to yourself, change a `.copy()`."
            )
        if self.lent and self.table.kept() is None:
            self.table.kept = ref(self.copy)
            self.meter.before_commit.append(
                partial(_lend_again, ref(self.table), self.table.kept, self.meter, self.place)
            )

    def _was_replaced(self) -> bool:
        """Then a change to the copy loses nothing, as in `df[...] = x; cell.set(df.dropna())`."""
        changes = (*self.meter.published, *self.meter.unpublished)
        return any(type(change) is Assignment and change.old is self.table for change in changes)


def _lend_again(table: ref[Table], copy: Callable[[], object], meter: Meter, place: Place) -> None:
    """A handler could still change a copy that the code has kept."""
    if (stored := table()) is not None and (kept := copy()) is not None:
        stored.kept = _nothing
        if (id(kept), place.document) not in meter.deferred().inspections:
            Loan(stored, kept, meter, place)
