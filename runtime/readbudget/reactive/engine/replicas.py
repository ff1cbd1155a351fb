"""Shared cells: a replica in each runtime, the check for conflicts, and the spreading of accepted commits.

Replicas are equal when a round of commits begins, so a commit can conflict only with those ahead of it in its round.
"""

from collections.abc import Sequence
from typing import NamedTuple

from readbudget.errors import PatternError
from readbudget.reactive.engine.edges import downstream
from readbudget.reactive.engine.graph import Graph
from readbudget.reactive.engine.refresh import publish
from readbudget.reactive.engine.transactions import Transaction
from readbudget.reactive.store import Commit, Counterparts, Root, same_result, store, watch_initial
from readbudget.reactive.tracking import Place


class _SharedCell(NamedTuple):
    roots: list[Root]  # one for each participant
    reference: Place  # where `initial` is kept, apart from them all
    initial: object


class Replicas:
    def __init__(self, engines: Sequence[Graph]) -> None:
        self.engines = engines
        self._cells: dict[str, _SharedCell] = {}
        self._counterparts = Counterparts(engines)
        self._round: list[Commit] = []  # those that have been accepted

    def root(self, engine: Graph, name: str, initial: object) -> Root:
        """This runtime's replica of the cell `name`. The first to ask creates it for all."""
        me = self.engines.index(engine)
        if name not in self._cells:
            documents = self._counterparts.documents(name)
            roots = self._counterparts.roots(documents, store(engine, documents[me], initial), me)
            reference = Place(name, writable=False, shared=True)
            self._cells[name] = _SharedCell(roots, reference, store(engine, reference, initial))
        else:
            roots, reference, first = self._cells[name]
            if not same_result(first, store(engine, reference, initial), reference, self._counterparts.same):
                raise PatternError(
                    f"shared({name!r}, ...) was given different initial values. "
                    "Every participant must give the same one: write what differs from a handler."
                )
        watch_initial(roots[me], initial)
        return roots[me]

    def accept(self, commit: Transaction) -> bool:
        """Take `commit` into this round, unless it read or wrote something that one ahead of it changed."""
        me, counterparts = self.engines.index(commit.engine), self._counterparts
        ahead = [change for _, changes in self._round for change in changes]
        if counterparts.by_target(ahead).keys() & counterparts.by_target(commit.changes):
            return False
        changed = counterparts.sources_written(ahead, me)
        reached = downstream(changed, commit.engine.dropped_edges or {})  # it may have read them through computeds
        if changed and not {*commit.reads, *commit.validated}.isdisjoint(reached):
            return False
        self._round.append(Commit(me, counterparts.effective(commit.changes)))
        return True

    def spread(self) -> None:
        """Apply the round's commits to every other replica, in storage's order."""
        self._counterparts.spread(self._round)
        self._round.clear()
        for engine in self.engines:
            if engine.unpublished:
                publish(engine)
                engine.published = []
