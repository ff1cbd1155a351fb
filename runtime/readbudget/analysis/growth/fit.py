"""Name the growth of some counts: the simplest class that fits as `a + b·f(n)`.

Counts are usually exact, so exact shapes are tried first. Other counts are placed by their *bend*: how much steeper
they rise over the larger sizes than over the smaller. Neither test depends on `a` or `b`, so no constant hides growth.
Counts that lie between two classes, by more than noise explains, get the higher.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

CLASSES = ("constant", "logarithmic", "linear", "n log n", "quadratic", "worse")
CONSTANT, LOGARITHMIC, LINEAR, N_LOG_N, QUADRATIC, WORSE = range(len(CLASSES))
MIN_SIZES = 3
MIN_SPAN = 2  # the largest size over the smallest

_Shape = Callable[[float], float]
_SHAPES: dict[int, _Shape] = {
    LOGARITHMIC: math.log,
    LINEAR: float,
    N_LOG_N: lambda n: n * math.log(n),
    QUADRATIC: lambda n: n * n,
    WORSE: lambda n: n**3,
}
_VARIANTS: list[tuple[int, _Shape]] = [
    (QUADRATIC, lambda n: n * (n - 1)),
    (WORSE, lambda n: n * n * math.log(n)),
    (N_LOG_N, lambda n: n * math.ceil(math.log2(n))),
    (N_LOG_N, lambda n: n * math.floor(math.log2(n))),
]
# How far a class reaches towards the next with no noise at all. Lower terms bend a sort more than `n log n` itself.
_REACH = {LOGARITHMIC: 0.25, LINEAR: 0.0, N_LOG_N: 0.25, QUADRATIC: 0.15}
_EXACT = 1e-4  # accesses; room for floating point
_NOISE = 0.02
_MOST_DOUBT = 0.4  # under a half, so that a toss-up gets the higher class
_PLATEAU_SPAN = 4
_JITTER = 2  # accesses
_LARGEST_BLOCK = 4096
_LARGEST_EXPONENT = 20.0


class Fit(NamedTuple):
    rank: int  # an index into CLASSES
    exponent: float  # the `p` of `a + b·n^p`
    exact: bool  # if not, a higher term that is still as small as noise would go unseen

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


def fit(sizes: Sequence[float], counts: Sequence[int]) -> Fit:
    """Classify the counts at sizes that have no `shortfall`."""
    # A cost with a ceiling, such as a page's, is constant once it has stayed there for long enough.
    plateau = max(1, sum(size * _PLATEAU_SPAN <= sizes[-1] for size in sizes)) - 1
    if min(counts[min(plateau, len(sizes) - MIN_SIZES) :]) == max(counts):
        return Fit(CONSTANT, 0.0, True)
    rank = _exact_rank(sizes, counts)
    exact = rank is not None
    if rank is None:
        rank = CONSTANT if _is_level(counts) else _rough_rank(sizes, counts)
    return Fit(rank, _exponent(sizes, counts) if rank else 0.0, exact)


def _exact_rank(sizes: Sequence[float], counts: Sequence[int]) -> int | None:
    if counts[-1] - counts[0] < _JITTER:
        return None
    for rank, shape in (*_SHAPES.items(), *_VARIANTS):
        if _misfit(list(map(shape, sizes)), counts) < _EXACT:
            return rank
    if (higher := _rank_beside_linear(sizes, counts)) is not None:
        return higher
    return next((rank for rank, steps in _staircases(sizes, counts) if _misfit(steps, counts) < _EXACT), None)


def _rank_beside_linear(sizes: Sequence[float], counts: Sequence[int]) -> int | None:
    """The class of an exact higher term beside a linear one, however small it is."""
    bulge = _off_chord(sizes, counts)[1:-1]
    deepest = bulge.index(min(bulge))
    if bulge[deepest] > -1:
        return None
    for rank, shape in (*_SHAPES.items(), *_VARIANTS):
        model = _off_chord(sizes, list(map(shape, sizes)))[1:-1]
        if rank <= LINEAR or model[deepest] > -_EXACT:
            continue
        scale = bulge[deepest] / model[deepest]
        if len(bulge) > 1:
            rounding = 1.5 if max(bulge) < (-50 if len(bulge) == 2 else -5) else _EXACT
            if all(abs(got - scale * want) < rounding for got, want in zip(bulge, model, strict=True)):
                return rank
        # Any three points have such a fit. It is no accident if it makes a whole number of reads for each pair.
        elif rank == QUADRATIC and bulge[0] < -50 and abs(model[0] * (scale - round(2 * scale) / 2)) < _EXACT:
            return rank if _rough_rank(sizes, counts) <= rank else None
    return None


def _staircases(sizes: Sequence[float], counts: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    """The step-like costs of halving, and of reading whole blocks."""
    if len(set(counts)) >= MIN_SIZES:  # a single step fits nearly any staircase
        yield from ((LOGARITHMIC, [whole(math.log2(n)) for n in sizes]) for whole in (math.ceil, math.floor))
    elif counts[-1] / sizes[-1] > counts[0] / sizes[0]:
        return
    stair = math.gcd(*(count - counts[0] for count in counts))
    for block in (block for block in range(2, min(stair, _LARGEST_BLOCK) + 1) if stair % block == 0):
        yield from ((LINEAR, [whole(n / block) for n in sizes]) for whole in (math.ceil, math.floor))


def _off_chord(xs: Sequence[float], ys: Sequence[float]) -> list[float]:
    """How far each point lies above the line through the first and the last."""
    return [y - ys[0] - (ys[-1] - ys[0]) * (x - xs[0]) / (xs[-1] - xs[0]) for x, y in zip(xs, ys, strict=True)]


def _misfit(xs: Sequence[float], counts: Sequence[int]) -> float:
    return max(map(abs, _off_chord(xs, counts))) if xs[-1] > xs[0] else math.inf


def _is_level(counts: Sequence[int]) -> bool:
    """Whether the counts fall, or only wobble. A fall somewhere is the only evidence that a small rise is noise."""
    rise = counts[-1] - min(counts[: len(counts) // 2])
    fall = max(a - b for a, b in pairwise(counts))
    if counts[-1] - min(counts) <= _JITTER:
        return True
    return fall > 0 and (counts[-1] - min(counts) <= 0.05 * counts[-1] or rise <= min(2 * fall, 0.3 * counts[-1]))


def _rough_rank(sizes: Sequence[float], counts: Sequence[int]) -> int:
    if counts[-1] > counts[0] and _misfit(sizes, counts) < 0.999:  # no more than rounding to whole numbers
        return LINEAR
    rank = _rank_by_bend(sizes, counts, most_doubt=_MOST_DOUBT)
    # Small sizes can mask a term that only the largest show. Fewer points are noisier, so they get more doubt.
    tail = [len(sizes) - 1]
    for at in reversed(range(len(sizes))):
        if len(tail) < MIN_SIZES and sizes[at] * MIN_SPAN <= sizes[tail[0]]:
            tail.insert(0, at)
    if len(tail) == MIN_SIZES < len(sizes):
        rank = max(rank, _rank_by_bend([sizes[at] for at in tail], [counts[at] for at in tail], most_doubt=math.inf))
    return rank


def _rank_by_bend(sizes: Sequence[float], counts: Sequence[int], most_doubt: float) -> int:
    """`most_doubt` caps what noise may excuse, as a fraction of the gap between two classes."""
    bend, noise = _bend(sizes, counts), _noise(sizes, counts)
    bends = {rank: _bend(sizes, list(map(shape, sizes))) for rank, shape in _SHAPES.items()}
    for rank, reach in _REACH.items():
        gap = bends[rank + 1] - bends[rank]
        if bend <= bends[rank] + min(reach * gap + noise, most_doubt * gap):
            return rank
    return WORSE


def _middle(sizes: Sequence[float]) -> int:
    return min(range(1, len(sizes) - 1), key=lambda at: abs(math.log(sizes[at] ** 2 / (sizes[0] * sizes[-1]))))


def _bend(sizes: Sequence[float], values: Sequence[float]) -> float:
    """The log of the upper half's slope over the lower half's: 0 for a straight line."""
    from statistics import linear_regression  # slow to import

    middle = _middle(sizes)
    lower = linear_regression(sizes[: middle + 1], values[: middle + 1]).slope
    upper = linear_regression(sizes[middle:], values[middle:]).slope
    if upper <= 0:
        return -math.inf
    return math.log(upper / lower) if lower > 0 else math.inf


def _noise(sizes: Sequence[float], counts: Sequence[int]) -> float:
    """How far random data could move the bend: a count wobbles by its square root, and by a share of itself."""
    noise = 0.0
    for low, high in pairwise((0, _middle(sizes), -1)):
        rise = max(counts[high] - counts[low], 1)
        # The part of the two counts that grew. Their constant part is taken to be exact.
        grown = rise * (sizes[high] + sizes[low]) / (sizes[high] - sizes[low])
        noise += (math.sqrt(grown) + _NOISE * grown) / rise
    return noise


def _exponent(sizes: Sequence[float], counts: Sequence[int]) -> float:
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
