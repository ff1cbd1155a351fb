"""`count` and `sum`. Sums are kept exactly, so the order of edits never shows in them."""

import math
import sys
from collections import Counter
from typing import Any

from readbudget.reactive.operators.coordinator import Coordinator
from readbudget.reactive.operators.following import Entry
from readbudget.reactive.store import SCALARS, as_argument, store

_FLOAT_SCALE = 1074  # every finite float is a whole number of 2**-1074
_EXACT_AS_FLOAT = 2**53


class Sum(Coordinator):
    """Ints, floats and Decimals are added one at a time. Other terms, and mixes that round, are summed afresh."""

    def begin(self) -> None:
        self.ints = 0
        self.floats = 0  # how many
        self.scaled = 0  # the sum of the finite floats, times 2**_FLOAT_SCALE
        self.unbounded: Counter[str] = Counter()  # how many of "inf", "-inf" and "nan"
        self.decimals: Counter[int] = Counter()  # for each exponent, the sum of the digits that have it
        self.decimal_size: Counter[int] = Counter()  # the same without signs; for exponent 0, with the ints
        self.exponents: Counter[int] = Counter()  # how many Decimals have each
        self.large = 0  # how many ints would be rounded if a float were added to them
        self.others = 0  # how many terms are of any other kind

    def ask(self, row: Any) -> Any:
        term = super().ask(row)
        return term if type(term) in SCALARS else store(self.engine, self.document, term)

    def attach(self, entries: list[Entry]) -> None:
        for entry in entries:
            self._add(entry.result, 1)

    def detach(self, entries: list[Entry]) -> None:
        for entry in entries:
            self._add(entry.result, -1)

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

    def answer(self) -> Any:
        exponents = +self.exponents if self.exponents else ()
        if not self.others:
            if not self.floats:
                total = self._decimal_sum(min(0, *exponents)) if exponents else self.ints
                if total is not None:
                    return total
            elif not exponents and not self.large:
                if unbounded := +self.unbounded:
                    return math.fsum(map(float, unbounded))
                return (self.scaled + (self.ints << _FLOAT_SCALE)) / (1 << _FLOAT_SCALE)
        terms = [as_argument(self.engine, self.document, entry.result) for entry in self.follower.entries]
        only_real = all(isinstance(term, int | float) for term in terms)
        total = math.fsum(terms) if only_real and any(isinstance(term, float) for term in terms) else sum(terms)
        return store(self.engine, self.document, total)

    def _decimal_sum(self, least: int) -> Any:
        """None if adding the terms in turn could have rounded."""
        import decimal

        def in_units(sums: Counter[int]) -> int:
            return sum(int(value * 10 ** (exponent - least)) for exponent, value in sums.items() if value)

        if in_units(self.decimal_size) >= 10 ** decimal.getcontext().prec:
            return None
        return decimal.Decimal(in_units(self.decimals) + self.ints * 10**-least).scaleb(least)


class Count(Sum):
    def ask(self, row: Any) -> bool:
        return bool(Coordinator.ask(self, row))


def _is_modest(term: Any) -> bool:
    return bool(term.is_finite() and abs(term.as_tuple().exponent) < 100 and term.adjusted() < 100)
