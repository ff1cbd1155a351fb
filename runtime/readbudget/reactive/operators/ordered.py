"""Entries kept in order, with the list of their outputs beside them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

from readbudget.reactive.operators.following import RowEntry
from readbudget.reactive.store import DerivedList

_MOST_ONE_BY_ONE = 500


class Ordered:
    """`members` has each entry once for each of its outputs, so a member's index is its output's too."""

    def __init__(self, key: Callable[[RowEntry], Any], output: DerivedList | None, *, mirrored: bool = False) -> None:
        self.key = key
        self.output = output
        self.view = output and output.view
        self.mirrored = mirrored  # the view runs from the last member to the first
        self.members: list[RowEntry] = []
        self.unsorted = False  # so much has changed that `finish` starts afresh

    def too_many(self, count: int) -> bool:
        if count > _MOST_ONE_BY_ONE or count > 4 + len(self.members) // 8:
            self.unsorted = True
        return self.unsorted

    def add(self, entries: list[RowEntry]) -> None:
        if self.too_many(len(entries)):
            self.members += entries
        else:
            for entry in entries:
                self.splice(entry, 0, entry.outputs)

    def remove(self, entries: list[RowEntry]) -> None:
        if self.too_many(len(entries)):
            gone = set(entries)
            self.members = [entry for entry in self.members if entry not in gone]
        else:
            for entry in entries:
                self.splice(entry, len(entry.outputs), ())

    def splice(self, entry: RowEntry, length_before: int, outputs: Sequence[object]) -> None:
        if not length_before and not outputs:
            return
        members = self.members
        index = bisect_left(members, self.key(entry), key=self.key)
        start = len(members) - index - length_before if self.mirrored else index
        if length_before != len(outputs):
            members[index : index + length_before] = [entry] * len(outputs)
        if self.output:
            self.output.splice(start, start + length_before, list(outputs))

    def show(self, entries: list[RowEntry]) -> None:
        """Make the view the outputs of `entries`, whatever it was."""
        if self.output:
            self.output.replace_all([output for entry in entries for output in entry.outputs])

    def finish(self) -> bool:
        """Complete the changes since the last call, and say whether the view is any different for them."""
        if self.unsorted:
            entries = sorted(dict.fromkeys(self.members), key=self.key)
            self.members, self.unsorted = [entry for entry in entries for _ in entry.outputs], False
            self.show(entries[::-1] if self.mirrored else entries)
        return self.output is not None and self.output.finish()
