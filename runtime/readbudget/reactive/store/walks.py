"""Walks in bulk: a reaction's loop over a long list or dict, with no Python code for each element.

Python's own iterator hands the elements over, and they are counted afterwards, from how far it has got. That must be
done before anything else has the meter, so the meter then *ends* the walk. If the loop is not over, it goes on one
element at a time, and each is charged to the attempt that asks for it. A reaction cannot write, so until then the data
stays as it is.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, compress, islice
from operator import call
from threading import get_ident
from typing import Any

from readbudget.reactive.store.nodes import KEYS, VALUES, Node, key_of_source, source_key
from readbudget.reactive.store.scans import READERS, is_own_run, keys_read
from readbudget.reactive.tracking import Deferred, Source

LONG = 64  # for fewer elements, setting up takes longer than it saves
_MOST_WALKS = 100  # that wait to be counted


class BulkIterator(chain[Any]):
    """A class of its own, so that a call that needs plain data knows that it hands over views."""

    __slots__ = ()


def may_walk_in_bulk(node: Node) -> bool:
    meter = node._meter_
    return not node._indirect_ and is_own_run(meter) and get_ident() == meter.thread


def walk_in_bulk(node: Node, part: str = "") -> Iterator[Any]:
    """Hand over a list's elements, or a dict's "keys", "values" or "items"."""
    meter, walk = node._meter_, _Walk(node, part)
    if len(meter.walks) >= _MOST_WALKS:
        meter.end_walks()
    meter.walks.append(walk.end)
    return BulkIterator.from_iterable(walk.stretches())


class _Walk:
    __slots__ = ("from_the_start", "left", "node", "part", "position", "size")

    def __init__(self, node: Any, part: str) -> None:
        self.node, self.part = node, part
        self.size, self.from_the_start = len(node._data_), iter(node._data_)
        # It knows how many are left, and can be moved to its end, as a dict's own iterator cannot.
        self.position: Any = iter(range(1, self.size + 1) if part else node._data_)
        self.left: list[Any] = []  # once it is stopped, the first item is how many were left

    def stretches(self) -> Iterator[Iterable[Any]]:
        """The elements that go in bulk, and then, if `end` cut those short, the rest."""
        node, part = self.node, self.part
        yield compress(getattr(node._data_, part)(), self.position) if part else self.position
        if self.left:
            rest = islice(self.from_the_start, self.size - self.left[0], None)
            yield node._walk_keys_(rest, part) if part else node._walk_(rest)
        else:
            self.position = None  # only for speed: there is nothing to stop

    def end(self) -> None:
        """Use up `position`, so that no more go in bulk, and count those that went."""
        node, position = self.node, self.position
        if position is not None:
            stop = partial(position.__setstate__, self.size), partial(next, position, None)
            self.left += map(call, (position.__length_hint__, *stop))  # all in C, as a thread may be taking elements
        if taken := self.size - (self.left[0] if self.left else 0):
            node._read_key_(KEYS)
            if self.part in ("values", "items"):
                _note_values(node, taken)
            node._meter_.accesses += taken


def _note_values(node: Node, taken: int) -> None:
    if taken == len(node._data_) and not node._place_.shared:  # conflicts between participants need single sources
        node._read_key_(VALUES)
        node._meter_.deferred().walked[id(node)] = node
    else:
        for key in islice(node._data_, taken):
            node._read_key_(key)


def walked_dependencies(deferred: Deferred, reads: list[Source]) -> int:
    """How many dependencies a run has besides `reads`: `VALUES` stands for each key that it did not read singly."""
    noted, more = {*reads, *deferred.scans.values()}, 0
    for node in deferred.walked.values():
        table = node._sources_
        if len(table) > len(node._data_):  # other runs may have asked it for any number of keys that it lacks
            table = {key: table[key] for key in (READERS, *map(source_key, node._data_)) if key in table}
        singly = {key_of_source(key) for key in keys_read(table, noted)}
        more += len(node._data_) - len(node._data_.keys() & singly) - 1
    return more
