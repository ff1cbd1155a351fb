"""The three things that are counted in plain code, and the places that they are charged to."""

from typing import Literal, NamedTuple, get_args

from readbudget.interpreter.source import SourceLine as SourceLine

CounterName = Literal["accesses", "calls", "queries"]
COUNTERS: tuple[CounterName, ...] = get_args(CounterName)


class Counts(NamedTuple):
    accesses: int = 0
    calls: int = 0
    queries: int = 0

    def of(self, counter: CounterName) -> int:
        return self[COUNTERS.index(counter)]


CallPath = tuple[SourceLine, ...]
"""The lines that were running, from the measured call inwards. The last is the one that is charged."""


class Query(NamedTuple):
    text: str  # with no values in it
    path: CallPath
