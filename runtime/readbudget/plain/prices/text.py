"""The costs of text and bytes, regular expressions included. They are paid for by the block, so short text is free."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.plain.bills import Bill
from readbudget.plain.prices.iterables import all_of
from readbudget.plain.prices.kinds import BLOCK, kind_of, length, number, size, span
from readbudget.plain.prices.pricers import Callee, Pricer, Rule
from readbudget.plain.prices.rules import Cost, after, always
from readbudget.plain.prices.templates import pricer_from


def free_if_short(rule: Rule) -> Rule:
    """For a method that can cost no more than its receiver. Most text is short, and then the call is made directly."""
    return replace(rule, of_receiver=_nothing_if_short)


def _nothing_if_short(text: object) -> int | None:
    return 0 if (len(text) if type(text) is str else length(text)) < BLOCK else None


def built(result: object, text: object, /, *_: object, **__: object) -> int:
    """The longer of the text read and the text made."""
    if type(result) is str is type(text):  # only for speed
        return (len(result) if len(result) > len(text) else len(text)) // BLOCK
    return max(size(result), size(text))


def read(result: object, file: object, most: object = None, /) -> int:
    return 1 + (len(result) // BLOCK if type(result) is str else size(result))


def lines_read(lines: list[object], file: object, most: object = None, /) -> int:
    return 1 + sum(map(length, lines)) // BLOCK


def trimmed(result: object, text: object, *_: object) -> int:
    return 0 if length(result) == length(text) and kind_of(text).base is not bytearray else size(text)


def found_forward(found: int, text: object, part: object, start: object = None, stop: object = None) -> int:
    if start is None and stop is None and type(text) is str is type(part):  # only for speed
        return (len(text) if found < 0 else found + len(part)) // BLOCK
    within = span(length(text), start, stop)
    return (len(within) if found < 0 else found + length(part) - within.start) // BLOCK


def found_backward(found: int, text: object, part: object, start: object = None, stop: object = None) -> int:
    within = span(length(text), start, stop)
    return (len(within) if found < 0 else within.stop - found) // BLOCK


def counted(text: object, part: object, start: object = None, stop: object = None) -> int:
    return len(span(length(text), start, stop)) // BLOCK


def affixed(text: object, affix: object, *_: object) -> int:
    if type(affix) is str and len(affix) < BLOCK:
        return 0
    options = tuple.__iter__(affix) if issubclass(type(affix), tuple) else (affix,)  # type: ignore[arg-type]
    return sum(min(size(each), size(text)) for each in options)


def contained(text: object, part: object) -> int:
    """`in` does not say where it stopped, so the search is made twice."""
    base = kind_of(text).base
    if length(text) < BLOCK or not (kind_of(part).base is base or (base is not str and type(part) is bytes)):
        return size(text)
    return found_forward(base.find(text, part), text, part)


def _joining(count: int) -> Pricer:
    @hidden
    def join(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
        if len(args) == count == 1 and not kwargs:  # only for speed
            result = fn(all_of(bill, args[0]))
        else:
            result = fn(*((*args[:-1], all_of(bill, args[-1])) if len(args) == count else args), **kwargs)
        if type(result) is not str or len(result) >= BLOCK:
            bill.add(size(result))
        return result

    return join


JOINS = Rule(_joining(2), _joining(1))


def _window(string: object, pos: object, endpos: object) -> range:
    return span(length(string), max(number(pos, 0), 0), max(number(endpos, length(string)), 0))


def matched(match: re.Match[Any]) -> int:
    return (match.end() - match.pos) // BLOCK


_MATCH = """
    match = fn({given})
    if match is not None and match.end() >= BLOCK:
        bill.add(matched(match))
    return match"""
MATCHES = always(pricer_from(_MATCH, False, BLOCK=BLOCK, matched=matched))
"""A match that fails is taken to have failed at once. Most of a lexer's do."""


def searched(match: object, pattern: object, string: object, pos: object = 0, endpos: object = None) -> int:
    if type(string) is str and len(string) < BLOCK:
        return 0
    return matched(match) if type(match) is re.Match else len(_window(string, pos, endpos)) // BLOCK


def searched_whole(match: object, pattern: object, string: object, *_: object, **__: object) -> int:
    """For the functions of `re`, whose further arguments are not positions."""
    return searched(match, pattern, string)


def substituted(result: object, pattern: object, repl: object, string: object, *_: object, **__: object) -> int:
    return built(result[0] if type(result) is tuple else result, string)


def decoded(result: tuple[object, int], decoder: object, s: object, idx: object = 0) -> int:
    return 1 + (result[1] - number(idx, 0)) // BLOCK


def unquoted(result: tuple[str, int], /, *_: object, **__: object) -> int:
    return 1 + size(result[0])


def finding_lazily(cost: Cost) -> Rule:
    """For `finditer`, which examines only as much text as its matches are asked for."""
    whole = after(cost)

    def price(inner: Pricer) -> Pricer:
        @hidden
        def finditer(bill: Bill, fn: Callee, /, *args: object, **kwargs: object) -> object:
            trial = Bill()
            matches = inner(trial, fn, *args, **kwargs)
            return _charging(bill, matches, trial.n) if trial.n else matches

        return finditer

    return Rule(price(whole.direct), price(whole.bound))


def _charging(bill: Bill, matches: Any, blocks: int) -> Iterator[object]:
    paid = 0

    @hidden
    def next_match() -> object:
        nonlocal paid
        match = next(matches, None)
        reached = blocks if match is None else matched(match)
        bill.add(reached - paid)
        paid = reached
        return match

    return iter(next_match, None)
