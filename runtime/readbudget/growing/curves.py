"""How steeply some numbers rise with the size."""

import math
from collections.abc import Mapping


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
