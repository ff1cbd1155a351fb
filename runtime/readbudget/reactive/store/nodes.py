"""Stored containers, with the reads and writes that every view is built from.

A stored node is its own view. Its members are named `_like_this_`, so that they cannot collide with a user's fields,
and no code outside this package uses them.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, ClassVar, Self

from readbudget.reactive.store.changes import Assignment, Marks, Splice, differs
from readbudget.reactive.store.feeds import Feed, Finder
from readbudget.reactive.store.leaves import SCALARS, Box, is_value, same_leaf
from readbudget.reactive.store.scans import UNKNOWN, SourceTable, new_source, sources_of
from readbudget.reactive.store.writing import check_writable
from readbudget.reactive.tracking import Meter, Place, Source

KEYS = object()
"""Stands for a list's elements, or for which keys a dict has, and for their order."""

VALUES = object()
"""Stands for the value of every key that a dict has, for a run that has walked through them all (`walks.py`)."""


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
    def _create_(cls, data: object, meter: Meter, place: Place) -> Self:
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
                key = source_key(key)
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

    def _each_(self, values: Iterable[object]) -> Iterable[Any]:
        """The argument of a write, which may never end. Each of its values counts as a write."""
        for value in values:
            check_writable(self._meter_, self._place_)
            yield value

    def _hand_(self, value: object) -> Any:
        return hand(self._meter_, self._place_, value)


class PartOfDict:
    """The keys, values or items of a stored dict."""

    __slots__ = ("_dict_",)

    _dict_: Any  # a DictView
    _name_: str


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


def source_key(key: Hashable) -> Hashable:
    # A key that could equal a view is wrapped, so that looking a view up in `_sources_` costs its hash and no more.
    kind: type = type(key)
    return key if key is KEYS or key is VALUES or kind in SCALARS or is_value(kind) else (KEYS, key)


def key_of_source(key: Hashable) -> Hashable:
    return key[1] if type(key) is tuple else key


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
        if values and not self._indirect_ and not SCALARS.issuperset(map(type, values)):
            for value in values:
                if is_indirect(self._place_, value):
                    self._indirect_ = True
                    break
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
        self.indirect = type(value) not in SCALARS and is_indirect(document, value)

    def put(self, value: object) -> None:
        self.meter.unpublished.append(Assignment(self, None, self.value, value))
        self.value = value
        self.indirect = type(value) not in SCALARS and is_indirect(self.document, value)

    def _revert_(self, change: Assignment) -> None:
        self.put(change.old)

    def _net_(self, changes: list[Assignment]) -> Marks:
        return [] if self.observers is None or same_leaf(changes[0].old, self.value) else [(self, self.document.label)]

    def _touched_(self, change: Assignment) -> list[Source]:
        return [self]
