"""`count` and `sum`. Sums are kept exactly, so the order of edits never shows in them."""

import math
import sys
from collections import defaultdict
from operator import attrgetter
from typing import Any

from readbudget.reactive.operators.coordinator import Coordinator
from readbudget.reactive.operators.following import RowEntry
from readbudget.reactive.store import SCALARS, as_argument, store

_FLOAT_SCALE = 1074  # every finite float is a whole number of 2**-1074
_EXACT_AS_FLOAT = 2**53


def term_of(operator: Coordinator, value: object) -> Any:
    return value if type(value) in SCALARS else store(operator.engine, operator.document, value)


class Total:
    """Ints, floats and Decimals are added one at a time. Other terms, and mixes that round, are summed afresh."""

    def __init__(self, operator: Coordinator, field: str) -> None:
        """`field` is the attribute of an entry that holds its term."""
        self.operator = operator
        self.term_of = attrgetter(field)
        self.ints = 0
        self.floats = 0  # how many
        self.scaled = 0  # the sum of the finite floats, times 2**_FLOAT_SCALE
        self.unbounded: dict[str, int] = defaultdict(int)  # how many of "inf", "-inf" and "nan"
        self.decimals: dict[int, int] = defaultdict(int)  # for each exponent, the sum of the digits that have it
        self.decimal_size: dict[int, int] = defaultdict(int)  # the same without signs; for exponent 0, with the ints
        self.exponents: dict[int, int] = defaultdict(int)  # how many Decimals have each
        self.large = 0  # how many ints would be rounded if a float were added to them
        self.others = 0  # how many terms are of any other kind

    def add(self, entries: list[RowEntry]) -> None:
        for term in map(self.term_of, entries):
            self._add(term, 1)

    def remove(self, entries: list[RowEntry]) -> None:
        for term in map(self.term_of, entries):
            self._add(term, -1)

    def _add(self, term: Any, times: int) -> None:
        kind = type(term)
        if kind is int or kind is bool:
            self.ints += times * term
            self.decimal_size[0] += times * abs(term)
            if abs(term) > _EXACT_AS_FLOAT:
                self.large += times
        elif kind is float:
            self.floats += times
            if math.isfinite(term):
                numerator, denominator = term.as_integer_ratio()
                self.scaled += times * (numerator << _FLOAT_SCALE - denominator.bit_length() + 1)
            else:
                self.unbounded[repr(term)] += times
        elif "decimal" in sys.modules and kind is sys.modules["decimal"].Decimal and _is_modest(term):
            sign, digits, exponent = term.as_tuple()
            size = int("".join(map(str, digits)))
            self.exponents[exponent] += times
            self.decimals[exponent] += times * (-size if sign else size)
            self.decimal_size[exponent] += times * size
        else:
            self.others += times

    def value(self, entries: list[RowEntry]) -> Any:
        """`entries` is all of them, in source order."""
        exponents = _present(self.exponents) if self.exponents else ()
        if not self.others:
            if not self.floats:
                total = self._decimal_sum(min(0, *exponents)) if exponents else self.ints
                if total is not None:
                    return total
            elif not exponents and not self.large:
                if unbounded := _present(self.unbounded):
                    return math.fsum(map(float, unbounded))
                return (self.scaled + (self.ints << _FLOAT_SCALE)) / (1 << _FLOAT_SCALE)
        engine, document = self.operator.engine, self.operator.document
        terms = [as_argument(engine, document, term) for term in map(self.term_of, entries)]
        only_real = all(isinstance(term, int | float) for term in terms)
        total = math.fsum(terms) if only_real and any(isinstance(term, float) for term in terms) else sum(terms)
        return store(engine, document, total)

    def _decimal_sum(self, least: int) -> Any:
        """None if adding the terms in turn could have rounded."""
        import decimal

        def in_units(sums: dict[int, int]) -> int:
            return sum(int(value * 10 ** (exponent - least)) for exponent, value in sums.items() if value)

        if in_units(self.decimal_size) >= 10 ** decimal.getcontext().prec:
            return None
        return decimal.Decimal(in_units(self.decimals) + self.ints * 10**-least).scaleb(least)


class Sum(Coordinator):
    def begin(self) -> None:
        self.total = Total(self, "result")

    def ask(self, row: object) -> Any:
        return term_of(self, super().ask(row))

    def attach(self, entries: list[RowEntry]) -> None:
        self.total.add(entries)

    def detach(self, entries: list[RowEntry]) -> None:
        self.total.remove(entries)

    def answer(self) -> Any:
        return self.total.value(self.follower.entries)


class RowCount(Sum):
    def ask(self, row: object) -> bool:
        return bool(Coordinator.ask(self, row))


def _present(counts: dict[Any, int]) -> list[Any]:
    return [key for key, count in counts.items() if count]


def _is_modest(term: Any) -> bool:
    return bool(term.is_finite() and abs(term.as_tuple().exponent) < 100 and term.adjusted() < 100)
