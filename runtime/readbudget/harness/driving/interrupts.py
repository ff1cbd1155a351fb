"""Saying where a run was when it was interrupted: the test, the step, and the user's line."""

import os
import traceback
from collections.abc import Callable, Iterable
from types import CodeType

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.generators import paused_frame
from readbudget.interpreter.source import line_of
from readbudget.measurement.model import TestRun
from readbudget.measurement.sites import innermost
from readbudget.wording import one_line

_PLACE = "_readbudget_place"


def note_place(interrupt: KeyboardInterrupt, test: TestRun, function: object, steps: Iterable[object]) -> None:
    """Mark `interrupt` with the step that `test` had reached. `steps` is what the test's `function` returned.

    An interrupt often lands in our code or in a wait. The user's line is then the `yield` at which the test stands.
    """
    paused = ((frame.f_code, frame.f_lineno) for frame in map(paused_frame, steps) if frame)
    line = _last_line(interrupt) or next(paused, None)
    if line is None and (code := getattr(innermost(function), "__code__", None)):
        line = code, code.co_firstlineno
    step = f", {test.intervals[-1].name} {test.intervals[-1].label}".rstrip() if test.intervals else ""
    vars(interrupt).setdefault(_PLACE, (f" in {test.title}{step}", line))


def where_stopped(interrupt: KeyboardInterrupt, name_file: Callable[[str], str] = os.path.basename) -> str:
    """One line, such as `stopped in cart, step 2 add, at cart.py, line 9, in total: while True: pass`."""
    step, line = vars(interrupt).get(_PLACE) or ("", _last_line(interrupt))
    if line is None:
        return one_line(f"stopped{step}") if step else "stopped while none of your code was running"
    code, number = line
    text = line_of(code.co_filename, number).strip()
    place = ", ".join(filter(None, (name_file(code.co_filename), f"line {number}", f"in {code.co_name}")))
    return f"stopped{one_line(step)}{',' if step else ''} at {place}: {one_line(text)}".removesuffix(": ")


def _last_line(interrupt: KeyboardInterrupt) -> tuple[CodeType, int] | None:
    for frame, number in reversed(list(traceback.walk_tb(interrupt.__traceback__))):
        # A library that Cython compiled names its files by relative paths, so only its module tells whose it is.
        if number and author_of(frame.f_code.co_filename) == author_of(str(frame.f_globals.get("__file__"))) == USER:
            return frame.f_code, number
    return None
