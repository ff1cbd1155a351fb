"""The user's code that a count has started, in a thread or a task, and that has not ended with it."""

import itertools
import threading
import weakref
from collections.abc import Awaitable, Iterable, Iterator
from contextvars import ContextVar
from time import sleep
from types import CodeType
from typing import TypeVar

from readbudget.interpreter import errands
from readbudget.interpreter.awaiting import wait
from readbudget.interpreter.errands import Errand, busy_threads, callbacks_due
from readbudget.interpreter.process import other_threads
from readbudget.plain.elsewhere import codes_behind, is_users
from readbudget.plain.tallies import Tally

T = TypeVar("T")

_IN_THREAD = "its thread had not finished when the count ended, so wait for it inside the measured code"
_ON_LOOP = "it was still on the event loop when the count ended, so await or cancel it inside the measured code"
_GRACE = 100  # pauses, for a thread that has given its answer and has only to return
_PAUSE = 0.002  # seconds

_open: list["Outliving"] = []
_numbers = itertools.count()
_descends_from: ContextVar[tuple[int, ...]] = ContextVar("counts", default=())


class Outliving:
    def __init__(self, tally: Tally) -> None:
        self._tally, self._thread, self._number = tally, threading.get_ident(), next(_numbers)
        self._errands: weakref.WeakKeyDictionary[object, tuple[Errand, list[CodeType]]] = weakref.WeakKeyDictionary()
        self._loops: set[object] = set()
        threads = busy_threads() if other_threads() else ()
        self._strangers = {thread for thread, codes in threads if any(map(is_users, codes))}  # not this count's work
        _descends_from.set((*_descends_from.get(), self._number))
        _open.append(self)

    def hear(self, errand: Errand) -> None:
        is_active = self._tally.is_active
        if isinstance(errand.handle, threading.Thread):  # it may have the id of a stranger that has ended
            (self._strangers.discard if is_active else self._strangers.add)(errand.handle.ident or 0)
        if is_active and (errand.loop is None or self._number in _descends_from.get()):  # not an earlier task's
            self._loops.add(errand.loop)
            codes = [] if errand.job is None else list(filter(is_users, codes_behind(errand.job)))
            if codes or errand.job is None:
                self._errands[errand.handle] = errand._replace(handle=None, job=None), codes

    def in_threads(self) -> list[CodeType]:
        if not other_threads():
            return []
        others = self._strangers.union(each._thread for each in _open)
        running = (_first(codes) for thread, codes in busy_threads() if thread not in others)
        return [*filter(None, running)] or [*self._left(is_on_loop=False)]

    def _left(self, is_on_loop: bool) -> Iterator[CodeType]:
        for reference in self._errands.keyrefs() if self._errands else ():
            if (handle := reference()) is not None:
                errand, codes = self._errands[handle]
                if (errand.loop is not None) == is_on_loop and (left := errand.left(handle)) is not None:
                    more = itertools.chain.from_iterable(map(codes_behind, left))
                    yield from filter(None, [_first([*codes, *more])])

    def _name_those_on_loops(self) -> None:
        due = (job for context, job in callbacks_due(self._loops) if self._number in context.get(_descends_from, ()))
        for code in (*self._left(is_on_loop=True), *filter(None, map(_first, map(codes_behind, due)))):
            self._tally.miss(code, _ON_LOOP, with_callees=True)

    def close(self) -> None:
        try:
            for _ in range(_GRACE):
                if not (codes := self.in_threads()):
                    break
                sleep(_PAUSE)
            for code in codes:
                self._tally.miss(code, _IN_THREAD, with_callees=True)
            self._name_those_on_loops()
        finally:
            _open.remove(self)
            self._loops.clear()
            self._errands.clear()
            _descends_from.set(tuple(each for each in _descends_from.get() if each != self._number))


def _first(codes: Iterable[CodeType]) -> CodeType | None:
    return next(filter(is_users, codes), None)


def awaited(awaitable: Awaitable[T]) -> T:
    """Its result, from a loop of its own. The tasks that it leaves are named before that loop cancels them."""

    async def and_look() -> T:
        result = await awaitable
        for innermost in [each for each in _open if each._thread == threading.get_ident()][-1:]:
            innermost._name_those_on_loops()
        return result

    return wait(and_look())


def _hear(errand: Errand) -> None:
    for each in _open:
        each.hear(errand)


errands.listeners.append(_hear)
