"""Lists of objects that have been found, which several readers follow, each at its own pace."""

import operator
import weakref
from collections.abc import Callable
from itertools import compress
from typing import Generic, TypeVar

from readbudget.interpreter.rewriting.locking import lock

T = TypeVar("T")

_SHORT_LOG = 1000


class Log(Generic[T]):
    """All that has been found of one kind. It keeps nothing alive."""

    def __init__(self) -> None:
        self.references: list[weakref.ref[T]] = []
        self.edition = 0  # of the list; readers start each from the top
        self._longest = _SHORT_LOG  # beyond which the dead are dropped

    def living(self, start: int = 0) -> list[T]:
        return list(filter(None, map(operator.call, self.references[start:])))

    def add(self, found: list[T]) -> None:
        if len(self.references) > self._longest:
            self._drop_the_dead()
        self.references += map(weakref.ref, found)

    def add_the_missing(self, found: list[T]) -> None:
        """An object has only one plain weak reference, so the id of that stands for it."""
        known, references = set(map(id, self.references)), list(map(weakref.ref, found))
        self.references += compress(references, map(operator.not_, map(known.__contains__, map(id, references))))
        self._longest = max(self._longest, 2 * len(found))

    def _drop_the_dead(self) -> None:
        references = list(map(weakref.ref, self.living()))
        self.edition += 1
        self.references = list(dict(zip(map(id, references), references, strict=True)).values())
        self._longest = 2 * len(self.references) + _SHORT_LOG


class Reader(Generic[T]):
    """Tells `hear` of what is new in a log, and now and then of the rest again. An interrupt loses nothing."""

    def __init__(self, log: Log[T], hear: Callable[[list[T]], None]) -> None:
        self._log, self._hear = log, hear
        self._place = 0, 0  # the edition, and how much of it has been read

    @property
    def is_behind(self) -> bool:
        return self._place != (self._log.edition, len(self._log.references))

    def catch_up(self) -> None:
        with lock:
            log, (edition, start) = self._log, self._place
            if (end := (log.edition, len(log.references))) != self._place:
                self._hear(log.living(start if edition == log.edition else 0))
                self._place = end
