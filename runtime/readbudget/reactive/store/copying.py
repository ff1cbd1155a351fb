"""Copying stored data out."""

from collections.abc import Iterable, MappingView
from typing import Any, TypeVar, cast

from readbudget.interpreter.memory import referents
from readbudget.reactive.store.keyed_nodes import Keyed
from readbudget.reactive.store.kinds import view_class
from readbudget.reactive.store.leaves import SCALARS, Box, Opaque
from readbudget.reactive.store.nodes import Node, PartOfDict, is_node
from readbudget.reactive.store.tables import copy_table, is_table, nested
from readbudget.reactive.store.views import View

T = TypeVar("T")

_PLAIN = frozenset({dict, list, tuple})  # only for speed


def snapshot(value: T) -> T:
    """A plain deep copy of a view, or of plain data that holds views. It costs 1 for each stored element or field."""
    return cast(T, value if type(value) in SCALARS else _Copier(counted=True).copy(value))


def peek(value: object) -> Any:
    """As `snapshot`, but free, and with no need of a transaction. Never hand its result to code under measure."""
    return value if type(value) in SCALARS else _Copier(counted=False).copy(value)


def held_in(containers: Iterable[Any]) -> list[Any]:
    """What these plain containers hold directly. A dict's keys may be left out if they are all text."""
    # Python 3.13.0 shows nothing in the dict of an object's attributes, but it does in a copy.
    return referents(*[each.copy() if type(each) is dict else each for each in containers])


def without_views(value: object) -> Any:
    """`value` itself if it holds no view at any depth, and otherwise its snapshot."""
    level = [value]
    seen: set[int] = set()
    while level:
        kinds = set(map(type, level)) - SCALARS
        if any(issubclass(kind, Node | PartOfDict) for kind in kinds):
            return snapshot(value)
        tables, containers = set(filter(is_table, kinds)), set(filter(view_class, kinds))
        fresh = {id(item): item for item in level if type(item) in containers and id(item) not in seen}
        seen.update(fresh)
        arrays = [array for item in level if type(item) in tables for array in nested(item)] if tables else []
        level = [*held_in(fresh.values()), *(element for array in arrays for element in array.flat)]
    return value


def plain_key(key: Any) -> Any:
    """`key` with its views replaced by plain values, for free. A struct that is hashed by identity stays itself."""
    kind: Any = type(key)
    if kind in SCALARS:
        return key
    if kind is tuple:
        return key if SCALARS.issuperset(map(type, key)) else tuple(map(plain_key, key))
    original = getattr(kind, "_plain_", kind)
    if original.__hash__ is None or original.__hash__ is object.__hash__:
        return key
    return peek(key) if is_node(key) or view_class(kind) else key


class _Copier:
    """One deep copy, made without recursion, in which shared and cyclic references keep their shape."""

    def __init__(self, *, counted: bool) -> None:
        self.counted = counted
        self.leaves = set(SCALARS)
        self.made: dict[int, Any] = {}
        self.unfilled: dict[int, tuple[View, Any]] = {}
        self.seen: dict[int, object] = {}  # also keeps each id from being used again

    def copy(self, value: object) -> Any:
        pending = [value]
        while pending:
            item = pending.pop()
            if type(item) not in self.leaves and id(item) not in self.seen:
                self.seen[id(item)] = item
                pending += self.open(item)
        # A cycle passes through a mutable container, so those that are made whole can be made first.
        for key in [key for key, (view, _) in self.unfilled.items() if view._whole_]:
            self.make_whole(key)
        for key in list(self.unfilled):
            self.fill(key)
        return self.made.get(id(value), value)

    def open(self, item: Any) -> Iterable[Any]:
        """Begin the copy of `item`. Returns what it holds, if any of that needs copying."""
        kind: Any = type(item)
        if issubclass(kind, Box):
            self.made[id(item)] = item.copy()
            return ()
        inner: list[Any] = []
        source = item
        if kind not in _PLAIN and not is_node(item) and issubclass(kind, MappingView):  # `v.values()` becomes a list
            free = not self.counted and issubclass(kind, PartOfDict)
            kind, source = list, list(getattr(item._dict_._data_, item._name_)() if free else item)
        if is_node(item):
            view = item
            parts = view._take_() if self.counted else view._data_
            if self.counted and view._indirect_:  # an opaque list, once handed over, looks like any list
                boxes = (box for box in _values(view._data_) if type(box) is Opaque)
                self.seen.update((id(box.content), box.content) for box in boxes)
        elif cls := view_class(kind):
            view = cls._around_(source)
            parts = view._data_
            if issubclass(cls, Keyed) and not SCALARS.issuperset(map(type, parts)):
                if self.counted:
                    for key in parts:
                        hash(key)
                parts = {plain_key(key): part for key, part in parts.items()}
                inner += filter(is_node, parts)
        elif is_table(kind):
            self.made[id(item)] = copy_table(item, snapshot if self.counted else peek)
            return ()
        else:
            self.leaves.add(kind)
            return ()
        blank = view._blank_()
        if not inner and self.leaves.issuperset(map(type, _values(parts))):
            self.made[id(item)] = view._fill_(blank, parts)
            return ()
        self.made[id(item)] = blank
        self.unfilled[id(item)] = view, parts
        return [*inner, *_values(parts)]

    def make_whole(self, first: int) -> None:
        unfilled, stack = self.unfilled, [first]
        while stack:
            if stack[-1] not in unfilled:
                stack.pop()
                continue
            ids = map(id, _values(unfilled[stack[-1]][1]))
            if needed := [key for key in ids if key in unfilled and unfilled[key][0]._whole_]:
                stack += needed
            else:
                self.fill(stack.pop())

    def fill(self, key: int) -> None:
        view, parts = self.unfilled.pop(key)
        made = self.made.get
        if isinstance(parts, dict):
            parts = {made(id(name)) if is_node(name) else name: made(id(part), part) for name, part in parts.items()}
        else:
            parts = [made(id(part), part) for part in parts]
        self.made[key] = view._fill_(self.made[key], parts)


def _values(parts: object) -> Iterable[Any]:
    return parts.values() if isinstance(parts, dict) else cast(Iterable[Any], parts)
