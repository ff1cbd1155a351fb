"""Shared cells: a replica in each runtime, the check for conflicts, and the spreading of accepted commits.

Replicas are equal when a round of commits begins, so a commit can conflict only with those ahead of it in its round.
"""

from collections.abc import Hashable
from typing import Any

from readbudget.errors import PatternError
from readbudget.reactive.engine.graph import downstream
from readbudget.reactive.engine.refresh import publish
from readbudget.reactive.engine.state import Engine
from readbudget.reactive.engine.transactions import Transaction
from readbudget.reactive.store.intake import store
from readbudget.reactive.store.leaves import ABSENT, same_leaf
from readbudget.reactive.store.nodes import Indexed, Keyed, Root, is_indirect, is_node
from readbudget.reactive.store.sameness import same_result
from readbudget.reactive.store.splices import differs
from readbudget.reactive.tracking import Change, Place, Source


class Replicas:
    def __init__(self, engines: list[Engine]) -> None:
        self.engines = engines
        self.several = len(engines) > 1
        self._cells: dict[str, tuple[list[Root], Place, Any]] = {}  # with the initial value, in a place of its own
        # By the id of a shared root, node or place: it and its counterparts, in the order of the participants.
        self._twins: dict[int, list[Any]] = {}
        self._round: list[tuple[int, list[Change]]] = []  # the accepted commits: whose, and what it changed

    def root(self, engine: Engine, name: str, initial: Any) -> Root:
        """This runtime's replica of the cell `name`. The first to ask creates it for all."""
        me = self.engines.index(engine)
        if name not in self._cells:
            documents = self._join([Place(name, writable=True, shared=True) for _ in self.engines])
            values = self._counterparts(store(engine, documents[me], initial), me)
            roots: list[Root] = self._join(list(map(Root, self.engines, documents, values)))
            reference = Place(name, writable=False, shared=True)
            self._cells[name] = roots, reference, store(engine, reference, initial)
            return roots[me]
        roots, reference, first = self._cells[name]
        if not same_result(first, store(engine, reference, initial), reference, self._same_or_twins):
            raise PatternError(
                f"shared({name!r}, ...) was given different initial values. Every participant must give the same one: "
                "write what differs from a handler."
            )
        return roots[me]

    def _same_or_twins(self, a: Any, b: Any) -> bool:
        return same_leaf(a, b) or (id(a) in self._twins and self._twins[id(a)] is self._twins.get(id(b)))

    def _join(self, twins: list[Any]) -> list[Any]:
        for twin in twins:
            self._twins[id(twin)] = twins
        return twins

    def accept(self, commit: Transaction) -> bool:
        """Take `commit` into this round, unless it read or wrote something that one ahead of it changed."""
        me = self.engines.index(commit.engine)
        written: dict[Hashable, list[Change]] = {}
        own = [change for change in commit.changes if id(change[0]) in self._twins]
        for change in own:
            written.setdefault(self._slot(change), []).append(change)
        ahead = [change for _, changes in self._round for change in changes]
        if any(self._slot(change) in written for change in ahead):
            return False
        changed = [source for change in ahead for source in self._twins[id(change[0])][me]._touched_(change)]
        if changed and _reaches(changed, commit):
            return False
        idle = {slot for slot, changes in written.items() if _changes_nothing(changes)}
        self._round.append((me, [change for change in own if self._slot(change) not in idle]))
        return True

    def _slot(self, change: Change) -> Hashable:
        node = change[0]
        return id(self._twins[id(node)]), change[1] if issubclass(type(node), Keyed) else None

    def spread(self) -> None:
        """Apply the round's commits to every other replica, in storage's order."""
        grown: set[int] = set()  # the dicts that have gained a key from a commit earlier in this round
        for author, changes in self._round:
            for change in changes:
                self._replay(change, author, again=id(self._twins[id(change[0])]) in grown)
            grown |= {id(self._twins[id(change[0])]) for change in changes if change[2] is ABSENT}
        self._round.clear()
        for engine in self.engines:
            if engine.unpublished:
                publish(engine)
                engine.published = []

    def _replay(self, change: Change, author: int, *, again: bool) -> None:
        node, key, old, new, position = change
        values = [self._counterparts(value, author) for value in (new if issubclass(type(node), Indexed) else [new])]
        for index, twin in enumerate(self._twins[id(node)]):
            # The author's new keys went in before those of the commits ahead of it, so it sets them again.
            if index == author and not again:
                continue
            if type(twin) is Root:
                twin.put(values[0][index])
            elif issubclass(type(twin), Indexed):
                twin._splice_(key, key + len(old), [value[index] for value in values])
            else:
                if index == author and old is ABSENT:
                    twin._put_(key, ABSENT)
                twin._put_(key, values[0][index], front=bool(position and position[0] < 0 and new is not ABSENT))

    def _counterparts(self, value: Any, author: int) -> list[Any]:
        """`value` as each participant stores it. Containers that only the author has yet are copied to the others."""
        if not is_node(value):
            return [value] * len(self.engines)
        new = [] if id(value) in self._twins else [self._add_empty_twins(value, author)]
        for twins in new:
            data = twins[author]._data_
            items = list(data.values()) if isinstance(data, dict) else data
            nested = [(at, item) for at, item in enumerate(items) if is_node(item)]
            new += (self._add_empty_twins(item, author) for _, item in nested if id(item) not in self._twins)
            for index, twin in enumerate(twins):
                if index != author:
                    copies = items.copy()
                    for at, item in nested:
                        copies[at] = self._twins[id(item)][index]
                        twin._indirect_ = twin._indirect_ or is_indirect(twin._place_, copies[at])
                    twin._data_ = type(data)(zip(data, copies, strict=True)) if isinstance(data, dict) else copies
        return self._twins[id(value)]

    def _add_empty_twins(self, node: Any, author: int) -> list[Any]:
        place = node._place_
        if id(place) not in self._twins:
            documents = self._twins[id(place.document)]
            places = [Place(place.label, writable=True, shared=True, parent=document) for document in documents]
            places[author] = place
            self._join(places)
        pairs = zip(self.engines, self._twins[id(place)], strict=True)
        empty = type(node._data_)
        return self._join([node if at is place else node._twin_(empty(), engine, at) for engine, at in pairs])


def _changes_nothing(changes: list[Change]) -> bool:
    """Whether these writes, all to one cell, key or list, left it as it was."""
    node = changes[0][0]
    if issubclass(type(node), Indexed):
        return not differs(node._data_, [change[1:4] for change in changes])
    first, last = changes[0][2], changes[-1][3]
    moved = first is not ABSENT and any(change[3] is ABSENT for change in changes)
    return same_leaf(first, last) and not moved


def _reaches(changed: list[Source], commit: Transaction) -> bool:
    """Whether `commit` read any of `changed`, directly or through computeds."""
    read = {*commit.reads, *commit.validated}
    return not read.isdisjoint(downstream(changed, commit.engine.dropped_edges or {}))
