"""The user's functions that run where no counter reaches: in another process, or in a thread that had entered them."""

import functools
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.frames import codes_in_other_threads
from readbudget.interpreter.processes import Departures
from readbudget.interpreter.rewriting.twins import original_of
from readbudget.plain.functions import functions_behind
from readbudget.plain.looking import has_counters
from readbudget.plain.tallies import active_tallies, handovers, open_tallies

REASON = "it was sent to another process, so measure it by calling it directly, or use a pool of threads"

_CACHED = type(functools.cache(id))


def watch() -> None:
    """Call this as a count opens or closes, and after an import."""
    _departures.watch(bool(open_tallies))
    handovers.watch(bool(open_tallies))


def underway() -> list[CodeType]:
    """The user's functions that other threads are in the middle of, without counters. They may be idle or at work."""
    codes = (each for each in codes_in_other_threads() if _is_users(each) and each.co_name != "<module>")
    return list(dict.fromkeys(each for each in codes if not has_counters(each)))


def _name_as_uncounted(sent: object) -> None:
    for code in filter(_is_users, _codes_behind(sent)):
        for tally in active_tallies():
            tally.miss(code, REASON)


def _codes_behind(callee: object) -> Iterator[CodeType]:
    if type(callee) is functools.partial:
        for part in callee.func, *callee.args, *callee.keywords.values():
            yield from _codes_behind(part)
    elif type(callee) is MethodType:
        yield from _codes_behind(callee.__func__)
    elif type(callee) in (FunctionType, _CACHED) and "__wrapped__" in vars(callee):
        # A decorator's own function would be named for everything that it wraps.
        inner = list(filter(_is_users, _codes_behind(vars(callee)["__wrapped__"])))
        yield from inner or _own_codes(callee)
    elif callable(callee):
        yield from _own_codes(callee)


def _own_codes(callee: object) -> list[CodeType]:
    return [original_of(each.__code__) for each in functions_behind(callee)]


def _is_users(code: CodeType) -> bool:
    return author_of(code.co_filename) == USER


_departures = Departures(_name_as_uncounted)
