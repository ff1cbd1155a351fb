"""The growth of a total whose parts are known: its source lines, or its actions."""

import ast
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from readbudget.analysis.growth.fit import BySize, Evidence, Fit, fit
from readbudget.analysis.growth.noise import ENOUGH_SIZES, curves_unmistakably
from readbudget.analysis.growth.shapes import CONSTANT, LINEAR, QUADRATIC, sags
from readbudget.interpreter.source import all_nodes, parsed
from readbudget.measurement.model import Action

_TELLING_RISE = 20  # accesses
_MOST_FOR_ONE_RUN = 8  # accesses that a line with no loop in it is taken to make
_DEARER_BRANCH = 3  # times what the line costs when the branch is not taken


PartsAt = Mapping[float, Mapping[Action, int]]
"""The count of each part, at each size. It may hold further sizes, between those that were asked for."""


class Whole(NamedTuple):
    fit: Fit
    growing: Mapping[Action, BySize]  # the parts that grow as the whole does, the one most behind it first


def fit_whole(sizes: Sequence[float], parts_at: PartsAt, turns: int) -> Whole:
    """The fit of the total, and the parts behind its growth. `turns` is the `most_turns` of the accesses."""
    totals = {size: sum(found.values()) for size, found in parts_at.items()}
    whole = _fit(sizes, totals)
    if whole.exact and whole.rank == CONSTANT:
        return Whole(whole, {})
    parts = {part: {size: parts_at[size].get(part, 0) for size in parts_at} for part in parts_at[sizes[-1]]}
    branches = {part: own for part, own in parts.items() if _may_be_a_branch(sizes, part, own, turns)}
    if whole.rank > LINEAR and not whole.exact:
        whole = _without(branches.values(), sizes, totals, whole)
    fits = {part: _fit(sizes, own) for part, own in parts.items() if _rises_steadily(sizes, own)}
    close_call = whole.close_call or any(each.close_call and each.rank > whole.rank for each in fits.values())

    # A large linear part can drown a small quadratic one in the total, but not in that part's own counts.
    deciding = None
    for part in _by_share_of_growth(sizes, {part: parts[part] for part in fits}, QUADRATIC):
        found, own = fits[part], parts[part]
        if _explains(found, whole) or (found.rank > whole.rank and _is_sure(sizes, own, found, part in branches)):
            whole, deciding = found._replace(evidence=Evidence("part", {size: own[size] for size in sizes})), part
    ranked = _by_share_of_growth(sizes, parts, whole.rank)
    growing = {part: parts[part] for part in _growing(ranked, fits, whole.rank, deciding)}
    return Whole(whole._replace(close_call=close_call), growing)


def _explains(part: Fit, whole: Fit) -> bool:
    """Whether a part plainly has a class that the total has only on a close look."""
    is_faint = whole.evidence is not None and whole.evidence.kind != "part"
    return is_faint and part.evidence is None and part.rank == whole.rank > LINEAR


def _growing(ranked: list[Action], fits: Mapping[Action, Fit], rank: int, deciding: Action | None) -> list[Action]:
    if rank == CONSTANT:
        return []
    alike = [part for part in ranked if part in fits and fits[part].rank == rank]
    return [deciding or (alike if alike and rank > LINEAR else ranked)[0], *alike]


def _by_share_of_growth(sizes: Sequence[float], parts: Mapping[Action, BySize], rank: int) -> list[Action]:
    """Above linear, a part counts for how much it curves. Otherwise it counts for how much it rises."""

    def share(part: Action) -> float:
        own = [parts[part][size] for size in sizes]
        return max(sags(sizes, own)) if rank > LINEAR else own[-1] - own[-2]

    return sorted(parts, key=share, reverse=True)


def most_turns(sizes: Sequence[float], parts_at: PartsAt) -> int:
    """How often a loop over the items can have gone round, at the largest size: the most that a linear part counts."""
    first, last = parts_at[sizes[0]], parts_at[sizes[-1]]
    linear_rise = _DEARER_BRANCH * sizes[-1] / sizes[0]
    return max((count for part, count in last.items() if count <= linear_rise * first.get(part, 0)), default=0)


def _fit(sizes: Sequence[float], counts: BySize) -> Fit:
    return fit({size: counts[size] for size in sizes}, {n: count for n, count in counts.items() if n not in sizes})


def _without(may_be_branches: Iterable[BySize], sizes: Sequence[float], totals: BySize, whole: Fit) -> Fit:
    """A branch can run ever more often, as a repeated key's does, and still never more than once for each item."""
    branches = [own for own in may_be_branches if not _fit(sizes, own).exact]
    if not branches:
        return whole
    if len(totals) < ENOUGH_SIZES:
        return whole._replace(close_call=True)
    rest = _fit(sizes, {size: total - sum(own[size] for own in branches) for size, total in totals.items()})
    return rest._replace(exact=False) if rest.rank >= LINEAR else Fit(LINEAR, 1.0, exact=False)


def _rises_steadily(sizes: Sequence[float], own: BySize) -> bool:
    return own[sizes[-1]] - own[sizes[0]] >= _TELLING_RISE and all(own[a] < own[b] for a, b in pairwise(sizes))


def _is_sure(sizes: Sequence[float], own: BySize, found: Fit, may_be_a_branch: bool) -> bool:
    """Whether a part's own fit is beyond doubt."""
    if found.exact or may_be_a_branch:
        return found.exact
    counts = [own[size] for size in sizes]
    return found.rank >= QUADRATIC and counts[0] > 0 and curves_unmistakably(sizes, counts)


def _may_be_a_branch(sizes: Sequence[float], part: Action, counts: BySize, turns: int) -> bool:
    """Whether the counts curve upward, and are those of a branch that ran at most once for each item."""
    if max(sags(sizes, [counts[size] for size in sizes])) <= 0:
        return False
    first, last = (counts[size] / size for size in (sizes[0], sizes[-1]))  # for each item
    each_run = math.gcd(*counts.values())
    if counts[sizes[-1]] <= min(sizes[-1], turns) * (each_run if each_run <= _MOST_FOR_ONE_RUN else 1):
        return True
    # The branch may share its line with the test that leads to it, which every item pays for.
    return last <= min(_MOST_FOR_ONE_RUN, _DEARER_BRANCH * first) and _has_a_choice(part.code)


def _has_a_choice(text: str) -> bool:
    """Whether it is whole statements, of which some part may not run."""
    try:
        nodes = all_nodes(parsed(text.strip()))
    except (SyntaxError, ValueError):
        return False
    return any(isinstance(node, ast.If | ast.IfExp | ast.BoolOp) or getattr(node, "ifs", ()) for node in nodes)
