"""The user's code that one count could not see, or did not see to its end."""

from collections.abc import Awaitable
from typing import TypeVar

from readbudget.interpreter.awaiting import wait
from readbudget.interpreter.rewriting.census import census_of
from readbudget.plain import earlier, elsewhere
from readbudget.plain.tallies import Tally

T = TypeVar("T")


class Unseen:
    """It is made as the count opens."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self.earlier = earlier.Earlier(census_of(tally.wanted).generators())
        self.underway = elsewhere.underway()
        self.given: tuple[object, ...] = ()  # the function that is measured, and its arguments

    def wait(self, awaitable: Awaitable[T]) -> T:
        return wait(awaitable)

    def look_in(self, result: T) -> T:
        return result

    def close(self) -> None:
        """Call this while the count is still open. It may wait for a thread, whose work is then counted."""
        for code in self.earlier.that_ran():
            self._tally.miss(code, earlier.REASON)
        del self.earlier, self.given
