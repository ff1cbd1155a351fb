"""The costs of sequences, sets and dicts, and of `heapq` and `bisect`."""

import bisect
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.prices.iterables import all_of, offered, pays_for_itself, taking
from readbudget.plain.prices.kinds import BLOCK, DICT, KEYS, SET, TEXT, kind_of, length, number, size, span
from readbudget.plain.prices.pricers import Callee, Pricer, Rule
from readbudget.plain.prices.rules import Cost, after, always, before, charge, resizing


def scaled(sequence: object, elements: int) -> int:
    """What that many elements of a sequence cost. Text is paid for by the block."""
    return elements // BLOCK if type(sequence) is not list and kind_of(sequence).family == TEXT else elements


def receiver_size(receiver: object, /, *_: object, **__: object) -> int:
    return size(receiver)


def copied(result: object, original: object = None, /, *_: object, **__: object) -> int:
    """What cannot change is often handed back as it is."""
    return 0 if result is original else size(result)


def picked(result: object, sequence: object, key: object) -> int:
    return copied(result, sequence) if type(key) is slice else 1


def joined(left: Any, right: Any) -> int:
    if type(left) is type(right) and (type(left) is list or type(left) is tuple):
        return len(left) + len(right)
    return scaled(left, length(left) + length(right)) if kind_of(left).family == kind_of(right).family else 0


def repeated(sequence: object, times: object) -> int:
    return scaled(sequence, length(sequence) * max(number(times, 0), 0))


def extended(had: int, sequence: object, iterable: object) -> int:
    return 0 if pays_for_itself(iterable) else scaled(sequence, max(length(sequence) - had, 0))


@hidden
def _extend(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
    if type(fn.__self__) is list and len(args) == 1 and (type(args[0]) is list or type(args[0]) is tuple):
        return fn(offered(bill, args[0]), **kwargs)
    return _EXTENDS.bound(bill, fn, *args, **kwargs)


def _extend_in_place(bill: Bill, sequence: object, addition: object) -> object:
    if kind_of(sequence).family != TEXT:
        return offered(bill, addition)
    charge(bill, size, (addition,), {})
    return addition


def chosen(result: object, random: object, population: object, weights: object = None, **_: object) -> int:
    return length(result) + length(weights)


def examined(found: int, sequence: object, item: object, start: object = None, stop: object = None) -> int:
    if start is None and stop is None:
        return length(sequence) if found < 0 else found + 1
    within = span(length(sequence), start, stop)
    return len(within) if found < 0 else found - within.start + 1


def inserted(had: int, sequence: object, index: object, item: object) -> int:
    return _shifted(sequence, span(had, index).start, had)


def popped(result: object, sequence: object, index: object = None) -> int:
    return 1 if index is None else 1 + deleted(length(sequence) + 1, sequence, index)


def deleted(had: int, sequence: object, key: object) -> int:
    if type(key) is not slice:
        return _shifted(sequence, span(had, key).start, had - 1)
    gone = span(had, key.start, key.stop, key.step)
    first = min(gone[0], gone[-1]) if gone else had
    return 0 if _cuts_front(sequence, first) else _shifted(sequence, first, had - len(gone))


def assigned(had: int, sequence: object, key: object, value: object) -> int:
    if type(key) is not slice:
        return 0
    gone, grown = span(had, key.start, key.stop, key.step), length(sequence) - had
    stays = grown == 0 or (grown < 0 and _cuts_front(sequence, gone.start))
    return scaled(sequence, len(gone) + grown + (0 if stays else had - gone.start - len(gone)))


def _shifted(sequence: object, position: int, total: int) -> int:
    """A deque moves whichever side is shorter."""
    behind = max(total - position, 0)
    return min(position, behind) if kind_of(sequence).base is deque else scaled(sequence, behind)


def _cuts_front(sequence: object, position: int) -> bool:
    """A bytearray drops its first bytes by moving its start."""
    return position == 0 and kind_of(sequence).base is bytearray


def rotated(ring: object, steps: object = 1) -> int:
    total = length(ring)
    return _shifted(ring, number(steps, total // 2) % total, total) if total else 0


def _removing(is_bound: bool) -> Pricer:
    """Only the search knows how far it went, so the two halves of a deque's `remove` are done in turn."""
    count = 1 if is_bound else 2

    @hidden
    def remove(bill: Bill, fn: Callee, /, *args: Any, **kwargs: object) -> object:
        if kwargs or len(args) != count or not (is_bound or issubclass(type(args[0]), deque)):
            return fn(*args, **kwargs)
        ring: Any = fn.__self__ if is_bound else args[0]
        rest: Any = iter(ring) if type(ring) is deque else deque.__iter__(ring)
        item, had = args[-1], rest.__length_hint__()
        try:
            is_found = item in rest
        finally:
            examined = had - rest.__length_hint__()
            bill.add(examined)
        if not is_found:
            deque().remove(item)  # for Python's own error
        return _delete_from_deque(ring, examined - 1)

    return remove


def _is_hashed(value: object) -> bool:
    return type(value) is set or type(value) is KEYS or kind_of(value).family == SET


def smaller(left: object, right: object) -> int:
    """Between two sets, Python loops over the smaller. Anything else must be gone through whole."""
    if _is_hashed(left) and _is_hashed(right):
        return min(length(left), length(right))
    return length(right if _is_hashed(left) else left)


def both(left: object, right: object) -> int:
    return length(left) + length(right)


def subtracted(left: object, right: object) -> int:
    """A set only looks up its own elements in another set or a dict."""
    looks_up = kind_of(right).base in (set, frozenset) or kind_of(right).family == DICT
    return length(left) if looks_up else both(left, right)


def with_sets(cost: Cost, otherwise: Rule, *also: type) -> Rule:
    """For a set's method, which is cheaper when given one other set, or one of `also`, than anything else."""
    cheaper, bases = before(cost), (set, frozenset, *also)

    def price(is_bound: bool) -> Pricer:
        cheap, dear = (cheaper.bound, otherwise.bound) if is_bound else (cheaper.direct, otherwise.direct)

        @hidden
        def method(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
            is_cheap = len(args) == 2 - is_bound and kind_of(args[-1]).base in bases
            return (cheap if is_cheap else dear)(bill, fn, *args, **kwargs)

        return method

    return Rule(price(False), price(True))


def with_receiver(rule: Rule) -> Rule:
    """As `rule`, for a method that also goes through its receiver."""

    def price(is_bound: bool, inner: Pricer) -> Pricer:
        @hidden
        def method(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
            charge(bill, receiver_size, (fn.__self__,) if is_bound else args, {})
            return inner(bill, fn, *args, **kwargs)

        return method

    return Rule(price(False, rule.direct), price(True, rule.bound))


def sifted(heap: object, *_: object) -> int:
    return length(heap).bit_length() or 1


def halved(a: object, x: object, lo: object = 0, hi: object = None, *, key: object = None) -> int:
    return (number(hi, length(a)) - number(lo, 0)).bit_length() or 1


def _insort(find: Callable[..., int]) -> Rule:
    """Only the search knows how many elements will be shifted, so the two halves of `insort` are done in turn."""

    @hidden
    def insort(bill: Bill, fn: Callee, /, *args: Any, **kwargs: Any) -> object:
        if len(args) == 2 and type(args[0]) is list and not kwargs:  # only for speed
            items, item = args
            position = find(items, item)
            bill.add((len(items).bit_length() or 1) + (len(items) - position if position < len(items) else 0))
            return items.insert(position, item)
        return with_options(bill, fn, *args, **kwargs)

    @hidden
    def with_options(bill: Bill, fn: Callee, /, *args: Any, **kwargs: Any) -> object:
        charge(bill, halved, args, kwargs)
        if not 2 <= len(args) <= 4 or type(args[0]) is not list or not kwargs.keys() <= _INSORT_OPTIONS[len(args)]:
            return fn(*args, **kwargs)
        key = kwargs.get("key")
        position = find(args[0], args[1] if key is None else key(args[1]), *args[2:], **kwargs)
        charge(bill, inserted, (len(args[0]), args[0], position, None), {})
        args[0].insert(position, args[1])
        return None

    return always(insort)


_delete_from_deque = deque.__delitem__
_INSORT_OPTIONS = {2: {"lo", "hi", "key"}, 3: {"hi", "key"}, 4: {"key"}}
INSORT_LEFT, INSORT_RIGHT = _insort(bisect.bisect_left), _insort(bisect.bisect_right)
REMOVES_FROM_DEQUE = Rule(_removing(False), _removing(True))
WHOLE_RECEIVER = replace(before(receiver_size), of_receiver=size)
REPEATS = replace(after(copied), in_place=before(repeated).in_place)
TAKES_OTHERS = taking(None, rest=all_of)
_EXTENDS = resizing(extended)
EXTENDS = Rule(_EXTENDS.direct, _extend, in_place=_extend_in_place)
