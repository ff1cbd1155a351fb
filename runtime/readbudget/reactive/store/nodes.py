"""The two shapes of stored container, with the reads and writes that every view is built from.

A stored node is its own view. Its members are named `_like_this_`, so that they cannot collide with a user's fields,
and no code outside this package uses them.
"""

import itertools
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, ClassVar, Self, cast

from readbudget.reactive.store.changes import Assignment, Position, Splice, differs
from readbudget.reactive.store.feeds import Feed, Finder
from readbudget.reactive.store.leaves import ABSENT, SCALARS, Box, is_value, same_leaf
from readbudget.reactive.store.scans import UNKNOWN, SourceTable, new_source, sources_of
from readbudget.reactive.store.writing import check_writable, one_by_one
from readbudget.reactive.tracking import Meter, Place, Source

Marks = list[tuple[Source, str]]
"""Sources that have changed, each with the name of the change."""

KEYS = object()
"""Stands for a list's elements, or for which keys a dict has, and for their order."""

_ranks = itertools.count(1)


class Node:
    """A stored container."""

    __slots__ = ("_data_", "_indirect_", "_meter_", "_place_", "_sources_")

    _data_: Any  # leaves, boxes and nodes
    _meter_: Meter
    _place_: Place
    _sources_: SourceTable
    _scan_delay_: ClassVar[int] = 0  # how many more sources a run must have read before it scans this kind of node
    _indirect_: bool  # it has held a link or a box, so its values must go through `_hand_`

    @classmethod
    def _create_(cls, data: Any, meter: Meter, place: Place) -> Self:
        raise NotImplementedError

    def _settings_(self) -> object:
        """What tells this node from one with the same class and data, such as a deque's `maxlen`."""
        return None

    def _identity_(self) -> object:
        """The plain object that this node equals, if it equals only one."""
        return None

    def _shareable_(self) -> bool:
        """Whether a shared cell may link to it."""
        return self._place_.shared

    def _read_key_(self, key: Hashable) -> Any:
        """Depend on `key`, which holds no views, or on `KEYS`. Returns the data; the caller counts."""
        meter = self._meter_
        source: Any = self._place_
        if meter.attempt.tracks:
            if type(key) is not str and key is not KEYS:
                key = _source_key(key)
            source = self._sources_.get(key, UNKNOWN)
            if source.after is not None:
                if source.stamp is not meter.stamp:
                    source = new_source(self, key)
                if source.after is not None:
                    self._sources_ = source.after
                    source.taken += 1
        if source.stamp is not meter.stamp:
            meter.reads.append(source)
            source.stamp = meter.stamp
        return self._data_

    def _writing_(self) -> Any:
        """The data, if the attempt in progress may change it."""
        check_writable(self._meter_, self._place_)
        return self._data_

    def _each_(self, values: Iterable[Any]) -> Iterable[Any]:
        """The argument of a write, which may never end."""
        return one_by_one(self._meter_, self._place_, values)

    def _hand_(self, value: Any) -> Any:
        return hand(self._meter_, self._place_, value)


def is_node(value: object) -> bool:
    # `isinstance` would also ask for `__class__`, which is slow and which views answer as the original would.
    return issubclass(type(value), Node)


def place_of(node: Node) -> Place:
    return node._place_


def hand(meter: Meter, place: Place, value: Any) -> Any:
    """What running code gets for a value that is stored at `place`."""
    kind = type(value)
    if issubclass(kind, Node):
        if value._place_.document is not place.document:
            meter.hops += 1
        return value
    return value.open(meter, place) if issubclass(kind, Box) else value


def as_argument(meter: Meter, place: Place, value: Any) -> Any:
    """As `hand`, for a row that an operator passes on, which is no hop."""
    return value.open(meter, place) if issubclass(type(value), Box) else value


def is_indirect(place: Place, value: Any) -> bool:
    """Whether `hand` has work to do for `value`: it is a box, or a link to another document."""
    kind = type(value)
    return value._place_.document is not place.document if issubclass(kind, Node) else issubclass(kind, Box)


class Keyed(Node):
    """A dict, set or struct. Each key is a dependency of its own, and so are the keys as a whole."""

    __slots__ = ("_order_",)

    _data_: dict[Any, Any]  # a set maps each member to itself
    # Made at the first deletion, so that an undo can put a key back where it was.
    _order_: dict[Any, Position] | None
    _ordered_: ClassVar[bool] = True

    @classmethod
    def _create_(cls, data: Any, meter: Meter, place: Place) -> Self:
        node = object.__new__(cls)
        node._data_ = data
        node._meter_ = meter
        node._place_ = place
        node._indirect_ = False
        node._sources_ = place.unread
        node._order_ = None
        return node

    @classmethod
    def _create_all_(cls, rows: Iterable[Any], meter: Meter, place: Place) -> list[Self]:
        """`_create_` for each, written out only for speed."""
        nodes, new, unread = [], object.__new__, place.unread
        for data in rows:
            node = new(cls)
            node._data_ = data
            node._meter_ = meter
            node._place_ = place
            node._indirect_ = False
            node._sources_ = unread
            node._order_ = None
            nodes.append(node)
        return nodes

    def _put_(self, key: Hashable, value: Any, *, front: bool = False) -> None:
        """Set `key` to a stored value, or delete it with ABSENT. With `front`, an OrderedDict's new key goes first."""
        self._place_key_(key, value, (-next(_ranks), key) if front else None)
        if front:
            cast(OrderedDict[Any, Any], self._data_).move_to_end(key, last=False)

    def _ranked_(self) -> dict[Any, Position]:
        if self._order_ is None:
            self._order_ = {stored: (next(_ranks), stored) for stored in self._data_}
        return self._order_

    def _place_key_(self, key: Hashable, value: Any, position: Position | None) -> None:
        data, order = self._data_, self._order_
        old = data.get(key, ABSENT)
        if self._ordered_ and (old is ABSENT) != (value is ABSENT):
            if order is None and (value is ABSENT or position):
                order = self._ranked_()
            if order is not None:
                if value is ABSENT:
                    position = order.pop(key)
                else:
                    order[key] = position or (next(_ranks), key)
        if value is ABSENT:
            data.pop(key, None)
        else:
            data[key] = value
            if type(value) not in SCALARS and is_indirect(self._place_, value):
                self._indirect_ = True
        self._meter_.unpublished.append(Assignment(self, key, old, value, position))

    def _sort_keys_(self) -> None:
        if self._order_ is not None:
            data = self._data_
            items = [(key, data[key]) for _, key in sorted(self._order_.values())]
            data.clear()
            data.update(items)

    def _revert_(self, change: Assignment) -> None:
        """A key that comes back is out of place until `_sort_keys_`."""
        old, position = change.old, change.position
        if change.new is not ABSENT or old is ABSENT:
            self._place_key_(change.key, old, None)
        else:
            self._place_key_(position[1] if position else old, old, position)

    def _net_(self, changes: list[Assignment]) -> Marks:
        sources, data = self._sources_, self._data_
        if sources is self._place_.unread:
            return []
        before = {change.key: change.old for change in reversed(changes)}
        marks = []
        keys_changed = False
        for key, old in before.items():
            new = data.get(key, ABSENT)
            if not same_leaf(old, new):
                keys_changed = keys_changed or old is ABSENT or new is ABSENT or not self._ordered_
                for source in sources_of(sources, _source_key(key)):
                    marks.append((source, self._place_.child(key if self._ordered_ else None).label))
        found = sources_of(sources, KEYS) if keys_changed or self._order_ else []
        if found and (keys_changed or self._reordered_(changes)):
            marks += [(source, f"the keys of {self._place_.label}") for source in found]
        return marks

    def _reordered_(self, changes: list[Assignment]) -> bool:
        """Whether keys that were deleted and set again, the same keys being there, now read differently."""
        order = self._order_
        if order is None:
            return False
        first = {change.key: change for change in reversed(changes) if ABSENT is change.old or ABSENT is change.new}
        was = {key: change.position for key, change in first.items() if change.position and change.old is not ABSENT}
        if not was:
            return False
        before = sorted((order | was).values())
        return not all(same_leaf(key, now) for (_, key), now in zip(before, self._data_, strict=True))

    def _touched_(self, change: Assignment) -> list[Source]:
        key = _source_key(change.key)
        keys = [key, KEYS] if (change.old is ABSENT) != (change.new is ABSENT) else [key]
        return [source for key in keys for source in sources_of(self._sources_, key)]


def _source_key(key: Hashable) -> Hashable:
    # A key that could equal a view is wrapped, so that looking a view up in `_sources_` costs its hash and no more.
    kind: type = type(key)
    return key if key is KEYS or kind in SCALARS or is_value(kind) else (Keyed, key)


class Indexed(Node):
    """A list, tuple or deque. Its elements and their order are one dependency."""

    __slots__ = ("_feeds_",)

    _data_: list[Any]
    _feeds_: dict[Any, Feed | Finder] | None  # what must hear of each splice

    @classmethod
    def _create_(cls, data: Any, meter: Meter, place: Place) -> Self:
        node = object.__new__(cls)
        node._data_ = data
        node._meter_ = meter
        node._place_ = place
        node._indirect_ = False
        node._sources_ = place.unread
        node._feeds_ = None
        return node

    def _read_(self) -> list[Any]:
        """Depend on the elements and their order. This is `_read_key_(KEYS)` written out, only for speed."""
        meter = self._meter_
        source = self._sources_.get(KEYS, UNKNOWN)
        if source.stamp is meter.stamp:
            if source.after is not None:
                self._sources_ = source.after
                source.taken += 1
        elif source.after is None:
            meter.reads.append(source)
            source.stamp = meter.stamp
        elif self._place_.stamp is not meter.stamp:
            self._read_key_(KEYS)
        return self._data_

    def _walk_(self, items: Iterable[Any] | None = None) -> Iterator[Any]:
        """Hand over the elements, or else `items`, each charged to the attempt that asks for it."""
        data, meter = self._read_(), self._meter_
        stamp = meter.stamp
        for item in data if items is None else items:
            if meter.stamp is not stamp:
                self._read_()
                stamp = meter.stamp
            meter.accesses += 1
            yield self._hand_(item) if self._indirect_ else item
        if meter.stamp is not stamp:
            self._read_()

    def _splice_(self, start: int, stop: int, values: list[Any]) -> None:
        """Replace `[start:stop]`, which is within bounds, by stored values. The log keeps the list `values`."""
        self._meter_.unpublished.append(Splice(self, start, self._replace_(start, stop, values), values))

    def _replace_(self, start: int, stop: int, values: list[Any]) -> list[Any]:
        data = self._data_
        removed = data[start:stop]
        data[start:stop] = values
        if not self._indirect_ and not SCALARS.issuperset(map(type, values)):
            place = self._place_
            self._indirect_ = any(is_indirect(place, value) for value in values)
        if self._feeds_:
            for feed in self._feeds_.values():
                feed.add(start, removed, values)
        return removed

    def _revert_(self, change: Splice) -> None:
        self._splice_(change.start, change.start + len(change.inserted), change.removed)

    def _net_(self, changes: list[Splice]) -> Marks:
        sources = sources_of(self._sources_, KEYS)
        return [(source, self._place_.label) for source in sources] if sources and differs(self._data_, changes) else []

    def _touched_(self, change: Splice) -> list[Source]:
        return sources_of(self._sources_, KEYS)


class Root(Source):
    """The stored value of a cell."""

    __slots__ = ("indirect", "meter", "value")

    def __init__(self, meter: Meter, document: Place, value: Any) -> None:
        self.stamp = self.observers = self.node = None
        self.meter = meter
        self.document = document
        self.value = value
        self.indirect = is_indirect(document, value)

    def put(self, value: Any) -> None:
        self.meter.unpublished.append(Assignment(self, None, self.value, value))
        self.value = value
        self.indirect = type(value) not in SCALARS and is_indirect(self.document, value)

    def _revert_(self, change: Assignment) -> None:
        self.put(change.old)

    def _net_(self, changes: list[Assignment]) -> Marks:
        return [] if same_leaf(changes[0].old, self.value) else [(self, self.document.label)]

    def _touched_(self, change: Assignment) -> list[Source]:
        return [self]
