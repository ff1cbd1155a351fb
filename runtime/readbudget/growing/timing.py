"""The stages of the funnel that go by uncounted CPU time. They run in the worker."""

import contextlib
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from readbudget.analysis.growth.sweep import Sweep
from readbudget.analysis.growth.timing import Trail
from readbudget.growing.calls import TOO_DEEP, Caller
from readbudget.growing.causes import GrowthCause
from readbudget.growing.counting import totals
from readbudget.growing.curves import PLAINLY_LINEAR, STEEP, exponent, three_of
from readbudget.growing.excuses import WIDER_COSTS_MORE, power_excused, with_wider_integers
from readbudget.growing.shapes import Shape
from readbudget.harness.options import Options
from readbudget.harness.sweeping.sweeps import sweep_over
from readbudget.plain.branches import trail_of

_PLAINLY_STEEP = 1.6  # an exponent
_TIMEABLE, _LONG_ENOUGH, _LONG, _LONGEST = 0.002, 0.1, 0.7, 2.0  # seconds, of one call
_SCREEN_SECONDS, _CAP = 0.3, 12.0
_SCREENED_UNITS = 20_000
_MOST_STOPS = 3
# Counts in a second of the call: from which a line's work may soon show in the time, and at which even copying would.
_PROMISING_RATE, _TELLING_RATE = 1e7, 1e10


class Timed(NamedTuple):
    seconds: dict[int, float]
    is_steep: bool | None  # None if it was stopped before that could be told
    raises: bool = False

    @property
    def is_telling(self) -> bool:
        """Whether the calls got so long that another shape is unlikely to say otherwise."""
        return max(self.seconds.values(), default=0) > _LONG


def screen_by_time(caller: Caller, shape: Shape) -> Trail | None:
    """The way to the slowest line, if time curves upward at sizes that take a few milliseconds."""
    size, allowed = max(2, 128 // shape.scale), math.inf
    while size <= min(shape.largest, _SCREENED_UNITS // shape.scale):
        run = caller.timed(shape.source, size, _SCREEN_SECONDS)
        if run.left_out:
            return trail_of(run.path, caller.example.cell) if run.is_stopped else None
        if run.seconds > _TIMEABLE and allowed < math.inf:
            if run.seconds < allowed or caller.timed(shape.source, size, _LONG).seconds < allowed:
                return None
            return trail_of(caller.timed(shape.source, size, _SCREEN_SECONDS, by_line=True).path, caller.example.cell)
        size, allowed = 4 * size, run.seconds * 4**STEEP
    return None


def confirm(caller: Caller, shape: Shape, counts: Mapping[int, int]) -> Timed:
    """Time ever larger sizes, until the growth is plain. With steep `counts`, all but a straight line is steep."""
    seconds: dict[int, float] = {}
    size, ceiling, stops, is_checked = min(counts, default=1), shape.largest + 1, 0, bool(counts)
    raises = False
    while size < ceiling and stops < _MOST_STOPS:
        cap = min(_CAP, max(_LONG, 10 * max(seconds.values(), default=0)))
        if (run := caller.timed(shape.source, size, cap)).left_out:
            ceiling, stops = size, stops + (run.left_out != TOO_DEEP)
            size = (max(seconds, default=0) + size + 1) // 2 if run.is_stopped else ceiling
            continue
        seconds[size], raises = run.seconds, raises or bool(run.raised)
        if run.seconds < _TIMEABLE or (run.seconds < 3 * _LONG_ENOUGH and exponent(seconds) > STEEP):
            seconds[size] = min(run.seconds, caller.timed(shape.source, size, cap).seconds or math.inf)
        if not is_checked and seconds[size] > _TIMEABLE:
            if _is_excused(caller, shape, seconds):
                return Timed({}, False)
            is_checked = True
        if _is_plain(seconds, counts):
            break
        stride = 4 ** (1 / max(exponent(seconds), 2)) if seconds[size] > _TIMEABLE / 20 else 2
        size = max(size + 1, min(round(size * stride), (size + ceiling) // 2 if stops else shape.largest))
    power, took = exponent(seconds), max(seconds.values(), default=0)
    if stops and took < _LONG_ENOUGH and power <= _PLAINLY_STEEP:
        return Timed(seconds, None)
    is_steep = power >= PLAINLY_LINEAR if counts else power > _PLAINLY_STEEP and took > _LONG_ENOUGH / 2
    return Timed(seconds, is_steep, raises)


def confirm_cause(caller: Caller, shape: Shape, cause: GrowthCause) -> Timed:
    """Linear time clears steep counts only if it got far enough for them to show, or if they have levelled off.

    Until then a large cost for each item hides the square, as it does when `pd.concat` is called in a loop.
    """
    timed = confirm(caller, shape, cause.counts)
    size = max(timed.seconds, default=0)
    if timed.is_steep is not False or _count_at(size, cause.counts) > _TELLING_RATE * timed.seconds.get(size, 0):
        return timed
    later = totals(caller, shape, [size // 4, size // 2], cause.lines) if size > 2 * max(cause.counts) else {}
    return timed._replace(is_steep=(len(later) < 2 or exponent(later) > STEEP) if size else None)


def _count_at(size: int, counts: Mapping[int, int]) -> float:
    return counts[max(counts)] * (size / max(counts)) ** 2


def _is_plain(seconds: Mapping[int, float], counts: Mapping[int, int]) -> bool:
    size, power = max(seconds), exponent(seconds)
    took = seconds[size]
    if power > _PLAINLY_STEEP:
        return took > _LONG_ENOUGH
    if not counts:
        return took > (_LONG_ENOUGH if power < PLAINLY_LINEAR else _LONG)
    if power > STEEP:
        return took > 2 * _LONG_ENOUGH
    is_far_off = power < PLAINLY_LINEAR and _count_at(size, counts) < _PROMISING_RATE * took
    return took > (_LONG if is_far_off else _LONGEST)


def _is_excused(caller: Caller, shape: Shape, seconds: Mapping[int, float]) -> bool:
    size, wider = max(seconds), with_wider_integers(shape.source)
    excused = power_excused({each: caller.timed(shape.source, each, _LONG) for each in three_of(seconds)})
    if excused > exponent(seconds):
        return True
    again = (caller.timed(wider, size, _LONG).seconds for _ in range(2))
    return wider != shape.source and all(took > WIDER_COSTS_MORE * seconds[size] for took in again)


def sweep_as_in_test(caller: Caller, shape: Shape, sizes: Iterable[int], raises: bool) -> Sweep:
    def call(*values: object) -> object:
        with contextlib.suppress(*[Exception] if raises else []):
            return caller.call(*values)
        return None

    call.__name__ = caller.example.title
    caller.stop_counting()
    return sweep_over(call, "n", sizes, Options(), caller.maker(shape.source), None, caller.example.libraries)
