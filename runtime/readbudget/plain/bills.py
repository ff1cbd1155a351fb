"""The counters that hooks add to. They belong to lines of code, so memory does not grow with the count."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from operator import attrgetter, ne
from sys import maxsize
from typing import Self, TypeVar

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.measurement.counters import CounterName, SourceLine
from readbudget.plain.sampling import PRICED, STARTS, TICKS, Charge, Costs, TickSampler

Item = TypeVar("Item")
_NO_LINE = SourceLine("", 0, "")


class Ticker(compress):  # type: ignore[type-arg]
    """Pays for what is known from the text. A *tick* is `next(ticker) or ~ticker`, which is always true.

    That is the quickest count there is: it takes one item from `unused`, and one from the stream of a sampler.
    """

    __slots__ = ("costs", "sampler", "unused")
    costs: Costs  # of one tick
    sampler: TickSampler
    unused: "repeat[bool]"

    def __new__(cls, costs: Costs) -> Self:
        sampler = STARTS if any(each.counter == "calls" for each in costs) else TICKS
        unused = repeat(True, maxsize)
        ticker = super().__new__(cls, sampler.stream, unused)
        ticker.costs, ticker.sampler, ticker.unused = costs, sampler, unused
        return ticker

    def __invert__(self) -> bool:
        """End the sampler's batch. An operator makes far shorter code than a call, and there is one in every tick."""
        sampler = self.sampler
        sampler.left -= sampler.batch
        sampler.sample(self.costs)
        return True

    def __reduce__(self) -> tuple[object, ...]:
        # cloudpickle copies a function's constants, and the copy may run in this process.
        return ticker_in, (next(iter(self.costs)).line.filename, self.costs)


class _OrEndBatch(dict[bool, bool]):
    """The second half of a tick, for C code to make: looking up True is quick, and False is missing."""

    def __init__(self, ticker: Ticker) -> None:
        self[True], self._ticker = True, ticker

    def __missing__(self, key: bool) -> bool:
        return ~self._ticker

    def __reduce__(self) -> tuple[object, ...]:
        return _OrEndBatch, (self._ticker,)


class Bill:
    """Pays for the work of one line that depends on its operands. A refund is taken straight from `n`."""

    __slots__ = ("_calls", "_costs", "_file_bills", "_sampler", "_ticks", "charge", "n")

    def __init__(
        self, line: SourceLine = _NO_LINE, file_bills: "FileBills | None" = None, counter: CounterName = "accesses"
    ) -> None:
        self.n = 0
        self.charge = Charge(counter, line)
        self._costs, self._sampler = {self.charge: 1}, PRICED[counter]
        self._file_bills = file_bills or FileBills()
        self._file_bills.bills.append(self)
        self._ticks: Iterator[bool] | None = None
        self._calls: Bill | None = None

    def add(self, amount: int | None) -> bool:
        """False if there is no amount, as when a shortcut does not apply."""
        if not amount:
            return amount is not None
        self.n += amount
        sampler = self._sampler
        sampler.left = left = sampler.left - amount
        if left <= 0:
            sampler.sample(self._costs)
        return True

    @hidden
    def each(self, iterable: Iterable[Item]) -> Iterator[Item]:
        """An iterator that charges 1 for each item as it is taken."""
        if self._ticks is None:
            ticker = self._file_bills.ticker(self._costs)
            self._ticks = map(_OrEndBatch(ticker).__getitem__, ticker)
        return compress(iterable, self._ticks)

    def add_calls(self, calls: int) -> None:
        bill = self._calls or self._open_calls()  # `add`, spelled out for speed
        bill.n += calls
        sampler = bill._sampler
        sampler.left = left = sampler.left - calls
        if left <= 0:
            sampler.sample(bill._costs)

    @hidden
    def each_call(self, iterable: Iterable[Item]) -> Iterator[Item]:
        return (self._calls or self._open_calls()).each(iterable)

    def _open_calls(self) -> "Bill":
        self._calls = Bill(self.charge.line, self._file_bills, "calls")
        return self._calls

    def total(self) -> int:
        """The accesses that a bill made by itself has been charged since this was last asked."""
        charged: dict[Charge, int] = {}
        self._file_bills.take(charged)
        return charged.get(self.charge, 0)

    def __reduce__(self) -> tuple[object, ...]:
        return bill_at, (self.charge.line,)


class FileBills:
    """The counters of one file. Code that is rewritten again, or has the same lines, shares them."""

    def __init__(self) -> None:
        self.bills: list[Bill] = []
        self._costs: list[Costs] = []  # of each ticker
        self._unused: list[repeat[bool]] = []
        self._left: list[int] = []  # the ticks that each had left when it was last read
        self._by_line: dict[SourceLine, Bill] = {}
        self._by_costs: dict[tuple[object, ...], Ticker] = {}

    def bill(self, line: SourceLine) -> Bill:
        if line not in self._by_line:
            self._by_line[line] = Bill(line, self)
        return self._by_line[line]

    def ticker(self, costs: Costs) -> Ticker:
        if (key := (*costs, *costs.values())) in self._by_costs:
            return self._by_costs[key]
        ticker = Ticker(costs)
        self._left.append(maxsize)
        self._costs.append(costs)
        self._unused.append(ticker.unused)
        self._by_costs[key] = ticker
        return ticker

    def take(self, into: dict[Charge, int]) -> None:
        """Add to `into` what has been charged since the last time. Other threads may be charging meanwhile."""
        for bill in filter(_CHARGED, self.bills):
            amount = bill.n
            bill.n -= amount
            into[bill.charge] = into.get(bill.charge, 0) + amount
        before, now = self._left, list(map(repeat.__length_hint__, self._unused))
        if now != before:
            for index in compress(range(len(now)), map(ne, now, before)):
                ticks, before[index] = before[index] - now[index], now[index]
                for charge, cost in self._costs[index].items():
                    into[charge] = into.get(charge, 0) + ticks * cost


_CHARGED = attrgetter("n")

bills_by_file: defaultdict[str, FileBills] = defaultdict(FileBills)


def bill_at(line: SourceLine) -> Bill:
    return bills_by_file[line.filename].bill(line)


def ticker_in(filename: str, costs: Costs) -> Ticker:
    return bills_by_file[filename].ticker(costs)
