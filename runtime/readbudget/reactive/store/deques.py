"""The view of a deque."""

import operator
import sys
from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import Any, Self, SupportsIndex

from readbudget.reactive.store.kinds import builtin_view
from readbudget.reactive.store.lists import MutableSequenceView
from readbudget.reactive.store.writing import charge
from readbudget.reactive.tracking import Meter, Place


class _Ring(deque[Any]):
    """A deque that takes slices, so that it can be spliced as a list is, and cheaply at both ends."""

    __slots__ = ()

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not slice:
            return super().__getitem__(index)
        start, stop, _ = index.indices(len(self))
        if start <= len(self) - stop:
            return list(islice(self, start, stop))
        return list(islice(reversed(self), len(self) - stop, len(self) - start))[::-1]

    def __setitem__(self, index: Any, values: Any) -> None:
        if type(index) is not slice:
            return super().__setitem__(index, values)
        start, stop, _ = index.indices(len(self))
        if stop - start == len(values) == 1:  # which does not disturb an iteration
            return super().__setitem__(start, values[0])
        if stop > start or values:
            after = len(self) - stop
            self.rotate(after)
            for _ in range(stop - start):
                self.pop()
            self.extend(values)
            self.rotate(-after)


@builtin_view
class DequeView(MutableSequenceView):
    __slots__ = ("_maxlen_",)

    _plain_ = _family_ = deque
    _maxlen_: int | None

    @classmethod
    def _create_(cls, data: Any, meter: Meter, place: Place) -> Self:
        return super()._create_(_Ring(data), meter, place)

    @classmethod
    def _from_(cls, plain: Any, meter: Meter, place: Place) -> Self:
        node = cls._create_(plain, meter, place)
        node._maxlen_ = plain.maxlen
        return node

    def _settings_(self) -> object:
        return self._maxlen_

    def _blank_(self) -> Any:
        return deque(maxlen=self._maxlen_)

    @property
    def maxlen(self) -> int | None:
        return self._maxlen_

    def _slice_(self, data: list[Any], index: slice) -> Any:
        raise TypeError("sequence index must be integer, not 'slice'")

    def _make_room_(self, position: int) -> None:
        charge(self._meter_, min(position, len(self._data_) - position) // 100)

    def _excess_(self) -> int:
        return max(0, len(self._data_) - (sys.maxsize if self._maxlen_ is None else self._maxlen_))

    def _drop_(self, start: int, stop: int) -> None:
        self._writing_()  # which counts it as a write of its own
        self._splice_(start, stop, [])

    def _append_all_(self, stored: list[Any]) -> None:
        super()._append_all_(stored)
        if excess := self._excess_():
            self._drop_(0, excess)

    def appendleft(self, value: object, /) -> None:
        self.extendleft((value,))

    def extendleft(self, values: Iterable[object], /) -> None:
        data = self._writing_()
        for stored in self._batches_(values):
            self._splice_(0, 0, stored[::-1])
            if excess := self._excess_():
                self._drop_(len(data) - excess, len(data))

    def insert(self, index: SupportsIndex, value: object, /) -> None:
        if len(self._writing_()) == self._maxlen_:
            self._read_()
            raise IndexError("deque already at its maximum size")
        super().insert(index, value)

    def pop(self) -> Any:
        return self._pop_(-1, "pop from an empty deque")

    def popleft(self) -> Any:
        return self._pop_(0, "pop from an empty deque")

    def rotate(self, steps: SupportsIndex = 1, /) -> None:
        data = self._writing_()
        length = len(data)
        right = operator.index(steps) % (length or 1)
        if right <= length // 2:
            moved = data[length - right :]
            self._splice_(length - right, length, [])
            self._splice_(0, 0, moved)
        else:
            moved = data[: length - right]
            self._splice_(0, length - right, [])
            self._splice_(right, right, moved)
