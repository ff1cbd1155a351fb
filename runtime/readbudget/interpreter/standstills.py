"""Telling whether a generator or coroutine has run, even if it has been freed since."""

import functools
import gc
import weakref
from operator import is_not
from typing import Any

from readbudget.interpreter.generators import code_of, frame_of


class Standstill:
    """Where one stands now. This does not keep it alive, or its `finally` would run late."""

    def __init__(self, generator: Any) -> None:
        self.code = code_of(generator)
        self._frame = frame_of(generator)
        self._offset = self._frame and self._frame.f_lasti
        self._held = gc.get_referents(generator)  # its variables, and what it is looping over
        self._had_moved = False  # by the time that it was freed
        self.generator = weakref.ref(generator, functools.partial(_as_it_is_freed, weakref.ref(self)))

    def has_moved(self) -> bool:
        if self._frame is None or (generator := self.generator()) is None:
            return self._had_moved
        frame, held = frame_of(generator), gc.get_referents(generator)
        is_elsewhere = frame is None or frame.f_lasti != self._offset
        return is_elsewhere or len(held) != len(self._held) or any(map(is_not, held, self._held))


def _as_it_is_freed(reference: weakref.ref[Standstill], generator: object) -> None:
    """Python calls this before it closes the generator, so the frame is as the last run left it."""
    if (stand := reference()) and (frame := stand._frame):
        stand._frame = None
        names = set(stand.code.co_varnames).difference(stand.code.co_cellvars)
        values = {id(value) for name, value in frame.f_locals.items() if name in names}
        stand._had_moved = frame.f_lasti != stand._offset or not values.issubset(map(id, stand._held))
