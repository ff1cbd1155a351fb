"""The collector: it cuts a run into intervals, and takes the records that the engine or counted plain code makes."""

from collections.abc import Mapping
from time import perf_counter

from readbudget.interpreter.source import line_of
from readbudget.measurement.actions import Actions
from readbudget.measurement.counters import Counts
from readbudget.measurement.model import Interval, IntervalKind, LineCount, Measurement, Problem, Share, TestRun
from readbudget.measurement.names import safe_name
from readbudget.measurement.records import AttemptLog
from readbudget.measurement.sites import file_label

LineTally = Mapping[tuple[int, str, int, str], int | Counts]
"""Accesses, or all three counts, by action, file name as compiled, line number and qualified function name."""


class Collector:
    """Builds the `TestRun` of one test or call. A participant is given by its position, and is 0 if there is one."""

    interval: Interval  # the one that is open, or was last

    def __init__(self, test: TestRun, cell: str = "") -> None:
        """`cell` is the file name of the notebook cell under test, if there is one."""
        self.test = test
        self.actions = Actions(cell)
        test.participants = tuple(map(safe_name, test.participants))

    def begin(self, name: str, kind: IntervalKind, label: str = "") -> Interval:
        """Open an interval. Until `end`, all work is its work."""
        shares = []
        for participant in self.test.participants or ("",):
            shares.append(Share(participant, AttemptLog([]), [], [], []))  # twice as quick as with its defaults
        interval = self.interval = Interval(name, kind, label, shares)
        self.test.intervals.append(interval)
        self._began = perf_counter()
        return interval

    def end(self) -> None:
        self.interval.seconds = perf_counter() - self._began

    def log(self, participant: int = 0) -> AttemptLog:
        """Where the open interval's records go."""
        return self.interval.shares[participant].attempts

    def add_problem(self, problem: Problem, participant: int = 0) -> None:
        self.interval.shares[participant].problems.append(problem)

    def add_lines(self, tally: LineTally, participant: int = 0, plain_work: bool = False) -> None:
        """With `plain_work`, they are what a pattern's code read of ordinary data, which no budget limits."""
        share, cell = self.interval.shares[participant], self.actions.cell
        lines = share.plain_work if plain_work else share.lines
        for (action, file, line, function), counts in tally.items():
            accesses, calls, queries = Counts(counts) if isinstance(counts, int) else counts
            text = line_of(file, line).rstrip()
            lines.append(LineCount(action, file_label(file, cell), line, text, accesses, function, calls, queries))

    def finish(self) -> TestRun:
        """Write down the actions, while their source can still be read."""
        self.test.actions = [self.actions.described(action) for action in range(len(self.actions.names))]
        return self.test

    def measurement(self) -> Measurement:
        """Finish, as a measurement that holds this run alone."""
        return Measurement(defined=(self.test.name,), tests=[self.finish()])
