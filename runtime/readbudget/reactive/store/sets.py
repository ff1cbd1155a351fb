"""Views of sets and frozensets."""

import enum
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableSet, Set, Sized
from typing import Any, Self

from readbudget.reactive.store.changes import Position
from readbudget.reactive.store.copying import plain_key
from readbudget.reactive.store.intake import store_key
from readbudget.reactive.store.keyed import KeyedView, lookup_key
from readbudget.reactive.store.kinds import builtin_view
from readbudget.reactive.store.leaves import ABSENT, SCALARS, is_value
from readbudget.reactive.store.nodes import KEYS
from readbudget.reactive.store.set_reads import SetReads, is_stored, operands
from readbudget.reactive.store.shapes import key_parts
from readbudget.reactive.store.views import define
from readbudget.reactive.tracking import Meter, Place

_SETS: tuple[type, ...] = (set, frozenset, type({}.keys()), type({}.items()))


def rank(member: Any) -> tuple[Any, ...]:
    """Sorts members of any types together, by nothing but their values: numbers, then text, then the rest."""
    kind: Any = type(member)
    if issubclass(kind, enum.Enum):
        return 4, kind.__qualname__, str(member.name), repr(member)
    if issubclass(kind, int | float) and member == member:
        return 0, member
    if issubclass(kind, str):
        return 1, member
    if is_value(kind):
        return 3, kind.__qualname__, str(member), repr(member)
    parts = key_parts(member)
    if parts is None:  # code
        line = getattr(getattr(member, "__code__", None), "co_firstlineno", 0)
        return 5, kind.__qualname__, str(getattr(member, "__qualname__", None) or getattr(member, "name", "")), line
    ranks = list(map(rank, parts))
    return 2, "" if issubclass(kind, tuple) else kind.__qualname__, sorted(ranks) if kind is frozenset else ranks


def _entry(member: object) -> tuple[Any, int, Any]:
    return rank(member), id(member), member


class _SetView(SetReads, KeyedView):
    """The reads that sets and frozensets share."""

    __slots__ = ("_sorted_", "_version_")

    _ordered_ = False
    copy = SetReads._all_
    _sorted_: Any  # each member's `_entry`, in order; None until it is first needed
    _version_: int  # rises whenever `_sorted_` changes

    @classmethod
    def _create_(cls, data: object, meter: Meter, place: Place) -> Self:
        node = super()._create_(data, meter, place)
        node._sorted_ = None
        node._version_ = 0
        return node

    @classmethod
    def _parts_(cls, plain: Any) -> dict[Any, Any]:
        members = plain if SCALARS.issuperset(map(type, plain)) else map(plain_key, plain)
        return {member: member for member in members}

    @classmethod
    def _witness_(cls, plain: Any) -> list[Any]:
        return sorted(plain, key=id)

    def _take_(self) -> dict[Any, Any]:
        data = self._read_key_(KEYS)
        self._meter_.accesses += len(data)
        return dict(data)

    def _members_(self) -> KeyedView:
        return self

    def _accepts_(self, other: object, *, comparing: bool) -> bool:
        return isinstance(other, _SETS)

    def _as_plain_(self, members: Iterable[object]) -> Any:
        return self._plain_(members)

    def _place_key_(self, key: Hashable, value: object, position: Position | None) -> None:
        old = self._data_.get(key, ABSENT)
        if old is not ABSENT and value is not ABSENT:
            value = old  # a set keeps the member that it has
        elif old is not value and self._sorted_ is not None:
            self._version_ += 1
            if type(self._sorted_) is list:
                from sortedcontainers import SortedList

                self._sorted_ = SortedList(self._sorted_)
            if value is ABSENT:
                self._sorted_.remove(_entry(old))
            else:
                self._sorted_.add(_entry(value))
        super()._place_key_(key, value, position)

    def _in_order_(self) -> Iterator[Any]:
        """The members, for free."""
        if self._sorted_ is None:
            self._sorted_ = sorted(map(_entry, self._data_))
        return self._follow_(len(self._data_))

    def _follow_(self, size: int) -> Iterator[Any]:
        # As with a real set, it is an error to change the size under an iterator, but not to change it and back.
        last, version = None, None
        while True:
            if len(self._data_) != size:
                raise RuntimeError("Set changed size during iteration")
            if version != self._version_:
                version = self._version_
                entries = iter(self._sorted_) if last is None else self._sorted_.irange(last, inclusive=(False, True))
            last = next(entries, None)
            if last is None:
                return
            yield last[2]

    def _show_(self) -> str:
        inside = ", ".join(map(repr, self))
        if self._plain_ is set and inside:
            return f"{{{inside}}}"
        return f"{self._plain_.__name__}({{{inside}}})" if inside else f"{self._plain_.__name__}()"

    def __len__(self) -> int:
        return len(self._read_key_(KEYS))

    def __iter__(self) -> Iterator[Any]:
        self._read_key_(KEYS)
        return self._walk_keys_(self._in_order_())

    def __contains__(self, member: object) -> bool:
        return self._has_(member if type(member) in SCALARS else _findable(member))

    def issubset(self, other: Iterable[object], /) -> bool:
        mine, theirs = operands("sub", self, _sized(other))
        return bool(mine.issubset(theirs))

    def issuperset(self, other: Iterable[object], /) -> bool:
        theirs, mine = operands("sub", _sized(other), self)
        return bool(mine.issuperset(theirs))

    def symmetric_difference(self, other: Iterable[object], /) -> Any:
        return self._all_().symmetric_difference(other)


def _findable(member: object) -> Any:
    """A set can be looked for in a set, as the frozenset that equals it."""
    return frozenset(member) if isinstance(member, set) else member


def _sized(members: Any) -> Any:
    """A stored set, or else something plain that can be gone through twice for free."""
    return members if is_stored(members) or type(members) in (set, frozenset) else list(members)


def _fold(name: str) -> Callable[..., Any]:
    operation = {"union": "or", "intersection": "and", "difference": "sub"}[name]

    def method(self: _SetView, *others: Iterable[object]) -> Any:
        result: Any = self
        for other in others:
            result, theirs = operands(operation, result, _sized(other))
            result = getattr(result, name)(theirs)
        return result if others else self.copy()

    return method


define(_SetView, ("union", "intersection", "difference"), _fold)


@builtin_view
class FrozenSetView(_SetView):
    __slots__ = ()

    _plain_ = frozenset
    _whole_ = True

    def _fill_(self, blank: Any, parts: Any) -> Any:
        return frozenset(parts)

    def __hash__(self) -> int:
        return hash(self._all_())


@builtin_view
class SetView(_SetView):
    __slots__ = ()

    __hash__ = None  # type: ignore[assignment]
    _plain_ = set
    clear = KeyedView._clear_

    def add(self, member: object, /) -> None:
        self._writing_()
        member = store_key(self._meter_, self._place_, member)
        self._put_(member, member)

    def discard(self, member: object, /) -> None:
        self._writing_()
        self._put_(lookup_key(_findable(member)), ABSENT)

    def remove(self, member: object, /) -> None:
        self._writing_()
        self._delete_(_findable(member))

    def pop(self) -> Any:
        self._writing_()
        for member in self:
            self._put_(member, ABSENT)
            return member
        self._meter_.accesses += 1
        raise KeyError("pop from an empty set")

    def update(self, *others: Iterable[object]) -> None:
        self._writing_()
        for other in others:
            for member in other:
                self.add(member)

    def difference_update(self, *others: Iterable[object]) -> None:
        self._writing_()
        for other in others:
            for member in list(self._each_(other)):
                self._put_(lookup_key(member), ABSENT)

    def intersection_update(self, *others: Iterable[object]) -> None:
        data = self._writing_()
        members = self._all_()
        for other in (each if isinstance(each, Sized) else self._each_(each) for each in others):
            other = _sized(other)
            members.intersection_update(operands("sub", members, other)[1])
        for member in [member for member in data if member not in members]:
            self._put_(member, ABSENT)

    def symmetric_difference_update(self, other: Iterable[object], /) -> None:
        self._writing_()
        for member in dict.fromkeys([store_key(self._meter_, self._place_, member) for member in self._each_(other)]):
            self._put_(member, ABSENT if member in self._read_key_(member) else member)


def _in_place(name: str) -> Callable[[SetView, Any], Any]:
    prefix = {
        "__ior__": "",
        "__iand__": "intersection_",
        "__isub__": "difference_",
        "__ixor__": "symmetric_difference_",
    }

    def method(self: SetView, other: object) -> Any:
        if not isinstance(other, set | frozenset):
            return NotImplemented
        getattr(self, f"{prefix[name]}update")(other)
        return self

    return method


define(SetView, ("__ior__", "__iand__", "__isub__", "__ixor__"), _in_place)

Set.register(FrozenSetView)
MutableSet.register(SetView)
