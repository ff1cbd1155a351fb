"""Finding, for each item of one run, the item of another run that it stands for."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

_T = TypeVar("_T")


class Pair(NamedTuple, Generic[_T]):
    before: _T | None
    after: _T | None
    latest: _T


def paired(before: Sequence[_T], after: Sequence[_T], *keys: Callable[[_T], Hashable]) -> list[Pair[_T]]:
    """Pair items by the first key and their occurrence, then what is left by the next key. The order is `after`'s."""
    if len(before) == len(after) and list(map(keys[0], before)) == list(map(keys[0], after)):  # only for speed
        return [Pair(old, new, new) for old, new in zip(before, after, strict=True)]
    partner: dict[int, int] = {}
    for key in keys:
        taken = set(partner.values())
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in enumerate(before):
            if position not in taken:
                waiting[key(item)].append(position)
        for position, item in enumerate(after):
            if position not in partner and (queue := waiting.get(key(item))):
                partner[position] = queue.popleft()
    taken = set(partner.values())
    present = (Pair(before[partner[at]] if at in partner else None, item, item) for at, item in enumerate(after))
    return [*present, *(Pair(item, None, item) for at, item in enumerate(before) if at not in taken)]
