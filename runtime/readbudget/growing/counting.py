"""The stages of the funnel that go by counts. They run in the worker."""

import math
import sys
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from readbudget.growing.calls import TOO_DEEP, Caller, Run
from readbudget.growing.causes import GrowthCause, causes_of
from readbudget.growing.curves import STEEP, bend, power_of, three_of
from readbudget.growing.excuses import WIDER_COSTS_MORE, power_excused, with_wider_integers
from readbudget.growing.shapes import Shape
from readbudget.measurement.counters import SourceLine

_DEAR_EFFORT, _SCREEN_EFFORT, _ENOUGH_EFFORT, _MOST_EFFORT = 10_000, 300_000, 150_000, 3_000_000  # of one call
_FIRST_OVERRUN, _LATER_OVERRUNS, _RECHECK_SECONDS = 2.0, 0.3, 10.0  # seconds
_TELLING_COUNT, _ENOUGH_UNITS = 20, 2000

Curves = dict[SourceLine, dict[int, int]]
"""The counts of some lines, at three sizes."""


class Screened(NamedTuple):
    steep: dict[SourceLine, float]  # with a measure of how soon each will matter
    effort: int
    size: int = 0  # the largest that ran
    raised: str = ""
    left_out: str = ""
    was_stopped: bool = False
    is_output_bound: bool = False  # some lines curve upward, but no faster than the result


class Rechecked(NamedTuple):
    causes: list[GrowthCause]
    effort: int


def screen(caller: Caller, shape: Shape) -> Screened:
    """Count at three small sizes, and find the lines whose own counts curve upward."""
    is_text = shape.unit in ("characters", "bytes")  # which is paid for in blocks of 64
    base = max(1, min(shape.largest // 4, max(8, (128 if is_text else 32) // shape.scale), 64))
    # Work that is not counted, such as a regular expression's, may overrun in one shape after another.
    seconds = max(_LATER_OVERRUNS, _FIRST_OVERRUN / 2**caller.overruns)
    runs: dict[int, Run] = {}
    for size in (base, 2 * base, 4 * base):
        last = runs[size] = caller.counted(shape.source, size, seconds, _SCREEN_EFFORT)
        if last.left_out:
            break
        if size == base >= 8 and last.effort > _DEAR_EFFORT:  # smaller sizes will do
            smaller = base // 4, base // 2
            runs = {each: caller.counted(shape.source, each, seconds, _SCREEN_EFFORT) for each in smaller} | runs
            break
    effort = sum(run.effort for run in runs.values())
    if last.is_over_effort or last.left_out == TOO_DEEP:
        runs = _creep(caller, shape, max(runs), _SCREEN_EFFORT, paths=False)
        effort += sum(run.effort for run in runs.values()) + _SCREEN_EFFORT
    if not (runs := three_of({size: run for size, run in runs.items() if not run.left_out})):
        return Screened({}, effort, left_out=last.left_out, was_stopped=last.is_stopped)
    curved, largest = _curved(runs), runs[max(runs)]
    steep = {line: bend(own) / (1 + largest.effort) for line, own in _beyond_outputs(curved, runs, 0).items()}
    return Screened(steep, effort, max(runs), largest.raised, "", last.is_stopped, len(steep) < len(curved))


def _creep(caller: Caller, shape: Shape, largest: int, most_effort: int, paths: bool) -> dict[int, Run]:
    """Work that explodes can be followed only in small strides, from a size of 1."""
    runs, size = {}, 1
    while size <= min(largest, shape.largest):
        if (run := caller.counted(shape.source, size, _RECHECK_SECONDS, most_effort, paths)).left_out:
            break
        runs[size], size = run, math.ceil(size * 1.3)
    return runs


def recheck(caller: Caller, shape: Shape, screened: Screened) -> Rechecked:
    """Count at larger sizes, since many curves level off."""
    size = max(1, screened.size // 4)
    runs = _creep(caller, shape, 2 * screened.size, 2 * _SCREEN_EFFORT, paths=True) if screened.was_stopped else {}
    while not screened.was_stopped and size <= min(shape.largest, 64 * screened.size):
        if (run := caller.counted(shape.source, size, _RECHECK_SECONDS, _MOST_EFFORT, paths=True)).left_out:
            break
        runs[size], size = run, 2 * size
        if len(runs) > 3 and (run.effort > _ENOUGH_EFFORT or size * shape.scale > _ENOUGH_UNITS):
            break
    effort = sum(run.effort for run in runs.values())
    if not (runs := three_of(runs)):
        return Rechecked([], effort)
    steep, small = _beyond_outputs(_curved(runs), runs, STEEP), min(runs)
    if steep and (wider := with_wider_integers(shape.source)) != shape.source:
        lines = caller.counted(wider, small, _RECHECK_SECONDS, _MOST_EFFORT, paths=True).lines
        most = {line: WIDER_COSTS_MORE * max(own[small], _TELLING_COUNT) for line, own in steep.items()}
        steep = {line: own for line, own in steep.items() if lines[line] <= most[line]}
    return Rechecked(causes_of(steep, runs[max(runs)].work, caller.example.cell), effort)


def totals(caller: Caller, shape: Shape, sizes: Iterable[int], only: Set[SourceLine] = frozenset()) -> dict[int, int]:
    """The count at each size: of all lines, or `only` of some."""
    runs = {size: caller.counted(shape.source, size, _RECHECK_SECONDS, sys.maxsize) for size in sizes}
    counted = {size: run.lines for size, run in runs.items() if not run.left_out}
    return {size: sum(lines[line] for line in only or lines) for size, lines in counted.items()}


def _curved(runs: Mapping[int, Run]) -> Curves:
    by_size = {size: run.lines for size, run in runs.items()}
    telling = {line: count for line, count in by_size[max(runs)].items() if count >= _TELLING_COUNT}
    curves = {line: {size: lines[line] for size, lines in by_size.items()} for line in telling}
    return {line: own for line, own in curves.items() if bend(own) >= max(_TELLING_COUNT, telling[line] / 10)}


def _beyond_outputs(curves: Curves, runs: Mapping[int, Run], least: float) -> Curves:
    least = max(least, power_excused(runs)) if curves else 0
    return {line: own for line, own in curves.items() if power_of(own) > least}
