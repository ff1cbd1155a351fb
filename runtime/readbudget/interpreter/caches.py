"""Finding the `functools` caches of the user's functions."""

import functools
import inspect
import weakref
from typing import TYPE_CHECKING

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.rewriting.logs import Reader
from readbudget.interpreter.rewriting.newcomers import CACHES, look

if TYPE_CHECKING:
    Cache = functools._lru_cache_wrapper[object]
else:
    Cache = functools._lru_cache_wrapper


_found: weakref.WeakSet[Cache] = weakref.WeakSet()
_reader = Reader(CACHES, lambda caches: _found.update(filter(_is_users, caches)))


def users_caches() -> set[Cache]:
    look()
    _reader.catch_up()
    return set(_found)


def _is_users(cache: Cache) -> bool:
    code = getattr(inspect.unwrap(cache), "__code__", None)
    return code is not None and author_of(code.co_filename) == USER
