"""A sweep of pattern tests whose size is the number of new rows in each of their collections."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import product

from readbudget.analysis.growth.series import work_in
from readbudget.analysis.growth.sweep import Sweep
from readbudget.errors import UsageError
from readbudget.growing.item_shapes import fresh_rows
from readbudget.growing.patterns.asserting import UnjudgedAsserts
from readbudget.growing.patterns.collections import RowMaker, mixed, repeated, with_the_same_words
from readbudget.growing.patterns.running import PatternRun, Rehearsal
from readbudget.growing.worker import Worker, WorkerFailed
from readbudget.harness.driving.driver import TAKE_OVER
from readbudget.harness.driving.plain_work import Swept
from readbudget.harness.driving.recording import Recorder
from readbudget.harness.loading.suite import Suite
from readbudget.harness.options import Options
from readbudget.harness.running import run_suite
from readbudget.harness.sweeping.runs import run_sweep
from readbudget.harness.sweeping.targets import Tests
from readbudget.interpreter.confining import refusals
from readbudget.interpreter.rewriting.session import rewriting
from readbudget.measurement.actions import user_code
from readbudget.measurement.model import Problem
from readbudget.measurement.progress import Progress, unwatched
from readbudget.plain.scope import Libraries
from readbudget.report.report import Report
from readbudget.wording import one_line

_SIZES = (1, 2, 4, 8)  # times the smallest
_LEAST, _LEAST_IF_CHEAP = 16, 128
_CHEAP = 100_000  # accesses in a step
_LOWER_BOUND = "This is a lower bound: other data may cost more. Assertions were not judged."


def grow_tests(suite: Suite, options: Options, libraries: Libraries = True) -> Sweep:
    if options.allow_network:
        raise UsageError("A grown test may not reach the network. Drop --allow-network, and mock what it fetches.")
    activity = "the tests as they are written"
    options.watch(lambda: Progress(activity))
    options = replace(options, accounting=True, watch=unwatched)
    with Worker() as worker:
        worker.keep(GrownTests, suite, "n", libraries)
        try:
            sizes = worker.ask(GrownTests.prepare, options)
            activity = f"the tests with {sizes[0]:,} to {sizes[-1]:,} new rows"
            return worker.ask(GrownTests.sweep, sizes, options)
        except WorkerFailed as error:
            raise UsageError(f"There is no verdict, since running {activity} broke off. {error}") from None


@dataclass(frozen=True)
class GrownTests(Tests):
    """It lives in the worker. Its dicts go by the titles of the tests."""

    rehearsals: dict[str, Rehearsal] = field(default_factory=lambda: defaultdict(Rehearsal))
    makers: dict[str, RowMaker] = field(default_factory=dict)
    lasting: ExitStack = field(default_factory=ExitStack)  # until the worker ends

    def prepare(self, options: Options) -> list[float]:
        """Rehearse the tests, choose how to make their rows, and return the sizes."""
        files = frozenset(code.co_filename for test in self.suite.tests if (code := user_code(test.function)))
        self.lasting.enter_context(rewriting(UnjudgedAsserts(), files.__contains__))
        self.count(0, options)
        self._choose_makers(options)
        least = _LEAST
        while any(least < each.collections.largest for each in self.rehearsals.values()):
            least *= 2  # or the new rows would be lost among the old
        while least < _LEAST_IF_CHEAP:
            tests = self.count(least * _SIZES[-1], options).verdict.tests
            if any(work_in(interval) > _CHEAP for test in tests for interval in test.run.intervals):
                break
            least *= 2
        return [least * each for each in _SIZES]

    def _choose_makers(self, options: Options) -> None:
        """For each test, the first whose rows it accepts. A list inside a row may have to keep its length."""
        waiting, trying = set(self.rehearsals), self
        for inside, maker in product((True, False), (mixed, with_the_same_words, fresh_rows, repeated)):
            for title in waiting:
                self.makers[title], self.rehearsals[title].collections.grows_inside_rows = maker, inside
            failed = [test for test in trying.count(2 * _LEAST, options).verdict.tests if test.malfunctions]
            if not (waiting := waiting & {test.title for test in failed}):
                break
            names = {test.run.name for test in failed}
            trying = replace(self, suite=replace(self.suite, tests=[it for it in self.suite.tests if it.name in names]))

    def sweep(self, sizes: list[float], options: Options) -> Sweep:
        return run_sweep(self, self.parameter, sizes, options, None)

    def _run(self, size: float, options: Options, swept: Swept) -> Report:
        runs: dict[str, PatternRun] = {}

        def take_over(recorder: Recorder) -> PatternRun:
            title = recorder.test.title
            runs[title] = PatternRun(recorder, self.rehearsals[title], int(size), self.makers.get(title, fresh_rows))
            return runs[title]

        refusals.clear()
        TAKE_OVER.set(take_over)
        measurement = run_suite(self.suite, options, swept).measurement
        for title, run in runs.items():
            run.finish()
            measurement.notes += _what_grew(one_line(title), run, self.rehearsals[title])
        measurement.notes += [_LOWER_BOUND] if any(run.grown for run in runs.values()) else []
        measurement.problems += [Problem("error", f"A grown test may not make the call {it}.") for it in refusals[:1]]
        return Report(measurement, self.suite.declaration)


def _what_grew(test: str, run: PatternRun, rehearsal: Rehearsal) -> list[str]:
    labels_of = rehearsal.collections.labels_of
    grown, left = labels_of(run.grown), labels_of(rehearsal.collections.other_than(run.grown))
    lost = [f"In {test}, {labels_of([path])} had lost its new rows before {step}." for path, step in run.lost.items()]
    notes = [f"Grown in {test}, by n new rows: {grown}.", *lost] if grown else []
    return [*notes, f"Not grown in {test}: {left}."] if left else notes
