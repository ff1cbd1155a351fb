"""Keeping a thread's reads from going to the wrong computed.

There is one meter. If a computed has threads at work and then demands another computed, that one gets the meter, and
with it the threads' reads. The first would then not rerun when what they read changes, so such a read is refused.
"""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

from readbudget.reactive.engine.attempts import AttemptMeter


@contextlib.contextmanager
def refusing_other_threads(meter: AttemptMeter, name: str) -> Iterator[None]:
    """While the computed `name` runs, the threads that exist already may not read. Any that it starts itself may."""
    kind: Any = type(meter)
    barred = meter.barred
    meter.barred = barred | {thread: name for thread in threading.enumerate() if thread.ident != meter.thread}
    try:
        if not barred:
            meter.__class__ = _watching(kind)
        yield
    finally:
        meter.__class__, meter.barred = kind, barred


@functools.cache
def _watching(kind: Any) -> Any:
    """`kind`, with a check behind `stamp`, which every read looks at. Other runs do not pay for that check."""

    def stamp(meter: AttemptMeter) -> object:
        if (name := meter.barred.get(threading.current_thread())) is not None:
            meter.refuse(
                f"A thread read stored data while `{name}` was being computed for another run, so the read could "
                f"belong to either. Read `{name}` before the thread is given its work. If the work is `{name}`'s "
                "own, start the thread or its pool inside that function."
            )
        return kind.stamp.__get__(meter)

    return type(kind.__name__, (kind,), {"__slots__": (), "stamp": property(stamp, kind.stamp.__set__)})
