"""Who is waiting for the work that a thread is doing: whoever made the future that it will answer."""

import weakref
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Generic, TypeVar

from readbudget.interpreter.authors import STANDARD, author_of
from readbudget.interpreter.classes import fields_of
from readbudget.interpreter.disguises import Doors, Method
from readbudget.interpreter.frames import visible_caller
from readbudget.interpreter.rewriting.hidden import hidden

T = TypeVar("T")

_MAKERS = (
    Method("concurrent.futures._base", "Future", "__init__"),
    Method("asyncio.base_events", "BaseEventLoop", "create_future"),
)


class Handovers(Generic[T]):
    """While its doors are watched, it keeps a `note` of the frame that made each live future."""

    def __init__(self, note: Callable[[FrameType], T]) -> None:
        self._note = note
        self._notes: dict[int, tuple[weakref.ref[object], T]] = {}  # by the id of the future
        self.doors: Doors = dict.fromkeys(_MAKERS, self._noting)

    def forget(self) -> None:
        self._notes.clear()

    def _noting(self, original: Callable[..., object]) -> Callable[..., object]:
        @hidden
        def make(self_: object, /, *args: object, **kwargs: object) -> object:
            made = original(self_, *args, **kwargs)
            caller = visible_caller()
            # asyncio makes many futures for its own waits, and gives none of them to a thread.
            if made is None or author_of(caller.f_code.co_filename) != STANDARD:
                key = id(future := self_ if made is None else made)
                self._notes[key] = weakref.ref(future, lambda _: self._notes.pop(key, None)), self._note(caller)
            return made

        return make

    def behind(self, frame: FrameType | None) -> T | None:
        """The note on the nearest future that this frame or its callers hold."""
        while frame is not None and self._notes:
            for value in _held_by(frame):
                if found := self._notes.get(id(value)):
                    return found[1]
            frame = frame.f_back
        return None


def _held_by(frame: FrameType) -> Iterator[object]:
    """Its variables, and the fields of its `self`, since a pool keeps a job's future in one."""
    variables = dict(frame.f_locals)
    yield from variables.values()
    yield from fields_of(variables.get("self"), {}).values()
