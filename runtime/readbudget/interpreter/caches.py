"""Finding the `functools` caches of the user's functions, and reaching their entries."""

import contextlib
import functools
import inspect
import operator
import sys
import weakref
from collections.abc import Callable, Iterator
from itertools import repeat
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.classes import bases_of, namespace_of
from readbudget.interpreter.memory import referents
from readbudget.interpreter.rewriting.logs import Reader
from readbudget.interpreter.rewriting.newcomers import CACHES, look

if TYPE_CHECKING:
    Cache = functools._lru_cache_wrapper[object]
else:
    Cache = functools._lru_cache_wrapper

_MOST_TRIES = 100  # to change a cache's keys; if it keeps its lookouts, it still works

_found: weakref.WeakSet[Cache] = weakref.WeakSet()
_reader = Reader(CACHES, lambda caches: _found.update(filter(users_code_of, caches)))


def users_caches() -> set[Cache]:
    look()
    _reader.catch_up()
    return set(_found)


def users_code_of(cache: Cache) -> CodeType | None:
    """That of the cached function, or of some method if it is a class or an object that is cached."""
    callee = inspect.unwrap(cache)
    while isinstance(callee, functools.partial):
        callee = inspect.unwrap(callee.func)
    bases = bases_of(callee if isinstance(callee, type) else type(callee))
    methods = (each for base in bases for each in namespace_of(base).values() if type(each) is FunctionType)
    codes = (getattr(each, "__code__", None) for each in (callee, *methods))
    return next((code for code in codes if code and author_of(code.co_filename) == USER), None)


class _Lookout:
    """Stands in for the key of an entry, and notices when it is compared.

    That runs no Python code, or another thread could find a bounded cache half way through dropping an entry.
    """

    __slots__ = ("_comparer", "_comparers", "_hash", "hashed_key")
    __eq__ = property(operator.methodcaller("_comparer"))

    def __init__(self, key: object) -> None:
        self.hashed_key, self._hash = {key}, hash(key)
        self._comparers = repeat(functools.partial(operator.eq, key), sys.maxsize)
        self._comparer = self._comparers.__next__

    def __hash__(self) -> int:
        return self._hash

    @property
    def was_used(self) -> bool:
        return operator.length_hint(self._comparers) < sys.maxsize


class Entries:
    """Those that a cache has now."""

    def __init__(self, cache: Cache) -> None:
        # A bounded cache shows its results first, and they may be dicts too.
        tables = [each for each in referents(cache) if type(each) is dict and each is not vars(cache)]
        self._table: dict[Any, object] = tables[-1]
        self._keys = {id(key): key for key in list(self._table)}

    def drop_later_ones(self) -> None:
        """Not for a cache that has a `maxsize`: C code would keep them in a list."""
        while self._table and type(key := next(reversed(self._table))) is not _Lookout and id(key) not in self._keys:
            self._table.popitem()

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        try:
            self._change_keys(lambda key: {_Lookout(key) if id(key) in self._keys else key})
            yield
        finally:
            self._change_keys(lambda key: key.hashed_key if type(key) is _Lookout else {key})

    def used(self) -> int:
        """How many have been looked up while they were `watched`."""
        return sum(type(key) is _Lookout and key.was_used for key in list(self._table))

    def _change_keys(self, change: Callable[[object], set[object]]) -> None:
        """Python can crash if a bounded cache is used while an entry is out, or if one comes back with another hash.

        So each is moved in one call of C, and `change` gives the new key in a set, which has its hash ready.
        """
        table = self._table
        for key in list(table):
            with contextlib.suppress(Exception):  # it has gone, or no longer hashes as it did, as with a deleted row
                any(map(table.update, map(dict.fromkeys, [change(key)], map(table.pop, [key]))))
