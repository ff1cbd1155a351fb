"""Views of lists and tuples."""

import copy
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from typing import Any, Self, SupportsIndex

from readbudget.interpreter.operands import called_in_place
from readbudget.reactive.store.changes import Splice
from readbudget.reactive.store.foreign import refuse_as_index
from readbudget.reactive.store.intake import store_written
from readbudget.reactive.store.kinds import builtin_view
from readbudget.reactive.store.leaves import SCALARS
from readbudget.reactive.store.nodes import Indexed, is_node
from readbudget.reactive.store.views import View, define, shallow
from readbudget.reactive.store.walks import LONG, may_walk_in_bulk, walk_in_bulk
from readbudget.reactive.store.writing import charge, check_writable


class SequenceView(View, Indexed):
    """The reads that lists, tuples and deques share."""

    __slots__ = ()

    _family_: Any  # what it can be compared with and added to

    def __iter__(self) -> Iterator[Any]:
        if len(self._data_) >= LONG and type(self._data_) is list and may_walk_in_bulk(self):
            return walk_in_bulk(self)
        return self._walk_()

    @classmethod
    def _parts_(cls, plain: Any) -> list[Any]:
        return list(plain)

    def _fill_(self, blank: Any, parts: Any) -> Any:
        blank.extend(parts)
        return blank

    def _take_(self) -> list[Any]:
        return self._hand_all_(list(self._read_()))

    def _hand_all_(self, values: list[Any]) -> list[Any]:
        self._meter_.accesses += len(values)
        return list(map(self._hand_, values)) if self._indirect_ else values

    def __len__(self) -> int:
        return len(self._read_())

    def __reversed__(self) -> Iterator[Any]:
        return self._walk_(reversed(self._read_()))

    def __getitem__(self, index: Any) -> Any:
        data = self._read_()
        if type(index) is slice:
            return self._slice_(data, index)
        self._meter_.accesses += 1
        try:
            value = data[index]
        except (IndexError, TypeError) as error:
            raise self._bad_index_(error) from None
        return self._hand_(value) if self._indirect_ else value

    def _slice_(self, data: list[Any], index: slice) -> Any:
        return self._family_(self._hand_all_(data[index]))

    def _bad_index_(self, error: Exception) -> Exception:
        return type(error)(str(error).replace("list", self._family_.__name__, 1))

    def __contains__(self, value: object) -> bool:
        return value in iter(self)

    def count(self, value: object, /) -> int:
        return operator.countOf(iter(self), value)

    def index(self, value: object, start: SupportsIndex = 0, stop: SupportsIndex = sys.maxsize, /) -> int:
        found = self._find_(value, operator.index(start), operator.index(stop))
        if found is None:
            # Unlike the original's, this message does not read a view in order to show it.
            shown = repr(value) if type(value) in SCALARS else "the value"
            name = self._family_.__name__
            raise ValueError("tuple.index(x): x not in tuple" if name == "tuple" else f"{shown} is not in {name}")
        return found

    def _find_(self, value: object, start: int = 0, stop: int = sys.maxsize) -> int | None:
        data = self._read_()
        positions = range(len(data))[start:stop]
        items = map(data.__getitem__, positions) if start or stop < len(data) else iter(data)
        for position, item in zip(positions, self._walk_(items), strict=False):
            if item is value or item == value:
                return position
        return None

    def __add__(self, other: Any) -> Any:
        return self._shallow_() + shallow(other) if isinstance(other, self._family_) else NotImplemented

    def __radd__(self, other: object) -> Any:
        if not isinstance(other, self._family_) or (hasattr(other, "__iadd__") and called_in_place()):
            return NotImplemented
        return other + self._shallow_()

    def __mul__(self, times: Any) -> Any:
        return self._shallow_() * times if hasattr(times, "__index__") else NotImplemented

    __rmul__ = __mul__


def _comparison(name: str) -> Callable[[SequenceView, Any], Any]:
    compare = getattr(operator, name)
    equality = name in ("__eq__", "__ne__")

    def method(self: SequenceView, other: object) -> Any:
        if not isinstance(other, self._family_):
            return NotImplemented
        if self is other:
            return compare(0, 0)
        lengths = len(self), len(other)
        if not equality or lengths[0] == lengths[1]:
            for _, mine, theirs in zip(range(min(lengths)), self, other, strict=False):
                if not (mine is theirs or mine == theirs):
                    return name == "__ne__" if equality else compare(mine, theirs)
        return compare(*lengths)

    return method


define(SequenceView, ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"), _comparison)


@builtin_view
class TupleView(SequenceView):
    __slots__ = ()

    _plain_ = _family_ = tuple
    _whole_ = True
    _again_ = "(...)"
    __array_struct__ = property(refuse_as_index)

    def _blank_(self) -> Any:
        return self._fill_(None, ())

    def _fill_(self, blank: Any, parts: Any) -> Any:
        return tuple.__new__(self._plain_, parts)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        parts = [copy.deepcopy(part, memo) for part in self._take_()]
        return memo[id(self)] if id(self) in memo else self._fill_(None, parts)  # a cycle has copied it already

    def __hash__(self) -> int:
        return hash(tuple(self._take_()))


class MutableSequenceView(SequenceView):
    """The writes that lists and deques share."""

    __slots__ = ()

    __hash__ = None  # type: ignore[assignment]
    _again_ = "[...]"
    copy = View._shallow_

    def _store_(self, values: Iterable[object]) -> list[Any]:
        """The stored forms of the values of one write."""
        meter, place = self._meter_, self._place_.child()
        values = values if type(values) in (list, tuple) else list(values if is_node(values) else self._each_(values))
        left = meter.writes_left
        stored = [value if type(value) in SCALARS else store_written(meter, place, value) for value in values]
        size, meter.writes_left = left - meter.writes_left + len(stored), left
        charge(meter, size)
        return stored

    def _make_room_(self, position: int) -> None:
        """Moving elements along counts towards the cap on writes, or endless inserts would take hours to reach it."""
        charge(self._meter_, (len(self._data_) - position) // 1000)

    def _position_(self, index: object, complaint: str) -> int:
        length = len(self._data_)
        if not hasattr(index, "__index__"):
            complaint = f"list indices must be integers or slices, not {type(index).__name__}"
            raise self._bad_index_(TypeError(complaint))
        position = operator.index(index)
        if not -length <= position < length:
            self._read_()  # the caller has learnt something of the length
            raise IndexError(complaint)
        return position % length

    def __setitem__(self, index: object, value: object) -> None:
        self._writing_()
        position = self._position_(index, f"{self._family_.__name__} assignment index out of range")
        self._splice_(position, position + 1, self._store_((value,)))

    def __delitem__(self, index: object) -> None:
        self._writing_()
        position = self._position_(index, f"{self._family_.__name__} assignment index out of range")
        self._splice_(position, position + 1, [])

    def append(self, value: object, /) -> None:
        meter, place = self._meter_, self._place_
        check_writable(meter, place)
        self._append_all_([value if type(value) in SCALARS else store_written(meter, place.child(), value)])

    def extend(self, values: Iterable[object], /) -> None:
        self._writing_()
        for stored in self._batches_(values):
            self._append_all_(stored)

    def _batches_(self, values: Iterable[object]) -> Iterator[list[Any]]:
        # A generator goes one at a time: it may look at what it has added so far, or fail half way.
        whole = type(values) in (list, tuple) or is_node(values)
        return map(self._store_, [values] if whole else zip(self._each_(values)))

    def _append_all_(self, stored: list[Any]) -> None:
        self._splice_(len(self._data_), len(self._data_), stored)

    def __iadd__(self, values: Any) -> Self:
        self.extend(values)
        return self

    def __imul__(self, times: Any) -> Self:
        data = self._writing_()
        if operator.index(times) <= 0:
            self.clear()
        else:
            self._meter_.accesses += len(self._read_())
            self._append_all_(self._store_(list(data) * (operator.index(times) - 1)))
        return self

    def insert(self, index: SupportsIndex, value: object, /) -> None:
        position = slice(operator.index(index), None).indices(len(self._writing_()))[0]
        self._make_room_(position)
        self._splice_(position, position, self._store_((value,)))

    def _pop_(self, index: object, when_empty: str) -> Any:
        self._writing_()
        data = self._read_()
        self._meter_.accesses += 1
        position = self._position_(index, "pop index out of range" if data else when_empty)
        value = data[position]
        self._splice_(position, position + 1, [])
        return self._hand_(value)

    def remove(self, value: object, /) -> None:
        self._writing_()
        position = self._find_(value)
        if position is None:
            name = self._family_.__name__
            raise ValueError(f"{name}.remove(x): x not in {name}")
        self._splice_(position, position + 1, [])

    def clear(self) -> None:
        self._splice_(0, len(self._writing_()), [])

    def reverse(self) -> None:
        data = self._writing_()
        self._meter_.accesses += len(self._read_())
        self._splice_(0, len(data), list(reversed(data)))


@builtin_view
class ListView(MutableSequenceView):
    __slots__ = ()

    _plain_ = _family_ = list

    def append(self, value: object, /) -> None:
        if type(value) not in SCALARS or self._feeds_:
            return super().append(value)
        meter, data = self._meter_, self._data_  # the rest is the general form written out, only for speed
        check_writable(meter, self._place_)
        meter.unpublished.append(Splice(self, len(data), [], [value]))
        data.append(value)

    def __setitem__(self, index: Any, value: Any) -> None:
        if type(index) is not slice:
            return super().__setitem__(index, value)
        data = self._writing_()
        stored = self._store_(value)
        positions = range(len(data))[index]
        if positions.step == 1:
            if len(stored) > len(positions):
                self._make_room_(positions.start)
            return self._splice_(positions.start, positions.start + len(positions), stored)
        self._read_()  # the length decides whether this fits, even if nothing is then written
        if len(stored) != len(positions):
            raise ValueError(
                f"attempt to assign sequence of size {len(stored)} to extended slice of size {len(positions)}"
            )
        for position, item in zip(positions, stored, strict=True):
            self._splice_(position, position + 1, [item])

    def __delitem__(self, index: object) -> None:
        if type(index) is not slice:
            return super().__delitem__(index)
        data = self._writing_()
        if positions := range(len(data))[index]:
            start, last = sorted((positions[0], positions[-1]))
            kept = data[start : last + 1]
            del kept[:: abs(positions.step)]
            self._splice_(start, last + 1, kept)
        else:
            self._splice_(0, 0, [])

    def pop(self, index: SupportsIndex = -1, /) -> Any:
        return self._pop_(index, "pop from empty list")

    def sort(self, *, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        data = self._writing_()
        before, items = list(data), self._take_()
        keys = items if key is None else list(map(key, items))
        order = sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
        if len(data) != len(before):
            raise ValueError("list modified during sort")
        self._splice_(0, len(data), [before[position] for position in order])


# This is also what lets `match` treat them as sequences.
Sequence.register(TupleView)
MutableSequence.register(MutableSequenceView)
