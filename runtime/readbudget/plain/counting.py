"""`Count` counts plain code, for `measure`, `%%measure`, `step.call`, sweeps and the pytest marker."""

import ast
import contextlib
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from types import CodeType, FrameType, FunctionType
from typing import Any, Self

from readbudget.interpreter.frames import calling_frame
from readbudget.interpreter.memory import collection_callbacks
from readbudget.interpreter.process import perf_counter
from readbudget.interpreter.rewriting.arming import Layer
from readbudget.interpreter.rewriting.locking import lock, thread
from readbudget.interpreter.rewriting.session import arm, arm_new, current_plan, disarm, layered
from readbudget.interpreter.rewriting.twins import Transform, compile_twin, original_of
from readbudget.measurement.collector import Collector
from readbudget.measurement.counters import Counts, SourceLine
from readbudget.measurement.sites import Site, innermost
from readbudget.plain import doors, recording, sampling
from readbudget.plain.bills import Bill
from readbudget.plain.callbacks import listen
from readbudget.plain.calls import CallSite, forget_changeable_callees
from readbudget.plain.draining import drained
from readbudget.plain.looking import COUNTING_STAGE, has_counters, looks_into
from readbudget.plain.prices import PRICED_PACKAGES
from readbudget.plain.scope import TOOLS, Libraries, Scope, scope_of
from readbudget.plain.stacks import Stacks
from readbudget.plain.tallies import (
    Missed,
    Subtotal,
    Tally,
    Wanted,
    active_tallies,
    charge_query,
    discard,
    give_work_to,
    name_of,
    open_tallies,
    running,
)
from readbudget.plain.transform import LISTENING, PLAIN, lines_in
from readbudget.plain.unseen import Unseen
from readbudget.plain.work import Sample, Work
from readbudget.queries.hearing import query_hooks

_QUERIES = query_hooks(active_tallies, charge_query, TOOLS)
_NO_QUERIES = Transform()  # which takes their place
_NO_QUERIES.stage = _QUERIES.stage


class Count:
    """Counts every function that is called in a `with` block, in any thread. The block's own lines are not counted.

    `callbacks` makes each call from a library into the user's code an attempt. `free` are functions whose own lines
    cost nothing. `raises` are the classes of error that a callback may raise. `site` is the line that pays for `call`
    and `drain`, if that is not the line that called into this package.

    `free_as_is` saves rewriting the free functions. The count is the same, but their lambdas are not seen as callbacks.

    `watch` is called from inside the running code, each time that the work has grown by a few percent. It may raise,
    to stop a run at a count. `paths=False` saves looking at the stack, if the call tree is not wanted.
    """

    def __init__(
        self,
        libraries: Libraries = False,
        callbacks: bool = False,
        free: Iterable[object] = (),
        raises: type[BaseException] | tuple[type[BaseException], ...] = (),
        site: Site | None = None,
        free_as_is: bool = False,
        watch: Callable[[], None] | None = None,
        paths: bool = True,
    ) -> None:
        by_chance = _functions(_called_by_chance())
        functions = _functions(free) + by_chance
        self._scope = scope_of(libraries)
        self._tally = Tally(self._scope.wanted, callbacks, (original_of(each.__code__) for each in functions))
        self._as_is = functions if free_as_is else by_chance  # even free, their ticks would move the samples
        self._raises = raises
        self._site = site
        self._watch = watch
        self._has_paths = paths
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
            self._unseen = Unseen(tally)
            tally.stacks, tally.opener = Stacks(lines_in(tally.wanted)), self._line()
            exits.callback(self._close)
            outer = open_tallies[-1].wanted if open_tallies else None
            open_tallies.append(tally)
            _follow(outer)
            listen(tally, tally.listens)
            doors.watch()
            exits.enter_context(sampling.apart(self._sample))
            tally.subtotals[0].began = perf_counter()
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._exits.close()

    def _close(self) -> None:
        tally = self._tally
        try:
            tally.subtotals[0].ended = perf_counter()
            self._unseen.close()
            give_work_to(running.get())
        finally:
            with lock:
                open_tallies[:] = [each for each in open_tallies if each is not tally]
            listen(tally, False)
            doors.watch()
            tally.stacks.close()

    def _sample(self, frame: FrameType, costs: sampling.Costs, weight: int) -> None:
        tally = self._tally
        if tally.is_active and not thread.busy:
            tally.others_worked = True
            if self._has_paths:
                tally.work.samples.append(Sample(tally.stacks.read(frame), costs, weight))
            if self._watch is not None:
                self._watch()

    # Inside the block

    def call(self, fn: object, args: Sequence[object] = (), kwargs: Mapping[str, object] | None = None) -> Any:
        """`fn(*args, **kwargs)`. If it is built in, or a library's, it pays its price."""
        __tracebackhide__ = True
        if type(fn) is FunctionType and has_counters(fn.__code__) and looks_into(fn):  # only for speed
            return fn(*args, **kwargs or {})
        return CallSite(self._bill()).resolve(fn)(*args, **kwargs or {})

    def wait(self, awaitable: Awaitable[object]) -> Any:
        """Its result, from an event loop of its own."""
        return self._unseen.wait(awaitable)

    def drain(self, result: object) -> object:
        """`result`, or the list of its items if it is lazy."""
        __tracebackhide__ = True
        return self._unseen.look_in(drained(result, self._bill().add))

    def look_in(self, result: object) -> None:
        """Name the generators in a result that is not drained."""
        self._unseen.look_in(result)

    def _bill(self) -> Bill:
        return Bill(self._line(), self._tally.file_bills)

    def _line(self) -> SourceLine:
        if self._site is not None:
            return SourceLine(self._site.filename, self._site.line, "")
        frame = calling_frame()
        return SourceLine(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_qualname)

    def compile(
        self, tree: ast.mod, filename: str, mode: str = "exec", flags: int = 0, namespace: dict[str, Any] | None = None
    ) -> CodeType:
        """Code whose top level counts too. `namespace` is where it will run, which says what names are modules."""
        return compile_twin(
            tree, filename, mode, flags, namespace or {}, (LISTENING if self._tally.listens else PLAIN,)
        )

    def paused(self) -> contextlib.AbstractContextManager[None]:
        """What runs in this block is free, for this count."""
        return _paused(self._tally)

    # What was seen

    def _up_to_date(self) -> Tally:
        if self._tally in open_tallies:
            give_work_to(running.get())
        return self._tally

    @property
    def counts(self) -> Counts:
        return self._up_to_date().counts

    @property
    def total(self) -> int:
        return self.counts.accesses

    @property
    def subtotals(self) -> list[Subtotal]:
        """That of the outer attempt, and then those of the callbacks, in the order of starting."""
        return self._up_to_date().subtotals

    @property
    def seconds(self) -> float:
        outer = self._tally.subtotals[0]
        return max(0.0, outer.ended - outer.began)

    @property
    def reached(self) -> bool:
        """Whether any code ran that is looked into and not free."""
        return any(self.counts) or bool(self._tally.missed)

    @property
    def priced(self) -> list[str]:
        """The libraries that were called and not looked into, though a wider `libraries` would."""
        named = self._scope.libraries
        return [] if named is True else sorted(self._tally.priced.difference(PRICED_PACKAGES, named or ()))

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

    def work(self) -> Work:
        """All that was seen since the count was opened, or since `take`."""
        return self._up_to_date().work

    def take(self) -> Work:
        """The work so far. What follows is kept, and sampled, as if it were a count of its own."""
        with lock:
            taken, self._tally.work = self.work(), Work()
            if self._tally in open_tallies:
                sampling.start_afresh()
        return taken

    def write(
        self, collector: Collector, action: int, participant: int = 0, first_attempt: int = 1, failed: bool = False
    ) -> int:
        """Write the finished count into the open interval, as a run of `action`. Return the number of attempts."""
        self.subtotals[0].failed = failed
        recording.write_attempts(self.subtotals, self.work(), collector, action, participant, first_attempt)
        self.write_gaps(collector)
        return len(self.subtotals)

    def write_gaps(self, collector: Collector) -> None:
        """Tell the open interval what has not been looked into so far."""
        recording.write_gaps(collector, self.uncounted, self._unseen.underway, self.priced)


def _functions(callables: Iterable[object]) -> list[FunctionType]:
    found = (getattr(each, "__func__", each) for each in map(innermost, callables))
    return [each for each in found if type(each) is FunctionType]


def _called_by_chance() -> list[object]:
    """The watchers of the garbage collector, and the time zone that a kernel consults as it sends a message."""
    zone = getattr(sys.modules.get("dateutil.tz.tz"), "tzutc", None)
    return [*collection_callbacks, getattr(zone, "utcoffset", None)]


def kept_ready(libraries: Libraries = False, callbacks: bool = False) -> contextlib.AbstractContextManager[None]:
    """Keep the hooks in, so that a `Count` with the same options costs little to enter. It counts nothing itself."""
    return _hooks(scope_of(libraries), callbacks)


@contextlib.contextmanager
def counts_paused() -> Iterator[None]:
    """The open counts see nothing of the block."""
    with contextlib.ExitStack() as exits:
        for tally in open_tallies:
            exits.enter_context(_paused(tally))
        yield


@contextlib.contextmanager
def nothing_counted() -> Iterator[None]:
    """In the block every function runs its own code, and the open counts see nothing. One that it opens counts."""
    with counts_paused(), contextlib.ExitStack() as exits:
        if any(layer.transform.stage == COUNTING_STAGE for layer in current_plan().layers):
            exits.enter_context(layered(Layer(PLAIN, _no_file), Layer(_NO_QUERIES, _no_file)))
        yield


def _no_file(filename: str) -> bool:
    return False


@contextlib.contextmanager
def _paused(tally: Tally) -> Iterator[None]:
    give_work_to(running.get())
    tally.paused += 1
    try:
        with sampling.apart():
            yield
    finally:
        give_work_to(running.get())
        tally.paused -= 1
        forget_changeable_callees()


def _hooks(scope: Scope, callbacks: bool) -> contextlib.AbstractContextManager[None]:
    listens = callbacks or any(layer.transform is LISTENING for layer in current_plan().layers)
    return layered(Layer(LISTENING if listens else PLAIN, scope.wanted), _QUERIES.layer)


def _follow(previous: Wanted | None) -> None:
    """The innermost count has changed. Counters that the previous one did not read hold nobody's work."""
    if open_tallies:
        discard(open_tallies[-1].wanted, unless_in=previous)
    forget_changeable_callees()
