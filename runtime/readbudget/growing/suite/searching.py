"""Growing the recorded calls, on every core and within a time budget, and saying what came of it."""

import os
import textwrap
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait

from readbudget.growing.calls import REFUSED
from readbudget.growing.findings import Finding, Growth
from readbudget.growing.funnel import Search
from readbudget.growing.shapes import shapes_of
from readbudget.growing.suite.recipes import example_from
from readbudget.growing.suite.recording import Recorded, Recording
from readbudget.growing.worker import Worker
from readbudget.measurement.tracebacks import describe_error
from readbudget.wording import MORE_WITH_V, first_few, one_line, plural

_EFFORT = 2_000_000  # for one example. It is less than `grow` spends, so that more get a turn
_LONGEST = 30.0  # seconds for one example, unless the budget is large
_OVERHEAD = 500  # what any example costs to grow, as if it made so many more calls
_MOST_NAMED = 8


def in_order(recording: Recording) -> list[Recorded]:
    """First those that reach the most new functions for their cost. Then each function's other calls take turns."""
    waiting = [(turn, each) for calls in recording.calls.values() for turn, each in enumerate(calls)]
    waiting.sort(key=lambda pair: (pair[0], pair[1].title))
    calls, ordered, seen = [each for _, each in waiting], [], set[tuple[str, int]]()
    while (
        calls and not (best := max(calls, key=lambda each: len(each.ran - seen) / (each.cost + _OVERHEAD))).ran <= seen
    ):
        ordered.append(best)
        seen |= best.ran
        calls = [each for each in calls if each is not best]
    return ordered + calls


class SuiteSearch:
    def __init__(self, recording: Recording, seconds: float) -> None:
        self._recording, self._seconds = recording, seconds
        self.calls = in_order(recording)
        self.results: dict[int, Growth | None] = {}  # by place in `calls`; None if it has nothing to grow
        self._cut_short: list[tuple[Finding, str]] = []  # with the test that gave the example

    def run(self) -> None:
        """An interrupt leaves the results so far."""
        self._is_over = False
        self._waiting = enumerate(self.calls)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        workers = [Worker() for _ in range(cores)]
        with ThreadPoolExecutor(cores) as threads:
            try:
                serving = [threads.submit(self._serve, worker) for worker in workers]
                wait(serving, self._seconds)
            finally:
                self._is_over = True
                for worker in workers:
                    worker.kill()
        for each in serving:
            each.result()

    def _serve(self, worker: Worker) -> None:
        with worker:
            for at, recorded in self._waiting:
                result = self._search(recorded, worker)
                if self._is_over:  # the worker was killed, which is no fault of the example's
                    self._cut_short += [(each, recorded.test) for each in (() if result is None else result.found)]
                    return
                self.results[at] = result

    def _search(self, recorded: Recorded, worker: Worker) -> Growth | None:
        try:
            example = example_from(recorded.title, recorded.call)
            seconds = max(_LONGEST, self._seconds / 4)
            return Search(example, worker, effort=_EFFORT, seconds=seconds).run() if shapes_of(example) else None
        except Exception as error:  # copies of the user's objects are rebuilt and read here
            return Growth(
                recorded.title,
                problems=[f"A copy of its arguments raised {describe_error(error.with_traceback(None))}"],
            )

    def lines(self, verbose: bool) -> Iterator[str]:
        results = [(self.calls[at], each) for at, each in sorted(self.results.items()) if each is not None]
        steep = [(finding, call.test) for call, each in results for finding in each.found] + self._cut_short
        found = _distinct(pair for pair in steep if pair[0].shows_in_time)
        for finding, test in found:
            yield from (finding.text(), f"  From a call in {test}. This test fails until it is fixed:", "")
            yield textwrap.indent(finding.test, "    ")
        reached = {self.calls[at].title for at in self.results}
        grown = {call.title for call, each in results if each.shapes}
        undecided = {call.title: each.problems[0] for call, each in results if each.problems}
        shown = {finding.place for finding, _ in found}
        hidden = "Its counts are steep, but that did not yet show in its time."
        faint = {finding.place for finding, _ in steep if not finding.shows_in_time}
        undecided |= dict.fromkeys(faint - shown, hidden)
        refused = {call.title: note for call, each in results for note in each.notes if REFUSED in note}
        yield from _listed("Could not be copied", self._recording.uncopied, verbose)
        yield from _listed("No verdict", undecided, verbose)
        yield from _listed("Refused", refused, verbose)
        if late := len(self.calls) - len(self.results):
            yield f"No time for {plural(late, 'call')} in {self._seconds:g} s. Raise --readbudget-grow-seconds."
            yield from _listed("Not reached", {it.title: "" for it in self.calls if it.title not in reached}, verbose)
        if not self.calls and not self._recording.uncopied:
            yield "The tests called no function of yours that is outside the test files."
        if not grown and not found:
            yield "No call of the project could be grown, so nothing is known of its growth."
            return
        shapes = plural(sum(each.shapes for _, each in results), "shape")
        what = plural(len(found), "finding") if found else "Nothing found"
        yield f"{what} in {shapes}, from calls of {plural(len(grown), 'function')}."


def _distinct(found: Iterable[tuple[Finding, str]]) -> list[tuple[Finding, str]]:
    """Many calls lead to one line, and one input can show many lines. The worst stands for the rest."""
    kept, places, tests = [], set(), set()
    for finding, origin in sorted(found, key=lambda pair: pair[0].urgency):
        if finding.place not in places and finding.test not in tests:
            kept.append((finding, origin))
        places.add(finding.place)
        tests.add(finding.test)
    return kept


def _listed(heading: str, reasons: dict[str, str], verbose: bool) -> Iterator[str]:
    lines = [one_line(f"{title}: {why.splitlines()[0]}" if why else title) for title, why in sorted(reasons.items())]
    if lines:
        yield f"{heading}: {plural(len(lines), 'function')}"
    yield from (f"  {line}" for line in first_few(lines, _MOST_NAMED, MORE_WITH_V, verbose))
