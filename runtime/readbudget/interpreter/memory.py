"""The garbage collector: what it knows of objects, and how often it runs."""

import contextlib
import gc
import sys
from collections.abc import Iterator

referents = gc.get_referents
"""The objects that these hold directly. None of the user's code runs."""

referrers = gc.get_referrers
"""The objects that hold any of these directly. It searches the whole process."""

collection_callbacks = gc.callbacks
collect_garbage = gc.collect
allocated_blocks = sys.getallocatedblocks
reference_count = sys.getrefcount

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


@contextlib.contextmanager
def no_collections() -> Iterator[None]:
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()
