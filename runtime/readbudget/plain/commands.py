"""The user's code that a command runs, as the command's words or a witness in the new Python tell."""

import contextlib
from collections.abc import Iterable

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.commands import Program
from readbudget.interpreter.forks import around_forks
from readbudget.interpreter.launches import launch_doors
from readbudget.interpreter.rewriting.locking import lock
from readbudget.interpreter.witnesses import HAS_MARKS, Testimony
from readbudget.plain.tallies import Missed, Tally, active_tallies, open_tallies
from readbudget_witness import TEXT

_RUNS = "it runs your code in another process, so measure that code by calling it directly"
_WAS_RUN = "a command ran it in another process, so measure its code by calling it directly"


class _Witnesses:
    """Counts that are open together share one testimony, since a process has room for only one mark."""

    def __init__(self) -> None:
        self._testimony: Testimony | None = None
        self._starts: dict[Tally, int] = {}  # where each count's part of it begins
        self._parents: list[Tally] = []  # the counts that were open as this process was forked
        self._forking = contextlib.ExitStack()

    def _summoned(self) -> Testimony | None:
        if HAS_MARKS and (tallies := [each for each in active_tallies() if each not in self._parents]):
            with lock, contextlib.suppress(OSError):
                self._testimony = self._testimony or Testimony()
                self._starts = dict.fromkeys(tallies, self._testimony.length()) | self._starts
                return self._testimony
        return None

    def starting(self, programs: Iterable[Program]) -> contextlib.AbstractContextManager[None]:
        """The block in which a command starts. `programs` are those that its words name."""
        named = [Missed(*each, 0, _RUNS) for each in programs if author_of(each.filename) == USER]
        for tally in active_tallies():
            tally.missed.update(dict.fromkeys(named))
        return self._summoned() or contextlib.nullcontext()

    def before_fork(self, caller: object) -> None:
        """The child may go on to become a command, as uvloop's does."""
        self._forking.enter_context(self.starting(()))

    def in_parent(self) -> None:
        self._forking.close()

    def in_child(self) -> None:
        """It keeps the mark. The testimony stays its parent's, to read and to delete."""
        self._forking.pop_all()
        self._testimony, self._starts, self._parents = None, {}, open_tallies.copy()

    def hear(self, tally: Tally) -> None:
        """Call this as the count closes. One file is enough to name, and none if the words have named a program."""
        if tally in self._starts and (testimony := self._testimony):
            with lock:
                filename = testimony.first_users_file(self._starts.pop(tally))
                if not self._starts:
                    self._testimony = None
                    testimony.close()
            if filename and not any(each.reason == _RUNS for each in tally.missed):
                tally.missed[Missed(_short_name(filename), filename, 0, _WAS_RUN)] = None


def _short_name(filename: str) -> str:
    """A package's `__init__.py` or `__main__.py` is known by its folder."""
    parts = filename.split("/")
    return "python" if filename == TEXT else "/".join(parts[-2:]) if parts[-1].startswith("__") else parts[-1]


witnesses = _Witnesses()
DOORS = launch_doors(witnesses.starting)
around_forks(witnesses.before_fork, witnesses.in_child, witnesses.in_parent)
