"""The user's functions that run where no counter reaches: in another process, or in a thread that had entered them."""

import contextlib
import functools
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, MethodType

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.caches import Cache
from readbudget.interpreter.forks import Slate, around_forks
from readbudget.interpreter.frames import codes_in_other_threads
from readbudget.interpreter.generated import generated_by
from readbudget.interpreter.pickles import Copied, Parcel
from readbudget.interpreter.process import other_threads
from readbudget.interpreter.processes import Departures
from readbudget.interpreter.rewriting.twins import original_of
from readbudget.plain import sampling
from readbudget.plain.functions import functions_behind
from readbudget.plain.looking import has_counters
from readbudget.plain.tallies import Missed, Tally, active_tallies, name_of

REASON = "it was sent to another process, so measure it by calling it directly, or use a pool of threads"
_FORKED = "it ran in a forked process, so measure it by calling it directly, or use a thread"


def underway() -> list[CodeType]:
    """The user's functions that other threads are in the middle of, without counters. They may be idle or at work."""
    if not other_threads():
        return []
    codes = (each for each in codes_in_other_threads() if is_users(each) and each.co_name != "<module>")
    return list(dict.fromkeys(each for each in codes if not has_counters(each)))


def _name_as_uncounted(sent: object) -> None:
    """A free function is named too, since what it calls is not free."""
    if type(sent) is Copied:
        named = [Missed(sent.name.replace(".<locals>", ""), sent.filename, sent.line if sent.filename else 0, REASON)]
    else:
        named = [Missed(name_of(code), code.co_filename, code.co_firstlineno, REASON) for code in codes_behind(sent)]
    for tally in active_tallies():
        tally.missed.update((each, None) for each in named if author_of(each.filename) == USER)


def codes_behind(callee: object) -> Iterator[CodeType]:
    """The code that a job starts with, through partials and decorators."""
    if type(callee) is CodeType:
        yield original_of(callee)
    elif type(callee) is functools.partial:
        for part in callee.func, *callee.args, *callee.keywords.values():
            yield from codes_behind(part)
    elif type(callee) is MethodType or type(callee) is classmethod:
        yield from codes_behind(callee.__func__)
    elif type(callee) in (FunctionType, Cache) and "__wrapped__" in vars(callee):
        # A decorator's own function would be named for everything that it wraps.
        inner = list(filter(is_users, codes_behind(vars(callee)["__wrapped__"])))
        yield from inner or _own_codes(callee)
    elif callable(callee):
        yield from _own_codes(callee)


def _own_codes(callee: object) -> list[CodeType]:
    """Under `python -c`, as in a worker of pytest-xdist, a generated method has the file name of the user's code."""
    return [original_of(each.__code__) for each in functions_behind(callee) if not generated_by(each)]


def is_users(code: CodeType) -> bool:
    return author_of(code.co_filename) == USER


departures = Departures(_name_as_uncounted)


# A forked process keeps the counters, and so can tell of the first line of the user's that it runs.

_slates: dict[Tally, Slate] = {}
_for_good = contextlib.ExitStack()


def _before_fork(caller: FrameType | None) -> None:
    for tally in active_tallies():
        if tally not in _slates:
            _slates[tally] = Slate()
        if caller and is_users(caller.f_code):  # it goes on in the child, perhaps after the count
            tally.miss(caller.f_code, _FORKED)


def _in_child() -> None:
    Parcel.has_arrived = False
    if waiting := {tally: _slates[tally] for tally in active_tallies() if tally in _slates}:
        _for_good.enter_context(sampling.apart(functools.partial(_tell_parent, waiting)))


def _tell_parent(waiting: dict[Tally, Slate], frame: FrameType, costs: sampling.Costs, weight: int) -> None:
    for _, (filename, line, function) in costs if waiting and not Parcel.has_arrived else ():
        for tally in list(waiting) if author_of(filename) == USER else ():
            if not tally.is_free(filename, line):
                waiting.pop(tally).write(function.replace(".<locals>", "") or "<module>", filename, str(line))


def hear_from_forks(tally: Tally) -> None:
    """Call this as the count closes. A job that was named as it left is not named again, by a function inside it."""
    told = _slates.pop(tally).read() if tally in _slates else []
    if len(told) == 3 and not any(each.reason in (REASON, _FORKED) for each in tally.missed):
        tally.missed[Missed(told[0], told[1], int(told[2]), _FORKED)] = None


around_forks(_before_fork, _in_child)
