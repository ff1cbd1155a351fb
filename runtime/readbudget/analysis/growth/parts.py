"""The growth of a total whose parts are known: its source lines, or its actions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from readbudget.analysis.growth.fit import Fit, fit
from readbudget.analysis.growth.noise import ENOUGH_SIZES, curves_unmistakably
from readbudget.analysis.growth.shapes import CONSTANT, LINEAR, QUADRATIC, sags
from readbudget.measurement.model import Action

_TELLING_RISE = 20  # accesses
_MOST_FOR_ONE_RUN = 8  # accesses that a line with no loop in it is taken to make

Counts = dict[float, int]
"""By size."""


def fit_whole(sizes: Sequence[float], parts_at: Mapping[float, Mapping[Action, int]]) -> tuple[Fit, Action | None]:
    """The fit of the total, and the part behind its growth. `parts_at` may hold sizes between `sizes` too."""
    totals = {size: sum(found.values()) for size, found in parts_at.items()}
    whole = _fit(sizes, totals)
    if whole.exact and whole.rank == CONSTANT:
        return whole, None
    parts = {part: {size: parts_at[size].get(part, 0) for size in parts_at} for part in parts_at[sizes[-1]]}
    if whole.rank > LINEAR and not whole.exact:
        whole = _without_branches(sizes, totals, whole, parts.values())
    behind = max(parts, key=lambda part: parts[part][sizes[-1]] - parts[part][sizes[-2]]) if whole.rank else None

    # A large linear part can drown a small quadratic one in the total, but not in that part's own counts.
    close_call = whole.close_call
    for part, own in parts.items():
        if _rises_steadily(sizes, own) and (found := _fit(sizes, own)).rank > whole.rank:
            close_call = close_call or found.close_call
            if found.exact or _is_clearly_quadratic(sizes, own, found):
                whole, behind = found, part
    return whole._replace(close_call=close_call), behind


def _fit(sizes: Sequence[float], counts: Counts) -> Fit:
    return fit({size: counts[size] for size in sizes}, {n: count for n, count in counts.items() if n not in sizes})


def _without_branches(sizes: Sequence[float], totals: Counts, whole: Fit, parts: Iterable[Counts]) -> Fit:
    """A branch can run ever more often, as a repeated key's does, and still never more than once for each item."""
    branches = [own for own in parts if _may_be_a_branch(sizes, own) and not _fit(sizes, own).exact]
    if not branches:
        return whole
    if len(totals) < ENOUGH_SIZES:
        return whole._replace(close_call=True)
    rest = _fit(sizes, {size: total - sum(own[size] for own in branches) for size, total in totals.items()})
    return rest._replace(exact=False) if rest.rank >= LINEAR else Fit(LINEAR, 1.0, exact=False)


def _rises_steadily(sizes: Sequence[float], own: Counts) -> bool:
    return own[sizes[-1]] - own[sizes[0]] >= _TELLING_RISE and all(own[a] < own[b] for a, b in pairwise(sizes))


def _is_clearly_quadratic(sizes: Sequence[float], own: Counts, found: Fit) -> bool:
    if found.rank < QUADRATIC or not own[sizes[0]]:
        return False
    return curves_unmistakably(sizes, [own[size] for size in sizes]) and not _may_be_a_branch(sizes, own)


def _may_be_a_branch(sizes: Sequence[float], counts: Counts) -> bool:
    """Whether the counts curve upward, and are those of a line that ran at most once for each item."""
    each_run = math.gcd(*counts.values())
    runs = counts[sizes[-1]] / (each_run if 0 < each_run <= _MOST_FOR_ONE_RUN else 1)
    return runs <= sizes[-1] and max(sags(sizes, [counts[size] for size in sizes])) > 0
