"""An operator that runs an installed package's Python code costs one call, whether or not that is looked into."""

import pytest

from prices.snippets import calls_of, function_of
from readbudget.plain.counting import Count

SETUP = """
import fractions
from sortedcontainers import SortedDict, SortedList

items, table = SortedList([1]), SortedDict()

class Mine(list):
    def __neg__(self):
        return self
"""
CALLS = {
    "[(items[0], items[:1], 1 in items, items == [1], [1] == items, items * 2) for _ in range(3)]": 3 * 6,
    "table[1] = 1; table[1]; del table[1]; x = items; x += [1]": 3,  # reading is `dict`'s own
    "fractions.Fraction(1) + 1, Counter()[1], -Mine(), Mine() + []": 1,
}


@pytest.mark.parametrize(("code", "calls"), CALLS.items())
def test_the_calls_of_operators(code, calls):
    assert calls_of(function_of(code, SETUP)) == calls


def test_a_library_that_is_looked_into_pays_for_its_start_instead():
    fn, seen = function_of("1 in items", SETUP), []
    for libraries in False, ["sortedcontainers"], False:
        with Count(libraries) as count:
            fn()
        seen.append(count.counts.calls)
    assert seen == [2, 2, 2]
