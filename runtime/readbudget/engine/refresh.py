"""Push marks, pull values: publishing a transaction's writes, and bringing a reaction up to date."""

from collections.abc import Iterator

from readbudget.engine.graph import CHECK, CLEAN, DIRTY, ENDED, Reaction, mark, observers_of
from readbudget.engine.state import Engine
from readbudget.errors import CycleError, PatternError
from readbudget.store.journal import net_changes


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
    if node.waiter is not None:
        raise _cycle(node)
    if node.state:
        refresh(node)
        if node.state == ENDED:
            raise PatternError(
                f"`{node.document.label}` has ended, with the run that created it. "
                "Get the current one from its owner, or create it outside that run."
            )


def refresh(node: Reaction) -> None:
    """Check the sources of `node` in the order that it read them, and run it at the first that has changed."""
    if node.owner is not None:
        _refresh_owners(node)
    node.waiter = node.engine.attempt
    pending: Iterator[Reaction] | None = None  # the sources of `node` that are still to be checked
    stack: list[tuple[Reaction, Iterator[Reaction]]] = []
    try:
        while True:
            if node.state == CHECK:
                pending = pending or iter(node.upstream)
                for source in pending:
                    if source.state:
                        break
                else:
                    # Only an operator's set of rows is ever suspect with nothing upstream. It checks for itself.
                    node.state = CLEAN if node.upstream else DIRTY
                    continue
                if source.waiter is not None:  # a cycle, which the run will meet and report
                    node.state, node.cause = DIRTY, source.document.label
                    continue
                if source.owner is not None:
                    _refresh_owners(source)
                source.waiter = node
                stack.append((node, pending))
                node, pending = source, None
                if node.state == CHECK:
                    continue
            while node.state != CHECK:
                if node.state == DIRTY:
                    node.run()
                node.waiter = None
                if not stack:
                    return
                node, pending = stack.pop()
    except BaseException:
        node.waiter = None
        for waiting, _ in stack:
            waiting.waiter = None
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
            refresh(owner)


def _cycle(node: Reaction) -> CycleError:
    members = [node]
    member = node.engine.attempt
    while isinstance(member, Reaction) and member is not node:
        members.append(member)
        member = member.waiter
    names = [member.document.label for member in (node, *reversed(members)) if member.document.label]
    return CycleError(
        f"These depend on each other in a cycle: {' -> '.join(names)}. "
        "Keep one of the values in a cell, and set it from a handler."
    )
