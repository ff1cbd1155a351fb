"""Name the growth of some counts: the simplest class that fits as `a + b·f(n)`.

Counts are often exact, so exact shapes are tried first. Other counts are above linear if they curve upward beyond their
noise. Their class then comes from their *bend*: how much steeper they rise over the larger sizes than over the
smaller. A bend depends on neither `a` nor `b`, so no constant hides growth.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from readbudget.analysis.growth import noise
from readbudget.analysis.growth.shapes import (
    CLASSES,
    CONSTANT,
    LINEAR,
    LOGARITHMIC,
    N_LOG_N,
    ROUNDING,
    SHAPES,
    WORSE,
    exact_rank,
    rank_beside_linear,
    sags,
)

MIN_SIZES = 3
MIN_SPAN = 2  # the largest size over the smallest

_PLATEAU_SPAN = 4
_JITTER = 2  # accesses
_LARGEST_EXPONENT = 20.0
# How far from a class's bend towards the next class's bend counts still belong to it. A toss-up gets the higher class.
_REACH = 0.4


class Fit(NamedTuple):
    rank: int  # an index into CLASSES
    exponent: float  # the `p` of `a + b·n^p`
    exact: bool  # the counts follow a shape of their class to the access
    close_call: bool = False  # counts at more sizes could show that a slight curve is noise, or that it is not

    @property
    def growth(self) -> str:
        return CLASSES[self.rank]


def shortfall(sizes: Sequence[float]) -> str:
    """Why these distinct, rising, positive sizes cannot show growth, or nothing if they can."""
    if len(sizes) < MIN_SIZES:
        return f"growth needs at least {MIN_SIZES} different sizes above 0, such as 10, 100 and 1000"
    if sizes[-1] < MIN_SPAN * sizes[0]:
        return f"growth needs sizes further apart: the largest must be at least {MIN_SPAN} times the smallest"
    return ""


def sizes_between(sizes: Sequence[float]) -> list[float]:
    """The further sizes that would settle a close call. Each halves the widest gap that is left."""
    known = list(sizes)
    whole = all(isinstance(size, int) for size in sizes)
    while len(known) < noise.ENOUGH_SIZES:
        gaps = [(low, high) for low, high in pairwise(known) if high - low > 1 or not whole]
        if not gaps:
            break
        low, high = max(gaps, key=lambda gap: gap[1] / gap[0])
        middle = math.sqrt(low * high)
        known = sorted([*known, max(round(middle), low + 1) if whole else middle])
    return [size for size in known if size not in sizes]


def fit(counted: Mapping[float, int], between: Mapping[float, int] = {}) -> Fit:
    """Classify the counts at rising sizes that have no `shortfall`. Those at sizes `between` settle a close call."""
    sizes, counts = list(counted), list(counted.values())
    if _has_levelled_off(sizes, counts):
        return Fit(CONSTANT, 0.0, exact=True)
    if (rank := exact_rank(sizes, counts)) is not None:
        return Fit(rank, _exponent(sizes, counts), exact=True)
    if _only_wobbles(counts):
        return Fit(CONSTANT, 0.0, exact=False)
    unmistakable = noise.curves_unmistakably(sizes, counts)
    close_call = not unmistakable and max(sags(sizes, counts)) > ROUNDING
    sizes = sorted([*counted, *between])
    counts = [counted[size] if size in counted else between[size] for size in sizes]
    rank = rank_beside_linear(sizes, counts)
    exact = rank is not None and not (unmistakable and _rank_above_linear(sizes, counts) > rank)
    if rank is None or not exact:
        above_linear = unmistakable or (close_call and noise.curves(sizes, counts))
        rank = _rank_above_linear(sizes, counts) if above_linear else _rank_up_to_linear(sizes, counts)
    return Fit(rank, _exponent(sizes, counts), exact, close_call and len(sizes) < noise.ENOUGH_SIZES)


def _has_levelled_off(sizes: Sequence[float], counts: Sequence[int]) -> bool:
    """A cost with a ceiling, such as a page's, is constant once it has stayed there for long enough."""
    start = max(1, sum(size * _PLATEAU_SPAN <= sizes[-1] for size in sizes)) - 1
    return min(counts[min(start, len(sizes) - MIN_SIZES) :]) == max(counts)


def _only_wobbles(counts: Sequence[int]) -> bool:
    """Whether the counts fall, or go up and down. A fall somewhere is the only evidence that a small rise is noise."""
    rise = counts[-1] - min(counts[: len(counts) // 2])
    fall = max(a - b for a, b in pairwise(counts))
    if counts[-1] - min(counts) <= _JITTER:
        return True
    return fall > 0 and (counts[-1] - min(counts) <= 0.05 * counts[-1] or rise <= min(2 * fall, 0.3 * counts[-1]))


def _rank_up_to_linear(sizes: Sequence[float], counts: Sequence[int]) -> int:
    # Noise can bend linear counts as a logarithm does, but it cannot keep them from growing.
    slow = counts[-1] <= max(counts[0], 1) * math.sqrt(sizes[-1] / sizes[0])
    return _rank_by_bend(sizes, counts, LOGARITHMIC, LINEAR) if slow else LINEAR


def _rank_above_linear(sizes: Sequence[float], counts: Sequence[int]) -> int:
    rank = _rank_by_bend(sizes, counts, N_LOG_N, WORSE)
    # Small sizes can mask a term that only the largest show, so three of the largest are also judged alone.
    tail = [len(sizes) - 1]
    for at in reversed(range(len(sizes))):
        if len(tail) < MIN_SIZES and sizes[at] * MIN_SPAN <= sizes[tail[0]]:
            tail.insert(0, at)
    if len(tail) == MIN_SIZES and tail[0]:
        rank = max(rank, _rank_by_bend([sizes[at] for at in tail], [counts[at] for at in tail], N_LOG_N, WORSE))
    return rank


def _rank_by_bend(sizes: Sequence[float], counts: Sequence[int], lowest: int, highest: int) -> int:
    bend = _bend(sizes, counts)
    for rank in range(lowest, highest):
        own, above = (_bend(sizes, list(map(SHAPES[each], sizes))) for each in (rank, rank + 1))
        if bend <= own + _REACH * (above - own):
            return rank
    return highest


def _bend(sizes: Sequence[float], values: Sequence[float]) -> float:
    """The log of the upper half's slope over the lower half's: 0 for a straight line."""
    from statistics import linear_regression  # slow to import

    middle = min(range(1, len(sizes) - 1), key=lambda at: abs(math.log(sizes[at] ** 2 / (sizes[0] * sizes[-1]))))
    lower = linear_regression(sizes[: middle + 1], values[: middle + 1]).slope
    upper = linear_regression(sizes[middle:], values[middle:]).slope
    if upper <= 0:
        return -math.inf
    return math.log(upper / lower) if lower > 0 else math.inf


def _exponent(sizes: Sequence[float], counts: Sequence[int]) -> float:
    """The power that bends as the counts do, found by halving."""
    bend = _bend(sizes, counts)
    if bend == math.inf:  # level and then rising, which no power fits
        return round(math.log(max(counts[-1], 1) / max(counts[-2], 1)) / math.log(sizes[-1] / sizes[-2]), 2)
    low, high = 0.0, _LARGEST_EXPONENT
    while high - low > 0.001:
        power = (low + high) / 2
        if _bend_of_power(tuple(sizes), power) < bend:
            low = power
        else:
            high = power
    return round(low, 2)


@functools.lru_cache(maxsize=4096)  # every interval of a sweep has the same sizes
def _bend_of_power(sizes: tuple[float, ...], power: float) -> float:
    return _bend(sizes, [(size / sizes[-1]) ** power for size in sizes])
