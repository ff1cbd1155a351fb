"""The growth of a total whose parts are known: its source lines, or its actions."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from readbudget.analysis.growth.fit import Fit, fit
from readbudget.analysis.growth.noise import ENOUGH_SIZES, curves_unmistakably
from readbudget.analysis.growth.shapes import LINEAR, QUADRATIC, sags
from readbudget.measurement.model import Action

_TELLING_RISE = 20  # accesses
_MOST_FOR_ONE_RUN = 8  # accesses that a line with no loop in it is taken to make

Counts = dict[float, int]
"""By size."""


def fit_whole(sizes: Sequence[float], parts_at: Mapping[float, Mapping[Action, int]]) -> tuple[Fit, Action | None]:
    """The fit of the total, and the part behind its growth. `parts_at` may hold sizes between `sizes` too."""

    def fit_of(counts: Counts) -> Fit:
        return fit({size: counts[size] for size in sizes}, {n: count for n, count in counts.items() if n not in sizes})

    totals = {size: sum(found.values()) for size, found in parts_at.items()}
    whole = fit_of(totals)
    if whole.exact and not whole.rank:
        return whole, None
    parts = {part: {size: parts_at[size].get(part, 0) for size in parts_at} for part in parts_at[sizes[-1]]}

    # A branch can run ever more often, as a repeated key's does, and still never more than once for each item.
    if whole.rank > LINEAR and not whole.exact:
        branches = [part for part, own in parts.items() if _may_be_a_branch(sizes, own) and not fit_of(own).exact]
        if branches and len(totals) < ENOUGH_SIZES:
            whole = whole._replace(close_call=True)
        elif branches:
            rest = fit_of({size: total - sum(parts[part][size] for part in branches) for size, total in totals.items()})
            whole = rest._replace(exact=False) if rest.rank >= LINEAR else Fit(LINEAR, 1.0, exact=False)

    behind = max(parts, key=lambda part: parts[part][sizes[-1]] - parts[part][sizes[-2]]) if whole.rank else None
    # A large linear part can drown a small quadratic one in the total, but not in that part's own counts.
    close_call = whole.close_call
    for part, own in parts.items():
        counts = [own[size] for size in sizes]
        if counts[-1] - counts[0] >= _TELLING_RISE and all(a < b for a, b in pairwise(counts)):
            found = fit_of(own)
            clear = found.rank >= QUADRATIC and counts[0] and curves_unmistakably(sizes, counts)
            if found.rank > whole.rank and (found.exact or (clear and not _may_be_a_branch(sizes, own))):
                whole, behind = found, part
            close_call = close_call or (found.close_call and found.rank > whole.rank)
    return whole._replace(close_call=close_call or whole.close_call), behind


def _may_be_a_branch(sizes: Sequence[float], counts: Counts) -> bool:
    """Whether the counts curve upward, and are those of a line that ran at most once for each item."""
    each_run = math.gcd(*counts.values())
    runs = counts[sizes[-1]] / (each_run if 0 < each_run <= _MOST_FOR_ONE_RUN else 1)
    return runs <= sizes[-1] and max(sags(sizes, [counts[size] for size in sizes])) > 0
