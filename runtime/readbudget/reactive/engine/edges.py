"""The edges from a source to the reactions that read it, and the marks that a change spreads along them.

Invariants, between attempts: a reaction is an observer of exactly the sources that its last run read, and every
observer of a reaction that is not CLEAN is not CLEAN either, unless that reaction is a gate (see `gates.py`).
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from readbudget.reactive.store import Root
from readbudget.reactive.tracking import Source

if TYPE_CHECKING:
    from readbudget.reactive.engine.graph import Reaction

CLEAN = 0  # up to date
SUSPECT = 1  # something further upstream has changed, so what it read may have
DIRTY = 2  # something that it read has changed
ENDED = 3


class Holder(Protocol):
    """A gate, as the reactions downstream of it know it."""

    state: int
    phase: int

    def remember(self, node: Reaction) -> None: ...
    def forget(self, node: Reaction) -> None: ...
    def stop_holding(self) -> None: ...


NO_GATES: frozenset[Holder] = frozenset()


def observers_of(source: Source) -> Collection[Reaction]:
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
            if node.phase:  # a watcher has no readers, and a gate holds the mark back from its own
                continue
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
    # A fresh stamp on each source shows, without a set, which were read twice and which are no longer read. It wipes
    # out the stamps of a run that this one is inside, which at worst then notes a source twice.
    stamp = object()
    upstream: list[Any] = []
    documents, document, gates = set(), None, NO_GATES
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
            if (above := source.gates) and not above <= gates:  # type: ignore[attr-defined]
                gates = gates | above if gates else above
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
    if gates is not node.gates:
        set_gates(node, gates)


def link(source: Source, node: Reaction) -> None:
    """`rewire` has this inlined."""
    if source.observers is None:
        source.observers = node
    elif type(source.observers) is dict:
        source.observers[node] = None
    else:
        source.observers = {source.observers: None, node: None}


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


def set_gates(node: Reaction, gates: frozenset[Holder]) -> None:
    """Say which gates `node` is downstream of. What reads it is downstream of them too."""
    changing = [node] if _change_gates(node, gates) else []
    for source in changing:
        for reader in observers_of(source):
            reader.note_gated(source)
            if not gates <= reader.gates and _change_gates(reader, reader.gates | gates):
                changing.append(reader)


def _change_gates(node: Reaction, gates: frozenset[Holder]) -> bool:
    """Returns whether it has gained any."""
    before, node.gates = node.gates, gates
    if node.phase:
        for gate in before - gates:
            gate.forget(node)
        for gate in gates - before:
            gate.remember(node)
    return not gates <= before
