"""What work in progress needs of the interpreter: settings that it changes and puts back, and the user's threads."""

import _thread
import contextlib
import re
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from typing import Any, Literal

from readbudget.interpreter.memory import fewer_collections as fewer_collections

_INVALID = re.compile("invalid")  # how a warning of a bad escape begins, which was no SyntaxWarning in Python 3.11
_THREAD_GRACE = 1.0  # seconds

SETTINGS_LOCK = threading.Lock()


set_tracer = sys.settrace
"""For a debugger that the user has asked for."""


@contextlib.contextmanager
def compiler_warnings(action: Literal["ignore", "error"]) -> Iterator[None]:
    """For parsing or compiling the user's text. `catch_warnings` would make their shown-once warnings repeat."""
    ours = [(action, None, SyntaxWarning, None, 0), (action, _INVALID, DeprecationWarning, None, 0)]
    filters: Any = warnings.filters
    try:
        filters[:0] = ours
        yield
    finally:
        filters[:] = [each for each in filters if each is not ours[0] and each is not ours[1]]


class _InterruptAgain:
    """Interrupts as it is dropped. That runs no Python code, so the interrupt reaches whatever runs next."""

    __del__ = staticmethod(_thread.interrupt_main)


@contextlib.contextmanager
def keeping_interrupts() -> Iterator[None]:
    """Python discards what a finalizer or a weakref callback raises. In this block, an interrupt is raised again."""
    if threading.current_thread() is not threading.main_thread():  # no other thread is interrupted
        yield
        return
    usual = sys.unraisablehook

    def hook(unraisable: Any) -> object:
        return _InterruptAgain() if unraisable.exc_type is KeyboardInterrupt else usual(unraisable)

    try:
        sys.unraisablehook = hook
        yield
    finally:
        sys.unraisablehook = usual


other_threads = _thread._count  # how many there are besides the main one; much quicker than `threading.active_count`


def wait_for_threads(known: list[threading.Thread]) -> list[threading.Thread]:
    """Give each thread that is not `known` a moment to finish. Returns those that there are now."""
    threads = threading.enumerate()
    if threads != known:
        deadline = time.monotonic() + _THREAD_GRACE
        for thread in set(threads).difference(known):
            while thread.is_alive() and time.monotonic() < deadline:
                time.sleep(0.002)
                frame = sys._current_frames().get(thread.ident or 0)
                if frame is None or frame.f_code.co_name == "_worker":  # a pool's thread, which has no work left
                    break
    return threads
