"""The one owner of Python's recursion limit. What it adds can be taken back in any order, by any thread."""

import operator
import re
import sys
import threading
from typing import SupportsIndex

from readbudget.interpreter import c_stack
from readbudget.interpreter.patches import Patch
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.interpreter.versions import LIMITS_AT, WATCHES_THE_C_STACK

_HIGHEST = 2**31 - 1
_MARGIN = 100  # for the hooks that run at the very bottom
_PER_START = 5  # the depth that one call of the user's can take, with the hooks between it and the next
_NEAR = 500  # to the limit
_DEPTH = re.compile(r"at the recursion depth (\d+)")

# Before Python 3.14, only the limit keeps a recursion without end from crashing the process. So hooks are given only
# as much room as the C stack could hold at the worst.
_ALWAYS_SAFE = _HIGHEST if WATCHES_THE_C_STACK else c_stack.SIZE // c_stack.WORST


class _Limit:
    """The real limit is the user's own, with room for hooks if there are any, and with the `spare` frames."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.has_hooks = False
        self.safe = _ALWAYS_SAFE  # as far as the C stack is known to reach, given what is on it now
        self.spare: dict[object, int] = {}
        self._users: dict[int, int] = {}  # by the real limit

    def users(self) -> int:
        real: int = _GET.original()
        return self._users.get(real, real)  # they may have set it since, and not through us

    def apply(self, users: int) -> None:
        room = max(users + _MARGIN, min(_PER_START * users, self.safe)) if self.has_hooks else users
        real = min(room + sum(self.spare.values()), _HIGHEST)
        self._users[real] = users  # the old entry stays for as long as an error or an interrupt could leave it in force
        _SET.original(real)
        self._users = {real: users}


_limit = _Limit()


class SpareFrames:
    """One addition to the limit."""

    lent = 0

    def lend(self, frames: int) -> None:
        """Make the addition `frames`, which is 0 to take it back."""
        with _limit.lock:
            _limit.spare[self], self.lent = frames, max(frames, self.lent)  # never too low, even if interrupted
            _limit.apply(_limit.users())
            self.lent = frames
            if not frames:
                del _limit.spare[self]


def leave_room_for_hooks(on: bool) -> None:
    """Hooks take frames, so with them in, the limit is higher. `sys` still gets and sets the user's own number."""
    with _limit.lock:
        _limit.has_hooks, _limit.safe = on, _limit.safe if on else _ALWAYS_SAFE
        _limit.apply(_limit.users())
        _GET.set(on)
        _SET.set(on)
        if LIMITS_AT and not on:
            c_stack.end_loans()


def renew_room() -> int:
    """Near the limit, see how much more room is safe. Return how many calls may start before the next look."""
    if WATCHES_THE_C_STACK or not _limit.has_hooks:
        return _HIGHEST
    depth = _depth()
    if _GET.original() - depth < _NEAR or _limit.safe > _ALWAYS_SAFE or not c_stack.is_measured():
        with _limit.lock:
            _limit.safe = max(_ALWAYS_SAFE, depth + c_stack.unused(depth) // c_stack.WORST)
            _limit.apply(_limit.users())
    starts: int = (_GET.original() - depth) // _PER_START
    return max(1, min(starts, c_stack.renew_loan(depth, _GET.original())) if LIMITS_AT else starts)


def _depth() -> int:
    """What counts towards the limit, hidden frames too. Only an error tells it."""
    try:
        _SET.original(1)
    except RecursionError as error:
        if found := _DEPTH.search(str(error)):
            return int(found[1])
        raise  # the limit has been reached
    raise AssertionError("no call is as shallow as that")


@hidden
def _set(limit: SupportsIndex, /) -> None:
    with _limit.lock:
        if not 0 < operator.index(limit) <= _HIGHEST:
            _SET.original(limit)  # the error is Python's to raise
        _limit.apply(operator.index(limit))


_GET = Patch(sys, "getrecursionlimit", _limit.users)
_SET = Patch(sys, "setrecursionlimit", _set)
