"""Finding the functions and generators that have been made since the last look, without searching the whole process.

The garbage collector keeps new objects in a young generation until its next collection. A *bookmark* is an object that
is made at each look. If it is still young at the next, then so is everything that was made after it.
"""

import contextlib
import functools
import gc
import operator
import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, repeat
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any

from readbudget.interpreter.generators import PREFIXES

_LARGE_PROCESS = 200_000  # objects; a search of so many takes some 10 ms
_OBJECTS_PER_COLLECTION = 1000


class _Bookmark:
    pass


_OLD = os.walk  # a function that is older than any call of `gc.freeze`
# A collection can start while a generator is being freed, and a weak reference made then would be left dangling.
_SAFE = (FunctionType, _Bookmark)
_KINDS = (*_SAFE, BuiltinFunctionType, *PREFIXES)


class Newcomers:
    def __init__(self) -> None:
        self._bookmark: _Bookmark | None = None
        self._objects = 0  # how many the process had at the last full search
        self._watcher: _Watcher | None = None

    def take(self, everything: bool = False) -> list[Any]:
        """The new ones, and perhaps some older ones. Of a generator, there may be only the code that it ran."""
        watcher, bookmarks = self._watcher, [self._bookmark]
        self._bookmark = None  # if this is interrupted, the next look is a full search
        self._watcher, bookmark = self._watch(), _Bookmark()
        if watcher is not None:
            bookmarks += watcher.bookmarks
            found = _scan([0]) + watcher.finish() + list({id(code): code for code in watcher.codes}.values())
        elif bookmarks[0] not in (found := _scan([0])):
            found = _scan([0, 1])
        if everything or not set(map(id, found)).issuperset(map(id, bookmarks)):
            found = self._search_everything()
            self._watcher = self._watcher or self._watch()
        self._bookmark = bookmark
        return [each for each in found if type(each) is not _Bookmark]

    def _watch(self) -> "_Watcher | None":
        """A watcher gives up once it has cost about as much as the search that it saves."""
        return _Watcher(self._objects // _OBJECTS_PER_COLLECTION) if self._objects > _LARGE_PROCESS else None

    def _search_everything(self) -> list[Any]:
        sizes: list[int] = []
        found = _scan([None], sizes)
        if type(_OLD) is FunctionType and _OLD not in found:  # `gc.freeze()` has put the older objects out of sight
            found = list({id(each): each for each in found + _frozen.search(found)}.values())
        self._objects = sizes[0] + gc.get_freeze_count()
        return found


def all_functions() -> list[FunctionType]:
    return [each for each in Newcomers()._search_everything() if type(each) is FunctionType]


class _Frozen:
    """What `gc.freeze()` hides. To see it means freezing again, which hides every bookmark, so it is remembered."""

    def __init__(self) -> None:
        self._references: list[weakref.ref[Any]] = []
        self._bookmark: _Bookmark | None = None  # in sight until the next freeze

    def search(self, in_sight: list[Any]) -> list[Any]:
        if self._bookmark in in_sight:
            return list(filter(None, map(operator.call, self._references)))
        gc.unfreeze()
        *found, bookmark = _scan([None], then=[gc.freeze, _Bookmark])
        self._references, self._bookmark = list(map(weakref.ref, found)), bookmark
        return found


_frozen = _Frozen()


class _Watcher:
    """Looks at the young objects as each collection starts, and makes a new bookmark as it stops.

    Python discards an interrupt that arrives in a callback of the collector. So this one runs no Python code: it is
    `getattr(watcher, phase, info)`, and each phase is a property that advances an iterator made of C functions.
    """

    start = property(operator.methodcaller("_look"))
    stop = property(operator.methodcaller("_mark"))

    def __init__(self, collections: int) -> None:
        self.bookmarks: list[_Bookmark] = []
        self.codes: list[CodeType] = []
        self._seen: set[weakref.ref[Any]] = set()
        self._builtins: list[weakref.ref[Any]] = []  # a set would take two methods of one object for the same
        young: list[Any] = []
        picked: list[Any] = []
        references = map(map, repeat(weakref.ref), _picks(picked, _SAFE), repeat(repeat(self._seen.discard)))
        looks = zip(
            map(young.extend, map(gc.get_objects, repeat(0, collections))),
            map(picked.extend, _picks(young, _KINDS)),
            map(self._seen.update, references),
            map(self._builtins.extend, map(map, repeat(weakref.ref), _picks(picked, BuiltinFunctionType))),
            *(
                map(self.codes.extend, map(map, repeat(operator.attrgetter(prefix + "code")), _picks(picked, kind)))
                for kind, prefix in PREFIXES.items()
            ),
            map(list.clear, repeat(young)),
            map(list.clear, repeat(picked)),
            strict=False,
        )
        marks = map(self.bookmarks.append, map(operator.call, repeat(_Bookmark, collections + 1)))  # one goes unseen
        self._look, self._mark = functools.partial(next, looks, None), functools.partial(next, marks, None)
        self._callback = functools.partial(getattr, self)
        gc.callbacks.insert(0, self._callback)

    def finish(self) -> list[Any]:
        """Stop, and give the functions and bookmarks that it has seen."""
        with contextlib.suppress(ValueError):
            gc.callbacks.remove(self._callback)
        del self._callback  # it would make a cycle
        found = list(filter(None, map(operator.call, [*self._seen.copy(), *self._builtins])))
        self._seen.clear()
        return found


def _picks(objects: list[Any], kinds: type | tuple[type, ...]) -> Iterator[Iterator[Any]]:
    """Without end: an iterator over those of `objects` that are then of these kinds."""
    types = map(map, repeat(type), repeat(objects))
    return map(compress, repeat(objects), map(map, repeat(issubclass), types, repeat(repeat(kinds))))


def _scan(
    generations: Iterable[int | None], sizes: list[int] | None = None, then: Iterable[Callable[[], object]] = ()
) -> list[Any]:
    # Lazy passes in one C call, so that no user's code runs, and no other thread finds us holding a tuple that it is
    # still building.
    objects: list[Any] = []
    fill = map(objects.extend, map(gc.get_objects, generations))
    measure = map(([] if sizes is None else sizes).append, map(len, [objects]))
    let_go = map(list.clear, [objects])
    return list(filter(None, chain(fill, measure, next(_picks(objects, _KINDS)), let_go, map(operator.call, then))))
