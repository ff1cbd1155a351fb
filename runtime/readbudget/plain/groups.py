"""A call for each group or window that pandas or Polars hands to a loop, and for what a Polars expression runs."""

from collections.abc import Iterator
from itertools import repeat
from types import FrameType

from readbudget.interpreter.groups import group_loops
from readbudget.interpreter.polars_functions import polars_functions
from readbudget.plain.bills import bill_at
from readbudget.plain.prices.kinds import PRICED_PACKAGES, top_level
from readbudget.plain.prices.python_per_row import run_by_polars
from readbudget.plain.tallies import open_tallies


def _paying(groups: Iterator[object], caller: FrameType) -> Iterator[object]:
    """The library's own loops are left out, since they differ between its versions."""
    lines = [line for tally in open_tallies[-1:] for line in tally.stacks.read(caller)]
    if not lines or top_level(caller.f_globals.get("__name__")) in PRICED_PACKAGES:
        return groups
    # Some are their own iterators, and would start again if they were asked for one.
    paid = bill_at(lines[0]).each_call(map(next, repeat(groups)))
    return (group for group in paid)  # pandas gives a generator, which can be closed


DOORS = group_loops(_paying) | polars_functions(run_by_polars)
