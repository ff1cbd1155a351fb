"""Short ways to run a test function and read its report, and the engine's invariants."""

import contextlib
import gc
import os

from hypothesis import settings

from readbudget import Runtime, measure, patterntest, run
from readbudget.reactive.engine.edges import CLEAN, ENDED, observers_of
from readbudget.reactive.engine.graph import HOLDING, Reaction
from readbudget.reactive.store.plain_calls.choosing import Chooser
from readbudget.reactive.store.plain_calls.hooks import plain_calls

SEED = int(os.environ.get("READBUDGET_SEED", "0"))
"""What a property test that draws its own random numbers adds to its seeds."""
DEPTH = 5 if SEED else 1
"""What a property test multiplies its number of examples by. `make test-seeds` has the time for more."""


def examples(number):
    """Hypothesis's settings for a test that draws this many examples in `make test`."""
    return settings(max_examples=number * DEPTH)


def report_of(fn, budgets=None, participants=None, **options):
    report = run(patterntest(participants=participants)(fn), **options)
    return report if budgets is None else report.judge(budgets)


def passing(fn, **options):
    report = report_of(fn, **options)
    assert report.passed, report
    return report


def uncounted(fn, *args):
    report = measure(fn, *args, read_budget={"total": 10**6}, libraries=False, check=False)
    names = [each.name for each in report.measurement.tests[0].intervals[0].uncounted]
    assert report.passed == (not names), report
    return names


def totals(report):
    return report.intervals["total"].tolist()


def failures(report):
    return list(zip(report.failures["interval"], report.failures["kind"], strict=True))


def rows(frame, *columns):
    return [tuple(row) for row in frame[list(columns)].values.tolist()]


@contextlib.contextmanager
def recording(**options):
    """A runtime, and the list that its records go to."""
    with Runtime(**options) as runtime:
        records = []
        runtime.subscribe(records.append)
        yield runtime, records


def hooks_kept_in():
    """Around many transactions, each of which would put hooks into the whole suite's functions and take them out."""
    return plain_calls(Chooser(), [])


def check_invariants(*readables):
    """Of everything connected to `readables`, between attempts."""
    nodes = [readable._node for readable in readables]
    seen = set(nodes)
    for node in nodes:
        assert node.waiter is None
        assert node.state != ENDED or not node.sources
        neighbours = [*node.upstream, *observers_of(node)]
        for source in node.sources:
            assert node in observers_of(source)
            if isinstance(source, Reaction) and source.state != ENDED:
                assert node.state != CLEAN or source.state == CLEAN or source.phase == HOLDING
                assert source.gates <= node.gates
            neighbours += observers_of(source)
        for neighbour in neighbours:
            if neighbour not in seen:
                seen.add(neighbour)
                nodes.append(neighbour)


def live_reactions():
    gc.collect()
    return sum(issubclass(type(item), Reaction) for item in gc.get_objects())
