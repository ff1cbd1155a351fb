"""What a report says, as data. The text and the HTML lay out these same parts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from readbudget.budgets.declare import CallBudget, limits_dict
from readbudget.budgets.judge import uncounted_lines
from readbudget.budgets.literals import literal_source
from readbudget.budgets.verdicts import Failure, TestVerdict, Verdict
from readbudget.measurement.counters import COUNTERS, Counts
from readbudget.report.listing import SourceListing, listings_of, telling_counters
from readbudget.report.paragraphs import PROBLEM_NAMES, paragraphs_of
from readbudget.report.rows import IntervalRow, table_of
from readbudget.report.why import Paragraph
from readbudget.wording import counted, one_line, plural, some_of


class TestDiagnostic(NamedTuple):
    test: TestVerdict
    word: str  # "PASSED", "FAILED" or "EXPECTED FAILURE"
    headline: str  # "cart: 1 of 4 limits exceeded"
    rows: list[IntervalRow]  # none if the test was not measured
    footnotes: list[str]  # what the table left out
    paragraphs: list[Paragraph]
    listings: list[SourceListing]
    notes: list[str]


class Banner(NamedTuple):
    """A verdict that is not one test's. It reads `FAILED shop.py: error`, or `PASSED: 2 of 2 tests passed`."""

    word: str
    path: str  # empty unless it tells one module from others
    text: str
    detail: str = ""  # preformatted


class Diagnostic(NamedTuple):
    problems: list[Banner]  # the failures of whole modules
    tests: list[TestDiagnostic]
    notes: list[str]
    summary: Banner | None  # None when a single headline says it all


def diagnose(verdict: Verdict, verbose: bool = False) -> Diagnostic:
    """With `verbose`, nothing is left out."""
    located = [(module.measurement.path, problem) for module in verdict.modules for problem in module.problems]
    problems = [
        Banner("FAILED", one_line(path) if len(verdict.modules) > 1 else "", PROBLEM_NAMES[each.kind], each.message)
        for path, each in located or [("", problem) for problem in verdict.problems]
    ]
    tests = [diagnose_test(test, verbose) for test in verdict.tests]
    notes = list(dict.fromkeys(note for module in verdict.modules for note in module.measurement.notes))
    summary = Banner(verdict_word(verdict.passed), "", _tally(verdict))
    return Diagnostic(problems, tests, notes, summary if tests and len(tests + problems) > 1 else None)


def diagnose_test(test: TestVerdict, verbose: bool = False) -> TestDiagnostic:
    rows, footnotes = table_of(test, verbose)
    paragraphs, unexplained = paragraphs_of(test, verbose)
    notes = [f"{plural(unexplained, 'more failure')} not shown: see report.failures, or use -v."] if unexplained else []
    notes += _blind_spots(test, verbose)
    listings = listings_of(test, verbose)
    return TestDiagnostic(test, word_of(test), headline(test), rows, footnotes, paragraphs, listings, notes)


def _blind_spots(test: TestVerdict, verbose: bool) -> Iterator[str]:
    """Notes on the work that the counts leave out."""
    run = test.run
    if actions := [run.actions[index] for index in dict.fromkeys(run.undemanded)]:
        names = [one_line(action.name) + (f" ({action.source})" if action.source else "") for action in actions]
        yield f"Never demanded, so no budget covers: {some_of(names, verbose)}."
    if run.unmounted:
        names = list(map(one_line, run.unmounted))
        yield f"Never mounted, so no budget covers: {some_of(names, verbose)}. Pass it to mount()."
    named = {each for interval in test.intervals for each in interval.interval.uncounted if interval.enforced}
    if others := [each for each in test.uncounted if each not in named]:  # a failure names the rest
        yield f"This code ran uncounted, and would fail any budget:\n{uncounted_lines(others)}"
    if underway := sorted({one_line(name) for each in run.intervals for name in each.underway}):
        yield (
            f"Another thread was already running {some_of(underway, verbose)}. "
            "Any work on such a function's own lines is not counted, though the functions that it calls are."
        )
    libraries = sorted({one_line(name) for each in run.intervals for name in each.priced_libraries})
    if libraries and {failure.kind for failure in test.failures} != {"queries"}:  # no query is ever missed
        in_cell = isinstance(test.declaration, CallBudget) and test.declaration.entrance == "cell"
        listed = f"libraries=[{literal_source(libraries[0] if len(libraries) == 1 else 'NAME')}]"
        option = "--libraries" if in_cell else f"libraries=True, or a list such as {listed}"
        yield (
            f"Priced by the call, and not looked into: {', '.join(libraries)}. "
            f"To count the reads inside a library, give {option}."
        )


def word_of(test: TestVerdict) -> str:
    return "EXPECTED FAILURE" if test.failed_as_expected else verdict_word(test.passed)


def verdict_word(passed: bool) -> str:
    return "PASSED" if passed else "FAILED"


def summary_line(verdict: Verdict) -> str:
    """A whole report in one line."""
    if len(tests := verdict.tests) == 1 and not verdict.problems:
        return f"{word_of(tests[0])} {headline(tests[0])}"
    return f"{verdict_word(verdict.passed)}: {_tally(verdict)}"


def _tally(verdict: Verdict) -> str:
    clauses = _count_problems(verdict.problems)
    if tests := verdict.tests:
        passed = f"{sum(test.passed for test in tests):,} of {plural(len(tests), 'test')} passed"
        if expected := sum(test.failed_as_expected for test in tests):
            passed += f" ({expected:,} by failing as expected)"
        clauses += [passed, f"{plural(sum(test.enforced for test in tests), 'limit')} enforced"]
    return ", ".join(clauses)


def why_failed(verdict: Verdict, expect_any: bool = False) -> str:
    """Why a run fails, in one line, or nothing. With `expect_any`, it must exceed a limit and fail in no other way."""
    if verdict.passed:
        return "FAILED: --expect-fail was given, but every test passed." if expect_any else ""
    if not expect_any:
        return summary_line(verdict)
    return "" if verdict.only_over_budget else f"{summary_line(verdict)}. --expect-fail accepts only exceeded limits."


def headline(test: TestVerdict) -> str:
    """What follows PASSED or FAILED: `cart: 1 of 4 limits exceeded`."""
    enforced, expected = test.enforced, " and ".join(test.run.expect_fail)
    if test.exceeded and test.is_call:
        limits = ", ".join(failure.message for failure in test.failures if failure.over_budget)
    elif test.exceeded:
        limits = f"{test.exceeded:,} of {plural(enforced, 'limit')} exceeded"
    elif enforced:
        limits = f"{plural(enforced, 'limit')} enforced"
    else:
        limits = "0 limits enforced" if test.declared else "no budgets declared"
        limits += ": measured only" if test.run.accounting else ": not measured"
    if test.is_call and test.run.accounting:
        limits = ", ".join([*_counts_of_call(test), limits])
    if expected:
        limits += f", as expected ({expected})" if test.passed else f", but exactly {expected} was expected to fail"
    return f"{one_line(test.title)}: {', '.join([*_count_problems(test.malfunctions), limits])}"


def _counts_of_call(test: TestVerdict) -> list[str]:
    """Those that say something, and that no failure has stated."""
    counts = Counts(*map(sum, zip(*(share.costs.counts for share in test.shares), strict=True)))
    worth = {*telling_counters(counts), *(name for share in test.shares for name in limits_dict(share.limits))}
    worth -= {"accesses" if failure.kind == "total" else failure.kind for failure in test.failures}
    return [counted(counts.of(counter), counter) for counter in COUNTERS if counter in worth]


def _count_problems(problems: Sequence[Failure]) -> list[str]:
    return [plural(count, PROBLEM_NAMES[kind]) for kind, count in Counter(each.kind for each in problems).items()]
