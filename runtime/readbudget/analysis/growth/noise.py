"""Telling counts that curve upward from linear counts that random data has scattered.

A count is a sum over `n` items, so its variance is `n` times that of one item. A curve is real when it fits better
than a straight line by far more than that variance explains. The thresholds are in standard deviations, and
tests/analysis/test_growth_fit.py holds them to many kinds of random data.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from readbudget.analysis.growth.shapes import N_LOG_N, QUADRATIC, SHAPES, WORSE

ENOUGH_SIZES = 13
"""With this many counts, their own scatter shows how noisy they are."""

_Vector = Sequence[float]


class _Gain(NamedTuple):
    """How much better than a line the best upward curve fits, as a sum of squares."""

    over_any_line: float
    over_plausible_line: float  # a cost is rarely negative at size 0, so a rising cost for each item is evidence too
    scatter: float  # the variance of one item that the curve leaves unexplained

    def exceeds(self, variance: float, any_line: float, plausible_line: float) -> bool:
        return self.over_any_line > any_line**2 * variance and self.over_plausible_line > plausible_line**2 * variance


def curves_unmistakably(sizes: _Vector, counts: _Vector) -> bool:
    """Whether the counts curve even if the items differ wildly in cost, each by about as much as the mean."""
    mean = _per_item(sizes, counts)
    return _gain(sizes, counts, _as_fresh_data).exceeds(mean * (mean + 4), any_line=3, plausible_line=7)


def curves(sizes: _Vector, counts: _Vector) -> bool:
    """Whether the counts curve beyond their noise, whether each size's data is fresh or grown from the last."""
    fresh, grown = (_gain(sizes, counts, weigh) for weigh in (_as_fresh_data, _as_grown_data))
    if len(sizes) < ENOUGH_SIZES:  # the noise cannot be seen, so it is taken to be that of a coin toss for each access
        return fresh.exceeds(_per_item(sizes, counts), any_line=0, plausible_line=3)
    # Data may be of either kind, and taking it as grown asks for more evidence.
    if grown.exceeds(grown.scatter, any_line=2, plausible_line=8):
        return True
    # Grown data can drift along a curve, but seldom far. So the more an item's cost rose, the less else is asked.
    half = len(sizes) // 2
    rise = counts[-1] / sizes[-1] / max(sum(counts[:half]) / sum(sizes[:half]), 1) - 1
    return rise > 0 and fresh.exceeds(fresh.scatter, any_line=1, plausible_line=max(5, 4.5 / rise))


def _per_item(sizes: _Vector, counts: _Vector) -> float:
    return max(0, min(counts[-1] / sizes[-1], (counts[-1] - counts[0]) / (sizes[-1] - sizes[0])))


def _as_fresh_data(sizes: _Vector, values: _Vector) -> _Vector:
    """Values that are equally noisy and independent, if each size has data of its own."""
    return [value / math.sqrt(size) for size, value in zip(sizes, values, strict=True)]


def _as_grown_data(sizes: _Vector, values: _Vector) -> _Vector:
    """The same if each size's data extends that of the size before, as with a fixed seed or `rows[:n]`."""
    points = [(0, 0), *zip(sizes, values, strict=True)]
    return [(value - before) / math.sqrt(size - smaller) for (smaller, before), (size, value) in pairwise(points)]


def _gain(sizes: _Vector, counts: _Vector, weigh: Callable[[_Vector, _Vector], _Vector]) -> _Gain:
    """Least squares, by taking the linear, the constant and then the curved part out of the counts."""
    linear = weigh(sizes, sizes)
    constant = _without(linear, weigh(sizes, [1] * len(sizes)))
    off_proportion = _without(linear, weigh(sizes, counts))
    off_line = _without(constant, off_proportion)
    off_plausible_line = off_line if _dot(constant, off_proportion) > 0 else off_proportion
    left = _dot(off_line, off_line)
    for rank in (N_LOG_N, QUADRATIC, WORSE):
        curve = _without(constant, _without(linear, weigh(sizes, list(map(SHAPES[rank], sizes)))))
        if _dot(curve, off_line) > 0:
            left = min(left, _dot(off_curve := _without(curve, off_line), off_curve))
    scatter = max(left / max(len(sizes) - 3, 1), 0.1 / sizes[0])  # counts are whole, so there is always rounding
    return _Gain(_dot(off_line, off_line) - left, _dot(off_plausible_line, off_plausible_line) - left, scatter)


def _without(part: _Vector, values: _Vector) -> _Vector:
    """What is left of `values` when the multiple of `part` that fits them best is taken away."""
    factor = _dot(part, values) / (_dot(part, part) or 1)
    return [value - factor * each for value, each in zip(values, part, strict=True)]


def _dot(xs: _Vector, ys: _Vector) -> float:
    return math.fsum(map(mul, xs, ys))
