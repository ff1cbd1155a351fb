"""The counters that hooks add to. They belong to lines of code, so memory does not grow with the count.

Every count reads those that are *awake*. Now and then they are put to sleep, so that code which no longer runs costs
nothing to read. A sleeping counter has another class, which wakes it at its next use.
"""

from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from operator import attrgetter, ne
from sys import maxsize
from typing import Any, Self, TypeVar

from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.measurement.counters import CounterName, SourceLine
from readbudget.plain.sampling import PRICED, STARTS, TICKS, Charge, Costs, TickSampler

Item = TypeVar("Item")
_NO_LINE = SourceLine("", 0, "")
_READINGS_AWAKE = 32  # so many readings of a counter cost about as much as waking it once


class Ticker(compress):  # type: ignore[type-arg]
    """Pays for what is known from the text. A *tick* is `next(ticker) or ~ticker`, which is always true.

    That is the quickest count there is: it takes one item from `unused`, and one from the stream of a sampler.
    """

    __slots__ = ("costs", "file_bills", "left", "sampler", "unused")
    costs: Costs  # of one tick
    file_bills: "FileBills"
    left: int  # in `unused`, when it was last read
    sampler: TickSampler
    unused: "repeat[bool]"

    def __new__(cls, costs: Costs, file_bills: "FileBills") -> Self:
        sampler = STARTS if any(each.counter == "calls" for each in costs) else TICKS
        unused = repeat(True, maxsize)
        ticker = super().__new__(cls, sampler.stream, unused)
        ticker.costs, ticker.sampler, ticker.unused = costs, sampler, unused
        ticker.file_bills, ticker.left = file_bills, maxsize
        _wake(ticker, Ticker, file_bills.tickers)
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

    __slots__ = ("_calls", "_costs", "_sampler", "_ticks", "charge", "file_bills", "n")

    def __init__(
        self, line: SourceLine = _NO_LINE, file_bills: "FileBills | None" = None, counter: CounterName = "accesses"
    ) -> None:
        self.n = 0
        self.charge = Charge(counter, line)
        self._costs, self._sampler = {self.charge: 1}, PRICED[counter]
        self.file_bills = file_bills or FileBills()
        self._ticks: Iterator[bool] | None = None
        self._calls: Bill | None = None
        _wake(self, Bill, self.file_bills.bills)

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
            ticker = self.file_bills.ticker(self._costs)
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
        self._calls = Bill(self.charge.line, self.file_bills, "calls")
        return self._calls

    def total(self) -> int:
        """The accesses that a bill made by itself has been charged since this was last asked."""
        charged: dict[Charge, int] = {}
        self.file_bills.take(charged)
        return charged.get(self.charge, 0)

    def __reduce__(self) -> tuple[object, ...]:
        return bill_at, (self.charge.line,)


setattr(Bill, "unread", vars(Bill)["n"])  # noqa: B010  # another name for `n`, by which a sleeping bill is not woken
_UNREAD, _UNUSED, _LEFT = map(attrgetter, ("unread", "unused", "left"))


class _SleepingTicker(Ticker):
    __slots__ = ()

    def __next__(self) -> object:
        _wake(self, Ticker, self.file_bills.tickers)
        return next(self)


class _SleepingBill(Bill):
    __slots__ = ()

    @property
    def n(self) -> int:
        _wake(self, Bill, self.file_bills.bills)
        return self.n

    @n.setter
    def n(self, amount: int) -> None:
        _wake(self, Bill, self.file_bills.bills)
        self.n = amount


@hidden
def _wake(counter: Ticker | Bill, kind: type, awake: dict[Any, None]) -> None:
    """It must call nothing: only at a call could another thread or an interrupt find it half done."""
    counter.__class__ = kind
    awake[counter] = None
    if (file_bills := counter.file_bills).filename:
        awake_files[file_bills.filename] = file_bills


class FileBills:
    """The counters of one file. Code that is rewritten again, or has the same lines, shares them."""

    def __init__(self, filename: str = "") -> None:
        self.filename = filename  # without one, it is read only by its maker
        # Those that are awake.
        self.bills: dict[Any, None] = {}
        self.tickers: dict[Ticker, None] = {}
        self._readings = 0
        self._by_line: dict[SourceLine, Bill] = {}
        self._by_costs: dict[tuple[object, ...], Ticker] = {}

    def bill(self, line: SourceLine) -> Bill:
        if line not in self._by_line:
            self._by_line[line] = Bill(line, self)
        return self._by_line[line]

    def ticker(self, costs: Costs) -> Ticker:
        if (key := (*costs, *costs.values())) not in self._by_costs:
            self._by_costs[key] = Ticker(costs, self)
        return self._by_costs[key]

    def take(self, into: dict[Charge, int]) -> None:
        """Add to `into` what has been charged since the last time. Other threads may be charging meanwhile."""
        self._readings += 1
        if self._readings % _READINGS_AWAKE:
            self._read(into)
        else:
            self._read_and_sleep(into)

    def _read_and_sleep(self, into: dict[Charge, int]) -> None:
        """They fall asleep before the reading, so one that is still asleep after it holds nothing that is unread."""
        kinds: list[tuple[dict[Any, None], type]] = [(self.bills, _SleepingBill), (self.tickers, _SleepingTicker)]
        for awake, asleep in kinds:
            for counter in [*awake]:
                counter.__class__ = asleep
        self._read(into)
        for awake, asleep in kinds:
            for counter in [*awake]:
                if counter.__class__ is asleep:
                    awake.pop(counter, None)  # a finalizer's own readings may have taken it out
        if not (self.bills or self.tickers):
            awake_files.pop(self.filename, None)

    def _read(self, into: dict[Charge, int]) -> None:
        for bill in filter(_UNREAD, [*self.bills]):
            amount = bill.unread
            bill.unread -= amount
            into[bill.charge] = into.get(bill.charge, 0) + amount
        tickers = [*self.tickers]
        now = list(map(repeat.__length_hint__, map(_UNUSED, tickers)))
        for ticker, left in compress(zip(tickers, now, strict=True), map(ne, now, map(_LEFT, tickers))):
            ticks, ticker.left = ticker.left - left, left
            for charge, cost in ticker.costs.items():
                into[charge] = into.get(charge, 0) + ticks * cost


awake_files: dict[str, FileBills] = {}
"""By name, the files that have a counter awake."""

_by_file: dict[str, FileBills] = {}


def _bills_of(filename: str) -> FileBills:
    return _by_file.get(filename) or _by_file.setdefault(filename, FileBills(filename))


def bill_at(line: SourceLine) -> Bill:
    return _bills_of(line.filename).bill(line)


def ticker_in(filename: str, costs: Costs) -> Ticker:
    return _bills_of(filename).ticker(costs)
