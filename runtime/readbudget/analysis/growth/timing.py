"""Noticing work that was not counted, by the CPU time that it took."""

import sys
from collections.abc import Mapping
from typing import NamedTuple

from readbudget.measurement.model import Branch

_CLOCK_TICK = 0.016 if sys.platform == "win32" else 0.0
_LEAST_SLOWDOWN = 2.5  # a busy machine slows each item by less than this
# Once the data no longer fits in the processor's caches, even `sum` can take seven times as long for each item.
_FITS_IN_CACHE = 2000  # items
_MEMORY_STALL = 4e-7  # seconds for each item


Trail = tuple[Branch, ...]
"""A line, after the lines that called it."""


class Time(NamedTuple):
    """What an interval took when it ran uncounted."""

    seconds: float
    slowest: Trail = ()  # looked for only where the time has outgrown the counts


class IntervalId(NamedTuple):
    test: str  # its title
    interval: str


Times = dict[IntervalId, Time]
"""Those of one run."""


class Margin(NamedTuple):
    """How plainly time must outgrow a yardstick."""

    seconds: float  # that it must reach
    power: float  # of the size, by which it must grow faster


BEST_OF_SEVERAL = Margin(0.0002, 0.6)
ROUGH = Margin(0.01, 0.75)
"""For a time that includes readbudget's own."""


def time_outgrows(
    seconds: Mapping[float, float], *yardsticks: Mapping[float, float], margin: Margin = BEST_OF_SEVERAL
) -> bool:
    """Whether, from some size to the largest, the time grew clearly faster than each yardstick, a number of items."""
    *smaller, largest = sorted(seconds)
    took = seconds[largest]
    stalls = _MEMORY_STALL * max(0, max(each[largest] for each in yardsticks) - _FITS_IN_CACHE)
    for size in smaller if took >= margin.seconds else ():
        expected = (seconds[size] + _CLOCK_TICK) * max(each[largest] / each[size] for each in yardsticks)
        if took > max(expected + stalls, expected * max(_LEAST_SLOWDOWN, (largest / size) ** margin.power)):
            return True
    return False


def duration(seconds: float) -> str:
    """To two figures."""
    rounded = float(f"{seconds:.2g}")
    return f"{rounded:,.12g} s" if rounded >= 1 else f"{round(1000 * rounded, 3):g} ms"
