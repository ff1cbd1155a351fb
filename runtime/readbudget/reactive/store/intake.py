"""Copying plain data in."""

from typing import Any

from readbudget.errors import UnstorableError
from readbudget.reactive.store.copying import plain_key
from readbudget.reactive.store.keyed_nodes import Keyed
from readbudget.reactive.store.kinds import builtin_views, view_class
from readbudget.reactive.store.leaves import SCALARS, Handle, Opaque, is_code, is_value
from readbudget.reactive.store.loans import Loan, Table
from readbudget.reactive.store.nodes import Node, Root, is_indirect
from readbudget.reactive.store.originals import watch_unchanged
from readbudget.reactive.store.refusals import Trail, path, unshareable, unstorable, unstorable_key
from readbudget.reactive.store.shapes import key_parts
from readbudget.reactive.store.tables import is_numpy_scalar, is_table, nested, python_scalar
from readbudget.reactive.store.trees import MANY_ELEMENTS, MANY_KEYS, fill_tree, levels_of_tree
from readbudget.reactive.store.views import View
from readbudget.reactive.store.writing import CONTAINER, charge
from readbudget.reactive.tracking import Copy, Meter, Place


def store(meter: Meter, place: Place, value: Any) -> Any:
    """The stored form of a value, such as a computed's result, whose containers go at `place`."""
    kind = type(value)
    if kind in SCALARS or (issubclass(kind, Node) and value._meter_ is meter and not place.shared):
        return value
    if issubclass(kind, Handle) and not (place.shared or meter.has_boxes):  # only for speed: UI is the usual result
        return value
    node = _flat_node(meter, place, value)
    return _Intake(meter, place, False).run(value) if node is None else node


_CHANGED_AFTER_CELL = (
    "A plain {kind} was changed after the cell `{label}` was made from it. The cell stored a copy, so that change "
    "would be lost. Finish the value first, or change it through `.get()`."
)


def new_root(meter: Meter, document: Place, value: object) -> Root:
    """The root of a new local cell, watched as by `watch_initial`."""
    if type(value) in SCALARS:
        return Root(meter, document, value)
    if (node := _flat_node(meter, document, value)) is None:
        root = Root(meter, document, _Intake(meter, document, False).run(value))
        watch_initial(root, value)
        return root
    if type(value) is not tuple:
        watch_unchanged(meter, value, _CHANGED_AFTER_CELL, document, node._data_)
    return Root(meter, document, node)


def watch_initial(root: Root, value: object) -> None:
    """The attempt that has made a cell from `value` must leave that, though not what it holds, as it is."""
    stored, place = root.value, root.document
    if issubclass(type(stored), Node):
        if not issubclass(type(value), Node):
            watch_unchanged(root.meter, value, _CHANGED_AFTER_CELL, place)
    elif type(stored) is Table and is_table(type(value)):
        # A shared cell may have been set since another participant made it.
        Loan(Table(value) if place.shared else stored, value, root.meter, place, lent=False)


def store_written(meter: Meter, place: Place, value: Any) -> Any:
    """As `store`, for a write. One plain container written twice in an attempt is stored once (`meter.copies`)."""
    if type(value) in SCALARS:
        return value
    if id(value) not in meter.copies and (node := _flat_node(meter, place, value)) is not None:
        charge(meter, CONTAINER + len(value))
        if not node._whole_:
            meter.copies[id(value)] = Copy(value, node, node._witness_(value))
        return node
    return _Intake(meter, place, True).run(value)


def _flat_node(meter: Meter, place: Place, value: Any) -> View | None:
    """Only for speed: a dict, list or tuple of scalars is stored as soon as it is copied."""
    kind = type(value)
    if (kind is not dict and kind is not list and kind is not tuple) or (meter.has_boxes and id(value) in meter.boxes):
        return None
    if not SCALARS.issuperset(map(type, value)) or (kind is dict and not SCALARS.issuperset(map(type, value.values()))):
        return None
    return builtin_views[kind]._create_(value.copy() if kind is dict else list(value), meter, place)


def store_key(meter: Meter, place: Place, key: object) -> Any:
    """The stored form of a key or member that is written to the container at `place`. Its views pay for one hash."""
    if type(key) in SCALARS:
        return key
    hash(key)
    return _Intake(meter, place, False).admit_key(key, None)


class _Intake:
    """One value on its way in, without recursion."""

    __slots__ = ("copies", "leaves", "meter", "nodes", "originals", "pending", "place", "size", "written")

    def __init__(self, meter: Meter, place: Place, written: bool) -> None:
        self.meter = meter
        self.place = place
        self.written = written
        self.size = 0  # of a write, towards the cap
        self.leaves = SCALARS  # grows by each class that turns out to need no work
        self.nodes: dict[int, View] = {}
        self.originals: list[object] = []  # keeps the ids in `nodes` from being used again
        self.copies: dict[int, Copy] = {}  # for `meter.copies`, if all goes well
        self.pending: list[tuple[View, Trail]] = []

    def run(self, value: object) -> Any:
        stored = self.admit(value, self.place, None)
        pending = self.pending
        while pending:
            self.fill(*pending.pop())
        if self.written:
            self.meter.copies.update(self.copies)
            charge(self.meter, self.size)
        return stored

    def admit(self, value: Any, place: Place, trail: Trail) -> Any:
        """The stored form of `value`. If that is a new node, its parts are left pending."""
        kind = type(value)
        if issubclass(kind, Node):
            return self.link(value, trail)
        if (node := self.nodes.get(id(value))) is not None:
            return node
        if self.written and id(value) in self.meter.copies:
            return self.link(self.meter.copies[id(value)].node, trail)
        if self.meter.has_boxes and (box := self.meter.boxes.get(id(value))):
            return self.leaf(box, trail)
        cls = view_class(kind)
        if cls is None:
            if is_numpy_scalar(value):
                return self.admit(python_scalar(value), place, trail)
            return self.table(value, place, trail) if is_table(kind) else self.leaf(value, trail)
        try:
            node = self.nodes[id(value)] = cls._from_(value, self.meter, place)
        except UnstorableError as error:
            raise UnstorableError(f"`{path(self.place, trail)}` cannot be stored: {error}") from None
        self.originals.append(value)
        if self.written:
            self.size += CONTAINER + len(node._data_)
            if not cls._whole_:
                self.copies[id(value)] = Copy(value, node, cls._witness_(value))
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
        if kind is Table:
            return value
        if shared and (kind is Opaque or is_code(kind)):
            what = "an opaque object" if kind is Opaque else f"a function, cell or other code ({kind.__name__})"
            raise unshareable(what, path(self.place, trail), "Keep it in a local `cell`, and share a name for it")
        if kind is not Opaque:
            raise unstorable(value, path(self.place, trail))
        if not (view_class(type(value.content)) or is_table(type(value.content))):
            self.meter.remember(value)  # one that could be stored is opaque only when it has been read from its box
        return value

    def table(self, value: Any, place: Place, trail: Trail) -> Table:
        for array in nested(value):  # only to refuse what could not be copied
            _Intake(self.meter, Place(path(self.place, trail), writable=False), False).run(list(array.flat))
        table = Table(value)
        if self.written:
            self.size += CONTAINER + value.size
            Loan(table, value, self.meter, place, lent=False)
        return table

    def admit_key(self, key: Any, trail: Trail) -> Any:
        """Keys are stored plain, so they must be beyond change."""
        kind = type(key)
        if kind in self.leaves:
            return key
        if kind is tuple:
            flat = self.leaves.issuperset(map(type, key))
            return key if flat else tuple([self.admit_key(part, trail) for part in key])
        if is_numpy_scalar(key):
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
        if keyed := issubclass(type(node), Keyed):
            is_set = not node._ordered_  # type: ignore[attr-defined]
            if not self.leaves.issuperset(map(type, data)):
                keys = [self.admit_key(key, trail) for key in data]
                values = keys if is_set else list(data.values())
                data.clear()
                data.update(zip(keys, values, strict=True))
            if is_set:
                return
        parts = data.values() if keyed else data
        kinds = set(map(type, parts))
        if kinds <= self.leaves:
            return
        may_be_tree = len(data) >= (MANY_KEYS if keyed else MANY_ELEMENTS) and not self.written
        if may_be_tree and (levels := levels_of_tree(parts, kinds, self.leaves, self.any_stored)):
            return self.take_tree(node, levels)
        for key, value in data.items() if keyed else enumerate(data):
            if type(value) not in self.leaves:
                stored = data[key] = self.admit(value, place.child(key), (trail, node, key))
                if is_indirect(place, stored):
                    node._indirect_ = True

    def any_stored(self, ids: set[int]) -> bool:
        meter = self.meter
        return not self.nodes.keys().isdisjoint(ids) or (meter.has_boxes and any(map(meter.boxes.__contains__, ids)))

    def take_tree(self, node: View, levels: int) -> None:
        for originals, nodes in fill_tree(node, levels):
            if self.pending:  # something else may yet refer to one of them
                self.nodes.update(zip(map(id, originals), nodes, strict=True))
                self.originals += originals
