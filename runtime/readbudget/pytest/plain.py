"""Counting an ordinary test: its function is wrapped while it runs, so that fixtures and `setUp` stay outside."""

import functools
import inspect
import unittest
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import MethodType
from typing import Any

import pytest

from readbudget.plain.counting import Count, kept_ready
from readbudget.plain.scope import Libraries
from readbudget.pytest.marker import Marker

Conclusion = Callable[[Count | None, Count | None], None]


class OrdinaryTests:
    """Counts one test at a time."""

    def __init__(self) -> None:
        self._kept_ready = ExitStack()
        self._ready_for: tuple[Libraries, bool] | None = None
        self._whole: Count | None = None  # for the marker of the test that is running
        self._own: Count | None = None  # for the baseline

    def get_ready(self, marker: Marker) -> None:
        """Counting is slow to set up, so it stays set up from one counted test to the next."""
        if (how := (marker.libraries, marker.needs_callbacks)) != self._ready_for:
            self.close()
            self._kept_ready.enter_context(kept_ready(*how))
            self._ready_for = how

    def close(self) -> None:
        self._ready_for = None
        self._kept_ready.close()

    @contextmanager
    def counting(
        self, item: pytest.Function, marker: Marker, in_baseline: bool, conclude: Conclusion
    ) -> Iterator[None]:
        __tracebackhide__ = True
        libraries, free = marker.libraries, [item.function]
        whole = None if marker.limits is None else Count(libraries, marker.needs_callbacks, free=free)
        # Only a marker asks whether the test reached any code.
        own = Count(libraries, free=free, free_as_is=whole is None) if in_baseline else None
        with ExitStack() as stack:
            stack.callback(vars(self).update, _whole=None, _own=None)
            self._whole, self._own = (each and stack.enter_context(each) for each in (whole, own))
            yield
        conclude(whole, own)

    def in_a_fixture(self) -> AbstractContextManager[object]:
        """A fixture is free even if the test asks for it as it runs."""
        return _paused(self._whole, self._own)

    def in_a_measurement(self) -> AbstractContextManager[object]:
        """The baseline takes the reports of `measure` and `sweep` instead, since a sweep's reruns vary."""
        return _paused(self._own)


def _paused(*counts: Count | None) -> ExitStack:
    stack = ExitStack()
    for count in filter(None, counts):
        stack.enter_context(count.paused())
    return stack


@contextmanager
def wrapped_in(counting: Callable[[], AbstractContextManager[None]], item: pytest.Function) -> Iterator[None]:
    """For the length of the block, calling the item's function happens inside `counting()`."""
    original = item.obj
    is_method = type(original) is MethodType
    wrapper = _wrapper(original.__func__ if is_method else original, counting)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(item, "obj", MethodType(wrapper, original.__self__) if is_method else wrapper)
        if isinstance(item.instance, unittest.TestCase):  # which looks the test up for itself
            patch.setitem(vars(item.instance), item.originalname, item.obj)
        yield


def _wrapper(function: Callable[..., Any], counting: Callable[[], AbstractContextManager[None]]) -> Callable[..., Any]:
    def call(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        with counting():
            return function(*args, **kwargs)

    async def call_async(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        with counting():
            return await function(*args, **kwargs)

    return functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)
