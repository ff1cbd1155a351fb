"""Keeping one run of a sweep from living off what another left in a `functools` cache."""

import sys

from readbudget.interpreter.caches import Cache, users_caches


class EmptyCaches:
    """The user's caches that are empty now, and those of the modules that are imported later."""

    def __init__(self) -> None:
        found = users_caches()
        self._in_use = {cache for cache in found if cache.cache_info().currsize}
        self._caches = found - self._in_use
        self._modules = len(sys.modules)
        self._spared: dict[Cache, int] = {}  # with their misses so far

    def spare_the_filled(self) -> bool:
        """Let each keep what it holds, until some run adds to it. Return whether any holds anything."""
        self._spared = {cache: misses for cache in self._all() if (misses := cache.cache_info().misses)}
        return bool(self._spared)

    def empty_the_changed(self) -> None:
        for cache in self._all():
            if cache.cache_info().misses != self._spared.get(cache):
                cache.cache_clear()
                self._spared.pop(cache, None)

    def empty_all(self) -> None:
        self._spared = {}
        self.empty_the_changed()

    def _all(self) -> set[Cache]:
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            self._caches = users_caches() - self._in_use
        return self._caches
