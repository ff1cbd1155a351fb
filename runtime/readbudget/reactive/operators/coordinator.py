"""What every operator is made of: a coordinator that follows the list, and a reaction for each row's callback."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from types import MethodType
from typing import Any, ClassVar

from readbudget.reactive.engine.edges import CLEAN, DIRTY, unlink
from readbudget.reactive.engine.gates import stale_gate_above
from readbudget.reactive.engine.graph import Graph, Reaction, end
from readbudget.reactive.engine.rechecks import rechecked
from readbudget.reactive.engine.refresh import demand, pull, pull_gate, refresh
from readbudget.reactive.operators.following import Delta, Follower, RowEntry
from readbudget.reactive.store import ABSENT, DerivedList, as_argument, is_node, list_in, same_leaf
from readbudget.reactive.tracking import Place

by_rank = attrgetter("rank")
_state = attrgetter("state")


def bring_up_to_date(producer: Reaction) -> None:
    """Raises the producer's error, if it has one."""
    if producer.state or producer.engine.unpublished or producer.gates:
        demand(producer)
    if producer.error is not None:
        producer.result()


def depend_on(producer: Reaction) -> None:
    producer.engine.note(producer)
    bring_up_to_date(producer)


def derived_list(producer: Reaction) -> DerivedList:
    return DerivedList(producer.engine, producer.document, MethodType(depend_on, producer))


class Coordinator(Reaction):
    """It pays 1 for its source, and 1 for each row that is new or has a new result.

    A subclass says what to ask of a row, and keeps the answers of the entries that it is told to `attach`.
    """

    stores_answers: ClassVar[bool] = False  # they go into the result, and are not only keys
    asks_leaves: ClassVar[bool] = False  # even with no callback, a leaf is not its own answer

    def __init__(
        self,
        engine: Graph,
        action: int,
        document: Place,
        read_source: Callable[[], object],
        callback: Callable[[Any], object] | None,
        row_action: int,
    ) -> None:
        super().__init__(engine, self._coordinate, action, document)
        self.read_source = read_source
        self.callback = callback
        self.row_action = row_action
        self.follower = Follower()
        self.rows = RowSet(self)
        self.failing: dict[RowEntry, None] = {}
        self.on_end = self._stop
        self.begin()

    def begin(self) -> None:
        """Set up the empty result."""

    def ask(self, row: object) -> Any:
        """The body of a row attempt."""
        return row if self.callback is None else self.callback(row)

    def kept_answer(self, row: RowReaction, answer: Any) -> Any:
        """The form in which `row` keeps an answer that is not a scalar: its last one, if they are the same."""
        return Reaction.keep(row, answer, self.document.child()) if self.stores_answers else answer

    def attach(self, entries: list[RowEntry]) -> None:
        raise NotImplementedError

    def detach(self, entries: list[RowEntry]) -> None:
        """The entries still have the ranks and results that they were attached with."""
        raise NotImplementedError

    def revise(self, entries: list[RowEntry]) -> None:
        """The entries are attached, and their rows have new answers."""
        self.detach(entries)
        for entry in entries:
            entry.result = entry.work.value
        self.attach(entries)

    def answer(self) -> Any:
        """The result, in stored form."""
        raise NotImplementedError

    def pay_for(self, entry: RowEntry) -> int:
        return 1

    def changed_in_place(self) -> None:
        """The result is the same object as before, but its readers must rerun."""
        self.value = ABSENT

    def keep(self, value: object, place: Place | None = None) -> Any:
        return value

    def loosen(self) -> list[Reaction]:
        self.follower.stop()  # its next run compares the whole list, at the same cost in accesses
        return [self.rows, *(entry.work for entry in self.follower.entries if entry.work is not None)]

    def _stop(self) -> Iterable[Reaction]:
        self.follower.stop()
        return self._release(self.follower.entries)

    def _release(self, entries: list[RowEntry]) -> list[Reaction]:
        """The rows of `entries`, cut off so that their end does not mark this operator."""
        rows = [entry.work for entry in entries if entry.work is not None]
        for row in rows:
            unlink(row, self.rows)
            self.rows.gated.pop(row, None)
        return rows

    def _coordinate(self) -> Any:
        engine, rows = self.engine, self.rows
        delta = self.follower.follow(list_in(self.read_source(), self.document.label))
        if delta.spans:
            self._take_rows(delta)
        if rows.gates or any(map(_state, rows.stale)):  # after an edit, the check that led here has run them all
            refresh(rows.to_refresh(), engine)
        self._take_answers(rows.answered())
        rows.stale.clear()
        rows.state = CLEAN
        engine.note(rows)
        if self.failing:
            min(self.failing, key=by_rank).work.result()
        return self.answer()

    def _take_rows(self, delta: Delta) -> None:
        engine, stale = self.engine, self.rows.stale
        if delta.left:
            self.detach([entry for entry in delta.left if entry.result is not ABSENT])
            for entry in delta.dropped:
                self.failing.pop(entry, None)
            end(self._release(delta.dropped))
        self.follower.rank(delta)
        for entry in delta.fresh:
            if self.callback is not None or self.asks_leaves or is_node(entry.item):
                entry.work = RowReaction(self, entry)
                stale.append(entry.work)
            else:
                entry.result = as_argument(engine, self.document, entry.item)
                engine.accesses += 1
        if delta.arrived:
            self.attach([entry for entry in delta.arrived if entry.result is not ABSENT])

    def _take_answers(self, rows: list[RowReaction]) -> None:
        revised, gained, lost = [], [], []
        cost = 0
        for row in rows:
            entry = row.entry
            row.seen_error = row.error
            if row.error is not None:
                self.failing[entry] = None
                cost += 1
                if entry.result is not ABSENT:
                    lost.append(entry)
                continue
            cost += self.pay_for(entry)
            if entry.result is ABSENT:
                self.failing.pop(entry, None)
                entry.result = row.value
                gained.append(entry)
            else:
                revised.append(entry)
        self.engine.accesses += cost
        if lost:
            self.detach(lost)
            for entry in lost:
                entry.result = ABSENT
        if revised:
            self.revise(revised)
        if gained:
            self.attach(gained)


class RowReaction(Reaction):
    """The callback, for one entry."""

    __slots__ = ("coordinator", "entry", "seen_error")

    def __init__(self, coordinator: Coordinator, entry: RowEntry) -> None:
        engine = coordinator.engine
        Reaction.__init__(self, engine, self._ask, coordinator.row_action, coordinator.document)
        if engine.rechecks:
            self.fn = rechecked(self, self._ask)
        self.coordinator = self.owner = coordinator
        self.entry = entry
        self.seen_error: BaseException | None = None
        self.observers = coordinator.rows
        self.queue = coordinator.rows.stale

    def _ask(self) -> Any:
        return self.coordinator.ask(as_argument(self.engine, self.document, self.entry.item))

    def keep(self, value: object, place: Place | None = None) -> Any:
        return self.coordinator.kept_answer(self, value)


class RowSet(Reaction):
    """Stands for all of a coordinator's rows. A marked row joins `stale`, so that checking never visits the rest."""

    def __init__(self, coordinator: Coordinator) -> None:
        super().__init__(coordinator.engine, self.run, coordinator.action, coordinator.document)
        self.stale: list[Reaction] = []
        self.gated: dict[Reaction, None] = {}

    def gated_sources(self) -> Iterable[Reaction]:
        return self.gated

    def note_gated(self, source: Reaction) -> None:
        self.gated[source] = None

    def to_refresh(self) -> Iterator[Reaction]:
        """The marked rows, and then those that stale gates turn out to mark."""
        yield from self.stale
        while self.gates and (gate := stale_gate_above(self)):
            pull_gate(gate)
            yield from self.stale

    def answered(self) -> list[RowReaction]:
        """The rows whose answers the coordinator has yet to take."""
        rows: list[Any] = self.stale
        answered = []
        for row in dict.fromkeys(rows) if len(rows) > 1 else rows:
            taken = row.entry.result
            if row.state == CLEAN and (
                row.error is not row.seen_error
                or (row.value is not taken and (taken is ABSENT or not same_leaf(row.value, taken)))
            ):
                answered.append(row)
        return answered

    def run(self) -> None:
        """No attempt: the coordinator runs only if some answer has changed."""
        pull(self.to_refresh(), self.engine)
        changed = self.answered()
        self.state = CLEAN
        if changed:
            coordinator = changed[0].coordinator
            coordinator.state, coordinator.cause = DIRTY, changed[0].cause
        else:
            self.stale.clear()
