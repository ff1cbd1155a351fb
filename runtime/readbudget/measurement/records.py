"""The record of an attempt, and the log that keeps many. This is the only place that states a record's layout."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

OUTCOMES = ("committed", "aborted", "error", "rejected", "conflict")
COMMITTED, ABORTED, ERROR, REJECTED, CONFLICT = range(len(OUTCOMES))

FIRST_RUN = "first run"
"""The cause of a reactive body that had not run before. The cause of a rerun is the name of what changed."""


class Record(NamedTuple):
    """What one attempt did. Code that has no use for a field leaves it at its default."""

    attempt: int  # numbered from 1 for each participant, in the order of starting
    parent: int  # the attempt that this one ran inside, or 0
    action: int  # an index into the test's actions
    outcome: int = COMMITTED  # an index into OUTCOMES
    retry: int = 0
    accesses: int = 0
    body_accesses: int = 0  # what `per_run` limits: the accesses, less those that validators made
    link_hops: int = 0
    documents: int = 0
    dependencies: int = 0
    cause: str = ""
    changed: int = 1  # 0 when a computed, row or coordinator reran and its result was the same
    seconds: float = 0.0  # includes the attempts that ran inside this one


COLUMNS = Record._fields
_SLICES = {name: slice(position, None, len(COLUMNS)) for position, name in enumerate(COLUMNS)}


@dataclass(slots=True)
class AttemptLog:
    """Records in the order of finishing, end to end in one list: a tuple each would keep the garbage collector busy."""

    values: list[Any] = field(default_factory=list)

    @classmethod
    def from_columns(cls, columns: Mapping[str, Sequence[Any]]) -> Self:
        values: list[Any] = [None] * (len(columns["attempt"]) * len(COLUMNS))
        for name, positions in _SLICES.items():
            values[positions] = columns[name]
        return cls(values)

    def __len__(self) -> int:
        return len(self.values) // len(COLUMNS)

    def __iter__(self) -> Iterator[Record]:
        return map(Record._make, zip(*[iter(self.values)] * len(COLUMNS), strict=True))

    def add(self, record: Record) -> None:
        self.values += record

    def column(self, name: str) -> list[Any]:
        return self.values[_SLICES[name]]
