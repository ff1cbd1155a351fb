"""Reading the counters into the counts that are open.

Counters are shared by every thread and count. They are read whenever the owner of the work changes: as a count or a
callback begins or ends. What they hold is then the work of whoever owned it until now.
"""

import functools
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import dropwhile
from operator import add
from threading import get_ident
from types import CodeType, FrameType
from typing import NamedTuple

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.bytecode import end_of
from readbudget.interpreter.frames import frame_at
from readbudget.interpreter.handovers import Handovers
from readbudget.interpreter.process import perf_counter
from readbudget.interpreter.rewriting.locking import lock, thread
from readbudget.measurement.counters import COUNTERS, CallPath, Counts, Query, SourceLine
from readbudget.plain.bills import FileBills, awake_files
from readbudget.plain.sampling import Charge
from readbudget.plain.stacks import Stacks, path_of
from readbudget.plain.work import Work

_NONE = Counts()

Wanted = Callable[[str], bool]
"""Whether a file is looked into."""


@dataclass(eq=False, slots=True)
class Subtotal:
    """The work of one run of a callback, which becomes an attempt. The one with no code has all the rest."""

    code: CodeType | None = None
    parent: "Subtotal | None" = None
    counts: Counts = _NONE
    failed: bool = False
    began: float = field(default_factory=perf_counter)
    ended: float = 0.0


class Missed(NamedTuple):
    """A function of the user's that ran without counters."""

    name: str
    filename: str
    line: int
    reason: str


class Escaped(NamedTuple):
    """An error that left an outermost callback."""

    code: CodeType
    error: BaseException


@dataclass(eq=False, slots=True)
class Callback:
    """A call that a library made into the user's code. Each count that listens has a subtotal for it."""

    outer: "Callback | None"
    frame: object  # None once it has ended
    subtotals: "dict[Tally, Subtotal]"


running: ContextVar[Callback | None] = ContextVar("running callback", default=None)
"""The innermost callback of this thread or task. A task inherits its maker's, which may have ended since."""


class Tally:
    """What one count has seen so far."""

    stacks: Stacks  # from when it is opened
    opener: SourceLine  # likewise

    def __init__(self, wanted: Wanted, listens: bool, free: Iterable[CodeType]) -> None:
        self.wanted = wanted
        self.listens = listens  # for callbacks
        self.free = list(free)
        self.file_bills = FileBills()  # for what is called with no line of the user's to charge
        self.paying: dict[int, CodeType] = {}  # by id, the generators that `is_counted` has found to pay their way
        self.has_lazy_calls = False  # an iterator such as `map` has been given a function
        self.paused = 0
        self.aside: int | None = None  # a thread that is doing somebody else's work for the moment
        self.others_worked = False  # since it stood aside, so that the counters hold this count's work too
        self.counts = _NONE
        self.subtotals = [Subtotal()]  # in the order of starting
        self.work = Work()
        self.priced: set[str] = set()
        self.missed: dict[Missed, None] = {}
        self.errors: list[Escaped] = []
        self.raised: set[type[BaseException]] = set()
        self._free_files = {each.co_filename for each in self.free}

    @property
    def is_active(self) -> bool:
        """Whether it is charged for what this thread does now."""
        return not self.paused and self.aside != get_ident()

    def is_free(self, filename: str, line: int) -> bool:
        return filename in self._free_files and any(
            each.co_filename == filename and each.co_firstlineno <= line <= end_of(each)[0] for each in self.free
        )

    def subtotal_of(self, callback: Callback | None) -> Subtotal:
        while callback is not None and (callback.frame is None or self not in callback.subtotals):
            callback = callback.outer
        return self.subtotals[0] if callback is None else callback.subtotals[self]

    def miss(self, code: CodeType, reason: str, with_callees: bool = False) -> None:
        """A free function is no loss, unless what it calls goes unseen too."""
        if self.is_active and (with_callees or not self.is_free(code.co_filename, code.co_firstlineno)):
            self.missed[Missed(name_of(code), code.co_filename, code.co_firstlineno, reason)] = None

    def _add_query(self, text: str) -> None:
        stack = self.stacks.read(frame_at(0))
        # A thread that works for another, as aiosqlite's does, has no line of the user's.
        path = _users_path(*stack) or _users_path(*(handovers.behind(frame_at(1)) or {}).get(self, ()))
        query = Query(text, path or path_of(stack or [self.opener]))
        self.work.queries[query] = self.work.queries.get(query, 0) + 1
        self._add({Charge("queries", query.path[-1]): 1}, running.get())

    def _add(self, counted: dict[Charge, int], callback: Callback | None) -> None:
        subtotal = self.subtotal_of(callback)
        charged, added = self.work.charged[subtotal.code], dict.fromkeys(COUNTERS, 0)
        free_files = self._free_files  # only for speed
        for charge, amount in counted.items():
            counter, line = charge
            if line.filename not in free_files or counter == "queries" or not self.is_free(line.filename, line.line):
                charged[charge] = charged.get(charge, 0) + amount
                added[counter] += amount
        self.counts = Counts(*map(add, self.counts, added.values()))
        subtotal.counts = Counts(*map(add, subtotal.counts, added.values()))


open_tallies: list[Tally] = []


def active_tallies() -> list[Tally]:
    """Those that are charged for what this thread does now. None is for an import."""
    return [] if thread.busy else [tally for tally in open_tallies if tally.is_active]


def _stacks_at(frame: FrameType) -> dict[Tally, list[SourceLine]]:
    return {tally: tally.stacks.read(frame) for tally in active_tallies()}


handovers = Handovers(_stacks_at)


@functools.lru_cache(maxsize=256)
def _users_path(*stack: SourceLine) -> CallPath:
    """The path as far as the innermost line of the user's. It is empty if there is none."""
    own = list(dropwhile(lambda line: author_of(line.filename) != USER, stack))
    return path_of(own) if own else ()


def name_of(code: CodeType) -> str:
    return code.co_qualname.replace(".<locals>", "")


def give_work_to(callback: Callback | None) -> None:
    """Give the work since the last reading to `callback`, in every open count."""
    with lock:
        if open_tallies:
            counted = _read(open_tallies[-1].wanted)
            for tally in open_tallies:
                if counted and not tally.paused and (tally.aside is None or tally.others_worked):
                    tally._add(counted, callback)


def charge_query(text: str) -> None:
    """Charge a query to the innermost line of the user's, even a free one. `text` must have no values in it."""
    with lock:
        for tally in active_tallies():
            tally._add_query(text)


def discard(wanted: Wanted, unless_in: Wanted | None = None) -> None:
    """Forget the work since the last reading in the wanted files, since it was no count's."""
    with lock:
        for filename, file_bills in awake_files.copy().items():
            if wanted(filename) and (unless_in is None or not unless_in(filename)):
                file_bills.take({})


def _read(wanted: Wanted) -> dict[Charge, int]:
    counted: dict[Charge, int] = {}
    for filename, file_bills in awake_files.copy().items():
        if wanted(filename):
            file_bills.take(counted)
    for tally in open_tallies:
        tally.file_bills.take(counted)
    return counted
