"""Generators and coroutines that were made before counting began. Their code cannot be changed, so they are watched."""

import weakref
from collections.abc import Iterable, Iterator
from operator import is_not
from types import CodeType
from typing import NamedTuple

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.generators import Progress, code_of, is_running, progress_of
from readbudget.plain.looking import has_counters
from readbudget.plain.transform import is_written_by_hand

REASON = "its generator or coroutine was made before counting began, so make that inside the measured code"


class _Watched(NamedTuple):
    generator: weakref.ref[object]
    code: CodeType
    before: Progress


class Earlier:
    """How far each of the user's had got."""

    def __init__(self, generators: Iterable[object]) -> None:
        self._watched = []
        for each in generators:
            code = code_of(each)
            is_users = author_of(code.co_filename) == USER and is_written_by_hand(code)
            if is_users and not has_counters(code) and not is_running(each):
                self._watched.append(_Watched(weakref.ref(each), code, progress_of(each)))

    def that_ran(self) -> Iterator[CodeType]:
        for reference, code, before in self._watched:
            if before.offset is not None and (generator := reference()) is not None:
                offset, held = progress_of(generator)
                if (offset, len(held)) != (before.offset, len(before.held)) or any(map(is_not, held, before.held)):
                    yield code
