"""What user code hands back to the runtime, and whether a function that gave None had answered at all.

Python gives None both for `return re.fullmatch(...)`, which means no, and for falling off the end, which means that
nothing was raised. Only the instruction that the function left by tells them apart.
"""

import dis
import functools
import inspect
import itertools
import linecache
import sys
import types
from collections.abc import Callable
from typing import Any, TypeVar

from readbudget.errors import PatternError

T = TypeVar("T")

NO_ANSWER: Any = object()
"""It is true, since a check that raises nothing and says nothing has passed."""

_UNRUN = frozenset({types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType})
# The ways to return None: without a value, with what a call gave, or with any other value.
_SILENT, _CALL, _VALUE = range(3)


def refuse_unrun(value: T) -> T:
    """A body that returns a generator or coroutine has done none of its work, and must not pass for done."""
    if type(value) in _UNRUN:
        getattr(value, "close", tuple)()
        raise PatternError(
            f"It returned a {type(value).__name__}, which nothing would run. Do the work in the function itself; "
            "for async work, give `handler` an `async def` function."
        )
    return value


def is_boolean(value: object) -> bool:
    """True or False, or NumPy's."""
    kind = type(value)
    return kind is bool or (kind.__module__ == "numpy" and kind.__name__ in ("bool", "bool_"))


def answer_of(fn: Callable[..., object], /, *args: Any, **kwargs: Any) -> Any:
    """Call `fn` once. NO_ANSWER if it fell off its end, used a bare `return`, or returned a call that did so."""
    if type(fn) is types.FunctionType:
        ways = set(_exits(fn.__code__).values())
        if len(ways) < 2 and _CALL not in ways:  # its code alone tells
            answer = refuse_unrun(fn(*args, **kwargs))
            return NO_ANSWER if answer is None and _SILENT in ways else answer
    watch = _Watch(sys._getframe())
    try:
        sys.setprofile(watch.see)
        answer = fn(*args, **kwargs)
    finally:
        watch.stop()
    return NO_ANSWER if answer is None and watch.was_silent() else refuse_unrun(answer)


class _Watch:
    """Keeps the frame of a function, and of each that it returns a call of. It stops as soon as it has them all."""

    def __init__(self, caller: types.FrameType) -> None:
        self.frames = [caller]
        self.profiler: Any = sys.getprofile()

    def see(self, frame: types.FrameType, event: str, _: object) -> None:
        last = self.frames[-1]
        if event == "call" and frame.f_back is last and (len(self.frames) == 1 or _way(last) == _CALL):
            if frame.f_code is not _Watch.stop.__code__:  # as after a builtin, which has no frame
                self.frames.append(frame)
                if _CALL not in _exits(frame.f_code).values():
                    self.stop()
        elif event == "c_call" and frame is last and _way(last) == _CALL:
            self.stop()

    def stop(self) -> None:
        if sys.getprofile() == self.see:
            sys.setprofile(self.profiler if callable(self.profiler) else None)
            if hasattr(self.profiler, "enable"):  # cProfile's, on Python 3.11
                self.profiler.enable()

    def was_silent(self) -> bool:
        return next((way for way in map(_way, self.frames[1:]) if way != _CALL), None) == _SILENT


def _way(frame: types.FrameType) -> int | None:
    return _exits(frame.f_code).get(frame.f_lasti)


@functools.lru_cache(maxsize=1024)
def _exits(code: types.CodeType) -> dict[int, int]:
    """The way of each return that can give None, by its offset. A call that is returned has an entry too."""
    exits: dict[int, int] = {}
    if code.co_flags & inspect.CO_GENERATOR:  # what it yields is no return
        return exits
    for before, instruction in itertools.pairwise(dis.get_instructions(code)):
        if instruction.opname == "RETURN_CONST":
            before = instruction
        elif instruction.opname != "RETURN_VALUE":
            continue
        elif before.opname.startswith("CALL"):
            exits |= dict.fromkeys(range(before.offset, instruction.offset + 1), _CALL)
            continue
        if "CONST" not in before.opname or (instruction.is_jump_target and before is not instruction):
            exits[instruction.offset] = _VALUE
        elif before.argrepr == "None":
            exits[instruction.offset] = _VALUE if _is_written_out(code, before) else _SILENT
    return exits


def _is_written_out(code: types.CodeType, none: dis.Instruction) -> bool:
    """Whether this None is in the source, as in `return None`. The compiler adds the same instruction at the end."""
    line, _, start, end = none.positions or (None,) * 4
    return code.co_name == "<lambda>" or linecache.getline(code.co_filename, line or 0).encode()[start:end] == b"None"
