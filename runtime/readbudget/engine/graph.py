"""Reactions, and one run of one.

Invariants, between attempts: a reaction is an observer of exactly the sources that its last run read, and every
observer of a reaction that is not CLEAN is not CLEAN either.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from time import perf_counter
from types import TracebackType
from typing import Any, ClassVar

from readbudget.engine.limits import STOPS, admit
from readbudget.engine.state import ON_DEMAND, Engine
from readbudget.records import COMMITTED, ERROR, FIRST_RUN, REJECTED
from readbudget.store.intake import store
from readbudget.store.leaves import ABSENT, SCALARS, same_leaf
from readbudget.store.nodes import hand, is_indirect
from readbudget.store.sameness import same_result
from readbudget.tracking import Place, Source

CLEAN = 0  # up to date
CHECK = 1  # something further upstream has changed
DIRTY = 2  # something that it read has changed
ENDED = 3


class Reaction(Source):
    """Code that is run again when what it read changes. As it stands, this is a computed."""

    __slots__ = (
        "action",
        "cause",
        "depth",
        "documents",
        "engine",
        "error",
        "fn",
        "leftovers",
        "number",
        "owned",
        "owner",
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
    may_send: ClassVar[bool] = False
    phase: ClassVar[int] = ON_DEMAND

    def __init__(self, engine: Engine, fn: Callable[[], Any], action: int, document: Place) -> None:
        self.stamp = self.observers = self.node = None
        self.document = document
        self.engine = engine
        self.fn = fn
        self.action = action
        self.serial = engine.created = engine.created + 1
        self.state = DIRTY
        self.cause = FIRST_RUN
        self.queue: list[Reaction] | None = None  # where it goes when it is marked
        self.waiter: Any = None  # what is waiting for it, while it is being checked or run

        self.value: Any = ABSENT
        self.error: BaseException | None = None
        self.traceback: TracebackType | None = None
        self.special = False  # a read must go through `result`

        self.reads: list[Source] | None = None  # as the last run noted them, which can repeat
        self.sources: Sequence[Source] = ()  # each once
        self.upstream: Sequence[Reaction] = ()  # the sources that can be stale
        self.documents = 0

        self.owner: Reaction | None = None
        self.owned: list[Reaction] | None = None
        self.leftovers: Any = None  # the `Leftovers` of the run in progress
        self.number = self.depth = 0

    def describe(self) -> str:
        return self.engine.actions.describe(self.action)

    def result(self) -> Any:
        if self.error is not None:
            raise self.error.with_traceback(self.traceback)
        return hand(self.engine, self.document, self.value)

    def keep(self, value: Any) -> Any:
        """The stored form of a result that is not a scalar: the last one itself, if they are the same."""
        value = store(self.engine, self.document, value)
        return self.value if same_result(self.value, value, self.document) else value

    def failed(self, error: BaseException) -> None:
        """Called after a run that raised. The error waits for a reader."""

    def close(self) -> Iterable[Reaction]:
        """Called as it ends. Returns what must end with it, beyond what its last run owns."""
        return ()

    def run(self) -> None:
        """One attempt. It is written out in one piece because every graph update is made of these."""
        engine = self.engine
        outer = engine.attempt
        depth = self.depth = outer.depth + 1
        if depth > engine.room or engine.started >= engine.watch_from:
            admit(engine, self.action, depth)
        if self.owned is not None:
            end_owned(self)

        log, stamp, outer_reads = engine.log, engine.stamp, engine.reads
        start, hops = engine.accesses, engine.hops
        number = self.number = engine.stamp = engine.started = engine.started + 1
        reads: list[Source] = []
        engine.reads = reads
        engine.attempt = self
        began = perf_counter() if log is not None else 0.0
        outcome, error, old = COMMITTED, None, self.value
        body = None
        try:
            value = self.fn()
            if type(value) not in SCALARS:
                value = self.keep(value)
            if self.leftovers is not None:
                body, outcome = engine.accesses - start, REJECTED
                self.leftovers.finish(engine)
                outcome = COMMITTED
        except BaseException as raised:
            value, error, outcome = ABSENT, raised, outcome or ERROR
        accesses = engine.accesses - start
        engine.attempt, engine.stamp, engine.reads, engine.accesses = outer, stamp, outer_reads, start

        if reads != self.reads:
            engine.demanded[self.action] = True
            rewire(self, reads)
        documents = self.documents
        if self.leftovers is not None:
            if self.leftovers.untracked:
                documents = len(self.leftovers.untracked.union(source.document for source in reads))
            self.leftovers = None
        changed = 1
        if error is not None:
            self.hold(error)
            self.failed(error)
        elif self.phase == ON_DEMAND:
            if self.special or type(value) not in SCALARS:
                self.error = self.traceback = None
                self.special = is_indirect(self.document, value)
            # `keep` may have declared a change in place, by dropping the old value.
            if value is old or (type(value) is type(old) and (type(value) is not int or value == old)):
                changed = 0 if same_leaf(value, self.value) else 1
            self.value = value
        if log is not None:
            log += (
                number,
                outer.number,
                self.action,
                outcome,
                0,
                accesses,
                accesses if body is None else body,
                engine.hops - hops,
                documents,
                len(self.sources),
                self.cause,
                changed,
                perf_counter() - began,
            )
        engine.hops = hops
        self.state = CLEAN
        if changed and self.observers is not None:
            promote(self)
        if error is not None and isinstance(error, STOPS):
            raise error

    def hold(self, error: BaseException) -> None:
        """Make `error` the result. What the failed run started must not go on, but it may depend on its computeds."""
        self.value, self.error, self.traceback, self.special = ABSENT, error, error.__traceback__, True
        if self.owned:
            end([node for node in self.owned if node.phase != ON_DEMAND])


def observers_of(source: Source) -> Iterable[Reaction]:
    observers = source.observers
    return observers if type(observers) is dict else () if observers is None else (observers,)


def promote(node: Reaction) -> None:
    """Tell the readers that were waiting to know that `node` has changed."""
    observers = node.observers
    for reader in observers if type(observers) is dict else (observers,):
        if reader.state == CHECK:
            reader.state = DIRTY
            reader.cause = node.document.label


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
    added: Iterable[Source] = reads
    unique = set(reads)
    if node.sources:
        before = set(node.sources)
        added = unique - before
        for source in before - unique:
            unlink(source, node)
    for source in added:
        observers = source.observers
        if observers is None:
            source.observers = node
        elif type(observers) is dict:
            observers[node] = None
        elif observers is not node:
            source.observers = {observers: None, node: None}
    node.reads = reads
    sources = node.sources = reads if len(unique) == len(reads) else list(dict.fromkeys(reads))
    node.upstream = [source for source in sources if type(source) is not Source and isinstance(source, Reaction)]
    node.documents = len({source.document for source in sources})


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
            ending += node.close()
            ending += node.owned or ()
            for source in node.sources:
                unlink(source, node)
            node.reads = node.owned = node.error = node.traceback = None
            node.sources = node.upstream = ()
            node.value = ABSENT
    for node in ending:
        if node.observers is not None:
            mark(observers_of(node), f"the end of {node.document.label}")
