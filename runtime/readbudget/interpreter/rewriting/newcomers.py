"""Finding the functions, generators and caches that are new since the last look, without searching the whole process.

The garbage collector keeps new objects in a young generation, in the order of their making, until its next collection.
A *bookmark* is an object that is made at each look. If it is still young at the next, all that is new stands after it.
What a look finds goes into a log for its kind, which each reader follows at its own pace.
"""

import contextlib
import functools
import gc
import operator
import os
import sys
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, compress, repeat, takewhile
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any

from readbudget.interpreter.generators import PREFIXES
from readbudget.interpreter.rewriting.locking import lock
from readbudget.interpreter.rewriting.logs import Log
from readbudget.interpreter.rewriting.started import hear_of_codes, hear_of_generators

_BLOCKS_PER_OBJECT = 3  # of memory, for each object that the garbage collector knows of
_FEWEST_OBJECTS = 50_000
_PER_COLLECTION = 100  # what a watcher's visit costs besides its objects, in objects


class _Bookmark:
    pass


_TOO_OLD = _Bookmark()
_OLD = os.walk  # a function that is older than any call of `gc.freeze`
_SAFE = (FunctionType, functools._lru_cache_wrapper, _Bookmark)  # to refer to weakly at any moment, as no generator is
_KINDS = (*_SAFE, BuiltinFunctionType, *PREFIXES)


FUNCTIONS, BUILT_INS, CACHES = Log[FunctionType](), Log[BuiltinFunctionType](), Log[Any]()
_LOGS: dict[type, Log[Any]] = {
    FunctionType: FUNCTIONS,
    **dict.fromkeys([BuiltinFunctionType, *BuiltinFunctionType.__subclasses__()], BUILT_INS),
    functools._lru_cache_wrapper: CACHES,
}

_last_look: list[_Bookmark | None] = [None]  # its bookmark, where C code can get at it


class _Search:
    def __init__(self) -> None:
        self._bookmark: _Bookmark | None = None
        self._objects = 0  # about how many the process has; it is reckoned again after each full search
        self._watcher: _Watcher | None = None
        self._thawed: _Bookmark | None = None  # in sight until the next `gc.freeze()`

    def look(self) -> None:
        """Bring the logs up to date."""
        with lock:
            last, self._bookmark = self._bookmark, None  # if this is interrupted, the next look is a full search
            self._thawed = last and self._thawed
            bookmark, everything = _Bookmark(), False
            if _TOO_OLD in (found := _young_since(last)):
                # A watcher gives up once it has cost about as much as the search that it saves.
                self._objects = self._objects or max(_FEWEST_OBJECTS, sys.getallocatedblocks() // _BLOCKS_PER_OBJECT)
                old, self._watcher = self._watcher, _Watcher(self._objects)
                bookmark = _Bookmark()
                found = _scan(0) + old.finish() if old else []
                if not old or not set(map(id, found)).issuperset(map(id, [last, *old.bookmarks])):
                    everything, found = True, self._search_everything()
            by_kind = defaultdict(list)
            for each in found:
                by_kind[type(each)].append(each)
            for kind, its_own in by_kind.items():
                if log := _LOGS.get(kind):
                    (log.add_the_missing if everything else log.add)(its_own)
                elif kind in PREFIXES:
                    hear_of_generators(its_own)
                elif kind is CodeType:
                    hear_of_codes(its_own)
            self._bookmark = _last_look[0] = bookmark

    def _search_everything(self) -> list[Any]:
        """To see what `gc.freeze()` hides means freezing again, which hides every bookmark, so that is done once."""
        self._objects, found = 0, _scan(None)
        if type(_OLD) is FunctionType and _OLD not in found and self._thawed not in found:
            gc.unfreeze()
            *found, self._thawed = _scan(None, then=[gc.freeze, _Bookmark])
        return found


class _Watcher:
    """Looks at the young objects as each collection starts, and makes a new bookmark as it stops.

    Python discards an interrupt that arrives in a callback of the collector. So this one runs no Python code: it is
    `getattr(watcher, phase, info)`, and each phase is a property that advances an iterator made of C functions.
    """

    start = property(operator.methodcaller("_look"))
    stop = property(operator.methodcaller("_mark"))

    def __init__(self, most_objects: int) -> None:
        self.bookmarks: list[_Bookmark] = []
        self._codes: list[CodeType] = []
        self._seen: set[weakref.ref[Any]] = set()
        self._builtins: list[weakref.ref[Any]] = []  # a set would take two methods of one object for the same
        young: list[Any] = []
        picked: list[Any] = []
        unseen: list[Any] = []  # by the last look
        references = map(map, repeat(weakref.ref), _picks(picked, _SAFE), repeat(repeat(self._seen.discard)))
        sizes = map(operator.itemgetter(0), map(operator.call, repeat(gc.get_count)))
        looks = zip(
            takewhile(most_objects.__gt__, accumulate(map(_PER_COLLECTION.__add__, sizes))),
            map(young.extend, map(gc.get_objects, repeat(0))),
            map(picked.extend, _picks(young, _KINDS)),
            map(self._seen.update, references),
            map(self._builtins.extend, map(map, repeat(weakref.ref), _picks(picked, BuiltinFunctionType))),
            map(unseen.extend, _after(map(operator.itemgetter(0), repeat(_last_look)), picked)),
            *(map(self._codes.extend, _codes_of_unfinished(unseen, kind)) for kind in PREFIXES),
            map(list.clear, repeat(young)),
            map(list.clear, repeat(picked)),
            map(list.clear, repeat(unseen)),
            strict=False,
        )
        # Once it has given up, the last bookmark goes unseen.
        marks = map(self.bookmarks.append, map(operator.call, repeat(_Bookmark, most_objects // _PER_COLLECTION + 1)))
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


def _picks(objects: list[Any], kinds: type | tuple[type, ...]) -> Iterator[Iterator[Any]]:
    """Without end: an iterator over those of `objects` that are then of these kinds."""
    types = map(map, repeat(type), repeat(objects))
    return map(compress, repeat(objects), map(map, repeat(issubclass), types, repeat(repeat(kinds))))


def _codes_of_unfinished(objects: list[Any], kind: type) -> Iterator[Iterator[CodeType]]:
    """As `_picks`, for one kind of generator."""
    frame_of, code_of = (operator.attrgetter(PREFIXES[kind] + name) for name in ("frame", "code"))
    return map(map, repeat(code_of), map(filter, repeat(frame_of), _picks(objects, kind)))


def _after(bookmarks: Iterable[_Bookmark | None], objects: list[Any]) -> Iterator[Iterator[Any]]:
    """For each bookmark: an iterator over those of `objects` that then stand after it, newest first."""
    is_not_it = map(functools.partial, repeat(operator.is_not), bookmarks)
    return map(takewhile, is_not_it, map(reversed, repeat(objects)))


# Each search is lazy passes in one C call, so that no user's code runs, and no other thread finds us holding a tuple
# that it is still building.


def _young_since(bookmark: _Bookmark | None) -> list[Any]:
    """It ends with `_TOO_OLD` if the bookmark is young no longer."""
    young: list[Any] = [_TOO_OLD]
    newer: list[Any] = []
    fill = map(young.extend, map(gc.get_objects, (0,)))
    cut = map(newer.extend, map(takewhile, [functools.partial(operator.is_not, bookmark)], map(reversed, [young])))
    picks = compress(newer, map(issubclass, map(type, newer), repeat(_KINDS)))
    return list(filter(None, chain(fill, cut, picks, map(list.clear, (young, newer)))))


def _scan(generation: int | None, then: Iterable[Callable[[], object]] = ()) -> list[Any]:
    objects: list[Any] = []
    fill = map(objects.extend, map(gc.get_objects, [generation]))
    let_go = map(list.clear, [objects])
    return list(filter(None, chain(fill, next(_picks(objects, _KINDS)), let_go, map(operator.call, then))))


look = _Search().look
