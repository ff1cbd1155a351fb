"""Reading the counters into the counts that are open.

Counters are shared by every thread and count. They are read whenever the owner of the work changes: as a count or a
callback begins or ends. What they hold is then the work of whoever owned it until now.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import perf_counter
from types import CodeType
from typing import NamedTuple

from readbudget.interpreter.rewriting.arming import lock, thread
from readbudget.measurement.sites import site_of
from readbudget.plain.bills import FileBills, SourceLine, bills_by_file

Wanted = Callable[[str], bool]
"""Whether a file is looked into."""


@dataclass(eq=False, slots=True)
class Subtotal:
    """The work of one run of a callback, which becomes an subtotal. The one with no code has all the rest."""

    code: CodeType | None = None
    parent: "Subtotal | None" = None
    accesses: int = 0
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

    def __init__(self, wanted: Wanted, listens: bool, free: Iterable[CodeType]) -> None:
        self.wanted = wanted
        self.listens = listens  # for callbacks
        self.free = list(free)
        self.file_bills = FileBills()  # for what is called with no line of the user's to charge
        self.paused = 0
        self.reached = False
        self.total = 0
        self.subtotals = [Subtotal()]  # in the order of starting
        self.lines: dict[tuple[CodeType | None, SourceLine], int] = {}  # by the code of the subtotal
        self.priced: set[str] = set()
        self.missed: dict[Missed, None] = {}
        self.errors: list[Escaped] = []
        self.raised: set[type[BaseException]] = set()
        self._free_sites = list(map(site_of, self.free))

    def is_free(self, filename: str, line: int) -> bool:
        return any(site.filename == filename and site.line <= line <= site.last_line for site in self._free_sites)

    def subtotal_of(self, callback: Callback | None) -> Subtotal:
        while callback is not None and (callback.frame is None or self not in callback.subtotals):
            callback = callback.outer
        return self.subtotals[0] if callback is None else callback.subtotals[self]

    def miss(self, code: CodeType, reason: str) -> None:
        if not self.paused and not self.is_free(code.co_filename, code.co_firstlineno):
            self.missed[Missed(name_of(code), code.co_filename, code.co_firstlineno, reason)] = None
            self.reached = True

    def _add(self, counted: dict[SourceLine, int], callback: Callback | None) -> None:
        subtotal = self.subtotal_of(callback)
        for place, accesses in counted.items():
            if accesses and not (self.free and self.is_free(place.filename, place.line)):
                self.lines[subtotal.code, place] = self.lines.get((subtotal.code, place), 0) + accesses
                subtotal.accesses += accesses
                self.total += accesses
        self.reached |= self.total > 0


open_tallies: list[Tally] = []


def active_tallies() -> list[Tally]:
    """Those that are charged for what this thread does now. None is for an import."""
    return [] if thread.busy else [tally for tally in open_tallies if not tally.paused]


def name_of(code: CodeType) -> str:
    return code.co_qualname.replace(".<locals>", "")


def give_work_to(callback: Callback | None) -> None:
    """Give the work since the last reading to `callback`, in every open count."""
    with lock:
        if open_tallies:
            counted = _read(open_tallies[-1].wanted)
            for tally in open_tallies:
                if not tally.paused:
                    tally._add(counted, callback)


def discard(wanted: Wanted, unless_in: Wanted | None = None) -> None:
    """Forget the work since the last reading in the wanted files, since it was no count's."""
    with lock:
        for filename, file_bills in bills_by_file.copy().items():
            if wanted(filename) and (unless_in is None or not unless_in(filename)):
                file_bills.take({})


def _read(wanted: Wanted) -> dict[SourceLine, int]:
    counted: dict[SourceLine, int] = {}
    for filename, file_bills in bills_by_file.copy().items():
        if wanted(filename):
            file_bills.take(counted)
    for tally in open_tallies:
        tally.file_bills.take(counted)
    return counted
