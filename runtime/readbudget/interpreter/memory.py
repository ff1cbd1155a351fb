"""The garbage collector: what it knows of objects, and how often it runs."""

import contextlib
import gc
from collections.abc import Iterator

# Stored rows and their dependencies live long, and at Python's own threshold collecting costs more than storing them.
_YOUNG_OBJECTS = 20_000


@contextlib.contextmanager
def fewer_collections() -> Iterator[None]:
    """Collect garbage less often. When uses overlap, only the first changes the threshold, and it changes it back."""
    young, *older = gc.get_threshold()
    if not 0 < young < _YOUNG_OBJECTS:
        yield
        return
    try:
        gc.set_threshold(_YOUNG_OBJECTS, *older)
        yield
    finally:
        gc.set_threshold(young, *older)
