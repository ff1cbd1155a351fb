"""The interpreter's settings that work in progress changes, each put back when that work ends."""

import contextlib
import gc
import sys
import threading
from collections.abc import Iterator

# Stored rows and their dependencies live long, and at Python's own threshold collecting costs more than storing them.
_YOUNG_OBJECTS = 20_000

_lock = threading.Lock()


def lend_frames(count: int) -> None:
    with _lock:
        sys.setrecursionlimit(sys.getrecursionlimit() + count)


@contextlib.contextmanager
def fewer_collections() -> Iterator[None]:
    """Collect garbage less often. When uses overlap, only the first changes the threshold, and it changes it back."""
    with _lock:
        young, *older = gc.get_threshold()
        raised = 0 < young < _YOUNG_OBJECTS
        if raised:
            gc.set_threshold(_YOUNG_OBJECTS, *older)
    try:
        yield
    finally:
        if raised:
            gc.set_threshold(young, *older)
