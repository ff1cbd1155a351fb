"""Copying plain data in."""

from operator import is_
from typing import Any

from readbudget.errors import PatternError, UnstorableError
from readbudget.store.kinds import view_class
from readbudget.store.leaves import SCALARS, Opaque, is_code, is_value, same_leaf
from readbudget.store.nodes import Keyed, Node, is_indirect
from readbudget.store.snapshot import plain_key
from readbudget.store.views import View
from readbudget.tracking import Meter, Place

Trail = tuple[Any, Any, Any] | None
"""How a value was reached: the trail of its container, that container, and its key there."""


def store(meter: Meter, place: Place, value: Any) -> Any:
    """The stored form of a new cell's value or a computed's result, whose containers go at `place`."""
    return value if type(value) in SCALARS else _Intake(meter, place, written=False).run(value)


def store_written(meter: Meter, place: Place, value: Any) -> Any:
    """As `store`, for a write. One plain container written twice in an attempt is stored once (`meter.copies`)."""
    return value if type(value) in SCALARS else _Intake(meter, place, written=True).run(value)


def store_key(meter: Meter, place: Place, key: Any) -> Any:
    """The stored form of a key or member that is written to the container at `place`."""
    if type(key) in SCALARS:
        return key
    hash(key)
    return plain_key(key)


def check_no_lost_writes(meter: Meter) -> None:
    """Raise PatternError if a container in `meter.copies` has changed since it was written."""
    for plain, node, before in meter.copies.values():
        now = node._witness_(plain)
        if len(now) != len(before) or not (all(map(is_, now, before)) or all(map(same_leaf, now, before))):
            raise PatternError(
                f"A {type(plain).__name__} was changed after it was written to `{node._place_.label}`. "
                "The write stored a copy, so that change would be lost. Finish the value before you write it, or "
                'write through the view: `rows.append(r); rows[-1]["x"] = 1`, `d.setdefault(k, []).append(x)`.'
            )


class _Intake:
    """One value on its way in, without recursion."""

    __slots__ = ("copies", "leaves", "meter", "nodes", "originals", "pending", "place", "written")

    def __init__(self, meter: Meter, place: Place, *, written: bool) -> None:
        self.meter = meter
        self.place = place
        self.written = written
        self.leaves = set(SCALARS)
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
        kind = type(value)
        if issubclass(kind, Node):
            return value
        if (node := self.nodes.get(id(value))) is not None:
            return node
        if self.written and id(value) in self.meter.copies:
            return self.meter.copies[id(value)][1]
        if cls := view_class(kind):
            node = self.nodes[id(value)] = cls._from_(value, self.meter, place)
            self.originals.append(value)
            if self.written and not cls._whole_:
                self.copies[id(value)] = value, node, cls._witness_(value)
            self.pending.append((node, trail))
            return node
        if is_value(kind) or is_code(kind):
            self.leaves.add(kind)
            return value
        if kind is Opaque:
            self.meter.boxes[id(value.content)] = value
            return value
        if (box := self.meter.boxes.get(id(value))) is not None:
            return box
        raise UnstorableError(f"A {kind.__name__} at `{place.label}` cannot be stored. Use `opaque(obj)`.")

    def fill(self, node: View, trail: Trail) -> None:
        data, place, leaves = node._data_, node._place_, self.leaves
        keyed = issubclass(type(node), Keyed)
        if keyed and not leaves.issuperset(map(type, data)):
            data = node._data_ = {plain_key(key): value for key, value in data.items()}
        if leaves.issuperset(map(type, data.values() if keyed else data)):
            return
        for key, value in list(data.items() if keyed else enumerate(data)):
            if type(value) not in leaves:
                stored = data[key] = self.admit(value, place.child(key), (trail, node, key))
                if is_indirect(place, stored):
                    node._indirect_ = True
