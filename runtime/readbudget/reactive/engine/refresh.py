"""Push marks, pull values: publishing a transaction's writes, and bringing a reaction up to date."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from threading import get_ident
from time import perf_counter

from readbudget.errors import CycleError, PatternError
from readbudget.interpreter.process import other_threads
from readbudget.reactive.engine.edges import CLEAN, DIRTY, ENDED, SUSPECT, mark, observers_of, rewire
from readbudget.reactive.engine.gates import Gate, is_stale, stale_gate_above
from readbudget.reactive.engine.graph import EFFECTS, HOLDING, ON_DEMAND, RENDERS, Graph, Reaction
from readbudget.reactive.engine.relays import Relay
from readbudget.reactive.engine.threads import refusing_other_threads
from readbudget.reactive.store import net_changes

_oldest_first = attrgetter("serial")


def publish(engine: Graph) -> None:
    """Mark the readers of what has changed since the last publication."""
    changes, engine.unpublished = engine.unpublished, []
    for source, cause in net_changes(changes):
        mark(observers_of(source), cause)
    engine.published += changes


def demand(node: Reaction) -> None:
    """Bring `node` up to date for the attempt in progress, which sees its own writes."""
    engine = node.engine
    if engine.unpublished:
        publish(engine)
    if node.state or (node.gates and is_stale(node)):
        if node.waiter is not None:
            if type(node) is Gate:
                node.stop_holding()
            engine.note(_doubt(node))
            raise _cycle(node)
        nesting = engine.nesting
        depth = nesting.depth
        if depth >= nesting.allowed or get_ident() != engine.thread:
            _admit(node)
        # `suspend` and `leave` are written out, only for speed.
        if engine.walks:
            engine.end_walks()
        if engine.log is not None:
            engine.clock = perf_counter()
        attempt, stamp, reads = engine.attempt, engine.stamp, engine.reads
        outer, hops, accesses = engine.outer, engine.hops, engine.accesses
        engine.outer = attempt
        nesting.depth = depth + 1
        try:
            if other_threads() > engine.threads_before and _may_have_threads(attempt):
                with refusing_other_threads(engine, node.document.label):
                    pull((node,), engine)
            elif node.state == DIRTY and node.owner is None:  # only for speed: it is all that `pull` would do
                node.waiter = attempt
                node.run()
            else:
                pull((node,), engine)
        finally:
            node.waiter = None
            nesting.depth = depth
            engine.attempt, engine.stamp, engine.reads = attempt, stamp, reads
            engine.outer, engine.hops, engine.raw_accesses = outer, hops, accesses
        if node.state == ENDED:
            raise PatternError(
                f"`{node.document.label}` has ended, with the run that created it. "
                "Get the current one from its owner, or create it outside that run."
            )


def refresh(nodes: Iterable[Reaction], engine: Graph) -> None:
    """Bring `nodes` up to date, inside the attempt in progress if there is one, which pays nothing for that."""
    suspended, engine.outer = engine.suspend(), engine.attempt
    try:
        pull(nodes, engine)
    finally:
        engine.leave(suspended)


def flush(engine: Graph, queue: list[Reaction], phase: int) -> None:
    """Between attempts: refresh the marked renders or effects, oldest first."""
    batch = sorted(queue, key=_oldest_first) if len(queue) > 1 else queue.copy()
    queue.clear()
    engine.phase = phase
    engine.clock = perf_counter()
    pull(_not_waiting(engine, batch) if phase == RENDERS else batch, engine)
    engine.leave(engine.idle)
    engine.phase = ON_DEMAND


def _not_waiting(engine: Graph, renders: list[Reaction]) -> Iterator[Reaction]:
    """A render that a stale effect owns goes with the effects, since that one must rerun first."""
    for render in renders:
        if render.owner is not None and _waits_for_an_effect(render):
            engine.effects.append(render)
        else:
            yield render


def _waits_for_an_effect(node: Reaction) -> bool:
    owner = node.owner
    while owner is not None:
        if owner.phase == EFFECTS:
            if node.phase == RENDERS:  # it waits whenever its owner is marked, so no such mark may be held back
                node.engine.mounting_effects.add(owner.action)
                for gate in owner.gates:
                    gate.stop_holding()
            if is_stale(owner):
                return True
        owner = owner.owner
    return False


def flush_gates(engine: Graph, gates: list[Gate], phase: int) -> None:
    """Before a flush: run each stale gate that a watcher of `phase` is behind, which may mark more watchers."""
    suspended, engine.phase = engine.suspend(), phase
    while gates:
        gate = gates.pop()
        # A watcher that is marked already will come to the gate by itself, if it still needs to.
        while gate.state and gate.phase == HOLDING and (watcher := gate.unmarked_watcher(phase)):
            if _waits_for_an_effect(watcher):  # which must keep its turn, and may end the watcher
                gate.release()
                break
            if is_stale(watcher):
                _refresh_owners(watcher)
                while not watcher.state and (above := stale_gate_above(watcher)):  # until one of them marks it
                    pull_gate(above)
        if phase == RENDERS and gate.state and gate.watchers[EFFECTS]:
            engine.effect_gates.append(gate)
    engine.phase = ON_DEMAND
    engine.leave(suspended)


def pull_gate(gate: Gate) -> None:
    if gate.waiter is None:
        pull((gate,), gate.engine)
    else:  # a cycle, which the lookups will meet and report
        gate.stop_holding()


def pull(nodes: Iterable[Reaction], engine: Graph) -> None:
    """Within `refresh`: check each node's sources in the order that it read them, and run it at the first change.

    The nodes that wait on each other are the stack, so a chain can be of any length.
    """
    outer = engine.outer
    source: Reaction | None
    for first in nodes:
        if first.state == CLEAN and not (first.gates and is_stale(first)):
            continue
        if first.owner is not None and first.owner.waiter is None and first.state != ENDED:
            _refresh_owners(first)
        first.waiter = outer
        node = first
        try:
            while True:
                while node.state == SUSPECT:
                    if not node.upstream:  # such as an operator's set of rows, which checks for itself
                        node.state = DIRTY
                        break
                    source = node.upstream[0]
                    # `_next_to_check` alone would do. The tests before it spare that call in the usual cases.
                    if (source.state != SUSPECT and source.state != DIRTY) and (
                        (len(node.upstream) == 1 and not node.gates) or (source := _next_to_check(node)) is None
                    ):
                        node.state = CLEAN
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
                elif node.gates and not node.state and (gate := stale_gate_above(node)):
                    pull_gate(gate)
                    continue
                if node is first:
                    break
                node.waiter, node.pending, node = None, None, node.waiter
        finally:
            while node is not first:  # after an interrupt
                node.waiter, node.pending, node = None, None, node.waiter
            first.waiter = first.pending = None


def _next_to_check(node: Reaction) -> Reaction | None:
    pending = node.pending = node.pending or iter(node.upstream)
    for source in pending:
        if source.state or (source.gates and is_stale(source)):
            return source
    return None


def _refresh_owners(node: Reaction) -> None:
    """An owner whose phase has come reruns before what it owns, which it may well end."""
    stale = []
    owner = node.owner
    while owner is not None and owner.waiter is None:
        if owner.phase <= node.engine.phase and (owner.state or (owner.gates and is_stale(owner))):
            stale.append(owner)
        owner = owner.owner
    for owner in reversed(stale):
        if owner.state != ENDED:
            pull((owner,), node.engine)


def _may_have_threads(reader: object) -> bool:
    """Whether `reader` runs the user's code, and is rerun for what that reads."""
    return type(reader) is not Relay and isinstance(reader, Reaction) and reader.phase != RENDERS


def _admit(node: Reaction) -> None:
    """Raise unless `node` may run here: on the runtime's own thread, and not nested too deep."""
    engine, name = node.engine, node.document.label
    try:
        if get_ident() != engine.thread:  # there is one meter, so two runs at once would get each other's reads
            engine.refuse(
                f"`{name}` was read from another thread, where it cannot be computed. "
                "Read it before the work goes to the thread, and pass the value."
            )
        engine.nesting.deepen(engine.actions.names[node.action])
    except PatternError:
        fn = node.fn

        def wake_readers() -> object:
            """Its readers hold the error that refused it, so they must rerun once it has a value."""
            node.fn = fn
            mark([reader for reader in observers_of(node) if reader.state == CLEAN], node.document.label)
            return fn()

        node.fn = wake_readers
        raise


def _doubt(node: Reaction) -> Relay:
    """What a reader depends on when a cycle kept `node` from it: it must rerun even if `node` stays the same.

    The relay's value is a new object, and so a change. It has no upstream, so that checking it meets no cycle.
    """
    doubt = Relay([], node, object, node.document)
    rewire(doubt, [node])
    doubt.state, doubt.upstream = CLEAN, ()
    return doubt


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
