"""Reactions, and one run of one.

Invariants, between attempts: a reaction is an observer of exactly the sources that its last run read, and every
observer of a reaction that is not CLEAN is not CLEAN either.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from time import perf_counter
from types import TracebackType
from typing import Any, ClassVar

from readbudget.measurement.records import COLUMNS, COMMITTED, ERROR, FIRST_RUN, REJECTED
from readbudget.reactive.engine.caps import STOPS, admit
from readbudget.reactive.engine.results import refuse_unrun
from readbudget.reactive.engine.state import EFFECTS, ON_DEMAND, Engine
from readbudget.reactive.store.intake import store
from readbudget.reactive.store.leaves import ABSENT, SCALARS, same_leaf
from readbudget.reactive.store.nodes import Root, hand, is_indirect
from readbudget.reactive.store.sameness import same_result
from readbudget.reactive.tracking import Place, Source

CLEAN = 0  # up to date
CHECK = 1  # something further upstream has changed
DIRTY = 2  # something that it read has changed
ENDED = 3

_SAME_WHEN_EQUAL = frozenset({int, bool, str})
_NO_DOCUMENT = Place("", writable=False)
# Where these are in the last record of a log.
_OUTCOME, _BODY_ACCESSES, _DOCUMENTS = (
    COLUMNS.index(name) - len(COLUMNS) for name in ("outcome", "body_accesses", "documents")
)


class Reaction(Source):
    """Code that is run again when what it read changes.

    A computed runs on demand and has a result. A watcher (an effect or a render) has a phase of its own and no result.
    They are one class because Python is much quicker with code that always meets the same class.
    """

    __slots__ = (
        "action",
        "cause",
        "dependencies",
        "documents",
        "engine",
        "error",
        "fn",
        "leftovers",
        "number",
        "on_end",
        "owned",
        "owner",
        "pending",
        "phase",
        "queue",
        "reads",
        "serial",
        "sources",
        "special",
        "state",
        "traceback",
        "upstream",
        "value",
        "waiter",
    )

    tracks: ClassVar[bool] = True
    may_write: ClassVar[bool] = False

    def __init__(self, engine: Engine, fn: Callable[[], Any], action: int, document: Place) -> None:
        self.stamp = self.observers = self.node = None
        self.document = document
        self.engine = engine
        self.fn = fn
        self.action = action
        self.serial = engine.created = engine.created + 1
        self.state = DIRTY
        self.cause = FIRST_RUN
        self.phase = ON_DEMAND
        self.queue: list[Reaction] | None = None  # where it goes when it is marked
        self.waiter: Any = None  # what is waiting for it, while it is being checked or run
        self.pending: Iterator[Reaction] | None = None  # its sources that are still to be checked

        self.value: Any = ABSENT
        self.error: BaseException | None = None
        self.traceback: TracebackType | None = None
        self.special = False  # a read must go through `result`

        self.reads: list[Source] | None = None  # as the last run noted them, which can repeat
        self.sources: Sequence[Source] = ()  # each once
        self.upstream: Sequence[Reaction] = ()  # the sources that can be stale
        self.documents = self.dependencies = 0

        self.owner: Reaction | None = None
        self.owned: list[Reaction] | None = None
        self.on_end: Callable[[], Iterable[Reaction]] | None = None  # returns what else must end with it
        self.leftovers: Any = None  # the `Leftovers` of the run in progress
        self.number = 0

    @property
    def may_send(self) -> bool:
        return self.phase == EFFECTS

    def describe(self) -> str:
        return self.engine.actions.subject(self.action)

    def result(self) -> Any:
        if self.error is not None:
            raise self.error.with_traceback(self.traceback)
        return hand(self.engine, self.document, self.value)

    def keep(self, value: Any) -> Any:
        """The form in which a result that is not a scalar is kept."""
        return self.store_at(self.document, value)

    def store_at(self, place: Place, value: Any) -> Any:
        """The stored form of a result: the last one itself, if they are the same."""
        value = store(self.engine, place, value)
        return self.value if same_result(self.value, value, self.document) else value

    def run(self) -> None:
        """One attempt. It takes over the meter, and leaves it to `refresh` to give that back.

        It is written out in one piece because every graph update is made of these.
        """
        engine = self.engine
        number = engine.started + 1
        if number > engine.watch_from:
            admit(engine, self.action)
        if self.owned is not None:
            end_owned(self)
        self.number = engine.stamp = engine.started = number
        engine.attempt = self
        engine.accesses = engine.hops = 0
        reads = engine.reads = []
        fn, log = self.fn, engine.log
        if log is not None:
            began = perf_counter()
        try:
            value, old = fn(), self.value
            if type(value) is type(old) and type(value) in _SAME_WHEN_EQUAL:  # only for speed
                self.value, changed = value, value != old
            else:
                changed = (value is None and self.phase != ON_DEMAND) or self._take(value)
            unusual = self.leftovers is not None
            if unusual:
                self.leftovers.finish(engine)
        except BaseException as error:
            self.hold(error)
            changed = unusual = True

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
            elif reader.state == CHECK:
                reader.state, reader.cause = DIRTY, self.document.label
        if unusual:
            self._finish_unusual_run(log)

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
        self.special = not scalar and is_indirect(self.document, value)
        return not same_leaf(value, old)

    def _finish_unusual_run(self, log: list[Any] | None) -> None:
        """`run` has recorded what holds for most runs. This puts the rest right."""
        leftovers, self.leftovers, error = self.leftovers, None, self.error
        if self.phase != ON_DEMAND:
            self.error = self.traceback = None
        if log is not None:
            if error is not None:
                log[_OUTCOME] = ERROR
            if leftovers is not None and leftovers.body_ended_at is not None:
                log[_BODY_ACCESSES] = leftovers.body_ended_at
                if error is not None and not isinstance(error, STOPS):
                    log[_OUTCOME] = REJECTED
            if leftovers is not None and leftovers.untracked:
                log[_DOCUMENTS] = len(leftovers.untracked.union(source.document for source in self.sources))
        if isinstance(error, STOPS):
            raise error
        if error is not None and self.phase != ON_DEMAND:  # no reader will ever see it
            self.engine.fail(self.action, error)

    def hold(self, error: BaseException) -> None:
        """Make `error` the result. What the failed run started must not go on, but it may depend on its computeds."""
        self.value, self.error, self.traceback, self.special = ABSENT, error, error.__traceback__, True
        if self.owned:
            end([node for node in self.owned if node.phase != ON_DEMAND])


def watcher(engine: Engine, fn: Callable[[], Any], action: int, phase: int) -> Reaction:
    """A reaction that is always demanded, in the phase `RENDERS` or `EFFECTS`."""
    node = Reaction(engine, fn, action, _NO_DOCUMENT)
    node.phase = phase
    node.queue = engine.effects if phase == EFFECTS else engine.renders
    node.queue.append(node)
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
    """Tell the readers that were waiting to know that `node` has changed."""
    observers, cause = node.observers, node.document.label
    for reader in observers if type(observers) is dict else (observers,):
        if reader.state == CHECK:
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
                    reader.state = CHECK
                    stale.append(reader)
        elif observers.state == CLEAN:
            observers.state = CHECK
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
    if isinstance(attempt, Reaction):
        node.owner = attempt
    if attempt.owned is None:
        attempt.owned = [node]
    else:
        attempt.owned.append(node)


def end_owned(attempt: Any) -> None:
    owned, attempt.owned = attempt.owned, None
    if owned:
        end(owned)


def end(nodes: Iterable[Reaction]) -> None:
    """End `nodes` and all that they own. What still reads one of them is rerun, and told."""
    ending = list(nodes)
    for node in ending:
        if node.state != ENDED:
            node.state = ENDED
            if node.on_end is not None:
                ending += node.on_end()
            ending += node.owned or ()
            for source in node.sources:
                unlink(source, node)
            node.reads = node.owned = node.error = node.traceback = None
            node.sources = node.upstream = ()
            node.value = ABSENT
    for node in ending:
        if node.observers is not None:
            mark(observers_of(node), f"the end of {node.document.label}")
