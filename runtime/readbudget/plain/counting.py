"""`Count` counts plain code, for `measure`, `%%measure`, `step.call`, sweeps and the pytest marker."""

import ast
import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from time import perf_counter
from types import CodeType, FunctionType
from typing import Any, Self

from readbudget.interpreter.awaiting import wait
from readbudget.interpreter.frames import calling_frame
from readbudget.interpreter.memory import collection_callbacks
from readbudget.interpreter.rewriting.arming import lock
from readbudget.interpreter.rewriting.census import census_of
from readbudget.interpreter.rewriting.session import arm, arm_new, current_plan, disarm, rewriting
from readbudget.interpreter.rewriting.twins import compile_twin, original_of
from readbudget.measurement.collector import Collector
from readbudget.measurement.model import Uncounted
from readbudget.measurement.records import COMMITTED, ERROR, Record
from readbudget.measurement.sites import Site, file_label, innermost, site_of
from readbudget.plain import earlier
from readbudget.plain.bills import Bill, SourceLine
from readbudget.plain.callbacks import listen
from readbudget.plain.calls import CallSite, forget_callees
from readbudget.plain.draining import drained
from readbudget.plain.prices import PRICED_PACKAGES
from readbudget.plain.scope import Libraries, Scope, scope_of
from readbudget.plain.tallies import Missed, Tally, Wanted, discard, give_work_to, name_of, open_tallies, running
from readbudget.plain.transform import LISTENING, PLAIN


class Count:
    """Counts every function that is called in a `with` block, in any thread. The block's own lines are not counted.

    `callbacks` makes each call from a library into the user's code an attempt. `free` are functions whose own lines
    cost nothing. `raises` are the classes of error that a callback may raise. `site` is the line that pays for `call`
    and `drain`, if that is not the line that called into this package.

    `free_as_is` saves rewriting the free functions. The count is the same, but `reached` may then miss a call that they
    make, if it costs nothing, and the lambdas in them are not seen as callbacks.
    """

    wait = staticmethod(wait)

    def __init__(
        self,
        libraries: Libraries = False,
        callbacks: bool = False,
        free: Iterable[object] = (),
        raises: type[BaseException] | tuple[type[BaseException], ...] = (),
        site: Site | None = None,
        free_as_is: bool = False,
    ) -> None:
        # When the garbage collector calls its watchers depends on all that ran before.
        found = (getattr(each, "__func__", each) for each in map(innermost, (*free, *collection_callbacks)))
        functions = [each for each in found if type(each) is FunctionType]
        self._scope = scope_of(libraries)
        self._tally = Tally(self._scope.wanted, callbacks, (original_of(each.__code__) for each in functions))
        self._as_is = functions if free_as_is else []
        self._raises = raises
        self._site = site
        self._exits = contextlib.ExitStack()

    def __enter__(self) -> Self:
        tally = self._tally
        with contextlib.ExitStack() as exits:
            give_work_to(running.get())
            exits.callback(_follow, tally.wanted)
            exits.enter_context(_hooks(self._scope, tally.listens))
            if open_tallies:
                arm_new()  # what a function that runs as it is has made
            for function in self._as_is:
                exits.callback(arm, function)
                disarm(function)
            self._earlier = earlier.Earlier(census_of(tally.wanted).generators())
            exits.callback(self._close)
            outer = open_tallies[-1].wanted if open_tallies else None
            open_tallies.append(tally)
            _follow(outer)
            listen(tally, tally.listens)
            tally.subtotals[0].began = perf_counter()
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._exits.close()

    def _close(self) -> None:
        tally = self._tally
        try:
            tally.subtotals[0].ended = perf_counter()
            give_work_to(running.get())
            for code in self._earlier.that_ran():
                tally.miss(code, earlier.REASON)
        finally:
            with lock:
                open_tallies[:] = [each for each in open_tallies if each is not tally]
            listen(tally, False)
            del self._earlier

    # Inside the block

    def call(self, fn: object, args: Sequence[object] = (), kwargs: Mapping[str, object] | None = None) -> Any:
        """`fn(*args, **kwargs)`. If it is built in, or a library's, it pays its price."""
        __tracebackhide__ = True
        return CallSite(self._bill()).resolve(fn)(*args, **kwargs or {})

    def drain(self, result: object) -> object:
        """`result`, or the list of its items if it is lazy."""
        __tracebackhide__ = True
        bill = self._bill()
        return drained(result, lambda accesses: setattr(bill, "n", accesses))

    def _bill(self) -> Bill:
        if self._site is not None:
            return Bill(SourceLine(self._site.filename, self._site.line, ""), self._tally.file_bills)
        frame = calling_frame()
        return Bill(
            SourceLine(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_qualname), self._tally.file_bills
        )

    def compile(
        self, tree: ast.mod, filename: str, mode: str = "exec", flags: int = 0, namespace: dict[str, Any] | None = None
    ) -> CodeType:
        """Code whose top level counts too. `namespace` is where it will run, which says what names are modules."""
        return compile_twin(
            tree, filename, mode, flags, namespace or {}, (LISTENING if self._tally.listens else PLAIN,)
        )

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """What runs in this block is free, for this count."""
        give_work_to(running.get())
        self._tally.paused += 1
        try:
            yield
        finally:
            give_work_to(running.get())
            self._tally.paused -= 1
            forget_callees()

    # What was seen

    def _up_to_date(self) -> Tally:
        if self._tally in open_tallies:
            give_work_to(running.get())
        return self._tally

    @property
    def total(self) -> int:
        return self._up_to_date().total

    @property
    def seconds(self) -> float:
        outer = self._tally.subtotals[0]
        return max(0.0, outer.ended - outer.began)

    @property
    def reached(self) -> bool:
        """Whether any code ran that is looked into and not free, even at no cost."""
        return self._up_to_date().reached

    @property
    def priced(self) -> list[str]:
        """The libraries that were called and not looked into, though they could be."""
        named = self._scope.libraries  # a named one still has parts in C, which are priced
        return sorted(self._up_to_date().priced.difference(PRICED_PACKAGES, () if isinstance(named, bool) else named))

    @property
    def uncounted(self) -> list[Missed]:
        """The user's functions that ran and could not be counted."""
        return list(self._tally.missed)

    @property
    def errors(self) -> list[tuple[str, BaseException]]:
        """Each error that escaped an outermost callback and was not expected or handled, with the callback's name."""
        return [(name_of(code), error) for code, error in self._tally.errors if not isinstance(error, self._raises)]

    @property
    def raised(self) -> set[type[BaseException]]:
        """The class of each error that escaped a callback, even if it was expected or handled."""
        return self._tally.raised

    def take_lines(self) -> dict[SourceLine, int]:
        """The accesses of each line since this was last called."""
        taken: dict[SourceLine, int] = {}
        with lock:
            lines, self._tally.lines = self._up_to_date().lines, {}
        for (_, place), accesses in lines.items():
            taken[place] = taken.get(place, 0) + accesses
        return taken

    def write(
        self, collector: Collector, action: int, participant: int = 0, first_attempt: int = 1, failed: bool = False
    ) -> int:
        """Write the finished count into the open interval, as a run of `action`. Return the number of attempts."""
        tally = self._tally
        outer = tally.subtotals[0]
        outer.failed = failed
        actions: dict[CodeType | None, int] = {None: action}
        numbers = {attempt: number for number, attempt in enumerate(tally.subtotals, first_attempt)}
        for attempt in tally.subtotals:
            if attempt.code is not None and attempt.code not in actions:
                actions[attempt.code] = collector.actions.at(name_of(attempt.code), "callback", site_of(attempt.code))
        for attempt in sorted(tally.subtotals, key=lambda each: (each is outer, each.ended or outer.ended)):
            record = Record(
                attempt=numbers[attempt],
                parent=numbers[attempt.parent] if attempt.parent else 0,
                action=actions[attempt.code],
                outcome=ERROR if attempt.failed else COMMITTED,
                accesses=attempt.accesses,
                body_accesses=attempt.accesses,
                seconds=(attempt.ended or outer.ended) - attempt.began,
            )
            collector.log(participant).add(record)
        lines = {(actions[code], *place): accesses for (code, place), accesses in tally.lines.items() if accesses}
        collector.add_lines(lines, participant)
        self.write_gaps(collector)
        return len(numbers)

    def write_gaps(self, collector: Collector) -> None:
        """Tell the open interval what has not been looked into so far."""
        interval, cell = collector.interval, collector.actions.cell
        missed = [
            Uncounted(name, file_label(filename, cell), line, why) for name, filename, line, why in self.uncounted
        ]
        interval.uncounted += [each for each in missed if each not in interval.uncounted]
        interval.priced_libraries = sorted({*interval.priced_libraries, *self.priced})


def kept_ready(libraries: Libraries = False, callbacks: bool = False) -> contextlib.AbstractContextManager[None]:
    """Keep the hooks in, so that a `Count` with the same options costs little to enter. It counts nothing itself."""
    return _hooks(scope_of(libraries), callbacks)


@contextlib.contextmanager
def _hooks(scope: Scope, callbacks: bool) -> Iterator[None]:
    listens = callbacks or any(layer.transform is LISTENING for layer in current_plan().layers)
    with rewriting(LISTENING if listens else PLAIN, scope.wanted):
        yield


def _follow(previous: Wanted | None) -> None:
    """The innermost count has changed. Counters that the previous one did not read hold nobody's work."""
    if open_tallies:
        discard(open_tallies[-1].wanted, unless_in=previous)
    forget_callees()
