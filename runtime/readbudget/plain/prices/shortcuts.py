"""Quick ways to the listed price, for the plainest operands. They are there for speed alone, and tests compare them.

The price list allows for subclasses, keywords and mistakes, which takes far longer than `items.pop(0)` itself does.
A *shortcut* is a cost for one built-in class and one number of operands. It is asked before the operation, and gives
None for whatever it leaves to the list.
"""

import bisect
import functools
import heapq
from collections import deque
from collections.abc import Callable
from types import BuiltinFunctionType
from typing import Any, NamedTuple

from readbudget.plain.functions import is_special
from readbudget.plain.prices.kinds import BLOCK, KEYS
from readbudget.plain.prices.pricers import Pricer
from readbudget.plain.prices.templates import pricer_from
from readbudget.plain.prices.whole import hashed_once

Shortcut = Callable[..., int | None]


def _whole_if_plain(items: Any) -> int | None:
    cls = type(items)
    return len(items) if cls is list or cls is set or cls is tuple or cls is dict else None


def _other(receiver: object, other: Any) -> int | None:
    return len(other) if type(other) is list or type(other) is set or type(other) is tuple else None


def _nothing_if_number(value: object) -> int | None:
    return 0 if type(value) is int or type(value) is float else None


def _one(items: object) -> int:
    return 1


def _nothing(ring: object, item: object) -> int:
    return 0


def _both(left: Any, right: Any) -> int | None:
    return len(left) + len(right) if type(right) is type(left) else None


def _smaller(left: Any, right: object) -> int | None:
    if type(right) is set or type(right) is frozenset:
        return len(left) if len(left) < len(right) else len(right)
    return None


def _first(left: Any, right: object) -> int | None:
    return len(left) if type(right) is set or type(right) is frozenset else None


def _whole(receiver: Any, item: object = None) -> int:
    return len(receiver)


def _repeated(sequence: Any, times: object) -> int | None:
    return len(sequence) * times if type(times) is int and times > 1 else None


def _from(items: list[object], index: object, item: object = None) -> int | None:
    return len(items) - index if type(index) is int and 0 <= index < len(items) else None


def shifted(items: list[object], key: object) -> int | None:
    if type(key) is slice and key.start is None and key.step is None and type(key.stop) is int:
        return len(items) - key.stop if 0 < key.stop <= len(items) else None
    return len(items) - key - 1 if type(key) is int and 0 <= key < len(items) else None


def spliced(items: list[object], key: object, others: object) -> int | None:
    if type(key) is not slice or type(others) is not list or key.step is not None:
        return None
    start, stop = 0 if key.start is None else key.start, len(items) if key.stop is None else key.stop
    if type(start) is not int or type(stop) is not int or not 0 <= start <= stop <= len(items):
        return None
    return len(others) if len(others) == stop - start else len(others) + len(items) - stop


def _rotated(ring: deque[object], steps: object = 1) -> int | None:
    return abs(steps) if type(steps) is int and 2 * abs(steps) <= len(ring) else None


def _unstripped(text: str) -> int | None:
    return 0 if text and not text[0].isspace() and not text[-1].isspace() else None


def _affix(text: str, affix: object) -> int | None:
    if type(affix) is str:
        return (len(affix) if len(affix) < len(text) else len(text)) // BLOCK
    for each in affix if type(affix) is tuple else (affix,):
        if type(each) is not str or len(each) >= BLOCK:
            return None
    return 0


def _sifted(heap: object, item: object = None) -> int | None:
    return len(heap).bit_length() or 1 if type(heap) is list else None


def _equal_sets(left: Any, right: object) -> int | None:
    return (len(left) if len(left) == len(right) else 0) if type(right) is set or type(right) is frozenset else None


def _equal_texts(left: str, right: object) -> int | None:
    if type(right) is not str:
        return None
    return 0 if left is right or len(left) != len(right) else len(left) // BLOCK if left == right else None


_METHODS: list[tuple[tuple[type, ...], str, int, Shortcut]] = [
    # classes, names, operands besides the receiver, shortcut
    ((list, dict, set, deque), "copy", 0, len),
    ((list,), "reverse sort", 0, len),
    ((list,), "pop", 0, _one),
    ((list,), "pop", 1, _from),
    ((list,), "insert", 2, _from),
    ((list,), "__delitem__", 1, shifted),
    ((list,), "__setitem__", 2, spliced),
    ((list,), "remove", 1, _whole),
    ((list, tuple, deque), "count", 1, _whole),
    ((list, deque), "extend", 1, _other),
    ((list, tuple), "__add__", 1, _both),
    ((list, tuple), "__mul__", 1, _repeated),
    ((deque,), "appendleft", 1, _nothing),
    ((deque,), "rotate", 0, _rotated),
    ((deque,), "rotate", 1, _rotated),
    ((KEYS,), "__and__", 1, _smaller),
    ((set,), "update", 1, _other),
    ((set, frozenset), "__and__ __ge__ __gt__ __le__ __lt__ intersection isdisjoint issubset issuperset", 1, _smaller),
    ((set, frozenset), "__or__ __xor__ symmetric_difference union", 1, _both),
    ((set, frozenset), "__sub__ difference", 1, _first),
    ((set, frozenset), "__eq__ __ne__", 1, _equal_sets),
    ((dict,), "__or__", 1, _both),
    ((str,), "__add__", 1, lambda left, right: (len(left) + len(right)) // BLOCK if type(right) is str else None),
    (
        (str,),
        "__mul__",
        1,
        lambda text, times: (accesses := _repeated(text, times)) and accesses // BLOCK,
    ),
    ((str,), "__eq__ __ne__", 1, _equal_texts),
    ((str,), "lstrip rstrip strip", 0, _unstripped),
    ((str,), "endswith startswith", 1, _affix),
]

OF_METHODS = {
    (id(cls), name, operands): shortcut
    for classes, names, operands, shortcut in _METHODS
    for cls in classes
    for name in names.split()
}
OF_FUNCTIONS: dict[tuple[object, int], Shortcut] = {
    (hash, 1): hashed_once,
    (list, 1): _whole_if_plain,
    (str, 1): _nothing_if_number,
    (bisect.bisect_left, 2): _sifted,
    (bisect.bisect_right, 2): _sifted,
    (heapq.heappop, 1): _sifted,
    (heapq.heappush, 2): _sifted,
}
_BY_ID = {(id(function), operands): shortcut for (function, operands), shortcut in OF_FUNCTIONS.items()}


def of_operator(name: str) -> dict[type, Shortcut]:
    """By the class of the left operand."""
    return {cls: shortcut for classes, names, _, shortcut in _METHODS if name in names.split() for cls in classes}


def quickened(pricer: Pricer, callee: Any, operands: int | None) -> Pricer:
    """The same price, for a call that has that many operands, all positional, and a receiver of just this class."""
    if operands is None:
        return pricer
    if shortcut := _BY_ID.get((id(callee), operands)):
        return _trying(shortcut, False, pricer)
    if type(callee) is BuiltinFunctionType and (
        shortcut := OF_METHODS.get((id(type(callee.__self__)), callee.__name__, operands))
    ):
        return _trying(shortcut, True, pricer)
    return pricer


_TRYING = """
    return fn({given}) if bill.add(shortcut({operands})) else otherwise(bill, fn, {given})"""


@functools.cache
def _trying(shortcut: Shortcut, is_bound: bool, otherwise: Pricer) -> Pricer:
    return pricer_from(_TRYING, is_bound, shortcut=shortcut, otherwise=otherwise)


class Inline(NamedTuple):
    """For rewritten code to use by itself."""

    classes: tuple[type, ...]
    shortcut: Shortcut


INLINE_METHODS = {
    (name, operands): Inline(classes, shortcut)
    for classes, names, operands, shortcut in _METHODS
    for name in names.split()
    if not is_special(name)
}
"""By name and number of operands."""
INLINE_BUILTINS = {builtin.__name__: (builtin, OF_FUNCTIONS[builtin, 1]) for builtin in (hash, list, str)}
"""Those that have a shortcut for one operand, with it."""
