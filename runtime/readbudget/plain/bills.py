"""The counters that hooks add to. They belong to lines of code, so memory does not grow with the count."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, repeat
from operator import attrgetter, length_hint, ne
from sys import maxsize
from typing import NamedTuple, Self, TypeVar

from readbudget.interpreter.rewriting.hidden import hidden

Item = TypeVar("Item")


class SourceLine(NamedTuple):
    filename: str
    line: int
    function: str


class Ticker(repeat):  # type: ignore[type-arg]
    """Pays for reads that are known from the text. `next(ticker)` is true, and is the quickest count there is."""

    __slots__ = ("costs",)
    costs: Mapping[SourceLine, int]  # of one tick

    def __new__(cls, costs: Mapping[SourceLine, int]) -> Self:
        ticker = super().__new__(cls, True, maxsize)
        ticker.costs = costs
        return ticker

    def __reduce__(self) -> tuple[object, ...]:
        return Ticker, ({},)  # cloudpickle sends a function's constants with it


class Bill:
    """Pays for the reads of one line that depend on its operands: `bill.n += accesses`."""

    __slots__ = ("_file_bills", "_ticker", "n", "place")

    def __init__(self, place: SourceLine | None = None, file_bills: "FileBills | None" = None) -> None:
        self.n = 0
        self.place = place or SourceLine("", 0, "")
        self._file_bills = file_bills or FileBills()
        self._file_bills.bills.append(self)
        self._ticker: Ticker | None = None

    @hidden
    def each(self, iterable: Iterable[Item]) -> Iterator[Item]:
        """An iterator that charges 1 for each item as it is taken."""
        if self._ticker is None:
            self._ticker = self._file_bills.ticker({self.place: 1})
        return compress(iterable, self._ticker)

    def total(self) -> int:
        """What a bill that was made by itself has been charged."""
        return self.n + (0 if self._ticker is None else maxsize - length_hint(self._ticker))

    def __reduce__(self) -> tuple[object, ...]:
        return Bill, ()


class FileBills:
    """The counters of one file."""

    def __init__(self) -> None:
        self.bills: list[Bill] = []
        self._tickers: list[Ticker] = []
        self._left: list[int] = []  # the ticks that each ticker had left when it was last read

    def ticker(self, costs: Mapping[SourceLine, int]) -> Ticker:
        ticker = Ticker(costs)
        self._left.append(maxsize)
        self._tickers.append(ticker)
        return ticker

    def take(self, into: dict[SourceLine, int]) -> None:
        """Add to `into` what has been charged since the last time. Other threads may be charging meanwhile."""
        for bill in filter(_CHARGED, self.bills):
            accesses = bill.n
            bill.n -= accesses
            into[bill.place] = into.get(bill.place, 0) + accesses
        before, now = self._left, list(map(repeat.__length_hint__, self._tickers))
        if now != before:
            for index in compress(range(len(now)), map(ne, now, before)):
                ticks, before[index] = before[index] - now[index], now[index]
                for place, cost in self._tickers[index].costs.items():
                    into[place] = into.get(place, 0) + ticks * cost


_CHARGED = attrgetter("n")

bills_by_file: defaultdict[str, FileBills] = defaultdict(FileBills)
"""By file name."""
