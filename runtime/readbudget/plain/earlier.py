"""Generators and coroutines that were made before counting began. Their code cannot be changed, so they are watched."""

import gc
import operator
import weakref
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any

from readbudget.interpreter.rewriting.census import PREFIXES, code_of
from readbudget.measurement.sites import USER, author_of
from readbudget.plain.bills import has_counters
from readbudget.plain.transform import is_written_by_hand

REASON = "its generator or coroutine was made before counting began, so make that inside the measured code"


class Earlier:
    """How far each of the user's had got."""

    def __init__(self, generators: Iterable[Any]) -> None:
        self._watched = []
        for each in generators:
            code = code_of(each)
            if not has_counters(code) and author_of(code.co_filename) == USER and is_written_by_hand(code):
                position, variables = _progress(each)
                if position is not None and not getattr(each, PREFIXES[type(each)] + "running"):
                    self._watched.append((weakref.ref(each), code, position, variables))

    def that_ran(self) -> Iterator[CodeType]:
        for reference, code, position, variables in self._watched:
            if (generator := reference()) is not None:
                now, values = _progress(generator)
                if now != position or len(values) != len(variables) or any(map(operator.is_not, values, variables)):
                    yield code


def _progress(generator: Any) -> tuple[int | None, list[object]]:
    frame = getattr(generator, PREFIXES[type(generator)] + "frame")
    return frame and frame.f_lasti, gc.get_referents(generator)
