"""`group_by` and `key_by`, and `lookup`, whose readers rerun for one key alone."""

from collections.abc import Hashable
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from readbudget.reactive.engine.graph import DIRTY, Reaction, observers_of, rewire
from readbudget.reactive.engine.relays import Relay
from readbudget.reactive.operators.coordinator import Coordinator, bring_up_to_date, by_rank, depend_on, derived_list
from readbudget.reactive.operators.following import Entry
from readbudget.reactive.operators.ordered import Ordered
from readbudget.reactive.store import ABSENT, DerivedDict, same_leaf, store_key


class Index(Coordinator):
    """Keeps each key's entries in source order. The dict's own order is worked out only if something reads it."""

    def begin(self) -> None:
        self.output = DerivedDict(self.engine, self.document, partial(depend_on, self), self._put_in_order)
        self.buckets: dict[Hashable, Ordered] = {}
        self.touched: dict[Hashable, None] = {}
        self.in_order = False

    def ask(self, row: Any) -> Any:
        return store_key(self.engine, self.document, super().ask(row))

    def lookup(self, key: Hashable) -> Reaction:
        raise NotImplementedError

    def new_bucket(self, key: Hashable) -> Ordered:
        raise NotImplementedError

    def finish(self, key: Hashable, bucket: Ordered) -> tuple[Any, bool]:
        """Complete a bucket's changes. Returns its value, and whether that changed in place."""
        raise NotImplementedError

    def attach(self, entries: list[Entry]) -> None:
        for entry in entries:
            entry.outputs = (entry.item,)
        for key, members in self._by_key(entries).items():
            bucket = self.buckets.get(key)
            if bucket is None:
                bucket = self.buckets[key] = self.new_bucket(key)
            bucket.add(members)

    def detach(self, entries: list[Entry]) -> None:
        for key, members in self._by_key(entries).items():
            self.buckets[key].remove(members)

    def _by_key(self, entries: list[Entry]) -> dict[Hashable, list[Entry]]:
        members: dict[Hashable, list[Entry]] = {}
        for entry in entries:
            members.setdefault(entry.result, []).append(entry)
        self.touched.update(dict.fromkeys(members))
        return members

    def answer(self) -> Any:
        data, changed = self.output.items, False
        for key in self.touched:
            bucket = self.buckets[key]
            value, changed_in_place = self.finish(key, bucket)
            if not bucket.members:
                del self.buckets[key]
                changed |= data.pop(key, ABSENT) is not ABSENT
            elif changed_in_place or not same_leaf(data.get(key, ABSENT), value):
                data[key], changed = value, True
        if self.touched:
            self.touched = {}
            was_in_order, self.in_order = self.in_order, False
            if changed or (was_in_order and self._put_in_order()):
                self.changed_in_place()
                self.output.stop_loops()
        self._release_idle_relays()
        return self.output.view

    def _put_in_order(self) -> bool:
        """Order the keys by their first rows, each as that row gave it. Returns whether that was a change."""
        if self.in_order:
            return False
        before = self.output.items
        firsts = sorted((bucket.members[0] for bucket in self.buckets.values()), key=by_rank)
        self.output.replace_all({entry.result: before[entry.result] for entry in firsts})
        self.in_order = True
        return not all(map(same_leaf, before, self.output.items))

    def _release_idle_relays(self) -> None:
        """A lookup that nothing reads any more must not add to the time of every later edit."""
        for relay in list(observers_of(self)):
            if type(relay) is Relay and relay.observers is None and relay.waiter is None:
                rewire(relay, [])
                relay.state = DIRTY


class KeyBy(Index):
    def begin(self) -> None:
        super().begin()
        self.relays: WeakValueDictionary[Hashable, Relay] = WeakValueDictionary()

    def new_bucket(self, key: Hashable) -> Ordered:
        return Ordered(by_rank, None)

    def finish(self, key: Hashable, bucket: Ordered) -> tuple[Any, bool]:
        bucket.finish()
        return bucket.members[-1].item if bucket.members else None, False

    def lookup(self, key: Hashable) -> Reaction:
        relay = self.relays.get(key)
        if relay is None:
            relay = self.relays[key] = Relay([self], self, partial(self._row, key), self.document.child())
        return relay

    def _row(self, key: Hashable) -> Any:
        bring_up_to_date(self)
        return self.output.items.get(key)


class Group(Ordered):
    """A key's list. It stays that key's for as long as anything holds it, even while it is empty."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.relay = Relay([index], index, self._rows, index.document.child())
        super().__init__(by_rank, derived_list(self.relay))

    def _rows(self) -> Any:
        bring_up_to_date(self.index)
        return self.view


class GroupBy(Index):
    def begin(self) -> None:
        super().begin()
        self.empty_groups: WeakValueDictionary[Hashable, Group] = WeakValueDictionary()

    def new_bucket(self, key: Hashable) -> Ordered:
        return self.empty_groups.pop(key, None) or Group(self)

    def finish(self, key: Hashable, bucket: Any) -> tuple[Any, bool]:
        changed = bucket.finish()
        if changed:
            bucket.relay.value = ABSENT
        if not bucket.members:
            self.empty_groups[key] = bucket
        return bucket.view, changed

    def lookup(self, key: Hashable) -> Reaction:
        group: Any = self.buckets.get(key) or self.empty_groups.get(key)
        if group is None:
            group = self.empty_groups[key] = Group(self)
        relay: Reaction = group.relay
        return relay
