"""Counting an ordinary test: its function is wrapped while it runs, so that fixtures and `setUp` stay outside."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import MethodType
from typing import Any

import pytest

from readbudget.plain.counting import Count

Counting = Callable[[], AbstractContextManager[Count]]


@contextmanager
def wrapped_in(counting: Counting, item: pytest.Function) -> Iterator[None]:
    """For the length of the block, calling the item's function happens inside `counting()`."""
    original = item.obj
    is_method = type(original) is MethodType
    wrapper = _wrapper(original.__func__ if is_method else original, counting)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(item, "obj", MethodType(wrapper, original.__self__) if is_method else wrapper)
        if is_method and inspect.iscoroutinefunction(original):  # unittest looks an async test up for itself
            patch.setitem(getattr(original.__self__, "__dict__", {}), item.originalname, item.obj)
        yield


def _wrapper(function: Callable[..., Any], counting: Counting) -> Callable[..., Any]:
    def call(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        with counting() as count:
            return count.call(function, args, kwargs)

    async def call_async(*args: object, **kwargs: object) -> object:
        __tracebackhide__ = True
        with counting() as count:
            return await count.call(function, args, kwargs)

    return functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)
