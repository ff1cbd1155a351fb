"""Keeping one run of a sweep from living off what another, or an earlier call, left in a `functools` cache."""

import contextlib
import sys
from collections.abc import Callable

from readbudget.interpreter.caches import Cache, Entries, users_caches, users_code_of
from readbudget.measurement.model import Uncounted
from readbudget.measurement.sites import file_label
from readbudget.plain.tallies import name_of
from readbudget.report.report import Report

_FILLED_BEFORE = "its results were cached before the sweep began, so call `cache_clear()` on it first"


class EmptyCaches:
    """The user's caches, with those of the modules that are imported later.

    One that is in use already may hold a connection, so to empty it is only to drop what has been added since.
    If it has a `maxsize`, even that cannot be done.
    """

    def __init__(self) -> None:
        found = users_caches()
        self._in_use = {cache: info for cache in found if (info := cache.cache_info()).currsize}
        self._earlier = {cache: Entries(cache) for cache in self._in_use}
        self._left_alone = {cache for cache, info in self._in_use.items() if info.maxsize is not None}
        self._caches = found - self._left_alone
        self._modules = len(sys.modules)
        # Those that keep what they hold, with their misses so far.
        self._spared = {cache: self._in_use[cache].misses for cache in self._caches & self._in_use.keys()}

    def spare_the_filled(self) -> bool:
        """Let each keep what it holds, until some run adds to it. Return whether any has been added to."""
        before = self._spared
        self._spared = {cache: misses for cache in self._all() if (misses := cache.cache_info().misses)}
        return self._spared != before

    def empty_the_changed(self) -> None:
        for cache in self._all():
            if cache.cache_info().misses != self._spared.get(cache):
                (self._earlier[cache].drop_later_ones if cache in self._earlier else cache.cache_clear)()
                self._spared.pop(cache, None)

    def empty_all(self) -> None:
        """One in use keeps what every size added alike, such as a second connection."""
        self._spared = {cache: misses for cache, misses in self._spared.items() if cache in self._earlier}
        self.empty_the_changed()

    def checked(self, count: Callable[[float], Report], smaller: float, size: float) -> Report:
        """`count(size)`, which names each cache that had ready most of what `size` needs and `smaller` does not."""
        called = {cache: each for cache, each in self._earlier.items() if cache.cache_info() != self._in_use[cache]}
        if not called:
            return count(size)
        with contextlib.ExitStack() as watching:
            for entries in called.values():
                watching.enter_context(entries.watched())
            count(smaller)
            before = {cache: (entries.used(), cache.cache_info().misses) for cache, entries in called.items()}
            report = count(size)
            hiding = [
                cache
                for cache, (used, misses) in before.items()
                if called[cache].used() - used > max(cache.cache_info().misses - misses, 0)
            ]
        named = sorted(
            Uncounted(name_of(code), file_label(code.co_filename, ""), code.co_firstlineno, _FILLED_BEFORE)
            for code in filter(None, map(users_code_of, hiding))
        )
        for test in report.measurement.tests:
            for interval in test.intervals[-1:]:
                interval.uncounted += named
        return report

    def _all(self) -> set[Cache]:
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            self._caches = users_caches() - self._left_alone
        return self._caches
