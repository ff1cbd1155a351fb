"""Name the growth of some counts: the simplest class that fits as `a + b·f(n)`.

Counts are often exact, so exact shapes are tried first. Other counts are above linear if they curve upward beyond their
noise. Their class then comes from their *bend*: how much steeper they rise over the larger sizes than over the
smaller. A bend depends on neither `a` nor `b`, so no constant hides growth.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, TypeVar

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
    Term,
    exact_rank,
    sags,
    term_beside_linear,
)

MIN_SIZES = 3
MIN_SPAN = 2  # the largest size over the smallest

_PLATEAU_SPAN = 4
_TELLING_TAIL = 4  # sizes
_STRAIGHT = 0.003  # of their rise; counts that stray further from a line could be hiding a curve
_DIED_AWAY = 0.1  # of the rate at which the slope rose before
_NEARLY_SQUARE = 0.15
_JITTER = 2  # accesses
_LARGEST_EXPONENT = 20.0
# How far from a class's bend towards the next class's bend counts still belong to it. A toss-up gets the higher class.
_REACH = 0.4


T = TypeVar("T")
Size = TypeVar("Size", bound=float)
BySize = Mapping[float, int]
"""A count at each size."""


class Evidence(NamedTuple):
    """The counts that decided a class which the totals alone do not show."""

    kind: Literal["part", "term", "largest sizes"]
    counts: BySize


class Fit(NamedTuple):
    rank: int  # an index into CLASSES
    exponent: float  # the `p` of `a + b·n^p`, for the evidence if there is any
    exact: bool  # the counts follow a shape of their class to the access
    close_call: bool = False  # counts at more sizes could change the class
    evidence: Evidence | None = None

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
    """The further sizes that would decide a close call. Each halves the widest gap that is left."""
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


def fit(counted: BySize, between: Mapping[float, int] = {}) -> Fit:
    """Classify the counts at rising sizes that have no `shortfall`. Those at sizes `between` decide a close call."""
    sizes, counts = list(counted), list(counted.values())
    if _has_levelled_off(sizes, counts):
        return Fit(CONSTANT, 0.0, exact=True)
    if (rank := exact_rank(sizes, counts)) is not None:
        return Fit(rank, _exponent(sizes, counts), exact=True)
    if _only_wobbles(counts):
        return Fit(CONSTANT, 0.0, exact=False)
    unmistakable = noise.curves_unmistakably(sizes, counts)
    may_be_noise = not unmistakable and max(sags(sizes, counts)) > ROUNDING
    every = dict(sorted({**between, **counted}.items()))
    sizes, counts = list(every), list(every.values())
    term = term_beside_linear(sizes, counts)
    if term and not (unmistakable and _above_linear(every).rank > term.rank):
        found = _by_term(term, every, list(counted))
    elif unmistakable or (may_be_noise and noise.curves(sizes, counts)):
        found = _straightened(every) or _above_linear(every)
    else:
        found = Fit(_rank_up_to_linear(sizes, counts), _exponent(sizes, counts), exact=False)
    # Three counts cannot tell a curve that goes on from one that straightens, unless they are plainly a square.
    may_straighten = unmistakable and not found.exact and abs(found.exponent - 2) > _NEARLY_SQUARE
    return found._replace(close_call=(may_be_noise or may_straighten) and len(every) < noise.ENOUGH_SIZES)


def _by_term(term: Term, every: BySize, given: Sequence[float]) -> Fit:
    sizes, counts = list(every), list(every.values())
    if _rank_by_bend(sizes, counts, N_LOG_N, WORSE) == term.rank:
        return Fit(term.rank, _exponent(sizes, counts), exact=True)
    evidence = Evidence("term", {size: round(term.at(size)) for size in given})
    return Fit(term.rank, _exponent(sizes, list(map(term.at, sizes))), exact=True, evidence=evidence)


def _straightened(every: BySize) -> Fit | None:
    """A cost for each item that has a ceiling, such as a window's, is linear once it has stayed there long enough."""
    sizes, counts = list(every), list(every.values())
    start = sum(size * _PLATEAU_SPAN <= sizes[-1] for size in sizes) - 1
    if start < 1 or len(sizes) - start < _TELLING_TAIL:
        return None
    if max(map(abs, sags(sizes[start:], counts[start:]))) > _STRAIGHT * (counts[-1] - counts[start]):
        return None
    lower, upper = _slopes(sizes[start:], counts[start:])
    first = (counts[1] - counts[0]) / (sizes[1] - sizes[0])
    # The slope of n log n gains as much with each doubling of the size as with the one before.
    early_gain = (lower - first) / math.log(sizes[start] / sizes[0] * MIN_SPAN)
    if early_gain <= 0 or (upper - lower) / math.log(MIN_SPAN) > _DIED_AWAY * early_gain:
        return None
    straight = {size: every[size] for size in (sizes[start], sizes[(start + len(sizes)) // 2], sizes[-1])}
    return Fit(LINEAR, 1.0, exact=False, evidence=Evidence("largest sizes", straight))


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


def _above_linear(every: BySize) -> Fit:
    whole, largest = _by_bend(every), well_apart(every, MIN_SPAN)
    if len(largest) < MIN_SIZES:
        return whole
    # Small sizes can mask a term that only the largest show, and a slow start can look steeper than any power.
    tail = _by_bend(largest)
    if tail.rank > whole.rank or tail.rank < whole.rank == WORSE:
        return tail._replace(evidence=Evidence("largest sizes", largest))
    return whole


def _by_bend(counted: BySize) -> Fit:
    sizes, counts = list(counted), list(counted.values())
    return Fit(_rank_by_bend(sizes, counts, N_LOG_N, WORSE), _exponent(sizes, counts), exact=False)


def well_apart(by_size: Mapping[Size, T], ratio: float) -> dict[Size, T]:
    """Up to three of the largest sizes, each at least `ratio` times the one before."""
    sizes: list[Size] = []
    for size in sorted(by_size, reverse=True):
        if not sizes or size * ratio <= sizes[0]:
            sizes.insert(0, size)
    return {size: by_size[size] for size in sizes[-MIN_SIZES:]}


def _rank_by_bend(sizes: Sequence[float], counts: Sequence[int], lowest: int, highest: int) -> int:
    bend = _bend(sizes, counts)
    for rank in range(lowest, highest):
        own, above = (_bend(sizes, list(map(SHAPES[each], sizes))) for each in (rank, rank + 1))
        if bend <= own + _REACH * (above - own):
            return rank
    return highest


def _slopes(sizes: Sequence[float], values: Sequence[float]) -> tuple[float, float]:
    """Over the lower half of the sizes, and over the upper half."""
    from statistics import linear_regression  # slow to import

    middle = min(range(1, len(sizes) - 1), key=lambda at: abs(math.log(sizes[at] ** 2 / (sizes[0] * sizes[-1]))))
    lower = linear_regression(sizes[: middle + 1], values[: middle + 1]).slope
    return lower, linear_regression(sizes[middle:], values[middle:]).slope


def _bend(sizes: Sequence[float], values: Sequence[float]) -> float:
    """The log of the upper half's slope over the lower half's: 0 for a straight line."""
    lower, upper = _slopes(sizes, values)
    if upper <= 0:
        return -math.inf
    return math.log(upper / lower if lower > 0 else upper * (sizes[1] - sizes[0]))  # level counts as a rise of 1


def _exponent(sizes: Sequence[float], counts: Sequence[float]) -> float:
    """The power that bends as the counts do, found by halving."""
    bend = _bend(sizes, counts)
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
