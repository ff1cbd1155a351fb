"""The cost of comparing containers: the pairs of elements that Python gets through before it knows the answer."""

from collections import deque
from collections.abc import ItemsView, Iterator, Sequence
from typing import Any

from readbudget.plain.functions import member
from readbudget.plain.prices.kinds import (
    BLOCK,
    CONTAINERS,
    DICT_BASES,
    KINDS,
    OTHER,
    SCALAR,
    SEQUENCE,
    SET,
    TEXT,
    Kind,
    is_c_method,
    kind_of,
    length,
    per_class,
)
from readbudget.plain.prices.records import declared_fields, field_reader
from readbudget.plain.prices.rules import Cost

SAME, DIFFERENT, UNKNOWN = "same", "different", "unknown"  # unknown: only the user's `__eq__` could tell
_DEEPEST = 100_000  # only containers that hold themselves go deeper, and Python gives up on those
_DEPTH = 8  # deeper pairs are compared without recursion
_NO_ENTRY = (object(), None)  # another thread has emptied a dict
Pairs = tuple[Iterator[tuple[Any, Any]], int, bool]
"""The pairs inside two containers, how many there are, and whether the containers are equally long."""


def comparison(if_equal: bool | None) -> Cost:
    """The cost of `==` (which gives `if_equal` for equal operands), of `!=`, or with None of `<` and its kin."""

    def cost(result: object, left: object, right: object) -> int:
        are_equal, is_ordering = result is if_equal, if_equal is None
        accesses = plain_ordering(left, right) if is_ordering else plain_equality(left, right, are_equal)
        return _compare(left, right, are_equal, is_ordering)[0] if accesses is None else accesses

    return cost


def plain_equality(left: Any, right: Any, are_equal: bool = False) -> int | None:
    """What `_compare` gives for `==` of two lists, tuples or dicts, found several times as fast. Or else None."""
    cls = type(left)
    if cls is not type(right) or not (cls is list or cls is tuple or cls is dict):
        return None
    if cls is not tuple and len(left) != len(right):
        return 0
    accesses = (_plain_values if cls is dict else _plain_pairs)(left, right, are_equal, _DEPTH)
    return accesses if accesses is None or accesses >= 0 else ~accesses


def plain_ordering(left: Any, right: Any) -> int | None:
    """Likewise for `<` and its kin."""
    if type(left) is not type(right) or not (type(left) is list or type(left) is tuple):
        return None
    accesses = _plain_pairs(left, right, False, _DEPTH)
    return accesses if accesses is None or accesses >= 0 else ~accesses


def _plain_pairs(left: Sequence[Any], right: Sequence[Any], are_equal: bool, depth: int) -> int | None:
    """The accesses if they are equal, `~accesses` if they are not, and None if that cannot be told from here."""
    pairs = inner = 0
    for mine in left:
        try:
            theirs = right[pairs]
        except IndexError:
            return ~(pairs + inner)
        pairs += 1
        if mine is theirs:
            continue
        cls = type(mine)
        if cls is type(theirs) and (cls is int or (cls is str and len(mine) < BLOCK) or cls is float):
            if mine == theirs:
                continue
            return ~(pairs + inner)
        if cls is tuple is type(theirs) and depth:  # the commonest rows are spared a call
            accesses = _plain_pairs(mine, theirs, are_equal, depth - 1)
        elif cls is dict is type(theirs) and depth and len(mine) == len(theirs):
            accesses = _plain_values(mine, theirs, are_equal, depth - 1)
        else:
            accesses = _plain_pair(mine, theirs, are_equal, depth)
        if accesses is None or accesses < 0:
            return accesses and accesses - pairs - inner
        inner += accesses
    return pairs + inner if pairs == len(right) else ~(pairs + inner)


def _plain_values(left: dict[Any, Any], right: dict[Any, Any], are_equal: bool, depth: int) -> int | None:
    """Likewise for two dicts of one length."""
    total, entries = 0, iter(right.items())
    for key, mine in left.items():
        other_key, theirs = next(entries, _NO_ENTRY)
        total += 1
        if key is not other_key and not _is_same_key(key, other_key):
            if are_equal:
                continue
            return None
        if mine is theirs:
            continue
        cls = type(mine)
        if cls is type(theirs) and (cls is int or (cls is str and len(mine) < BLOCK) or cls is float):
            if mine == theirs:
                continue
            return ~total
        if cls is list is type(theirs) and depth and len(mine) == len(theirs):
            accesses = _plain_pairs(mine, theirs, are_equal, depth - 1)
        else:
            accesses = _plain_pair(mine, theirs, are_equal, depth)
        if accesses is None or accesses < 0:
            return accesses and accesses - total
        total += accesses
    return total


def _plain_pair(left: Any, right: Any, are_equal: bool, depth: int) -> int | None:
    """`depth` is how much further it may recurse."""
    cls = type(left)
    if cls is type(right) and depth:
        if cls is dict:
            return _plain_values(left, right, are_equal, depth - 1) if len(left) == len(right) else ~0
        if cls is list or cls is tuple:
            return _plain_pairs(left, right, are_equal, depth - 1) if len(left) == len(right) or cls is tuple else ~0
        if (KINDS.get(id(cls)) or kind_of(left)).family == OTHER:
            if (read := field_reader(left, "__eq__")) is None:
                return 0 if are_equal else None
            return _plain_pairs(read(left), read(right), are_equal, depth - 1)
    accesses, answer = _compare(left, right, are_equal, False)
    return accesses if answer == SAME or are_equal else ~accesses if answer == DIFFERENT else None


def _is_same_key(left: object, right: object) -> bool:
    if type(left) is type(right) and (type(left) is str or type(left) is int):
        return left == right
    return left is right or _compare(left, right, False, False)[1] == SAME


def _compare(left: Any, right: Any, are_equal: bool, is_ordering: bool) -> tuple[int, str]:
    """Retrace a comparison. Past a pair that only the user's code can compare, all that remain are paid for."""
    accesses, inside = _open(left, right, is_ordering)
    if isinstance(inside, str):
        return accesses, inside
    outer: list[Pairs] = []
    pairs, remaining, is_level = inside
    while True:
        for left, right in pairs:
            accesses += 1
            remaining -= 1
            cls = type(left)
            if left is right:
                continue
            if cls is type(right) and (cls is int or cls is float or (cls is str and len(left) < BLOCK)):
                if left == right:
                    continue
                return accesses, DIFFERENT
            cost, inside = _open(left, right, False)
            accesses += cost
            if len(outer) > _DEEPEST:
                return accesses, UNKNOWN
            if not isinstance(inside, str):
                outer.append((pairs, remaining, is_level))
                pairs, remaining, is_level = inside
                break
            if inside == DIFFERENT:
                return accesses, DIFFERENT
            if inside == UNKNOWN and not are_equal:
                return accesses + remaining + sum(each[1] for each in outer), UNKNOWN
        else:
            if not is_level or not outer:
                return accesses, SAME if is_level else DIFFERENT
            pairs, remaining, is_level = outer.pop()


def _open(left: Any, right: Any, is_ordering: bool) -> tuple[int, str | Pairs]:
    """What it costs to compare two values, short of their elements, and the answer or those elements."""
    kind, other = kind_of(left), kind_of(right)
    if not (_compares_plainly(left, kind) and _compares_plainly(right, other)):
        mine = declared_fields(left, "__eq__") if type(left) is type(right) else None
        if mine is None:
            return 0, UNKNOWN
        return 0, (zip(mine, declared_fields(right, "__eq__") or (), strict=False), len(mine), True)
    if kind.family == other.family == SCALAR:
        return 0, SAME if left == right else DIFFERENT
    are_dicts = kind.base in DICT_BASES and other.base in DICT_BASES
    if kind.family != other.family or (kind.base is not other.base and kind.family != SET and not are_dicts):
        return 0, DIFFERENT
    shorter, is_level = min(kind.length(left), other.length(right)), kind.length(left) == other.length(right)
    if not (is_level or is_ordering or kind.base is tuple):  # only a tuple does not check the lengths first
        return 0, DIFFERENT
    if kind.family == TEXT:
        return _compare_text(kind.base, left, right)
    if kind.family == SEQUENCE and kind.base in (list, tuple, deque):
        return 0, (zip(kind.base.__iter__(left), kind.base.__iter__(right), strict=False), shorter, is_level)
    if are_dicts:
        return 0, (_entries(kind.base.items(left), other.base.items(right)), shorter, is_level)
    return 0 if kind.base is range else shorter, UNKNOWN


@per_class
def _has_builtin_eq(cls: type) -> bool:
    return is_c_method(member(cls, "__eq__"))


def _compares_plainly(value: object, kind: Kind) -> bool:
    return type(value) is kind.base is not object or (kind.family in CONTAINERS and _has_builtin_eq(value))


def _entries(left: ItemsView[object, object], right: ItemsView[object, object]) -> Iterator[tuple[Any, Any]]:
    """The values side by side. Looking a key up might run the user's code, so keys out of step give an unknown pair."""
    for (key, value), (other_key, other) in zip(left, right, strict=False):
        yield (value, other) if _is_same_key(key, other_key) else (object(), object())


def _compare_text(base: Any, left: Any, right: Any) -> tuple[int, str]:
    """The common start is found to within a factor of two, by doubling."""
    if left is right:
        return 0, SAME
    if base is memoryview:
        return length(left) // BLOCK, UNKNOWN
    if base.__eq__(left, right):
        return length(left) // BLOCK, SAME
    blocks = 1
    while base.__getitem__(left, slice(blocks * BLOCK)) == base.__getitem__(right, slice(blocks * BLOCK)):
        blocks *= 2
    return blocks // 2, DIFFERENT
