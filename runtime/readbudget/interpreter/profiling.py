"""Seeing, through the profiler, which `return` a call leaves by."""

import inspect
import sys
import types
from typing import Any

from readbudget.interpreter.authors import OURS, STANDARD, author_of
from readbudget.interpreter.returns import returns_of
from readbudget.interpreter.rewriting import arming

_PLAIN_CALLS = "readbudget.reactive.store.plain_calls."


class _Watch:
    """Keeps the frame of a function, and of each that it returns a call of. It stops as soon as it has them all."""

    def __init__(self, caller: types.FrameType) -> None:
        self.frames = [caller]
        self.profiler: Any = sys.getprofile()

    def see(self, frame: types.FrameType, event: str, _: object) -> None:
        if event != "call" or frame.f_code.co_flags & inspect.CO_GENERATOR or _is_plumbing(frame):
            return
        if arming.thread.busy:  # a function is being rewritten, on its first call
            return
        last, caller = self.frames[-1], frame.f_back
        while caller is not last and caller is not None and _is_plumbing(caller):
            caller = caller.f_back
        if caller is not last or (
            caller is not frame.f_back and author_of(frame.f_code.co_filename) in (STANDARD, OURS)
        ):
            return
        if len(self.frames) == 1 or last.f_lasti in returns_of(last.f_code).handing_on:
            self.frames.append(frame)
            if not returns_of(frame.f_code).handing_on:
                self.stop()

    def stop(self) -> None:
        if sys.getprofile() == self.see:
            sys.setprofile(self.profiler if callable(self.profiler) else None)
            if hasattr(self.profiler, "enable"):  # cProfile's, on Python 3.11
                self.profiler.enable()

    def was_silent(self) -> bool:
        frames = [frame for frame in self.frames[1:] if author_of(frame.f_code.co_filename) != OURS]
        return any(frame.f_lasti in returns_of(frame.f_code).silent for frame in frames)


def _is_plumbing(frame: types.FrameType) -> bool:
    """Whether it is one of the hooks that stand between a rewritten function and what it calls."""
    return str(frame.f_globals.get("__name__")).startswith(
        ("readbudget.plain.", "readbudget.interpreter.rewriting.", _PLAIN_CALLS)
    )
