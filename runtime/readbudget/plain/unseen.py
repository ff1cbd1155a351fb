"""The user's code that one count could not see, or did not see to its end."""

from collections.abc import Iterable
from itertools import accumulate, dropwhile, filterfalse, groupby, starmap, takewhile
from types import CodeType, CoroutineType
from typing import TypeVar

from readbudget.interpreter.generators import PREFIXES, code_of, frame_of, has_begun, is_running
from readbudget.interpreter.holdings import Unfinished, found_within, held_by
from readbudget.interpreter.rewriting.census import census_of
from readbudget.measurement.sites import site_of
from readbudget.plain import earlier, elsewhere
from readbudget.plain.commands import witnesses
from readbudget.plain.looking import has_counters
from readbudget.plain.outliving import Outliving, awaited
from readbudget.plain.tallies import Tally, give_work_to, running

T = TypeVar("T")

_CALL_LATER = (map, filter, type(iter(int, 0)), accumulate, dropwhile, filterfalse, groupby, starmap, takewhile)
_IN_RESULT = (
    "the result holds it with work still to do, so finish that inside the measured code, as with `list(...)`, "
    "or leave it out of the result"
)


class Unseen:
    """It is made as the count opens."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self.earlier = earlier.Earlier(census_of(tally.wanted).generators())
        self.underway = elsewhere.underway()
        self._unfinished = Unfinished()
        self.outliving = Outliving(tally)

    wait = staticmethod(awaited)

    def look_in(self, result: T) -> T:
        """Name the generators that this count has made or run, and the result holds unfinished."""
        named: set[CodeType] = set()
        for lazy in found_within(result, (*PREFIXES, *_CALL_LATER), self._may_have_made_any):
            if type(lazy) not in PREFIXES or code_of(lazy) not in named:
                for code in filter(elsewhere.is_users, self._still_to_run(lazy)):
                    named.add(code)
                    self._tally.miss(code, _IN_RESULT)
        return result

    def _may_have_made_any(self) -> bool:
        if self._tally.has_lazy_calls:
            return True
        return any(elsewhere.is_users(code) and has_counters(code) for code in self._unfinished.codes())

    def _still_to_run(self, lazy: object) -> Iterable[CodeType]:
        if type(lazy) not in PREFIXES:
            return [code for each in held_by(lazy) for code in elsewhere.codes_behind(each)]
        code = code_of(lazy)
        if frame_of(lazy) is None or is_running(lazy) or not has_counters(code):
            return []
        # A coroutine that has begun is some task's.
        return [code] if not has_begun(lazy) or (type(lazy) is not CoroutineType and self._has_charged(code)) else []

    def _has_charged(self, code: CodeType) -> bool:
        give_work_to(running.get())
        site, lines = site_of(code), (line for charged in self._tally.work.charged.values() for _, line in charged)
        return any(each.filename == site.filename and site.line <= each.line <= site.last_line for each in lines)

    def close(self) -> None:
        """Call this while the count is still open. It may wait for a thread, whose work is then counted."""
        try:
            self.outliving.close()
        finally:  # it has a file to delete
            witnesses.hear(self._tally)
        elsewhere.hear_from_forks(self._tally)
        for code in self.earlier.that_ran():
            self._tally.miss(code, earlier.REASON)
        del self.earlier
