"""Caps on the time and memory of a worker process."""

import contextlib
import faulthandler
import math
import os
import signal
import sys
from collections.abc import Iterator
from time import monotonic, process_time

_BEAT = 0.1  # seconds. A timer of CPU time would make the CPU clock too coarse to time a call by
_WAITING_SECONDS, _IDLE_SHARE = 3.0, 0.005
_GRACE_SECONDS = 5  # for code that swallows `Stopped`
_DEAF_SECONDS = 30  # by the clock, for C code that lets no signal's handler run


class Stopped(BaseException):
    """A call reached a cap. The message says which."""


class _Pulse:
    def __init__(self) -> None:
        self.deadline = math.inf  # in CPU time
        self.waits_from, self.used_by_then = 0.0, 0.0
        self._wound_at = 0.0

    def beat(self, *_: object) -> None:
        now, used = monotonic(), process_time()
        if now > self._wound_at + 1:
            self._wound_at = now
            faulthandler.dump_traceback_later(_DEAF_SECONDS, exit=True, file=2)
        if used > self.deadline + _GRACE_SECONDS:
            os._exit(1)
        if used > self.deadline:
            raise Stopped("took too long")
        if used > self.used_by_then + _WAITING_SECONDS * _IDLE_SHARE:
            self.waits_from, self.used_by_then = now, used
        elif self.deadline < math.inf and now > self.waits_from + _WAITING_SECONDS:
            raise Stopped("waited too long")


_pulse = _Pulse()


def start_capping(most_bytes: int) -> None:
    """For the rest of the process's life."""
    if sys.platform != "win32":
        import resource

        for kind, most in {resource.RLIMIT_DATA: most_bytes, resource.RLIMIT_CORE: 0}.items():
            with contextlib.suppress(ValueError):  # a lower limit is in force
                resource.setrlimit(kind, (most, most))
        signal.signal(signal.SIGALRM, _pulse.beat)
        signal.setitimer(signal.ITIMER_REAL, _BEAT, _BEAT)


@contextlib.contextmanager
def capped(seconds: float) -> Iterator[None]:
    """Raise `Stopped` in the block after so much CPU time, or once it only waits. Failing that, end the process."""
    if sys.platform == "win32":  # which has no timer's signal
        faulthandler.dump_traceback_later(seconds + _DEAF_SECONDS, exit=True, file=2)
    outer = _pulse.deadline
    try:
        _pulse.waits_from, _pulse.deadline = monotonic(), process_time() + seconds
        yield
    finally:
        _pulse.deadline = outer
