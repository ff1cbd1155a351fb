"""Copying plain data in."""

from collections.abc import Iterable
from itertools import chain
from operator import is_
from typing import Any

from readbudget.errors import PatternError, UnstorableError
from readbudget.reactive.store.copying import plain_key
from readbudget.reactive.store.kinds import is_loaded_subclass, table_views, view_class
from readbudget.reactive.store.leaves import SCALARS, Opaque, is_code, is_value, same_leaf
from readbudget.reactive.store.nodes import Keyed, Node, is_indirect
from readbudget.reactive.store.numpy_values import python_scalar
from readbudget.reactive.store.refusals import Trail, path, unshareable, unstorable, unstorable_key
from readbudget.reactive.store.shapes import key_parts
from readbudget.reactive.store.views import View
from readbudget.reactive.tracking import Meter, Place


def store(meter: Meter, place: Place, value: Any) -> Any:
    """The stored form of a new cell's value or a computed's result, whose containers go at `place`."""
    kind = type(value)
    if kind in SCALARS or (issubclass(kind, Node) and value._meter_ is meter and not place.shared):
        return value
    if cls := _flat_view(value):
        return cls._from_(value, meter, place)
    return _Intake(meter, place, False).run(value)


def store_written(meter: Meter, place: Place, value: Any) -> Any:
    """As `store`, for a write. One plain container written twice in an attempt is stored once (`meter.copies`)."""
    if type(value) in SCALARS:
        return value
    if id(value) not in meter.copies and (cls := _flat_view(value)):
        node = cls._from_(value, meter, place)
        if not cls._whole_:
            meter.copies[id(value)] = value, node, cls._witness_(value)
        return node
    return _Intake(meter, place, True).run(value)


def _flat_view(value: Any) -> type[View] | None:
    """Only for speed: the view of a dict, list or tuple of scalars, which is stored as soon as it is copied."""
    kind = type(value)
    if kind is not dict and kind is not list and kind is not tuple:
        return None
    flat = SCALARS.issuperset(map(type, value)) and (kind is not dict or SCALARS.issuperset(map(type, value.values())))
    return view_class(kind) if flat else None


def store_key(meter: Meter, place: Place, key: Any) -> Any:
    """The stored form of a key or member that is written to the container at `place`. Its views pay for one hash."""
    if type(key) in SCALARS:
        return key
    hash(key)
    return _Intake(meter, place, False).admit_key(key, None)


def check_no_lost_writes(meter: Meter) -> None:
    """Raise PatternError if a container in `meter.copies` has changed since it was written."""
    for plain, node, before in meter.copies.values():
        now = node._witness_(plain)
        if len(now) != len(before) or not (all(map(is_, now, before)) or all(map(same_leaf, now, before))):
            raise PatternError(
                f"A plain {type(plain).__name__} was changed after it was written to `{node._place_.label}`. "
                "The write stored a copy, so that change would be lost. Finish the value before you write it, or "
                'write through the view: `rows.append(r); rows[-1]["x"] = 1`, `d.setdefault(k, []).append(x)`.'
            )


class _Intake:
    """One value on its way in, without recursion."""

    __slots__ = ("copies", "leaves", "meter", "nodes", "originals", "pending", "place", "written")

    def __init__(self, meter: Meter, place: Place, written: bool) -> None:
        self.meter = meter
        self.place = place
        self.written = written
        self.leaves = SCALARS  # grows by each class that turns out to need no work
        self.nodes: dict[int, View] = {}
        self.originals: list[Any] = []  # keeps the ids in `nodes` from being used again
        self.copies: dict[int, Any] = {}  # for `meter.copies`, if all goes well
        self.pending: list[tuple[View, Trail]] = []

    def run(self, value: Any) -> Any:
        stored = self.admit(value, self.place, None)
        pending = self.pending
        while pending:
            self.fill(*pending.pop())
        if self.copies:
            self.meter.copies.update(self.copies)
        return stored

    def admit(self, value: Any, place: Place, trail: Trail) -> Any:
        """The stored form of `value`. If that is a new node, its parts are left pending."""
        kind = type(value)
        if issubclass(kind, Node):
            return self.link(value, trail)
        if (node := self.nodes.get(id(value))) is not None:
            return node
        if self.written and id(value) in self.meter.copies:
            return self.link(self.meter.copies[id(value)][1], trail)
        cls = view_class(kind)
        if cls is None:
            if _is_numpy_scalar(value):
                return self.admit(python_scalar(value), place, trail)
            cls = table_views[0](kind)
            if cls is None:
                return self.leaf(value, trail)
        try:
            node = self.nodes[id(value)] = cls._from_(value, self.meter, place)
        except UnstorableError as error:
            raise UnstorableError(f"`{path(self.place, trail)}` cannot be stored: {error}") from None
        self.originals.append(value)
        if self.written and not cls._whole_:
            self.copies[id(value)] = value, node, cls._witness_(value)
        self.pending.append((node, trail))
        return node

    def link(self, node: Node, trail: Trail) -> Node:
        if node._meter_ is not self.meter:
            raise UnstorableError(
                f"`{path(self.place, trail)}` is a view from another runtime, and runtimes share nothing. "
                "Take `snapshot(v)` in a transaction of that runtime, and store the copy."
            )
        if self.place.shared and not node._shareable_():
            what = f"a link to local data (`{node._place_.label}`)"
            raise unshareable(what, path(self.place, trail), "Store a copy: `snapshot(v)`")
        return node

    def leaf(self, value: Any, trail: Trail) -> Any:
        kind = type(value)
        shared = self.place.shared
        if is_value(kind) or (is_code(kind) and not shared):
            self.leaves |= {kind}
            return value
        box = value if kind is Opaque else self.meter.boxes.get(id(value))
        if shared and (box or is_code(kind)):
            what = "an opaque object" if box else f"a function, cell or other code ({kind.__name__})"
            raise unshareable(what, path(self.place, trail), "Keep it in a local `cell`, and share a name for it")
        if box is None:
            raise unstorable(value, path(self.place, trail))
        self.meter.boxes[id(box.content)] = box
        return box

    def admit_key(self, key: Any, trail: Trail) -> Any:
        """Keys are stored plain, so they must be beyond change."""
        kind = type(key)
        if kind in self.leaves:
            return key
        if kind is tuple:
            flat = self.leaves.issuperset(map(type, key))
            return key if flat else tuple([self.admit_key(part, trail) for part in key])
        if _is_numpy_scalar(key):
            return self.admit_key(self.admit(key, self.place, trail), trail)
        if is_value(kind) or is_code(kind):
            return self.leaf(key, trail)
        key = plain_key(key)
        parts = None if issubclass(type(key), Node) else key_parts(key)
        if parts is None:
            raise unstorable_key(key, path(self.place, trail))
        for part in parts:
            self.admit_key(part, trail)
        return key

    def fill(self, node: View, trail: Trail) -> None:
        """Replace the parts of a new node by their stored forms."""
        data, place = node._data_, node._place_
        entries: Iterable[tuple[Any, Any]]
        if issubclass(type(node), Keyed):
            is_set = not node._ordered_  # type: ignore[attr-defined]
            if not self.leaves.issuperset(map(type, data)):
                keys = [self.admit_key(key, trail) for key in data]
                values = keys if is_set else list(data.values())
                data.clear()
                data.update(zip(keys, values, strict=True))
            if is_set or self.leaves.issuperset(map(type, data.values())):
                return
            entries = data.items()
        else:
            kinds = set(map(type, data))
            if kinds <= self.leaves or (kinds == {dict} and self.fill_flat_rows(node)):
                return
            entries = enumerate(data)
        for key, value in entries:
            if type(value) not in self.leaves:
                stored = data[key] = self.admit(value, place.child(key), (trail, node, key))
                if is_indirect(place, stored):
                    node._indirect_ = True

    def fill_flat_rows(self, node: View) -> bool:
        """Only for speed: a list of dicts that hold nothing but leaves is checked and copied in bulk."""
        rows, nodes = node._data_, self.nodes
        if len(rows) < 8 or (self.written and not node._owns_rows_):
            return False
        kinds = set(map(type, chain.from_iterable(map(dict.values, rows))))
        kinds.update(map(type, chain.from_iterable(rows)))
        if not all(is_value(kind) and not is_loaded_subclass(kind, "numpy", "generic") for kind in kinds - self.leaves):
            return False
        cls: Any = view_class(dict)
        create, meter, place = cls._create_, self.meter, node._place_.child()
        if node._owns_rows_:
            made = [create(row, meter, place) for row in rows]
        else:
            ids = list(map(id, rows))
            if len(set(ids)) < len(ids) or not nodes.keys().isdisjoint(ids):
                return False
            made = [create(row.copy(), meter, place) for row in rows]
            nodes.update(zip(ids, made, strict=True))
            self.originals += rows
        rows[:] = made
        return True


def _is_numpy_scalar(value: Any) -> bool:
    """Its own scalars, and arrays of no dimensions, that Python has a type for."""
    kind = type(value)
    return is_loaded_subclass(kind, "numpy", "generic", "ndarray") and value.ndim == 0
