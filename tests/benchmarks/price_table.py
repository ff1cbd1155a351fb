"""Whether each price grows as the operation's time does, and how much counting slows the operation."""

import functools
import inspect
import re
import time
import warnings
from collections.abc import Iterator

from price_examples import CONTAINERS, EXAMPLES, FRAMES, KNOWN, OWNERS, SETUP
from timing import duration, table

from prices.snippets import accesses_of, function_of
from readbudget.plain.counting import Count

SIZES = (500, 5_000, 50_000, 500_000)
GROWS = 3  # a time or a price has grown once it is this many times what it was at the first size
STEADY = 1.25  # below this, a time has not grown; between the two, a fixed cost may be hiding that it does
_EMPTY_TURN = 3  # the accesses of a `Loop` that does nothing: its turn, and reading the clock twice
SLOWDOWN_SIZES = (4, 1_000)
_LEFT_OUT = {
    *("boxplot", "hist", "plot", "show", "style", "to_clipboard", "write_clipboard"),  # for the screen
    *("glimpse", "info"),  # they print
}


def data(name, n):
    return eval((CONTAINERS | FRAMES)[name], {**_namespace(), "n": n})


@functools.cache
def _namespace():
    return function_of("pass", SETUP).__globals__


class Loop:
    """A statement in a loop, over data of any size."""

    def __init__(self, statement, data=data):
        self.statement, self.data = statement, data
        self.names = [name for name in CONTAINERS | FRAMES if re.search(rf"(?<![.'%])\b{name}\b", statement)]
        body = f"began = clock()\nfor _ in range(turns):\n    {statement}\nreturn clock() - began"
        self.function = function_of(body, SETUP, ", ".join(["clock", "turns", *self.names]))

    def operands(self, n):
        return [self.data(name, n) for name in self.names]

    def arguments(self, operands):
        """With enough turns to last 1 ms. A first turn fills any caches."""
        turns = 1
        self.function(time.process_time, turns, *operands)
        while self.function(time.process_time, turns, *operands) < 0.001:
            turns *= 4
        return time.process_time, turns, *operands

    def seconds(self, operands):
        arguments = self.arguments(operands)
        return min(self.function(*arguments) for _ in range(3)) / arguments[1]

    def price(self, operands):
        return accesses_of(self.function, time.process_time, 1, *operands) - _EMPTY_TURN

    def slowdown(self, n):
        arguments = self.arguments(self.operands(n))
        plain, counted = [], []
        for _ in range(5):  # in turn, so that a busy spell falls on both
            plain += (self.function(*arguments) for _ in range(3))
            with Count():
                counted += (self.function(*arguments) for _ in range(3))
        return min(counted) / min(plain)

    def disagreement(self):
        """A row of the table, if only one of price and time grows. The second size is the first that slows it."""
        small = self.operands(SIZES[0])
        first = self.seconds(small)
        for n in SIZES[1:]:
            large = self.operands(n)
            if (second := self.seconds(large)) > GROWS * first:
                break
        before, after = self.price(small), self.price(large)
        if second < STEADY * first if after > GROWS * max(before, 1) else second > GROWS * first:
            return _code(self.statement), f"{n:,}", f"{duration(first)}, {duration(second)}", f"{before:,}, {after:,}"
        return None


def _code(statement):
    return "`" + statement.replace("|", "\\|") + "`"


def uses_of(owner):
    """Each attribute of `owner` as an expression. A method is called, and an iterator is run to its end."""
    name = owner.partition(".")[0]
    for attribute in dir(eval(owner, {name: data(name, 20)})):
        if attribute.startswith("_") or attribute in _LEFT_OUT:
            continue
        use, names = f"{owner}.{attribute}", {name: data(name, 20)}
        try:
            if inspect.isroutine(eval(use, names)):
                use += "()"
            yield f"list({use})" if isinstance(eval(use, names), Iterator) else use
        except Exception:  # it needs arguments, another type of column, or a library that is not installed
            continue


def disagreements(loops):
    with warnings.catch_warnings(action="ignore"):
        for loop in loops:
            if loop.disagreement() and (row := loop.disagreement()):  # a busy machine seldom misleads twice
                yield *row, reason_for(loop.statement) or "**not known**"


def reason_for(statement):
    for reason, owners in KNOWN.items():
        for names, uses in owners.items():
            if statement.removesuffix("()") in {name + use for name in names.split() for use in uses.split()}:
                return reason
    return None


def _examples():
    return [Loop(statement) for statements in EXAMPLES.values() for statement in statements]


def _frame_methods():
    for owner in OWNERS:
        shared = functools.cache(data)
        yield from (Loop(use, shared) for use in uses_of(owner))


def prices():
    header = ["code", f"second size (the first is {SIZES[0]})", "times", "prices", "why"]
    table("Listings whose price and time grow differently", header, disagreements(_examples()))
    table("Methods of frames whose price and time grow differently", header, disagreements(_frame_methods()))


def slowdowns():
    rows = ((_code(loop.statement), *(f"{loop.slowdown(n):.1f}x" for n in SLOWDOWN_SIZES)) for loop in _examples())
    table("One priced operation in a loop, against uncounted", ["code", *(f"size {n:,}" for n in SLOWDOWN_SIZES)], rows)
