"""The one owner of Python's recursion limit. What it adds can be taken back in any order, by any thread."""

import operator
import sys
import threading
from typing import SupportsIndex

from readbudget.interpreter.patches import Patch
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.interpreter.versions import C_CALLS_USE_THE_LIMIT, WATCHES_THE_C_STACK

_HIGHEST = 2**31 - 1
_MARGIN = 100  # for the hooks that run at the very bottom


def _with_room_for_hooks(limit: int) -> int:
    """Usually one hook at most stands between a call of the user's and the next, but there can be three.

    Where Python does not watch the C stack, too high a limit lets a recursion without end crash the process.
    """
    most = _HIGHEST if WATCHES_THE_C_STACK else 4000 if C_CALLS_USE_THE_LIMIT else 0
    return max(2 * limit, min(4 * limit, most)) + _MARGIN


class _Limit:
    """The real limit is the user's own, with room for hooks if there are any, and with the `spare` frames."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.has_hooks = False
        self.spare: dict[object, int] = {}
        self._users: dict[int, int] = {}  # by the real limit

    def users(self) -> int:
        real: int = _GET.original()
        return self._users.get(real, real)  # they may have set it since, and not through us

    def apply(self, users: int) -> None:
        real = min((_with_room_for_hooks(users) if self.has_hooks else users) + sum(self.spare.values()), _HIGHEST)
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
        _limit.has_hooks = on
        _limit.apply(_limit.users())
        _GET.set(on)
        _SET.set(on)


@hidden
def _set(limit: SupportsIndex, /) -> None:
    with _limit.lock:
        if not 0 < operator.index(limit) <= _HIGHEST:
            _SET.original(limit)  # the error is Python's to raise
        _limit.apply(operator.index(limit))


_GET = Patch(sys, "getrecursionlimit", _limit.users)
_SET = Patch(sys, "setrecursionlimit", _set)
