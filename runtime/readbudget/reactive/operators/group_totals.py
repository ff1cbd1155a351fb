"""`sum`, `count`, `min` and `max` of each group: an index whose value for a key is a total of that key's rows.

It follows the groups' own source, and one row attempt gives both the key and the term. An edit then costs what it would
for one operator, and the lists of the groups are not built at all.
"""

from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

from readbudget.reactive.operators.coordinator import RowReaction
from readbudget.reactive.operators.following import RowEntry
from readbudget.reactive.operators.indexes import Bucket, Index
from readbudget.reactive.operators.rankings import Ranking, sort_key
from readbudget.reactive.operators.totals import Total, term_of
from readbudget.reactive.store import same_leaf, store_key


class _Answer(NamedTuple):
    key: Hashable
    term: Any


class _TotalBucket(Bucket):
    def __init__(self, total: Total | Ranking) -> None:
        super().__init__()
        self.total = total

    def add(self, entries: list[RowEntry]) -> None:
        super().add(entries)
        self.total.add(entries)

    def remove(self, entries: list[RowEntry]) -> None:
        super().remove(entries)
        self.total.remove(entries)

    def value(self) -> object:
        return self.total.value(self.members)


class GroupTotal(Index):
    """Its callback gives a row's term."""

    key_of = attrgetter("result.key")
    asks_leaves = True
    group_key: Callable[[Any], Any]

    def term(self, value: object) -> Any:
        raise NotImplementedError

    def ask(self, row: object) -> _Answer:
        key = store_key(self.engine, self.document, self.group_key(row))
        return _Answer(key, self.term(row if self.callback is None else self.callback(row)))

    def kept_answer(self, row: RowReaction, answer: _Answer) -> Any:
        return row.value if type(row.value) is _Answer and all(map(same_leaf, row.value, answer)) else answer


class GroupSum(GroupTotal):
    absent = 0
    term = term_of

    def new_bucket(self, key: Hashable) -> Bucket:
        return _TotalBucket(Total(self, "result.term"))


class GroupCount(GroupSum):
    def term(self, value: object) -> Any:
        return self.callback is None or bool(value)


class GroupMin(GroupTotal):
    descending: ClassVar[bool] = False

    def term(self, value: object) -> Any:
        return sort_key(value)

    def new_bucket(self, key: Hashable) -> Bucket:
        return _TotalBucket(Ranking("result.term", self.descending))


class GroupMax(GroupMin):
    descending = True
