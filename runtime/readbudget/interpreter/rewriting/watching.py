"""Noting the functions and generators that a collection is about to move out of the young generation."""

import contextlib
import functools
import gc
import operator
import weakref
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress, repeat, takewhile
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any

from readbudget.interpreter.generators import PREFIXES

_PER_COLLECTION = 100  # what a visit costs besides its objects, in objects


class Bookmark:
    pass


_SAFE = (FunctionType, functools._lru_cache_wrapper, Bookmark)  # to refer to weakly at any moment, as no generator is
KINDS = (*_SAFE, BuiltinFunctionType, *PREFIXES)

last_look: list[Bookmark | None] = [None]  # its bookmark, where C code can get at it


class Watcher:
    """Looks at the young objects as each collection starts, and makes a new bookmark as it stops.

    Python discards an interrupt that arrives in a callback of the collector. So this one runs no Python code: it is
    `getattr(watcher, phase, info)`, and each phase is a property that advances an iterator made of C functions.
    """

    start = property(operator.methodcaller("_look"))
    stop = property(operator.methodcaller("_mark"))

    def __init__(self, most_objects: int) -> None:
        self.bookmarks: list[Bookmark] = []
        self._codes: list[CodeType] = []
        self._seen: set[weakref.ref[Any]] = set()
        self._builtins: list[weakref.ref[Any]] = []  # a set would take two methods of one object for the same
        young: list[Any] = []
        picked: list[Any] = []
        unseen: list[Any] = []  # by the last look
        references = map(map, repeat(weakref.ref), picks(picked, _SAFE), repeat(repeat(self._seen.discard)))
        sizes = map(operator.itemgetter(0), map(operator.call, repeat(gc.get_count)))
        looks = zip(
            takewhile(most_objects.__gt__, accumulate(map(_PER_COLLECTION.__add__, sizes))),
            map(young.extend, map(gc.get_objects, repeat(0))),
            map(picked.extend, picks(young, KINDS)),
            map(self._seen.update, references),
            map(self._builtins.extend, map(map, repeat(weakref.ref), picks(picked, BuiltinFunctionType))),
            map(unseen.extend, _after(map(operator.itemgetter(0), repeat(last_look)), picked)),
            *(map(self._codes.extend, _codes_of_unfinished(unseen, kind)) for kind in PREFIXES),
            map(list.clear, repeat(young)),
            map(list.clear, repeat(picked)),
            map(list.clear, repeat(unseen)),
            strict=False,
        )
        # Once it has given up, the last bookmark goes unseen.
        marks = map(self.bookmarks.append, map(operator.call, repeat(Bookmark, most_objects // _PER_COLLECTION + 1)))
        self._look, self._mark = functools.partial(next, looks, None), functools.partial(next, marks, None)
        self._callback = functools.partial(getattr, self)
        gc.callbacks.insert(0, self._callback)

    def finish(self) -> list[Any]:
        """Stop, and give what it has seen. Of a generator, that is only its code."""
        with contextlib.suppress(ValueError):
            gc.callbacks.remove(self._callback)
        del self._callback  # it would make a cycle
        found = list(filter(None, map(operator.call, [*self._seen.copy(), *self._builtins])))
        self._seen.clear()
        return found + list({id(code): code for code in self._codes}.values())


def picks(objects: list[Any], kinds: type | tuple[type, ...]) -> Iterator[Iterator[Any]]:
    """Without end: an iterator over those of `objects` that are then of these kinds."""
    types = map(map, repeat(type), repeat(objects))
    return map(compress, repeat(objects), map(map, repeat(issubclass), types, repeat(repeat(kinds))))


def _codes_of_unfinished(objects: list[Any], kind: type) -> Iterator[Iterator[CodeType]]:
    """As `picks`, for one kind of generator."""
    frame_of, code_of = (operator.attrgetter(PREFIXES[kind] + name) for name in ("frame", "code"))
    return map(map, repeat(code_of), map(filter, repeat(frame_of), picks(objects, kind)))


def _after(bookmarks: Iterable[Bookmark | None], objects: list[Any]) -> Iterator[Iterator[Any]]:
    """For each bookmark: an iterator over those of `objects` that then stand after it, newest first."""
    is_not_it = map(functools.partial, repeat(operator.is_not), bookmarks)
    return map(takewhile, is_not_it, map(reversed, repeat(objects)))
