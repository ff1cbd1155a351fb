"""The graph: reactions, the edges to what they read, and the marks that a change spreads along them.

Invariants, between attempts: a reaction is an observer of exactly the sources that its last run read, and every
observer of a reaction that is not CLEAN is not CLEAN either.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from types import TracebackType
from typing import Any, ClassVar

from readbudget.measurement.actions import Actions
from readbudget.measurement.records import COMMITTED, ERROR, FIRST_RUN, REJECTED, Record
from readbudget.reactive.engine.answers import refuse_unrun
from readbudget.reactive.engine.attempts import AttemptMeter, Deferred, call_each
from readbudget.reactive.engine.caps import STOPS, AttemptCap, Nesting
from readbudget.reactive.store import ABSENT, SCALARS, Root, hand, is_indirect, same_leaf, same_result, store
from readbudget.reactive.tracking import Change, Place, Source

CLEAN = 0  # up to date
SUSPECT = 1  # something further upstream has changed, so what it read may have
DIRTY = 2  # something that it read has changed
ENDED = 3

# When a reaction runs: whenever it is read, with the renders, with the effects, or as a commit is prepared.
ON_DEMAND, RENDERS, EFFECTS, COMMITS = range(4)

_SAME_WHEN_EQUAL = frozenset({int, bool, str})
_NO_DOCUMENT = Place("", writable=False)


class Graph(AttemptMeter):
    """What the reactions of one runtime share."""

    def __init__(self, actions: Actions, cap: AttemptCap, *, rechecks: bool, replicated: bool) -> None:
        super().__init__(actions, cap)
        self.rechecks = rechecks  # `check_idempotency`
        self.replicated = replicated  # there are other participants
        self.created = 0  # cells and reactions so far
        self.demanded: dict[int, bool] = {}  # for each computed's action, whether any of them ever ran
        self.nesting = Nesting()
        self.ui: Any = None  # what the UI layer keeps for this runtime
        # The marked reactions of each phase, and the phase whose turn it is.
        self.renders: list[Reaction] = []
        self.effects: list[Reaction] = []
        self.validators: list[Reaction] = []
        self.phase = ON_DEMAND
        self.has_validators = self.validators_read_computeds = False  # only for speed
        self.published: list[Change] = []  # the open transaction's writes whose readers are marked
        # Edges removed since the open commit began, if `replicated`: a conflict can pass along them.
        self.dropped_edges: dict[Source, list[Reaction]] | None = None


@dataclass(slots=True, eq=False, repr=False)
class Reaction(Source):
    """Code that is run again when what it read changes.

    A computed runs on demand and has a result. A watcher (an effect or a render) has a phase of its own and no result.
    They are one class because Python is much quicker with code that always meets the same class.
    """

    tracks: ClassVar[bool] = True
    may_write: ClassVar[bool] = False

    engine: Graph
    fn: Callable[[], Any]
    action: int
    document: Place
    phase: int = ON_DEMAND
    queue: list[Reaction] | None = None  # where it goes when it is marked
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
    error: BaseException | None = None
    traceback: TracebackType | None = None
    indirect: bool = False  # its result is an error, a link or an opaque object, so a read goes through `result`

    reads: list[Source] | None = None  # as the last run noted them, which can repeat
    sources: Sequence[Source] = ()  # each once
    upstream: Sequence[Reaction] = ()  # the sources that can be stale
    documents: int = 0
    dependencies: int = 0
    scan_after: int = 32  # the store's own: how many rows it reads before they count as a scan

    owner: Reaction | None = None
    owned: list[Reaction] | None = None
    on_end: Callable[[], Iterable[Reaction]] | None = None  # returns what else must end with it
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

    def keep(self, value: Any, place: Place | None = None) -> Any:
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
        began = 0.0 if log is None else perf_counter()
        try:
            value, old = fn(), self.value
            if type(value) is type(old) and type(value) in _SAME_WHEN_EQUAL:  # only for speed
                self.value, changed = value, value != old
            else:
                changed = (value is None and self.phase != ON_DEMAND) or self._take(value)
        except BaseException as error:
            self.hold(error)
            self._finish(reads, True, log, began)
            return
        if self.deferred is not None:
            self._finish(reads, changed, log, began)
            return

        if reads != self.reads:
            engine.demanded[self.action] = True
            rewire(self, reads)
        if log is not None:
            accesses = engine.accesses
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
                perf_counter() - began,
            )
        self.state = CLEAN
        reader = self.observers
        if reader is not None and changed:
            if type(reader) is dict:
                promote(self)
            elif reader.state == SUSPECT:
                reader.state, reader.cause = DIRTY, self.document.label

    def _take(self, value: Any) -> bool:
        """Make `value` the result, and say whether that is a change."""
        if self.phase != ON_DEMAND:
            refuse_unrun(value)
            return True
        scalar = type(value) in SCALARS
        if not scalar:
            value = self.keep(value)
        old, self.value = self.value, value
        self.error = self.traceback = None
        self.indirect = not scalar and is_indirect(self.document, value)
        return not same_leaf(value, old)

    def _finish(self, reads: list[Source], changed: bool, log: list[Any] | None, began: float) -> None:
        """The end of a run in full. `run` has a short form of it, for a body that returned and deferred nothing."""
        engine, deferred = self.engine, self.deferred or Deferred()
        scanned = sum(scan.close() for scan in deferred.scans.values())
        outcome, body_accesses = ERROR, engine.accesses
        if self.error is None:
            try:
                call_each(deferred.guards.values())
                outcome = REJECTED
                call_each(deferred.checks + deferred.sends)  # a reaction writes nothing, and so needs no verdict
                outcome = COMMITTED
            except BaseException as error:
                self.hold(error)
                outcome, changed = ERROR if isinstance(error, STOPS) else outcome, True
        self.deferred = None
        if reads != self.reads:
            engine.demanded[self.action] = True
            rewire(self, reads)
        if log is not None:
            documents = self.documents
            if deferred.untracked:
                documents = len(deferred.untracked.union(source.document for source in self.sources))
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
                seconds=perf_counter() - began,
            )
        self.state = CLEAN
        if changed:
            promote(self)
        if isinstance(self.error, STOPS):
            raise self.error
        if self.error is not None and self.phase != ON_DEMAND:  # no reader will ever see it
            engine.fail(self.action, self.error)
            self.error = self.traceback = None

    def hold(self, error: BaseException) -> None:
        """Make `error` the result. What the failed run started must not go on, but it may depend on its computeds."""
        self.value, self.error, self.traceback, self.indirect = ABSENT, error, error.__traceback__, True
        if self.owned:
            end([node for node in self.owned if node.phase in (RENDERS, EFFECTS)])

    def end(self) -> list[Reaction]:
        """Leave the graph. Returns what must end with it."""
        self.state, self.number = ENDED, 0
        dependents = [*(self.on_end() if self.on_end else ()), *(self.owned or ())]
        for source in self.sources:
            unlink(source, self)
        self.reads = self.owned = self.error = self.traceback = None
        self.sources = self.upstream = ()
        self.value = ABSENT
        return dependents


def watcher(engine: Graph, fn: Callable[[], Any], action: int, phase: int) -> Reaction:
    """A reaction that is always demanded, in the phase `RENDERS` or `EFFECTS`."""
    queue = engine.effects if phase == EFFECTS else engine.renders
    queue.append(node := Reaction(engine, fn, action, _NO_DOCUMENT, phase, queue))
    return node


def observers_of(source: Source) -> Iterable[Reaction]:
    observers = source.observers
    return observers if type(observers) is dict else () if observers is None else (observers,)


def downstream(sources: list[Source], more_edges: Mapping[Source, list[Reaction]] = {}) -> Iterator[Source]:
    """`sources`, and all that reads them, directly or not. Each comes once."""
    found = list(dict.fromkeys(sources))
    seen = set(found)
    for source in found:
        yield source
        for reader in (*observers_of(source), *more_edges.get(source, ())):
            if reader not in seen:
                seen.add(reader)
                found.append(reader)


def promote(node: Reaction) -> None:
    """`node` has changed, so those of its readers that were suspect are dirty."""
    cause = node.document.label
    for reader in observers_of(node):
        if reader.state == SUSPECT:
            reader.state, reader.cause = DIRTY, cause


def mark(readers: Iterable[Reaction], cause: str) -> None:
    """Make `readers` dirty, and all that is downstream of them suspect. No user code runs."""
    stale = []
    for reader in readers:
        state = reader.state
        if state < DIRTY:
            reader.state = DIRTY
            reader.cause = cause
            if state == CLEAN:
                stale.append(reader)
    for node in stale:
        if node.queue is not None:
            node.queue.append(node)
        observers = node.observers
        if observers is None:
            continue
        if type(observers) is dict:
            for reader in observers:
                if reader.state == CLEAN:
                    reader.state = SUSPECT
                    stale.append(reader)
        elif observers.state == CLEAN:
            observers.state = SUSPECT
            stale.append(observers)


def rewire(node: Reaction, reads: list[Source]) -> None:
    """Make `node` an observer of exactly `reads`."""
    # Stamping them finds repeats and leavers without a set. An outer run will at worst note a source twice.
    stamp = object()
    upstream: list[Any] = []
    documents, document = set(), None
    repeats = added = 0
    for source in reads:
        if source.stamp is stamp:
            repeats += 1
            continue
        source.stamp = stamp
        if source.document is not document:
            documents.add(document := source.document)
        if source.node is None and type(source) is not Root:
            upstream.append(source)
        observers = source.observers
        if observers is node:
            continue
        if observers is None:
            source.observers = node
        elif type(observers) is not dict:
            source.observers = {observers: None, node: None}
        elif node in observers:
            continue
        else:
            observers[node] = None
        added += 1
    if len(reads) - repeats - added < len(node.sources):
        for source in node.sources:
            if source.stamp is not stamp:
                unlink(source, node)
    node.reads = reads
    node.sources = list(dict.fromkeys(reads)) if repeats else reads
    node.upstream = upstream or ()
    node.documents, node.dependencies = len(documents), len(node.sources)


def unlink(source: Source, node: Reaction) -> None:
    observers = source.observers
    if observers is node:
        source.observers = None
    else:
        del observers[node]
        if not observers:
            source.observers = None
    dropped = node.engine.dropped_edges
    if dropped is not None:
        dropped.setdefault(source, []).append(node)


def adopt(attempt: Any, node: Reaction) -> None:
    """Give `node` to the attempt that is creating it."""
    node.engine.created += 1
    if isinstance(attempt, Reaction):
        node.owner = attempt
    if attempt.owned is None:
        attempt.owned = [node]
    else:
        attempt.owned.append(node)


@dataclass(slots=True)
class _Cleanup:
    """Owned and ended as an effect is, though it is no part of the graph."""

    callback: Callable[[], object]
    state: int = CLEAN
    phase = EFFECTS
    observers = None

    def end(self) -> list[Reaction]:
        self.state = ENDED
        self.callback()
        return []


def when_ended(engine: Graph, callback: Callable[[], object]) -> None:
    """Call `callback` when what the attempt in progress has created ends: as it reruns, ends, fails or is undone."""
    engine.attempt.owned = engine.attempt.owned or []
    engine.attempt.owned.append(_Cleanup(callback))


def end_owned(attempt: Any) -> None:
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
