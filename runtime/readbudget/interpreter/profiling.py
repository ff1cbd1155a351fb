"""Seeing, through the profiler, which `return` a call leaves by, and which functions it runs."""

import contextlib
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from readbudget.interpreter.authors import OURS, STANDARD, author_of
from readbudget.interpreter.bytecode import is_generator
from readbudget.interpreter.memory import collection_callbacks
from readbudget.interpreter.returns import returns_of
from readbudget.interpreter.rewriting import locking
from readbudget.interpreter.rewriting.twins import original_of

_HOOKS = ("readbudget.plain.", "readbudget.interpreter.", "readbudget.reactive.store.plain_calls.")


class Returned(NamedTuple):
    value: Any
    silent: bool  # it fell off its end, used a bare `return`, or returned a call that did so
    codes: list[types.CodeType]  # of the functions that it was seen to come through


def result_of(fn: Callable[..., object], /, *args: Any, **kwargs: Any) -> Returned:
    """Call `fn` once."""
    if type(fn) is types.FunctionType:
        silent, valued, handing_on = returns_of(original_of(fn.__code__))
        if not (handing_on or (silent and valued)):  # its code alone tells
            value = fn(*args, **kwargs)
            return Returned(value, value is None and bool(silent), [])
    watch = _Watch(sys._getframe())
    see = watch.see  # held here, since Python 3.11 can go on to call a profiler that has just removed itself
    try:
        sys.setprofile(see)
        value = fn(*args, **kwargs)
    finally:
        watch.stop()
    return Returned(value, value is None and watch.was_silent(), [frame.f_code for frame in watch.frames[1:]])


class _Watch:
    """Keeps the frame of a function, and of each that it returns a call of. It stops as soon as it has them all."""

    def __init__(self, caller: types.FrameType) -> None:
        self.frames = [caller]
        self.profiler: Any = sys.getprofile()

    def see(self, frame: types.FrameType, event: str, _: object) -> None:
        if event != "call" or is_generator(frame.f_code) or _is_plumbing(frame):
            return
        if locking.thread.busy:  # a function is being rewritten, on its first call
            return
        last, caller = self.frames[-1], frame.f_back
        while caller is not last and caller is not None and _is_plumbing(caller):
            caller = caller.f_back
        if caller is not last or (caller is not frame.f_back and _serves_hooks(frame.f_code.co_filename)):
            return
        if _watches_collections(frame.f_code):  # it was the garbage collector that made this call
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


def _serves_hooks(filename: str) -> bool:
    """Whether hooks call such code for themselves. A named tuple's is from `<string>`, like that of `python -c`."""
    return filename == "<string>" or author_of(filename) in (STANDARD, OURS)


def _watches_collections(code: types.CodeType) -> bool:
    codes = filter(None, (getattr(each, "__code__", None) for each in collection_callbacks))
    return original_of(code) in map(original_of, codes)


def _is_plumbing(frame: types.FrameType) -> bool:
    """Whether it is one of the hooks that stand between a rewritten function and what it calls."""
    return str(frame.f_globals.get("__name__")).startswith(_HOOKS)


@contextlib.contextmanager
def noting_constants(wanted: Callable[[str], bool], constants: dict[object, None]) -> Iterator[None]:
    """Add the text and bytes that are written in each function that the block calls, in the files that are `wanted`."""
    codes: dict[types.CodeType, None] = {}
    usual = sys.getprofile()
    try:
        sys.setprofile(lambda frame, event, _: codes.setdefault(frame.f_code))
        yield
    finally:
        sys.setprofile(usual)
        for code in codes:
            for each in code.co_consts if wanted(code.co_filename) else ():
                parts = sorted(each, key=repr) if type(each) in (tuple, frozenset) else [each]
                constants.update(dict.fromkeys(part for part in parts if type(part) in (str, bytes)))
