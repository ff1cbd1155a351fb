"""Keeping replicas of shared data equal. A container's counterparts are its copies in each participant's runtime."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from readbudget.reactive.store.changes import Assignment, Splice, differs
from readbudget.reactive.store.leaves import ABSENT, same_leaf
from readbudget.reactive.store.nodes import Root, is_indirect, is_node
from readbudget.reactive.tracking import SHARED, Change, Meter, Place, Source

_COUNTERPARTS = object()  # a container keeps its counterparts in its table of sources, so that they are freed together


class Commit(NamedTuple):
    author: int
    changes: list[Change]


class Counterparts:
    """A group is a shared container, root or place with its counterparts, in the order of the participants.

    Participants are known by their index in `meters`. The author of a value or change is the one who made it.
    """

    def __init__(self, meters: Sequence[Meter]) -> None:
        self._meters = meters
        self._groups: dict[int, list[Any]] = {}  # by the id of each shared root and place

    def documents(self, name: str) -> list[Place]:
        return self._join([Place(name, writable=True, shared=True) for _ in self._meters])

    def roots(self, documents: list[Place], value: object, author: int) -> list[Root]:
        """A new shared cell, whose `value` the author has stored in its own document."""
        return self._join(list(map(Root, self._meters, documents, self._for_each(value, author))))

    def same(self, a: object, b: object) -> bool:
        """As `same_leaf`, but a container is also the same as its counterparts."""
        return same_leaf(a, b) or (bool(self._of(a)) and self._of(a) is self._of(b))

    def by_target(self, changes: list[Change]) -> dict[Hashable, list[Change]]:
        """The changes to shared data, by the cell, key or list that they wrote. Counterparts are the same target."""
        targets: dict[Hashable, list[Change]] = {}
        for change in changes:
            if group := self._of(change.node):
                target = id(group), change.key if isinstance(change, Assignment) else None
                targets.setdefault(target, []).append(change)
        return targets

    def effective(self, changes: list[Change]) -> list[Change]:
        """The changes to shared data, less those whose target has ended up as it was."""
        kept = {change for own in self.by_target(changes).values() if not _changes_nothing(own) for change in own}
        return [change for change in changes if change in kept]

    def sources_written(self, changes: list[Change], participant: int) -> list[Source]:
        """The sources of `participant` that other participants' `changes` will write."""
        return [source for change in changes for source in self._of(change.node)[participant]._touched_(change)]

    def spread(self, commits: list[Commit]) -> None:
        """Make each author's changes in every other replica too, in the order given."""
        grown: set[int] = set()  # the dicts that have gained a key from an earlier commit
        for author, changes in commits:
            for change in changes:
                self._replay(change, author, again=id(self._of(change.node)) in grown)
            added = (change for change in changes if isinstance(change, Assignment) and change.old is ABSENT)
            grown |= {id(self._of(change.node)) for change in added}

    def _replay(self, change: Change, author: int, *, again: bool) -> None:
        # The author's new keys went in before those of the commits ahead of it, so it sets them `again`.
        group = [(index, member) for index, member in enumerate(self._of(change.node)) if index != author or again]
        if isinstance(change, Splice):
            inserted = [self._for_each(value, author) for value in change.inserted]
            for index, member in group:
                member._splice_(change.start, change.start + len(change.removed), [each[index] for each in inserted])
        elif isinstance(change, Assignment):
            new = self._for_each(change.new, author)
            front = bool(change.position and change.position[0] < 0 and change.new is not ABSENT)
            for index, member in group:
                if type(member) is Root:
                    member.put(new[index])
                    continue
                if index == author and change.old is ABSENT:
                    member._put_(change.key, ABSENT)
                member._put_(change.key, new[index], front=front)

    def _of(self, value: Any) -> list[Any]:
        """`value` and its counterparts, in the order of the participants. Empty if it has none."""
        return (value._sources_.get(_COUNTERPARTS) if is_node(value) else self._groups.get(id(value))) or []

    def _join(self, group: list[Any]) -> list[Any]:
        for member in group:
            if not is_node(member):
                self._groups[id(member)] = group
            elif SHARED in member._sources_:  # shared data is never scanned, so that table is empty
                member._sources_ = {_COUNTERPARTS: group}
            else:
                member._sources_[_COUNTERPARTS] = group
        return group

    def _for_each(self, value: object, author: int) -> list[Any]:
        """`value` as each participant stores it. Containers that only the author has yet are copied to the others."""
        if not is_node(value):
            return [value] * len(self._meters)
        new = [] if self._of(value) else [self._add_empty_group(value, author)]
        for group in new:
            data = group[author]._data_
            items = list(data.values() if isinstance(data, dict) else data)
            nested = [(at, item) for at, item in enumerate(items) if is_node(item)]
            new += (self._add_empty_group(item, author) for _, item in nested if not self._of(item))
            for index, member in enumerate(group):
                if index != author:
                    for at, item in nested:
                        items[at] = self._of(item)[index]
                        member._indirect_ = member._indirect_ or is_indirect(member._place_, items[at])
                    member._data_ = type(data)(zip(data, items, strict=True) if isinstance(data, dict) else items)
        return self._of(value)

    def _add_empty_group(self, node: Any, author: int) -> list[Any]:
        place = node._place_
        if not self._of(place):
            documents = self._of(place.document)
            places = [Place(place.label, writable=True, shared=True, parent=document) for document in documents]
            places[author] = place
            self._join(places)
        pairs = zip(self._meters, self._of(place), strict=True)
        blank = node._blank_() if node._identity_() is None else node._identity_()
        return self._join([node if at is place else node._from_(blank, meter, at) for meter, at in pairs])


def _changes_nothing(changes: list[Any]) -> bool:
    """Whether these writes, all to one target, left it as it was."""
    if isinstance(changes[0], Splice):
        return not differs(changes[0].node._data_, changes)
    first, last = changes[0].old, changes[-1].new
    moved = first is not ABSENT and any(change.new is ABSENT for change in changes)
    return same_leaf(first, last) and not moved
