"""Finding the functions, generators and caches that are new since the last look, without searching the whole process.

The garbage collector keeps new objects in a young generation, in the order of their making, until its next collection.
A *bookmark* is an object that is made at each look. If it is still young at the next, all that is new stands after it.
What a look finds goes into a log for its kind, which each reader follows at its own pace.
"""

import functools
import gc
import operator
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, compress, repeat, takewhile
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any

from readbudget.interpreter.generators import PREFIXES
from readbudget.interpreter.rewriting.locking import lock
from readbudget.interpreter.rewriting.logs import Log
from readbudget.interpreter.rewriting.started import hear_of_codes, hear_of_generators
from readbudget.interpreter.rewriting.watching import KINDS, Bookmark, Watcher, last_look, picks

_BLOCKS_PER_OBJECT = 3  # of memory, for each object that the garbage collector knows of
_FEWEST_OBJECTS = 50_000

_TOO_OLD = Bookmark()
_OLD = os.walk  # a function that is older than any call of `gc.freeze`

FUNCTIONS, BUILT_INS, CACHES = Log[FunctionType](), Log[BuiltinFunctionType](), Log[Any]()
_LOGS: dict[type, Log[Any]] = {
    FunctionType: FUNCTIONS,
    **dict.fromkeys([BuiltinFunctionType, *BuiltinFunctionType.__subclasses__()], BUILT_INS),
    functools._lru_cache_wrapper: CACHES,
}


class _Search:
    def __init__(self) -> None:
        self._bookmark: Bookmark | None = None
        self._objects = 0  # about how many the process has; it is reckoned again after each full search
        self._watcher: Watcher | None = None
        self._thawed: Bookmark | None = None  # in sight until the next `gc.freeze()`

    def look(self) -> None:
        """Bring the logs up to date."""
        with lock:
            last, self._bookmark = self._bookmark, None  # if this is interrupted, the next look is a full search
            self._thawed = thawed = last and self._thawed
            bookmark, everything = Bookmark(), False
            if _TOO_OLD in (found := _young_since(last)):
                # A watcher gives up once it has cost about as much as the search that it saves.
                self._objects = self._objects or max(_FEWEST_OBJECTS, sys.getallocatedblocks() // _BLOCKS_PER_OBJECT)
                old, self._watcher = self._watcher, Watcher(self._objects)
                bookmark = Bookmark()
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
                    hear_of_generators(its_own, are_frozen=self._thawed is not thawed)
                elif kind is CodeType:
                    hear_of_codes(its_own)
            self._bookmark = last_look[0] = bookmark

    def _search_everything(self) -> list[Any]:
        """To see what `gc.freeze()` hides means freezing again, which hides every bookmark, so that is done once."""
        self._objects, found = 0, _scan(None)
        if type(_OLD) is FunctionType and _OLD not in found and self._thawed not in found:
            gc.unfreeze()
            *found, self._thawed = _scan(None, then=[gc.freeze, Bookmark])
        return found


# Each search is lazy passes in one C call, so that no user's code runs, and no other thread finds us holding a tuple
# that it is still building.


def _young_since(bookmark: Bookmark | None) -> list[Any]:
    """It ends with `_TOO_OLD` if the bookmark is young no longer."""
    young: list[list[Any]] = [[_TOO_OLD]]
    newer: list[Any] = []
    fill = map(list.append, (young,), map(gc.get_objects, (0,)))  # a bound method would itself be found
    newest_first = map(chain.from_iterable, map(map, (reversed,), map(reversed, (young,))))
    cut = map(list.extend, (newer,), map(takewhile, (functools.partial(operator.is_not, bookmark),), newest_first))
    found = compress(newer, map(issubclass, map(type, newer), repeat(KINDS)))
    return list(filter(None, chain(fill, cut, found, map(list.clear, (young, newer)))))


def _scan(generation: int | None, then: Iterable[Callable[[], object]] = ()) -> list[Any]:
    objects: list[Any] = []
    fill = map(objects.extend, map(gc.get_objects, [generation]))
    let_go = map(list.clear, [objects])
    return list(filter(None, chain(fill, next(picks(objects, KINDS)), let_go, map(operator.call, then))))


look = _Search().look
