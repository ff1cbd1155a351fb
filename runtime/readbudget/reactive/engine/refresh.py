"""Push marks, pull values: publishing a transaction's writes, and bringing a reaction up to date."""

from collections.abc import Iterable

from readbudget.errors import CycleError, PatternError
from readbudget.reactive.engine.caps import deepen
from readbudget.reactive.engine.graph import CHECK, CLEAN, DIRTY, ENDED, Reaction, mark, observers_of, promote, rewire
from readbudget.reactive.engine.state import Engine
from readbudget.reactive.store.journal import net_changes


def publish(engine: Engine) -> None:
    """Mark the readers of what has changed since the last publication."""
    changes, engine.unpublished = engine.unpublished, []
    for source, cause in net_changes(changes):
        if source.observers is not None:
            mark(observers_of(source), cause)
    engine.published += changes


def demand(node: Reaction) -> None:
    """Bring `node` up to date for the attempt in progress, which sees its own writes."""
    engine = node.engine
    if engine.unpublished:
        publish(engine)
    if node.state:
        if node.waiter is not None:
            engine.note(_Doubt(node))
            raise _cycle(node)
        if engine.depth >= engine.room:
            _make_room(node)
        engine.depth += 1
        try:
            refresh((node,), engine)
        finally:
            engine.depth -= 1
        if node.state == ENDED:
            raise PatternError(
                f"`{node.document.label}` has ended, with the run that created it. "
                "Get the current one from its owner, or create it outside that run."
            )


def refresh(nodes: Iterable[Reaction], engine: Engine) -> None:
    """Bring `nodes` up to date, inside the attempt in progress if there is one, which pays nothing for that."""
    outer, stamp, reads = engine.attempt, engine.stamp, engine.reads
    beyond, accesses, hops = engine.outer, engine.accesses, engine.hops
    engine.outer = outer
    try:
        for node in nodes:
            if node.state:
                pull(node)
    finally:
        engine.attempt, engine.stamp, engine.reads = outer, stamp, reads
        engine.outer, engine.hops = beyond, hops
        engine.resume_at(accesses)


def pull(first: Reaction) -> None:
    """Within `refresh`: check a node's sources in the order that it read them, and run it at the first change.

    The nodes that wait on each other are the stack, so a chain can be of any length.
    """
    if first.owner is not None and first.state != ENDED:
        _refresh_owners(first)
    first.waiter = first.engine.outer
    node = first
    try:
        while True:
            while node.state == CHECK:
                pending = node.pending = node.pending or iter(node.upstream)
                for source in pending:
                    if source.state:
                        break
                else:
                    # What is suspect with nothing upstream, such as an operator's set of rows, checks for itself.
                    node.state = CLEAN if node.upstream else DIRTY
                    break
                if source.waiter is not None:  # a cycle, which the run will meet and report
                    node.state, node.cause = DIRTY, source.document.label
                    break
                if source.owner is not None:
                    _refresh_owners(source)
                source.waiter = node
                node = source
            if node.state == DIRTY:
                node.run()
            waiter = node.waiter
            node.waiter = node.pending = None
            if node is first:
                return
            node = waiter
    except BaseException:
        while node is not first:
            node.pending, node.waiter, node = None, None, node.waiter
        first.waiter = first.pending = None
        raise


def _refresh_owners(node: Reaction) -> None:
    """An owner reruns before what it owns, which it may well end."""
    stale = []
    owner = node.owner
    while owner is not None and owner.waiter is None:
        if owner.state and owner.phase <= node.engine.phase:
            stale.append(owner)
        owner = owner.owner
    for owner in reversed(stale):
        if owner.state in (CHECK, DIRTY):
            pull(owner)


def _make_room(node: Reaction) -> None:
    try:
        deepen(node.engine, node.action)
    except PatternError:
        fn = node.fn

        def wake_readers() -> object:
            """They hold this error in place of its value."""
            node.fn = fn
            mark([reader for reader in observers_of(node) if reader.state == CLEAN], node.document.label)
            return fn()

        node.fn = wake_readers
        raise


class _Doubt(Reaction):
    """Stands for a value that a cycle kept from its reader. That reader must rerun even if the value stays the same."""

    __slots__ = ()

    def __init__(self, node: Reaction) -> None:
        super().__init__(node.engine, tuple, node.action, node.document)
        rewire(self, [node])
        self.state, self.upstream = CLEAN, ()

    def run(self) -> None:
        rewire(self, [])
        self.state = CLEAN
        if self.observers is not None:
            promote(self)


def _cycle(node: Reaction) -> CycleError:
    members = [node]
    member = node.engine.attempt
    while isinstance(member, Reaction) and member is not node:
        members.append(member)
        member = member.waiter
    names = [member.document.label for member in (node, *reversed(members)) if member.document.label]
    remedy = "Keep one of the values in a cell, and set it from a handler."
    if node.engine.actions.kinds[node.action] == "coordinator":
        remedy = "An operator's result is live, so to store it in its own source, copy it: `rows.set(list(v))`."
    return CycleError(f"These depend on each other in a cycle: {' -> '.join(names)}. {remedy}")
