"""Finding the `functools` caches of the user's functions."""

import functools
import inspect
from typing import TYPE_CHECKING

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.memory import referrers

if TYPE_CHECKING:
    Cache = functools._lru_cache_wrapper[object]
else:
    Cache = functools._lru_cache_wrapper


def users_caches() -> list[Cache]:
    """It searches the whole process. Each cache holds its class, so the garbage collector can find them all."""
    return [each for each in referrers(Cache) if type(each) is Cache and _is_users(each)]


def _is_users(cache: Cache) -> bool:
    code = getattr(inspect.unwrap(cache), "__code__", None)
    return code is not None and author_of(code.co_filename) == USER
