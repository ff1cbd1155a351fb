"""How steeply some numbers rise with the size."""

import math
from collections.abc import Mapping
from typing import TypeVar

from readbudget.analysis.growth.fit import Fit, fit, well_apart

T = TypeVar("T")

PLAINLY_LINEAR, STEEP = 1.15, 1.35  # exponents. The first is about that of n log n
EXPLOSIVE = 4.5  # an exponent that no nest of loops is likely to reach


def fit_of(counts: Mapping[int, int]) -> Fit:
    return fit({float(size): count for size, count in counts.items()})


def three_of(by_size: Mapping[int, T]) -> dict[int, T]:
    """Those at the largest size and at two more that are well below it, or none."""
    return three if len(three := well_apart(by_size, 1.5)) == 3 else {}


def bend(counts: Mapping[int, int]) -> float:
    """How far the last of three counts lies above the straight line through the first two."""
    (a, first), (b, second), (c, third) = counts.items()
    return third - second - (second - first) * (c - b) / (b - a)


def power_of(counts: Mapping[int, int]) -> float:
    """The `p` of `a + b·n^p` for three counts, roughly. `fit` is too slow to ask of every line in every shape."""
    (a, first), (b, second), (c, third) = counts.items()
    lower, upper = max(second - first, 1) / (b - a), (third - second) / (c - b)
    return 1 + math.log(upper / lower) / math.log((b + c) / (a + b)) if upper > 0 else 0.0


def exponent(values: Mapping[int, float]) -> float:
    """Of the last value against an earlier one, far enough back for noise not to matter."""
    if len(values) < 2:
        return 1.0
    *earlier, last = sorted(values)
    far = [size for size in earlier if size * 4 <= last or values[size] * 12 <= values[last]]
    first = max(far, default=earlier[0])
    return math.log(max(values[last], 1e-6) / max(values[first], 1e-6)) / math.log(last / first)


def extrapolated(seconds: Mapping[int, float], size: int, growth: str) -> float:
    """The time at a larger size. Beside a quadratic part there is a linear one, which may be most of it so far."""
    last, power = max(seconds), exponent(seconds)
    times = size / last
    if growth == "quadratic":
        share = min(1.0, max(0.0, (1 - 4 ** (1 - power)) * 4 / 3))  # which gives that exponent from a quarter the size
        return seconds[last] * times * (1 - share + share * times)
    is_steeper = growth.startswith(("worse", "exponential"))
    return seconds[last] * math.exp(min(100.0, math.log(times) * (power if is_steeper else min(power, 1.0))))
