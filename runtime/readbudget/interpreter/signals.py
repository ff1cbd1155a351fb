"""What the process does on a signal."""

import contextlib
import signal
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """Python's own response to SIGTERM skips every `finally`."""
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)
