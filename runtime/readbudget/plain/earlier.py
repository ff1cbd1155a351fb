"""Generators and coroutines that were made before counting began. Their code cannot be changed, so they are watched."""

import contextlib
from collections.abc import Iterable, Iterator
from types import CodeType

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.generators import code_of, is_running
from readbudget.interpreter.standstills import Standstill
from readbudget.plain.looking import has_counters
from readbudget.plain.transform import is_written_by_hand

REASON = "its generator or coroutine was made before counting began, so make that inside the measured code"


class Earlier:
    """How far each of the user's had got."""

    def __init__(self, generators: Iterable[object]) -> None:
        self._watched: dict[int, Standstill] = {}
        self._ran: list[CodeType] = []
        self._watch(generators)

    def _watch(self, generators: Iterable[object]) -> None:
        for each in generators:
            code = code_of(each)
            is_users = author_of(code.co_filename) == USER and is_written_by_hand(code)
            if is_users and not has_counters(code) and not is_running(each):
                self._watched[id(each)] = Standstill(each)

    def that_ran(self) -> list[CodeType]:
        return self._ran + [each.code for each in self._watched.values() if each.has_moved()]

    def ignore(self, generators: Iterable[object]) -> None:
        for each in generators:
            self._watched.pop(id(each), None)

    @contextlib.contextmanager
    def looking_away(self) -> Iterator[None]:
        """What runs in this block is not held against the count."""
        self._ran = list(dict.fromkeys(self.that_ran()))
        try:
            yield
        finally:
            moved = [self._watched.pop(key) for key, each in list(self._watched.items()) if each.has_moved()]
            self._watch(filter(None, (each.generator() for each in moved)))
