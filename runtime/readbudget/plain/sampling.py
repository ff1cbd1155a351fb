"""When to look at the stack, for the call tree.

Counting goes on exactly. Besides, a *sampler* follows a running count, and takes a sample each time that it passes one
of a fixed series of points. They lie a few percent apart, so a few hundred samples serve a count of any size, and are
the same on every run. A sample stands for all that was counted since the point before it, which is its *weight*.
"""

import contextlib
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, repeat
from random import Random
from types import FrameType
from typing import NamedTuple

from readbudget.interpreter.frames import frame_at
from readbudget.interpreter.recursion import renew_room
from readbudget.measurement.counters import CounterName, SourceLine


class Charge(NamedTuple):
    """What is counted, and where."""

    counter: CounterName
    line: SourceLine


Costs = Mapping[Charge, int]
Taker = Callable[[FrameType, Costs, int], None]
"""Takes a sample. It is given the frame to start from, the costs of one unit of what was sampled, and the weight."""

_takers: list[Taker] = []


def _points() -> list[int]:
    points, jitter = [0], Random(0).uniform  # even gaps could keep step with a loop
    while points[-1] < 2**50:
        gap = points[-1] / 32 + points[-1] ** 0.5  # the root spares a run most of its early samples
        points.append(points[-1] + 1 + int(gap * jitter(0.5, 1.5)))
    return points


_POINTS = _points()
_LONGEST_BATCH = 2048  # a batch cannot be cut short, so starting afresh has to use it up


class Sampler:
    """Whoever counts takes the amount from `left`, and calls `sample` if nothing is left."""

    __slots__ = ("_next", "left")

    def __init__(self) -> None:
        self._next = 1  # the index of the point ahead
        self.left = 1  # the way to it

    @property
    def position(self) -> int:
        return _POINTS[self._next] - self.left

    def move_to(self, position: int) -> None:
        self._next = bisect(_POINTS, position, 1, len(_POINTS) - 1)
        self.left = _POINTS[self._next] - position

    def sample(self, costs: Costs) -> None:
        before = self._next
        self.move_to(_POINTS[before] - self.left)
        if weight := _POINTS[self._next - 1] - _POINTS[before - 1]:
            for take in _takers:
                take(frame_at(1), costs, weight)


class TickSampler(Sampler):
    """Counts ticks without running any Python. `stream` gives True for each tick of a batch, and False for its last.

    Whoever draws the False takes `batch` from `left`, and calls `sample`. If that is interrupted, the stream just
    gives False again. `longest` says how many ticks may pass before it is asked again.
    """

    __slots__ = ("_allowed", "_longest", "_parts", "batch", "stream")

    def __init__(self, longest: Callable[[], int] = lambda: _LONGEST_BATCH) -> None:
        super().__init__()
        self._longest = longest
        self._allowed = 0  # what is left of its last answer
        self.batch = 1
        self._parts: list[Iterable[bool]] = [(), (False,)]
        self.stream = chain.from_iterable(chain.from_iterable(repeat(self._parts)))

    def move_to(self, position: int) -> None:
        Sampler.move_to(self, position)
        batch = min(self.left, _LONGEST_BATCH)
        if not position:  # the first batch is one tick
            self._allowed = 1
        elif self._allowed < batch:
            self._allowed = min(self._longest(), _LONGEST_BATCH)
        self.batch = batch = min(batch, self._allowed)
        self._allowed -= batch
        self._parts[0] = repeat(True, self.batch - 1)


# Each kind of work has its own sampler, or a rare kind would get no samples among a common one.
STARTS, TICKS = TickSampler(renew_room), TickSampler()
PRICED: dict[CounterName, Sampler] = {"accesses": Sampler(), "calls": Sampler()}
_SAMPLERS = (STARTS, TICKS, *PRICED.values())


def start_afresh(positions: Iterable[int] = (0,) * len(_SAMPLERS)) -> None:
    """Make the samples to come independent of all that has run."""
    all(STARTS.stream), all(TICKS.stream)
    for sampler, position in zip(_SAMPLERS, positions, strict=True):
        sampler.move_to(position)


@contextlib.contextmanager
def apart(taker: Taker | None = None) -> Iterator[None]:
    """Sample the block afresh, with one more taker, and then go on from before it."""
    positions = [each.position for each in _SAMPLERS]
    try:
        _takers.extend([taker] if taker else [])
        start_afresh()
        yield
    finally:
        _takers[:] = [each for each in _takers if each is not taker]
        if _takers:  # the next to come starts afresh anyway
            start_afresh(positions)
