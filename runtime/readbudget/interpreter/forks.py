"""A word from a forked process to its parent."""

import mmap
import os
from collections.abc import Callable
from types import FrameType

from readbudget.interpreter.frames import frame_at
from readbudget.interpreter.rewriting.locking import lock

_SIZE = 8192


class Slate:
    """Memory that is shared with the processes that are forked after it is made. They might close a pipe."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _SIZE)

    def write(self, *words: str) -> None:
        if not self._memory[0]:
            self._memory[:] = "\0".join(words).encode(errors="replace")[:_SIZE].ljust(_SIZE, b"\0")

    def read(self) -> list[str]:
        return list(filter(None, self._memory[:].decode(errors="replace").split("\0")))


def around_forks(
    before: Callable[[FrameType | None], None],
    in_child: Callable[[], None],
    in_parent: Callable[[], None] = lambda: None,
) -> None:
    """From now on. `before` is given the frame that forks. All three are called with the lock held."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lambda: before(frame_at(0).f_back), after_in_child=in_child, after_in_parent=in_parent
        )
        # A child would wait for ever if another thread held it.
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
