"""Reactions: code that runs again when what it read changes, and that owns what it creates."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from types import TracebackType
from typing import Any, ClassVar, Protocol

from readbudget.measurement.actions import Actions
from readbudget.measurement.records import COMMITTED, ERROR, FIRST_RUN, REJECTED, Record
from readbudget.reactive.engine.answers import refuse_unrun
from readbudget.reactive.engine.attempts import AttemptMeter, call_each
from readbudget.reactive.engine.caps import STOPS, AttemptCap, Nesting
from readbudget.reactive.engine.edges import (
    CLEAN,
    DIRTY,
    ENDED,
    NO_GATES,
    SUSPECT,
    Holder,
    mark,
    observers_of,
    promote,
    rewire,
    set_gates,
    unlink,
)
from readbudget.reactive.store import (
    ABSENT,
    SCALARS,
    hand,
    is_indirect,
    same_leaf,
    same_result,
    store,
    walked_dependencies,
)
from readbudget.reactive.tracking import Deferred, Place, Reader, Source

# When a reaction runs: whenever it is read, with the renders, with the effects, or as a commit is prepared.
# A gate that is holding marks back has a phase of its own.
ON_DEMAND, RENDERS, EFFECTS, COMMITS, HOLDING = range(5)

_SIMPLE_TYPES = frozenset({int, bool, str, float})
_NO_DOCUMENT = Place("", writable=False)


class Owner(Reader, Protocol):
    owned: list[Reaction] | None  # what it has created


class Graph(AttemptMeter):
    """What the reactions of one runtime share."""

    attempt: Owner

    def __init__(self, actions: Actions, cap: AttemptCap, *, rechecks: bool, replicated: bool) -> None:
        super().__init__(actions, cap)
        self.rechecks = rechecks  # `check_idempotency`
        self.replicated = replicated  # there are other participants
        self.created = 0  # cells and reactions so far
        self.demanded: dict[int, bool] = {}  # for each computed's action, whether any of them ever ran
        self.nesting = Nesting()
        self.ui: dict[object, Any] = {}  # what the UI layer keeps for this runtime, by the function that made it
        # The marked reactions of each phase, and the phase whose turn it is.
        self.renders: list[Reaction] = []
        self.effects: list[Reaction] = []
        self.validators: list[Reaction] = []
        self.phase = ON_DEMAND
        # The stale gates that have yet to be looked at for renders, and for effects.
        self.render_gates: list[Any] = []
        self.effect_gates: list[Any] = []
        self.mounting_effects: set[int] = set()  # the actions of the effects that have owned a render
        self.strays: list[weakref.ref[Reaction]] = []  # see `strays.py`
        self.has_validators = self.validators_read_computeds = False  # only for speed
        # Edges removed since the open commit began, if `replicated`: a conflict can pass along them.
        self.dropped_edges: dict[Source, list[Reaction]] | None = None


@dataclass(slots=True, weakref_slot=True, eq=False, repr=False)
class Reaction(Source):
    """Code that is run again when what it read changes.

    A computed runs on demand and has a result. A watcher (an effect or a render) has a phase of its own and no result.
    They are one class because Python is much quicker with code that always meets the same class.
    """

    tracks: ClassVar[bool] = True
    may_write: ClassVar[bool] = False

    engine: Graph
    fn: Callable[[], object]
    action: int
    document: Place
    phase: int = ON_DEMAND
    queue: list[Any] | None = None  # where it goes when it is marked
    state: int = DIRTY
    cause: str = FIRST_RUN
    serial: int = field(default_factory=itertools.count().__next__)  # rises in the order of creation
    number: int = 0  # of its last attempt
    waiter: Any = None  # what is waiting for it, while it is being checked or run
    pending: Iterator[Reaction] | None = None  # its sources that are still to be checked

    stamp: object = None
    observers: Any = None
    node: None = None
    value: Any = ABSENT
    simple_type: type | None = None  # only for speed: the type of its value, if `run` can compare that itself
    error: BaseException | None = None
    traceback: TracebackType | None = None
    indirect: bool = False  # its result is an error, a link or an opaque object, so a read goes through `result`

    reads: list[Source] | None = None  # as the last run noted them, which can repeat
    sources: Sequence[Source] = ()  # each once
    upstream: Sequence[Reaction] = ()  # the sources that can be stale
    gates: frozenset[Holder] = NO_GATES  # the holding gates that it may be downstream of
    documents: int = 0
    dependencies: int = 0
    scan_after: int = 32  # how many rows it reads before the store treats them as a scan (`store/scans.py`)

    owner: Reaction | None = None
    owned: list[Reaction] | None = None
    on_end: Callable[[], Iterable[Reaction] | None] | None = None  # it may return what else must end with it
    deferred: Deferred | None = None  # by the run in progress

    @property
    def may_send(self) -> bool:
        return self.phase == EFFECTS

    def describe(self) -> str:
        return self.engine.actions.subject(self.action)

    def result(self) -> Any:
        if self.error is not None:
            raise self.error.with_traceback(self.traceback)
        return hand(self.engine, self.document, self.value)

    def keep(self, value: object, place: Place | None = None) -> Any:
        """The stored form of a result that is not a scalar: the last result itself, if they are the same."""
        value = store(self.engine, place or self.document, value)
        return self.value if same_result(self.value, value, self.document) else value

    def run(self) -> None:
        """One attempt, inside `refresh`, which gives the meter back after the last of them.

        Every graph update is made of these, so `begin`, `promote` and the usual `Record` are inlined.
        """
        engine = self.engine
        number = engine.started + 1
        if number > engine.cap.unwatched:
            engine.cap.admit(engine.actions.names[self.action])
        if self.owned is not None:
            end_owned(self)
        self.number = engine.stamp = engine.started = number
        engine.attempt = self
        engine.accesses = engine.hops = 0
        reads = engine.reads = []
        fn, log = self.fn, engine.log
        began = engine.clock
        try:
            value = fn()
            if type(value) is self.simple_type and value == value:  # not NaN
                old = self.value
                changed = value != old or (not value and value is not old and not same_leaf(value, old))  # -0.0
                self.value = value
            elif value is None and self.phase != ON_DEMAND:
                changed = True
            else:
                changed = self._take(value)
        except BaseException as error:
            self.hold(error)
            self._finish(reads, True, log, began)
            return
        if engine.walks:
            engine.end_walks()
        if self.deferred is not None:
            self._finish(reads, changed, log, began)
            return

        if reads != self.reads:
            engine.demanded[self.action] = True
            rewire(self, reads)
        if log is not None:
            accesses = engine.accesses
            ended = engine.clock = perf_counter()
            log += (
                number,
                engine.outer.number,
                self.action,
                COMMITTED,
                0,
                accesses,
                accesses,
                engine.hops,
                self.documents,
                self.dependencies,
                self.cause,
                changed,
                ended - began,
            )
        self.state = CLEAN
        reader = self.observers
        if reader is not None and changed:
            if type(reader) is dict:
                for each in reader:
                    if each.state == SUSPECT:
                        each.state, each.cause = DIRTY, self.document.label
            elif reader.state == SUSPECT:
                reader.state, reader.cause = DIRTY, self.document.label

    def _take(self, value: object) -> bool:
        """Make `value` the result, and say whether that is a change."""
        if self.phase != ON_DEMAND:
            refuse_unrun(value)
            return True
        scalar = type(value) in SCALARS
        if not scalar:
            value = self.keep(value)
        old, self.value = self.value, value
        self.simple_type = type(value) if type(value) in _SIMPLE_TYPES else None
        self.error = self.traceback = None
        self.indirect = not scalar and is_indirect(self.document, value)
        return value is not old and (old is ABSENT or not same_leaf(value, old))

    def _finish(self, reads: list[Source], changed: bool, log: list[object] | None, began: float) -> None:
        """The end of a run in full. `run` has a short form of it, for a body that returned and deferred nothing."""
        engine = self.engine
        engine.end_walks()
        deferred = self.deferred or Deferred()
        scanned = sum(scan.close() for scan in deferred.scans.values())
        outcome, body_accesses = ERROR, engine.accesses
        if self.error is None:
            try:
                call_each(deferred.inspections.values())
                outcome = REJECTED
                call_each([*deferred.checks, *deferred.sends])  # it wrote nothing, so its events need not wait
                outcome = COMMITTED
            except BaseException as error:
                self.hold(error)
                outcome, changed = ERROR if isinstance(error, STOPS) else outcome, True
            engine.end_walks()
        self.deferred = None
        if reads != self.reads:
            engine.demanded[self.action] = True
            rewire(self, reads)
        if log is not None:
            documents = self.documents
            if deferred.untracked:
                documents = len(deferred.untracked.union(source.document for source in self.sources))
            if deferred.walked:
                scanned += walked_dependencies(deferred, reads)
            engine.clock = perf_counter()
            log += Record(
                attempt=self.number,
                parent=engine.outer.number,
                action=self.action,
                outcome=outcome,
                accesses=engine.accesses,
                body_accesses=body_accesses,
                link_hops=engine.hops,
                documents=documents,
                dependencies=self.dependencies + scanned,
                cause=self.cause,
                changed=changed,
                seconds=engine.clock - began,
            )
        self.state = CLEAN
        if changed:
            promote(self)
        if isinstance(self.error, STOPS):
            raise self.error
        if self.error is not None and self.phase != ON_DEMAND:  # an effect or render has no reader to raise it to
            engine.fail(self.action, self.error)
            self.error = self.traceback = None

    def hold(self, error: BaseException) -> None:
        """Make `error` the result. What the failed run started must not go on, but it may depend on its computeds."""
        self.value, self.error, self.traceback, self.indirect = ABSENT, error, error.__traceback__, True
        self.simple_type = None
        if self.owned:
            end([node for node in self.owned if node.phase in (RENDERS, EFFECTS)])

    def gated_sources(self) -> Iterable[Reaction]:
        """Those of its sources that may be downstream of a gate, at least, in the order that it checks them."""
        return self.upstream

    def note_gated(self, source: Reaction) -> None:
        """For a reaction that does not list its sources: `source` is now downstream of a gate."""

    def loosen(self) -> list[Reaction]:
        """For `free_strays`: leave nothing in stored data but its edges. Returns the reactions that only it uses."""
        return [node for node in self.owned or () if node.phase == ON_DEMAND]

    def end(self) -> list[Reaction]:
        """Leave the graph. Returns what must end with it."""
        self.state, self.number = ENDED, 0
        dependents = [*((self.on_end and self.on_end()) or ()), *(self.owned or ())]
        for source in self.sources:
            unlink(source, self)
        self.reads = self.owned = self.error = self.traceback = None
        self.sources = self.upstream = ()
        if self.gates:
            set_gates(self, NO_GATES)
        self.value = ABSENT
        return dependents


def watcher(engine: Graph, fn: Callable[[], object], action: int, phase: int) -> Reaction:
    """A reaction that is always demanded, in the phase `RENDERS` or `EFFECTS`."""
    queue = engine.effects if phase == EFFECTS else engine.renders
    queue.append(node := Reaction(engine, fn, action, _NO_DOCUMENT, phase, queue))
    return node


def adopt(node: Reaction) -> None:
    """Give `node` to the attempt that is creating it."""
    attempt = node.engine.attempt
    node.engine.created += 1
    if isinstance(attempt, Reaction):
        node.owner = attempt
    if attempt.owned is None:
        attempt.owned = [node]
    else:
        attempt.owned.append(node)


def when_ended(engine: Graph, callback: Callable[[], None]) -> None:
    """Call `callback` when what the attempt in progress has created ends: as it reruns, ends, fails or is undone."""
    adopt(Reaction(engine, callback, 0, _NO_DOCUMENT, EFFECTS, state=CLEAN, on_end=callback))  # it never runs


def end_owned(attempt: Owner) -> None:
    owned, attempt.owned = attempt.owned, None
    if owned:
        end(owned)


def end(nodes: Iterable[Reaction]) -> None:
    """End `nodes` and all that they own. What still reads one of them is rerun, and told."""
    ending = list(nodes)
    for node in ending:
        if node.state != ENDED:
            ending += node.end()
    for node in ending:
        if node.observers is not None:
            mark(observers_of(node), f"the end of {node.document.label}")
