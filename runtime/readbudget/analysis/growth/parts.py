"""The growth of a total whose parts are known: its source lines, or its actions."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from readbudget.analysis.growth.fit import Counts, Evidence, Fit, fit
from readbudget.analysis.growth.noise import ENOUGH_SIZES, curves_unmistakably
from readbudget.analysis.growth.shapes import CONSTANT, LINEAR, QUADRATIC, sags
from readbudget.measurement.model import Action

_TELLING_RISE = 20  # accesses
_MOST_FOR_ONE_RUN = 8  # accesses that a line with no loop in it is taken to make
_DEARER_BRANCH = 3  # times what the line costs when the branch is not taken
_CHOICE = re.compile(r"^[^#\n]*\b(if|else|and|or)\b[^#\n]*[^:#\s] *(#.*)?$", re.MULTILINE)  # and not just a heading


class Whole(NamedTuple):
    fit: Fit
    growing: dict[Action, Counts]  # the parts that grow as the whole does, the one most behind it first


def fit_whole(sizes: Sequence[float], parts_at: Mapping[float, Mapping[Action, int]]) -> Whole:
    """The fit of the total, and the parts behind its growth. `parts_at` may hold sizes between `sizes` too."""
    totals = {size: sum(found.values()) for size, found in parts_at.items()}
    whole = _fit(sizes, totals)
    if whole.exact and whole.rank == CONSTANT:
        return Whole(whole, {})
    parts = {part: {size: parts_at[size].get(part, 0) for size in parts_at} for part in parts_at[sizes[-1]]}
    if whole.rank > LINEAR and not whole.exact:
        whole = _without_branches(sizes, totals, whole, parts)
    by_rise = sorted(parts, key=lambda part: parts[part][sizes[-2]] - parts[part][sizes[-1]])
    fits = {part: _fit(sizes, parts[part]) for part in by_rise if _rises_steadily(sizes, parts[part])}

    # A large linear part can drown a small quadratic one in the total, but not in that part's own counts.
    close_call = whole.close_call or any(each.close_call and each.rank > whole.rank for each in fits.values())
    for part, found in fits.items():
        if found.rank > whole.rank and (found.exact or _is_clearly_quadratic(sizes, part, parts[part], found)):
            whole = found._replace(evidence=Evidence("part", {size: parts[part][size] for size in sizes}))
            by_rise = [part, *by_rise]
    growing = [part for part, found in fits.items() if found.rank == whole.rank]
    if whole.rank > CONSTANT and (whole.evidence or not growing):
        growing = [by_rise[0], *growing]
    return Whole(whole._replace(close_call=close_call), {part: parts[part] for part in growing if whole.rank})


def _fit(sizes: Sequence[float], counts: Counts) -> Fit:
    return fit({size: counts[size] for size in sizes}, {n: count for n, count in counts.items() if n not in sizes})


def _without_branches(sizes: Sequence[float], totals: Counts, whole: Fit, parts: Mapping[Action, Counts]) -> Fit:
    """A branch can run ever more often, as a repeated key's does, and still never more than once for each item."""
    branches = [own for part, own in parts.items() if _may_be_a_branch(sizes, part, own) and not _fit(sizes, own).exact]
    if not branches:
        return whole
    if len(totals) < ENOUGH_SIZES:
        return whole._replace(close_call=True)
    rest = _fit(sizes, {size: total - sum(own[size] for own in branches) for size, total in totals.items()})
    return rest._replace(exact=False) if rest.rank >= LINEAR else Fit(LINEAR, 1.0, exact=False)


def _rises_steadily(sizes: Sequence[float], own: Counts) -> bool:
    return own[sizes[-1]] - own[sizes[0]] >= _TELLING_RISE and all(own[a] < own[b] for a, b in pairwise(sizes))


def _is_clearly_quadratic(sizes: Sequence[float], part: Action, own: Counts, found: Fit) -> bool:
    if found.rank < QUADRATIC or not own[sizes[0]]:
        return False
    return curves_unmistakably(sizes, [own[size] for size in sizes]) and not _may_be_a_branch(sizes, part, own)


def _may_be_a_branch(sizes: Sequence[float], part: Action, counts: Counts) -> bool:
    """Whether the counts curve upward, and are those of a branch that ran at most once for each item."""
    if max(sags(sizes, [counts[size] for size in sizes])) <= 0:
        return False
    first, last = (counts[size] / size for size in (sizes[0], sizes[-1]))  # for each item
    each_run = math.gcd(*counts.values())
    if last <= (each_run if each_run <= _MOST_FOR_ONE_RUN else 1):
        return True
    # The branch may share its line with the test that leads to it, which every item pays for.
    return last <= min(_MOST_FOR_ONE_RUN, _DEARER_BRANCH * first) and _CHOICE.search(part.code) is not None
