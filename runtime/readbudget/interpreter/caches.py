"""Finding the `functools` caches of the user's functions, and reaching their entries."""

import contextlib
import functools
import inspect
import weakref
from collections.abc import Callable, Iterator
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
    """Stands in for the key of an entry, and notices when that is looked up."""

    __slots__ = ("key", "was_used")

    def __init__(self, key: object) -> None:
        self.key, self.was_used = key, False

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        is_equal = self.key is other or self.key == other
        self.was_used = self.was_used or is_equal
        return is_equal


class Entries:
    """Those that a cache has now. It must have no `maxsize`, or C code would also keep them in a list."""

    def __init__(self, cache: Cache) -> None:
        self._table: dict[Any, object] = next(each for each in referents(cache) if type(each) is dict)
        self._keys = {id(key): key for key in list(self._table)}

    def drop_later_ones(self) -> None:
        while self._table and type(key := next(reversed(self._table))) is not _Lookout and id(key) not in self._keys:
            self._table.popitem()

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        try:
            self._change_keys(lambda key: _Lookout(key) if id(key) in self._keys else key)
            yield
        finally:
            self._change_keys(lambda key: key.key if type(key) is _Lookout else key)

    def used(self) -> int:
        """How many have been looked up while they were `watched`."""
        return sum(type(key) is _Lookout and key.was_used for key in list(self._table))

    def _change_keys(self, change: Callable[[object], object]) -> None:
        changed = {change(key): result for key, result in list(self._table.items())}
        self._table.clear()
        self._table |= changed
