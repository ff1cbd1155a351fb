"""The cost of comparing containers: the pairs of elements that Python gets through before it knows the answer."""

from collections import deque
from collections.abc import ItemsView, Iterator, Sequence
from operator import is_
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
_SCALARS = frozenset({int, float, bool, type(None)})
Entries = ItemsView[object, object]
Pairs = tuple[Iterator[tuple[Any, Any]], int, bool]
"""The pairs inside two containers, how many there are, and whether the containers are equally long."""


def comparison(if_equal: bool | None) -> Cost:
    """The cost of `==` (which gives `if_equal` for equal operands), of `!=`, or with None of `<` and its kin."""

    plain = plain_comparison(if_equal)

    def cost(result: object, left: object, right: object) -> int:
        if type(left) is type(right) and (type(left) is list or type(left) is tuple or type(left) is dict):
            return plain(result, left, right)
        return _compare(left, right, result is if_equal, if_equal is None)[0]

    return cost


def plain_comparison(if_equal: bool | None) -> Cost:
    """Likewise for two lists, two tuples or two dicts."""

    def cost(result: object, left: Any, right: Any) -> int:
        try:
            if type(left) is dict:
                accesses = _equal_values(left, right) if result is if_equal else _plain_pair(left, right)
            elif len(left) >= 16 and len(left) == len(right) and all(map(is_, left, right)):  # as in a copy
                return len(left)
            elif result is if_equal:
                return _equal_pairs(left, right)
            else:
                is_pairwise = if_equal is None or len(left) == len(right)
                accesses = _plain_pairs(left, right) if is_pairwise else _plain_pair(left, right)
        except (RuntimeError, IndexError, StopIteration):  # they are too deep, or something has changed them
            accesses = None
        if accesses is None:
            return _compare(left, right, result is if_equal, if_equal is None)[0]
        return accesses if accesses >= 0 else ~accesses

    return cost


# The next functions give what `_compare` does for lists, tuples and dicts, several times as fast. Three are for
# operands that turned out equal, in which only containers and long texts need a look.


def _equal_pairs(left: Sequence[Any], right: Sequence[Any]) -> int:
    pairs = inner = 0
    for mine in left:
        cls = type(mine)
        if cls is tuple:  # the commonest rows are spared a call
            if mine is not (theirs := right[pairs]):
                inner += _equal_pairs(mine, theirs) if type(theirs) is tuple else _equal_pair(mine, theirs)
        elif not (cls is int or (cls is str and len(mine) < BLOCK) or cls is float or mine is (theirs := right[pairs])):
            inner += _equal_values(mine, theirs) if cls is dict is type(theirs) else _equal_pair(mine, theirs)
        pairs += 1
    return pairs + inner


def _equal_values(left: dict[Any, Any], right: dict[Any, Any]) -> int:
    pairs = inner = 0
    entries = None
    for key, mine in left.items():
        cls = type(mine)
        if not (cls is int or (cls is str and len(mine) < BLOCK) or cls is float or mine is None):
            other_key, theirs = (entries := entries or [*right.items()])[pairs]
            if key is not other_key and not _is_same_key(key, other_key):
                return _compare(left, right, True, False)[0]
            if mine is not theirs:
                inner += _equal_pairs(mine, theirs) if cls is list is type(theirs) else _equal_pair(mine, theirs)
        pairs += 1
    return pairs + inner


def _equal_pair(left: Any, right: Any) -> int:
    cls = type(left)
    if cls is type(right):
        if cls is list or cls is tuple or cls is dict:
            return _equal_values(left, right) if cls is dict else _equal_pairs(left, right)
        if (KINDS.get(id(cls)) or kind_of(left)).family == OTHER:
            read = field_reader(left, "__eq__")
            return 0 if read is None else _equal_pairs(read(left), read(right))
    return _compare(left, right, True, False)[0]


def _plain_pairs(left: Sequence[Any], right: Sequence[Any]) -> int | None:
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
        if cls is not type(theirs):
            accesses = _plain_pair(mine, theirs)
        elif cls is dict:  # the commonest rows are spared a call
            accesses = _plain_values(mine, theirs) if len(mine) == len(theirs) else ~0
        elif cls is int or (cls is str and len(mine) < BLOCK) or cls is float:
            if mine == theirs:
                continue
            return ~(pairs + inner)
        else:
            accesses = _plain_pairs(mine, theirs) if cls is tuple else _plain_pair(mine, theirs)
        if accesses is None or accesses < 0:
            return accesses and accesses - pairs - inner
        inner += accesses
    return pairs + inner if pairs == len(right) else ~(pairs + inner)


def _plain_values(left: dict[Any, Any], right: dict[Any, Any]) -> int | None:
    """Likewise for two dicts of one length."""
    total, entries = 0, iter(right.items())
    for key, mine in left.items():
        other_key, theirs = next(entries)
        if key is not other_key and not _is_same_key(key, other_key):
            return None
        total += 1
        if mine is theirs:
            continue
        cls = type(mine)
        if cls is not type(theirs):
            accesses = _plain_pair(mine, theirs)
        elif cls is list:
            accesses = _plain_pairs(mine, theirs) if len(mine) == len(theirs) else ~0
        elif cls is int or (cls is str and len(mine) < BLOCK) or cls is float:
            if mine == theirs:
                continue
            return ~total
        else:
            accesses = _plain_pair(mine, theirs)
        if accesses is None or accesses < 0:
            return accesses and accesses - total
        total += accesses
    return total


def _plain_pair(left: Any, right: Any) -> int | None:
    cls = type(left)
    if cls is not type(right):
        if type(cls) is type is type(type(right)) and cls in _SCALARS and type(right) in _SCALARS:
            return 0 if left == right else ~0
    elif cls is list or cls is dict:
        return (
            ~0 if len(left) != len(right) else _plain_pairs(left, right) if cls is list else _plain_values(left, right)
        )
    elif cls is tuple:
        return _plain_pairs(left, right)
    elif (KINDS.get(id(cls)) or kind_of(left)).family == OTHER:
        read = field_reader(left, "__eq__")
        return None if read is None else _plain_pairs(read(left), read(right))
    accesses, answer = _compare(left, right, False, False)
    return accesses if answer == SAME else ~accesses if answer == DIFFERENT else None


def _is_same_key(left: object, right: object) -> bool:
    if type(left) is type(right) and (type(left) is str or type(left) is int):
        return left == right
    return left is right or _compare(left, right, False, False)[1] == SAME


def _compare(left: Any, right: Any, are_equal: bool, is_ordering: bool) -> tuple[int, str]:
    """Retrace a comparison. Past a pair that only the user's code can compare, all that remain are paid for."""
    accesses, inside = _open(left, right, are_equal, is_ordering)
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
            cost, inside = _open(left, right, are_equal, False)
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


def _open(left: Any, right: Any, are_equal: bool, is_ordering: bool) -> tuple[int, str | Pairs]:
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
        return 0, (_entries(kind.base.items(left), other.base.items(right), are_equal), shorter, is_level)
    return 0 if kind.base is range else shorter, UNKNOWN


@per_class
def _has_builtin_eq(cls: type) -> bool:
    return is_c_method(member(cls, "__eq__"))


def _compares_plainly(value: object, kind: Kind) -> bool:
    return type(value) is kind.base is not object or (kind.family in CONTAINERS and _has_builtin_eq(value))


def _entries(left: Entries, right: Entries, are_equal: bool) -> Iterator[tuple[Any, Any]]:
    """The values side by side. Looking a key up might run the user's code, so keys out of step give an unknown pair.

    In equal dicts that would leave their values unpaid, so there a word or a number is looked up among its own kind.
    """
    safe = None
    for (key, value), (other_key, other) in zip(left, right, strict=False):
        if _is_same_key(key, other_key):
            yield value, other
        elif are_equal and (type(key) is str or type(key) is int):
            if safe is None:
                safe = {each: held for each, held in right if type(each) is str or type(each) is int}
            yield value, safe.get(key, object())
        else:
            yield object(), object()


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
