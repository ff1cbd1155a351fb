"""Why a test fails although it kept within its limits, in words."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from readbudget.budgets.judge import uncounted_lines
from readbudget.budgets.verdicts import TestVerdict
from readbudget.measurement.counters import CounterName
from readbudget.measurement.grouping import summed
from readbudget.pytest.baseline import PYTHON
from readbudget.pytest.changes import CostChange, counts_of
from readbudget.report.listing import listing_of
from readbudget.report.report import Report
from readbudget.report.text import listing_text

WHERE_IS_THE_CODE = (
    "A test's own lines and its fixtures are free, and installed packages are not looked into. "
    "If the code under test is installed, name its package with --readbudget-libraries."
)
_IF_MEANT = "If that is meant, run again with --readbudget-update."
_FIRST_USE = (
    "If the code has not changed, this test may now be the first to open a connection or to fill a cache, as it can be "
    "under -k or in another order.\nHave a fixture do that first, or empty the cache before each test."
)


class Ground(NamedTuple):
    """Failures with equal causes are explained once."""

    said: str  # of each later one, and followed by "as" and the first
    detail: object = None


class Objection(NamedTuple):
    headline: str
    explanation: str = ""
    cause: Ground | None = None


NOTHING_COUNTED = Objection(
    "nothing was counted, so its budget guards nothing",
    "The test's own lines and its fixtures are free, and installed packages are not looked into.\n"
    "Have it call the code in question, or name that code's package in the marker's libraries=[...].",
)


def objection_to(change: CostChange, reports: Sequence[Report], python: str, diff: str, verbose: bool) -> Objection:
    """For a change that fails. `python` wrote the baseline, and `diff` is the command that explains a rise."""
    moves = "; ".join(change.sentences())
    tests = [(test, report) for report in reports for test in report.verdict.tests]
    if change.lost_sight:
        functions = uncounted_lines(dict.fromkeys(each for test, _ in tests for each in test.uncounted))
        return Objection(
            "; ".join(filter(None, ["it is now only partly counted", moves])),
            f"This code ran uncounted:\n{functions}\n\n{_IF_MEANT}",
            Ground("It runs the same uncounted code", functions),
        )
    if not change.risen:
        return Objection(
            f"nothing was counted; {moves}", f"{WHERE_IS_THE_CODE}\n{_IF_MEANT}", Ground("It has the same fault")
        )
    counter = "queries" if "queries" in change.risen else change.risen[0]
    test, report = max(tests, key=lambda pair: counts_of([pair[0]]).of(counter))
    costs = listing_text(listing_of(test, verbose, counter, traced=True)) if test.is_call else report.text(verbose)
    advice = "\n".join([_IF_MEANT, *_other_reasons(change, test, python)])
    return Objection(moves, f"{costs}\n\n{advice}\n\nTo see which lines grew:\n{diff}", _cause(test, counter))


def _cause(test: TestVerdict, counter: CounterName) -> Ground | None:
    lines = (line for each in test.shares for line in each.share.lines)
    costs = summed(((counter, line.file, line.line, line.text), line.of(counter)) for line in lines)
    return Ground("It has the same costliest line", costs.most_common(1)[0][0]) if costs and test.is_call else None


def _other_reasons(change: CostChange, test: TestVerdict, python: str) -> Iterator[str]:
    # A first use sends a few statements once each. A rise beyond that comes from repeating one.
    statements = sum(len(each.share.statements) for each in test.shares)
    if "queries" in change.risen and change.after.counts.queries - change.before.counts.queries <= statements:
        yield _FIRST_USE
    if python not in ("", PYTHON):
        yield f"The baseline was written on Python {python}, and this is {PYTHON}. That can move a count."
    if os.environ.get("PYTHONHASHSEED", "") in ("", "random"):
        yield "If the count varies from run to run, set PYTHONHASHSEED=0, both to write the baseline and to check it."
