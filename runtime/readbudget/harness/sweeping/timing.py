"""Timing code uncounted, at several sizes."""

from collections.abc import Callable, Sequence
from time import perf_counter

from readbudget.analysis.growth.timing import Times

MOST_ROUNDS = 5
_LONG_ENOUGH = 0.01  # seconds; a shorter time is mostly noise
_PATIENCE = 0.25  # seconds, for all the runs at one size, with the building of their data


def best_times(time_at: Callable[[float], Times], sizes: Sequence[float], rounds: int = 1) -> dict[float, Times]:
    """The least time of each interval in so many `rounds`, or in a few more where it is too short to trust.

    The sizes take turns, so that a busy spell slows them all, and no call finds its own data in a cache of one.
    """
    best: dict[float, Times] = {size: {} for size in sizes}
    spent = dict.fromkeys(sizes, 0.0)
    for done in range(max(rounds, MOST_ROUNDS)):
        for size in sizes:
            is_short = any(time.seconds < _LONG_ENOUGH for time in best[size].values())
            # A time that is too long by chance could hide growth, unless it is the last: then the sweep runs it again.
            if done < rounds or (is_short and (spent[size] < _PATIENCE or (done < 2 and size != sizes[-1]))):
                began = perf_counter()
                best[size] = least_of(best[size], time_at(size))
                spent[size] += perf_counter() - began
    return best


def least_of(some: Times, others: Times) -> Times:
    return some | {key: min(time, some.get(key, time)) for key, time in others.items()}
