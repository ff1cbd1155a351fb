"""What work in progress needs of the interpreter: settings that it changes and puts back, and the user's threads."""

import _thread
import contextlib
import functools
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from time import monotonic, sleep
from time import perf_counter as perf_counter  # for modules that are imported late, when a test may have mocked it
from types import FrameType
from typing import Any, Literal

_INVALID = re.compile("invalid")  # how a warning of a bad escape begins, which was no SyntaxWarning in Python 3.11
_THREAD_GRACE = 1.0  # seconds


set_tracer = sys.settrace
"""For a debugger that the user has asked for."""


def compiler_warnings(action: Literal["ignore", "error"]) -> contextlib.AbstractContextManager[None]:
    """For parsing or compiling the user's text."""
    return _filtering((action, None, SyntaxWarning, None, 0), (action, _INVALID, DeprecationWarning, None, 0))


def no_warnings(category: type[Warning]) -> contextlib.AbstractContextManager[None]:
    return _filtering(("ignore", None, category, None, 0))


@contextlib.contextmanager
def _filtering(*ours: object) -> Iterator[None]:
    """`catch_warnings` would make the user's shown-once warnings repeat."""
    filters: Any = warnings.filters
    try:
        filters[:0] = ours
        yield
    finally:
        filters[:] = [each for each in filters if id(each) not in map(id, ours)]


class _InterruptAgain:
    """Interrupts as it is dropped. That runs no Python code, so the interrupt reaches whatever runs next."""

    __del__ = staticmethod(_thread.interrupt_main)


def _interrupt_again(otherwise: Callable[[Any], object], unraisable: Any) -> object:
    return _InterruptAgain() if unraisable.exc_type is KeyboardInterrupt else otherwise(unraisable)


@contextlib.contextmanager
def keeping_interrupts() -> Iterator[None]:
    """Python discards what a finalizer or a weakref callback raises. In this block, an interrupt is raised again."""
    if threading.current_thread() is not threading.main_thread():  # no other thread is interrupted
        yield
        return
    usual = sys.unraisablehook
    try:
        sys.unraisablehook = functools.partial(_interrupt_again, usual)
        yield
    finally:
        sys.unraisablehook = usual


other_threads = _thread._count  # how many there are besides the main one; much quicker than `threading.active_count`


def wait_for_threads(known: list[threading.Thread]) -> list[threading.Thread]:
    """Give each thread that is not `known` a moment to finish. Returns those that there are now."""
    threads = threading.enumerate()
    if threads != known:
        deadline = monotonic() + _THREAD_GRACE
        for thread in set(threads).difference(known):
            while thread.is_alive() and monotonic() < deadline:
                sleep(0.002)
                frame = sys._current_frames().get(thread.ident or 0)
                if frame is None or _is_idle_in_a_pool(frame):
                    break
    return threads


def _is_idle_in_a_pool(frame: FrameType) -> bool:
    return (frame.f_globals.get("__name__"), frame.f_code.co_name) == ("concurrent.futures.thread", "_worker")
