"""The funnel that narrows an example's shapes down to findings.

Every shape is *screened* by its counts at small sizes. The most promising are *rechecked* at larger ones, and what is
still steep is *confirmed* by its uncounted time. The other shapes are then screened by time, for work that no count
sees. All counting comes first, so that no count depends on a time.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from readbudget.growing.calls import Caller
from readbudget.growing.causes import GrowthCause
from readbudget.growing.counting import Screened, recheck, screen
from readbudget.growing.curves import PLAINLY_LINEAR, exponent
from readbudget.growing.findings import Finding, Growth
from readbudget.growing.regression import test_for
from readbudget.growing.shapes import Example, Shape, shapes_of
from readbudget.growing.timing import Timed, confirm, confirm_cause, screen_by_time, sweep_as_in_test
from readbudget.growing.worker import Worker, WorkerFailed
from readbudget.measurement.counters import SourceLine
from readbudget.measurement.progress import Progress, Watch, unwatched
from readbudget.report.ways import place_of
from readbudget.wording import plural, some_of

_RECHECKS_OF_A_LINE, _SHAPES_OF_A_CAUSE = 6, 2


class _Candidate(NamedTuple):
    shape: Shape
    cause: GrowthCause


class _OutOfTime(Exception):
    pass


@dataclass
class Search:
    """One example's way through the funnel."""

    example: Example
    worker: Worker
    shapes: Sequence[Shape] | None = None  # by default, the example's own
    effort: int = 10_000_000  # for screening, and as many again for rechecking
    seconds: float = 300.0  # by the clock. Only code that sleeps, or a very busy machine, should come near it

    def __post_init__(self) -> None:
        self.screened: dict[Shape, Screened] = {}
        self.timed: dict[Shape, Timed] = {}
        self._activity = "the example"
        self._notes: list[str] = []
        self._found: list[Finding] = []
        self._problems: list[str] = []

    def run(self, watch: Watch = unwatched) -> Growth:
        watch(lambda: Progress(f"{self.example.title}: {self._activity}"))
        self._deadline = monotonic() + self.seconds
        self.worker.keep(Caller, self.example)
        try:
            failure, constants, self.example.finisher = self.worker.ask(Caller.try_example)
        except WorkerFailed as error:
            failure = f"failed: {error}"
        if failure:
            return Growth(self.example.title, problems=[f"In the worker process, the example itself {failure}"])
        if self.shapes is None:
            self.shapes = shapes_of(self.example, constants)
            self.worker.keep(Caller, self.example)  # writing the shapes has given more objects a name
        try:
            self._screen(self.shapes)
            self._confirm(self._recheck())
            self._screen_by_time(self.shapes)
        except _OutOfTime:
            self._problems.append(f"The search ran out of time while {self._activity}.")
        except WorkerFailed as error:
            self._problems.append(f"The search broke off while {self._activity}. {error}")
        return self._result(len(self.shapes))

    def _each(self, doing: str, shapes: Sequence[Shape]) -> Iterator[Shape]:
        for done, shape in enumerate(shapes):
            self._activity = f"{doing} shape {done + 1} of {len(shapes)}"
            if monotonic() > self._deadline:
                raise _OutOfTime
            yield shape

    def _screen(self, shapes: Sequence[Shape]) -> None:
        effort = 0
        for shape in self._each("counting", shapes):
            try:
                self.screened[shape] = self.worker.ask(screen, shape)
            except WorkerFailed as error:
                self._lose(shape, error)
            if (effort := effort + self.screened[shape].effort) > self.effort:
                break
        if uncounted := self.worker.ask(Caller.stop_counting):
            self._problems.append(f"Some code ran uncounted: {some_of(uncounted)}.")

    def _lose(self, shape: Shape, error: WorkerFailed) -> None:
        self.screened[shape] = Screened({}, 0, left_out=f"could not be finished. {error}")
        self._problems.append(f"One shape could not be finished ({shape.words}). {error}")

    def _recheck(self) -> list[list[_Candidate]]:
        """For each cause, the shapes that show it best."""

        def promise(shape: Shape) -> tuple[bool, int]:
            """In coarse grades, so that of two like shapes the plainer is shown."""
            return bool(self.screened[shape].raised), -round(math.log(max(self.screened[shape].steep.values()), 8))

        steep = sorted((shape for shape, screened in self.screened.items() if screened.steep), key=promise)
        by_line: dict[SourceLine, list[_Candidate]] = {}
        groups: list[list[_Candidate]] = []
        tries: Counter[SourceLine] = Counter()
        effort = 0
        for shape in self._each("rechecking", steep):
            screened = self.screened[shape]
            worth_a_try = [line for line in screened.steep if tries[line] < _RECHECKS_OF_A_LINE]
            if all(len(by_line.get(line, ())) >= _SHAPES_OF_A_CAUSE for line in worth_a_try):
                continue
            if effort > self.effort:
                self._problems.append("Some shapes look steep, and the search had no budget left to recheck them.")
                break
            tries.update(screened.steep.keys())
            rechecked = self.worker.ask(recheck, shape, screened)
            effort += rechecked.effort
            for cause in rechecked.causes:
                if not (group := next((by_line[line] for line in sorted(cause.lines) if line in by_line), [])):
                    groups.append(group)
                group.append(_Candidate(shape, cause))
                by_line = dict.fromkeys(cause.lines, group) | by_line
        return groups

    def _confirm(self, groups: list[list[_Candidate]]) -> None:
        for group, _ in zip(groups, self._each("timing", [group[0].shape for group in groups]), strict=True):
            for shape, cause in group[:_SHAPES_OF_A_CAUSE]:
                timed = self.timed.get(shape)
                if not (timed and timed.is_steep and exponent(timed.seconds) >= PLAINLY_LINEAR):
                    timed = self.timed[shape] = self.worker.ask(confirm_cause, shape, cause)
                if self._judge(shape, cause, timed):
                    break
                if timed.is_telling:
                    self._notes.append(
                        f"The counts of {place_of(cause.trail[-1])} curve upward, but the time was linear "
                        f"up to {shape.size_in_words(max(timed.seconds))}."
                    )
                    break

    def _screen_by_time(self, shapes: Sequence[Shape]) -> None:
        explained = {line for finding in self._found for line in finding.cause.lines}
        decided = {
            shape
            for shape, each in self.screened.items()
            if (each.left_out and not each.was_stopped) or each.is_output_bound or explained & each.steep.keys()
        }
        stopped = [shape for shape, each in self.screened.items() if each.was_stopped]  # these are the worst
        shapes = [shape for shape in dict.fromkeys([*stopped, *shapes]) if shape not in decided]
        tries = Counter({finding.place: _SHAPES_OF_A_CAUSE for finding in self._found})
        for shape in self._each("timing", shapes):
            try:
                if (trail := self.worker.ask(screen_by_time, shape)) is None:
                    continue
                place = place_of(trail[-1]) if trail else self.example.title
                if tries[place] < _SHAPES_OF_A_CAUSE:
                    timed = self.worker.ask(confirm, shape, {})
                    if self._judge(shape, GrowthCause(trail, {}), timed):
                        tries[place] = _SHAPES_OF_A_CAUSE
                    elif timed.seconds:
                        tries[place] += 1
            except WorkerFailed as error:
                self._lose(shape, error)

    def _judge(self, shape: Shape, cause: GrowthCause, timed: Timed) -> bool:
        if timed.is_steep is None:
            where = f", in {place_of(cause.trail[-1])}" if cause.trail else ""
            self._problems.append(f"One shape was stopped before its growth could be told{where} ({shape.words}).")
        elif timed.is_steep:
            sweep, test = None, ""
            if not self.example.cell:  # which no test can call
                if cause.counts:
                    sweep = self.worker.ask(sweep_as_in_test, shape, list(cause.counts), timed.raises)
                test = test_for(self.example, shape, timed.seconds, sweep, timed.raises)
            self._found.append(Finding(self.example.title, shape, cause, timed.seconds, test, sweep))
        return timed.is_steep is not False

    def _result(self, shapes: int) -> Growth:
        ran = [each for each in self.screened.values() if not each.left_out]
        left_out = Counter(each.left_out for each in self.screened.values() if each.left_out)
        notes = [f"Left out: {plural(count, 'shape')} that {why}" for why, count in left_out.most_common(3)]
        if len(ran) > len(raised := [each.raised for each in ran if each.raised]) > len(ran) / 2:
            notes.append(f"In {plural(len(raised), 'shape')} it raised an error, such as {raised[0]}")
        if shapes > len(self.screened) and not self._problems:
            notes.append(f"Timed, but not counted: {plural(shapes - len(self.screened), 'less likely shape')}.")
        if not shapes:
            self._problems.append("Nothing in the example can be grown. Pass it a collection, a text or an integer.")
        elif not self._found and not self._problems and all(each.raised for each in ran):
            first = f" The first raised {ran[0].raised}" if ran else ""
            self._problems.append(f"Every grown call raised an error or was left out.{first}")
        found = sorted(self._found, key=lambda finding: finding.urgency)
        return Growth(self.example.title, found, len(ran), self._problems, self._notes + notes)
