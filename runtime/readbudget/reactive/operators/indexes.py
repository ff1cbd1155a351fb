"""`group_by` and `key_by`, and `lookup`, whose readers rerun for one key alone."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from operator import attrgetter
from typing import Any
from weakref import WeakValueDictionary

from readbudget.measurement.grouping import grouped
from readbudget.reactive.engine.edges import DIRTY
from readbudget.reactive.engine.gates import Gate
from readbudget.reactive.engine.graph import Reaction
from readbudget.reactive.engine.relays import Relay
from readbudget.reactive.operators.coordinator import Coordinator, bring_up_to_date, by_rank, depend_on, derived_list
from readbudget.reactive.operators.following import RowEntry
from readbudget.reactive.operators.ordered import Ordered
from readbudget.reactive.store import ABSENT, DerivedDict, DerivedList, same_leaf, store_key


class Bucket(Ordered):
    """One key's entries, in source order. Its value is the last of their rows, as for `key_by`."""

    def __init__(self, output: DerivedList | None = None) -> None:
        super().__init__(by_rank, output)

    def value(self) -> object:
        return self.members[-1].item if self.members else None


class Index(Coordinator):
    """A dict from each key to the value of its bucket. The dict's order is worked out only if something reads it."""

    key_of: Callable[[RowEntry], Hashable] = attrgetter("result")
    absent: Any = None  # what a lookup gives for a key that no row has

    def begin(self) -> None:
        self.gate = Gate(self, partial(bring_up_to_date, self))
        self.relays: WeakValueDictionary[Hashable, Relay] = WeakValueDictionary()
        self.output = DerivedDict(self.engine, self.document, partial(depend_on, self), self._put_in_order)
        self.buckets: dict[Hashable, Bucket] = {}
        self.touched: dict[Hashable, None] = {}
        self.in_order = False

    def ask(self, row: object) -> Any:
        return store_key(self.engine, self.document, Coordinator.ask(self, row))

    def lookup(self, key: Hashable) -> Relay:
        relay = self.relays.get(key)
        if relay is None:
            relay = self.relays[key] = self.new_relay(lambda: self.output.items.get(key, self.absent))
        return relay

    def new_relay(self, value: Callable[[], object]) -> Relay:
        gate = self.gate

        def read() -> Any:
            bring_up_to_date(gate)
            if type(gate.observers) is dict:  # only for speed
                gate.hold_if_busy()
            return value()

        return Relay([gate], self, read, self.document.child())

    def relay_of(self, key: Hashable) -> Relay | None:
        return self.relays.get(key)

    def new_bucket(self, key: Hashable) -> Bucket:
        return Bucket()

    def attach(self, entries: list[RowEntry]) -> None:
        for entry in entries:
            entry.outputs = (entry.item,)
        for key, members in grouped(entries, self.key_of).items():
            self.touched[key] = None
            bucket = self.buckets.get(key)
            if bucket is None:
                bucket = self.buckets[key] = self.new_bucket(key)
            bucket.add(members)

    def detach(self, entries: list[RowEntry]) -> None:
        for key, members in grouped(entries, self.key_of).items():
            self.touched[key] = None
            self.buckets[key].remove(members)

    def answer(self) -> Any:
        if self.touched:
            was_in_order, self.in_order = self.in_order, False
            changed = False
            for key in list(self.touched):
                changed |= self._update(key)
                del self.touched[key]  # one at a time, since a group's total can raise
            self.touched = {}
            if changed or (was_in_order and self._put_in_order()):
                self.changed_in_place()
                self.output.stop_loops()
        return self.output.view

    def _update(self, key: Hashable) -> bool:
        """Give `key` its new value. Returns whether that is a change."""
        data, bucket = self.output.items, self.buckets[key]
        changed, value = bucket.finish(), bucket.value()
        if not bucket.members:
            del self.buckets[key]
            changed = data.pop(key, ABSENT) is not ABSENT
        elif changed or not same_leaf(data.get(key, ABSENT), value):
            data[key], changed = value, True
        if changed and (relay := self.relay_of(key)) is not None and relay.state < DIRTY:
            self.gate.touched[relay] = None
        return changed

    def _stop(self) -> Iterable[Reaction]:
        return [self.gate, *super()._stop()]

    def _put_in_order(self) -> bool:
        """Order the keys by their first rows, each as that row gave it. Returns whether that was a change."""
        if self.in_order:
            return False
        before = self.output.items
        firsts = sorted((bucket.members[0] for bucket in self.buckets.values()), key=by_rank)
        self.output.replace_all({key: before[key] for key in map(self.key_of, firsts)})
        self.in_order = True
        return not all(map(same_leaf, before, self.output.items))


class Group(Bucket):
    """A key's list. It stays that key's for as long as anything holds it, even while it is empty."""

    def __init__(self, index: Index) -> None:
        self.relay = index.new_relay(self.value)
        super().__init__(derived_list(self.relay))

    def finish(self) -> bool:
        if changed := super().finish():
            self.relay.value = ABSENT
        return changed

    def value(self) -> object:
        return self.view


class GroupBy(Index):
    def begin(self) -> None:
        super().begin()
        self.groups: WeakValueDictionary[Hashable, Group] = WeakValueDictionary()

    def new_bucket(self, key: Hashable) -> Group:
        return self.groups.get(key) or self.groups.setdefault(key, Group(self))

    def lookup(self, key: Hashable) -> Relay:
        return self.new_bucket(key).relay

    relay_of = lookup
