"""Freeing strays: lookups, and the computeds that handlers make. No run owns them, so nothing ever ends them.

What a stray has read holds it as an observer, so Python cannot free it. It cannot simply be ended either, since the
user may still hold it, and would pay to run it again. So from time to time the strays are taken off their sources,
Python collects those that nothing else holds, and the rest are put back as they were.
"""

import weakref

from readbudget.interpreter.memory import allocated_blocks, collect_garbage
from readbudget.reactive.engine.edges import ENDED, link, observers_of, unlink
from readbudget.reactive.engine.graph import Graph, Reaction

FIRST_BATCH = 500  # strays
_BLOCKS_PER_STRAY = 500  # a collection visits all of the process's memory, so a larger process waits for more strays


def free_strays(engine: Graph) -> int:
    """Between transactions. Returns how many strays there may be before this is done again."""
    if sum(node.observers is None and bool(node.sources) for node in _alive(engine.strays)) > FIRST_BATCH // 10:
        loose, readers = _loosen(_alive(engine.strays))
        collect_garbage()
        for node in _alive(loose):
            for source in node.sources:
                link(source, node)
        del readers
    engine.strays = list(map(weakref.ref, _alive(engine.strays)))
    return 2 * len(engine.strays) + max(FIRST_BATCH, allocated_blocks() // _BLOCKS_PER_STRAY)


def _alive(references: list[weakref.ref[Reaction]]) -> list[Reaction]:
    return [node for reference in references if (node := reference()) is not None and node.state != ENDED]


def _loosen(strays: list[Reaction]) -> tuple[list[weakref.ref[Reaction]], list[Reaction]]:
    """Take `strays` and their parts off their sources. Also returns their other readers, which must be kept alive."""
    for node in strays:
        strays += node.loosen()
    loose = dict.fromkeys(strays)
    readers = [reader for node in loose for reader in observers_of(node) if reader not in loose]
    for node in loose:
        for source in node.sources:
            unlink(source, node)
    return list(map(weakref.ref, loose)), readers
