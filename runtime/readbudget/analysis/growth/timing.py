"""Noticing work that was not counted, by the CPU time that it took."""

import sys
from collections.abc import Sequence

_NOTICEABLE_SECONDS = 0.01
_CLOCK_TICK = 0.016 if sys.platform == "win32" else 0.0
_NEARLY_A_POWER = 0.75
_LEAST_SLOWDOWN = 2.5  # caches and a busy machine can slow each access by less than this


def time_outgrows(sizes: Sequence[float], seconds: Sequence[float], work: Sequence[float]) -> bool:
    """Whether, from some size to the largest, time grew by about a whole power of the size more than `work` did."""
    return seconds[-1] >= _NOTICEABLE_SECONDS and any(
        seconds[-1] / work[-1]
        > max(_LEAST_SLOWDOWN, (sizes[-1] / size) ** _NEARLY_A_POWER) * (took + _CLOCK_TICK) / done
        for size, took, done in zip(sizes[:-1], seconds, work, strict=False)
    )
