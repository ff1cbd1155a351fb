"""The classes of growth, and the counts that follow one of their shapes exactly."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

CLASSES = ("constant", "logarithmic", "linear", "n log n", "quadratic", "worse")
CONSTANT, LOGARITHMIC, LINEAR, N_LOG_N, QUADRATIC, WORSE = range(len(CLASSES))
"""A class's *rank* is its position in `CLASSES`."""

SHAPES: dict[int, Callable[[float], float]] = {
    LOGARITHMIC: math.log,
    LINEAR: float,
    N_LOG_N: lambda n: n * math.log2(n),
    QUADRATIC: lambda n: n * n,
    WORSE: lambda n: n**3,
}
_ALL_SHAPES: list[tuple[int, Callable[[float], float]]] = [
    *SHAPES.items(),
    (QUADRATIC, lambda n: n * (n - 1)),
    (WORSE, lambda n: n * n * math.log2(n)),
    (LOGARITHMIC, lambda n: math.ceil(math.log2(n))),
    (LOGARITHMIC, lambda n: math.floor(math.log2(n))),
    (N_LOG_N, lambda n: n * math.ceil(math.log2(n))),
    (N_LOG_N, lambda n: n * math.floor(math.log2(n))),
    (N_LOG_N, lambda n: n * math.ceil(math.log2(n + 1))),
]
_FLOAT_ERROR = 1e-4  # accesses
ROUNDING = 1.0  # how far rounding to whole numbers can move a count off a line through two others
_TELLING_SAG = 20  # accesses; random counts that sag less can lie within rounding of a curve
_TELLING_SIZES = 5  # so many do not lie on a curve by chance


def exact_rank(sizes: Sequence[float], counts: Sequence[int]) -> int | None:
    """The class of counts that are exactly `a + b·f(n)`."""
    if len(set(counts)) < 3 or counts[-1] <= counts[0]:  # a single step fits nearly any shape
        return None
    for rank, shape in _ALL_SHAPES:
        values = list(map(shape, sizes))
        if values[-1] <= values[0] or max(map(abs, sags(values, counts))) > _FLOAT_ERROR:
            continue
        # Three random counts lie on a curve now and then, but hardly ever with a round `b`.
        if rank <= LINEAR or _is_round((counts[-1] - counts[0]) / (values[-1] - values[0])):
            return rank
    return None


class Term(NamedTuple):
    """A multiple of a shape."""

    rank: int
    factor: float
    shape: Callable[[float], float]

    def at(self, size: float) -> float:
        return self.factor * self.shape(size)


def term_beside_linear(sizes: Sequence[float], counts: Sequence[int]) -> Term | None:
    """The `b·f(n)` of counts that are `a + b·f(n) + c·n`, however small `b` is. With few sizes this can be chance."""
    found = sags(sizes, counts)
    deepest = found.index(max(found))
    if found[deepest] < ROUNDING:
        return None
    for rank, shape in _ALL_SHAPES:
        model = sags(sizes, list(map(shape, sizes)))
        if rank > LINEAR and model[deepest] > _FLOAT_ERROR:
            factor = found[deepest] / model[deepest]
            error = max(abs(got - factor * want) for got, want in zip(found, model, strict=True))
            allowed = 2 * ROUNDING if found[deepest] >= _TELLING_SAG else _FLOAT_ERROR
            is_pairs = rank == QUADRATIC and error < _FLOAT_ERROR and _is_round(factor)
            if is_pairs or (len(sizes) >= _TELLING_SIZES and error < allowed):
                return Term(rank, factor, shape)
    return None


def sags(xs: Sequence[float], ys: Sequence[float]) -> list[float]:
    """How far each point lies below the line through the first and the last. Growth above linear sags."""
    return [ys[0] - y + (ys[-1] - ys[0]) * (x - xs[0]) / (xs[-1] - xs[0]) for x, y in zip(xs, ys, strict=True)]


def _is_round(factor: float) -> bool:
    """Whether it is whole, or half of that, as a number of accesses for each pair of items is."""
    return round(2 * factor) > 0 and abs(2 * factor - round(2 * factor)) < 1e-9 * factor
