"""The node of a dict, set or struct, and how it keeps the order of its keys through an undo."""

import itertools
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar, Self, cast

from readbudget.reactive.store.changes import Assignment, Marks, Position
from readbudget.reactive.store.leaves import ABSENT, SCALARS, same_leaf
from readbudget.reactive.store.nodes import KEYS, VALUES, Node, is_indirect, source_key
from readbudget.reactive.store.scans import sources_of
from readbudget.reactive.tracking import Meter, Place, Source

_ranks = itertools.count(1)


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

    def _put_(self, key: Hashable, value: object, *, front: bool = False) -> None:
        """Set `key` to a stored value, or delete it with ABSENT. With `front`, an OrderedDict's new key goes first."""
        self._place_key_(key, value, (-next(_ranks), key) if front else None)
        if front:
            cast(OrderedDict[Any, Any], self._data_).move_to_end(key, last=False)

    def _ranked_(self) -> dict[Any, Position]:
        if self._order_ is None:
            self._order_ = {stored: (next(_ranks), stored) for stored in self._data_}
        return self._order_

    def _place_key_(self, key: Hashable, value: object, position: Position | None) -> None:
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
        before = {}
        for change in reversed(changes):
            before[change.key] = change.old
        marks = []
        keys_changed = False
        for key, old in before.items():
            new = data.get(key, ABSENT)
            if not same_leaf(old, new):
                keys_changed = keys_changed or old is ABSENT or new is ABSENT or not self._ordered_
                for source in self._sources_of_(key, old):
                    marks.append((source, self._place_.child(key if self._ordered_ else None).label))
        found = sources_of(sources, KEYS) if keys_changed or self._order_ else ()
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
        found = self._sources_of_(change.key, change.old)
        return found + sources_of(self._sources_, KEYS) if (change.old is ABSENT) != (change.new is ABSENT) else found

    def _sources_of_(self, key: Hashable, old: object) -> list[Source]:
        """All that stands for the value of `key`, which was `old`."""
        found = sources_of(self._sources_, source_key(key))
        return found if old is ABSENT else found + sources_of(self._sources_, VALUES)
