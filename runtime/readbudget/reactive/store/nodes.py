"""The two shapes of stored container, with the reads and writes that every view is built from.

A stored node is its own view. Its members are named `_like_this_`, so that they cannot collide with a user's fields,
and no code outside this package uses them.
"""

import itertools
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, ClassVar, Self, cast

from readbudget.errors import PatternError
from readbudget.reactive.store.changes import Assignment, Position, Splice, differs
from readbudget.reactive.store.feeds import Feed
from readbudget.reactive.store.leaves import ABSENT, SCALARS, Opaque, is_value, same_leaf
from readbudget.reactive.tracking import Meter, Place, Source, new_source

Marks = list[tuple[Source, str]]
"""Sources that have changed, each with the name of the change."""

NO_SOURCES: dict[Hashable, Source] = {}  # shared, and never written
UNREAD = new_source(None, Place("", writable=False))  # shared, and never stamped or observed
KEYS = object()
"""The key of the source for which keys there are, and in what order."""

_ranks = itertools.count(1)


class Node:
    """A stored container."""

    __slots__ = ("_data_", "_indirect_", "_meter_", "_place_")

    _data_: Any  # leaves, opaque boxes and nodes
    _meter_: Meter
    _place_: Place
    _indirect_: bool  # it has held a link or an opaque box, so its values must go through `_hand_`

    @classmethod
    def _create_(cls, data: Any, meter: Meter, place: Place) -> Self:
        raise NotImplementedError

    def _settings_(self) -> object:
        """What tells this node from one with the same class and data, such as a deque's `maxlen`."""
        return None

    def _shareable_(self) -> bool:
        """Whether a shared cell may link to it."""
        return self._place_.shared

    def _writing_(self) -> Any:
        """The data, if the attempt in progress may change it."""
        check_writable(self._meter_, self._place_)
        return self._data_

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
    if kind is Opaque:
        meter.boxes[id(value.content)] = value  # so that what was read can be written back
        return value.content
    if issubclass(kind, Node) and value._place_.document is not place.document:
        meter.hops += 1
    return value


def is_indirect(place: Place, value: Any) -> bool:
    """Whether `hand` has work to do for `value`: it is an opaque box, or a link to another document."""
    kind = type(value)
    return kind is Opaque or (issubclass(kind, Node) and value._place_.document is not place.document)


def check_writable(meter: Meter, place: Place) -> None:
    """Every write starts here, before it reads or stores anything."""
    if not meter.attempt.may_write:
        raise PatternError(
            f"{meter.attempt.describe()} wrote to `{place.label}`, but it is read-only. "
            "Write in a handler, or change a copy: `list(v)`, `dict(v)` or `snapshot(v)`."
        )
    if not place.writable:
        raise PatternError(
            f"`{place.label}` was built by a computed, so it is read-only. "
            "Write to the cell that it derives from, or change a copy: `snapshot(v)`."
        )


class Keyed(Node):
    """A dict, set or struct. Each key is a dependency of its own, and so are the keys as a whole."""

    __slots__ = ("_order_", "_sources_")

    _data_: dict[Any, Any]  # a set maps each member to itself
    _sources_: dict[Hashable, Source]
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
        node._sources_ = NO_SOURCES
        node._order_ = None
        return node

    def _read_key_(self, key: Hashable) -> dict[Any, Any]:
        """Depend on `key`, which holds no views, or on `KEYS`. Returns the data; the caller counts."""
        meter = self._meter_
        source: Source = self._place_
        if meter.attempt.tracks:
            if type(key) is not str:
                key = _source_key(key)
            source = self._sources_.get(key) or self._new_source_(key)
        if source.stamp is not meter.stamp:
            meter.reads.append(source)
            source.stamp = meter.stamp
        return self._data_

    def _new_source_(self, key: Hashable) -> Source:
        if self._sources_ is NO_SOURCES:
            self._sources_ = {}
        source = self._sources_[key] = Source()  # `new_source` written out, only for speed
        source.stamp = source.observers = None
        source.node = self
        source.document = self._place_.document
        return source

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
        if not sources:
            return []
        before = {change.key: change.old for change in reversed(changes)}
        marks = []
        keys_changed = False
        for key, old in before.items():
            new = data.get(key, ABSENT)
            if not same_leaf(old, new):
                keys_changed = keys_changed or old is ABSENT or new is ABSENT or not self._ordered_
                source = sources.get(_source_key(key))
                if source is not None:
                    marks.append((source, self._place_.child(key if self._ordered_ else None).label))
        if KEYS in sources and (keys_changed or self._reordered_(changes)):
            marks.append((sources[KEYS], f"the keys of {self._place_.label}"))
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
        return [self._sources_[key] for key in keys if key in self._sources_]


def _source_key(key: Hashable) -> Hashable:
    # A key that could equal a view is wrapped, so that looking a view up in `_sources_` costs its hash and no more.
    kind: type = type(key)
    return key if key is KEYS or kind in SCALARS or is_value(kind) else (Keyed, key)


class Indexed(Node):
    """A list, tuple or deque. Its elements and their order are one dependency."""

    __slots__ = ("_feeds_", "_source_")

    _data_: list[Any]
    _source_: Source
    _feeds_: dict[Feed, None] | None  # one for each operator that follows this list

    @classmethod
    def _create_(cls, data: Any, meter: Meter, place: Place) -> Self:
        node = object.__new__(cls)
        node._data_ = data
        node._meter_ = meter
        node._place_ = place
        node._indirect_ = False
        node._source_ = UNREAD
        node._feeds_ = None
        return node

    def _read_(self) -> list[Any]:
        """Depend on the elements and their order. Returns the data; the caller counts."""
        meter = self._meter_
        source = self._source_
        if source is UNREAD:
            if meter.attempt.tracks:
                source = self._source_ = new_source(self, self._place_.document)
            else:
                source = self._place_
        if source.stamp is not meter.stamp:
            meter.reads.append(source)
            source.stamp = meter.stamp
        return self._data_

    def _walk_(self, items: Iterable[Any]) -> Iterator[Any]:
        """Hand over `items`, each charged to the attempt that asks for it."""
        meter = self._meter_
        stamp = self._source_.stamp
        for item in items:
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
            for feed in self._feeds_:
                feed.add(start, len(removed), len(values))
        return removed

    def _revert_(self, change: Splice) -> None:
        self._splice_(change.start, change.start + len(change.inserted), change.removed)

    def _net_(self, changes: list[Splice]) -> Marks:
        if self._source_ is UNREAD or not differs(self._data_, changes):
            return []
        return [(self._source_, self._place_.label)]

    def _touched_(self, change: Splice) -> list[Source]:
        return [] if self._source_ is UNREAD else [self._source_]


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
