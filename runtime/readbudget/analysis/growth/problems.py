"""Why a sweep's growth is unknown, and which of its runs were over budget."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from readbudget.analysis.growth.explaining import slowest_line, time_taken
from readbudget.analysis.growth.fit import shortfall
from readbudget.analysis.growth.series import Series, counted_nothing, interval_title, other_drivers, runs_by_test
from readbudget.budgets.judge import uncounted_lines, unheard_drivers
from readbudget.budgets.verdicts import Failure
from readbudget.measurement.counters import COUNTERS
from readbudget.report.report import Report
from readbudget.wording import one_line, some_of

_MOST_INTERVALS = 3


class Excess(NamedTuple):
    """One limit of one interval, which was exceeded at one size or more."""

    text: str
    expected: bool  # its test's `expect_fail` names that limit


def failed_runs(parameter: str, reports: Mapping[float, Report]) -> list[str]:
    """A message for each test that went wrong, other than by exceeding a limit. Its first line is a whole sentence."""
    failed: dict[str, dict[float, Failure]] = {}
    for size, report in reports.items():
        for failure in report.verdict.problems + [each for test in report.verdict.tests for each in test.malfunctions]:
            failed.setdefault(failure.test, {}).setdefault(size, failure)
    functions = {test.title for report in reports.values() for test in report.verdict.tests if test.is_call}
    messages = []
    for test, failures in failed.items():
        first = next(iter(failures.values()))
        place = f", in {first.place}" if first.interval and test not in functions else ""
        messages.append(
            f"{one_line(test) or 'The run'} failed at {_at(parameter, list(failures))}{place}, "
            f"so its growth is unknown.\n{first.message}"
        )
    return messages


def too_few_sizes(reports: Mapping[float, Report]) -> list[str]:
    lacking = shortfall([size for size in reports if size > 0])
    return [f"Too few sizes: {lacking}."] if lacking else []


def blind_spots(reports: Mapping[float, Report], series: Sequence[Series]) -> Iterator[str]:
    """Why the growth of these series is unknown, where their tests ran well and at enough sizes."""
    if too_few_sizes(reports) or any(report.verdict.problems for report in reports.values()):
        return
    for title, runs in runs_by_test(reports).items():
        unknown = [each for each in series if each.test == title and each.fit is None]
        if not unknown or any(run.malfunctions for run in runs.values()):
            continue
        if uncounted := [function for run in runs.values() for function in run.uncounted]:
            named = uncounted_lines(uncounted)
            yield f"Some code of {one_line(title)} ran uncounted, so its growth is unknown.\n{named}"
        elif drivers := other_drivers(runs.values(), [unknown[0].counter]):
            yield f"The growth of the queries of {one_line(title)} is unknown. {unheard_drivers(drivers)}"
        elif unknown[0].counter == "queries" and counted_nothing(runs.values(), ["queries"]):
            yield (
                f"No query was counted in {one_line(title)} at any size, so its growth is unknown.\n"
                'If it should make none, use `measure` with read_budget={"queries": 0}.'
            )
        elif counted_nothing(runs.values(), COUNTERS):
            yield (
                f"Nothing was counted in {one_line(title)} at any size, so its growth is unknown.\n"
                "Check that it reads its data, and that any library which does so is looked into: see libraries=."
            )
        else:
            # An interval's time is that of all its participants, so it is told of once.
            yield from list(dict.fromkeys(map(_why_unknown, unknown)))[:_MOST_INTERVALS]


def _why_unknown(series: Series) -> str:
    if not series.uncounted_work:
        return f"{series.title(with_test=True)} was not measured at every size, so its growth is unknown."
    title = series._replace(participant="").title(with_test=True)
    return (
        f"In {title}, CPU time grows much faster than the count{slowest_line(series)}, "
        f"so its growth is unknown.\n{time_taken(series)} The work is where nothing is counted, "
        "such as inside a C function, a database or a library that is not looked into."
    )


def excesses(parameter: str, reports: Mapping[float, Report]) -> list[Excess]:
    found = []
    runs = runs_by_test(reports)
    for title, its_runs in runs.items():
        over: dict[tuple[str, str, str], dict[float, Failure]] = {}
        for size, run in its_runs.items():
            for interval in run.intervals:
                for failure in interval.failures:
                    if failure.over_budget:
                        over.setdefault((interval.title, failure.participant, failure.kind), {})[size] = failure
        for (name, who, kind), failures in over.items():
            place = interval_title(title if len(runs) > 1 else "", name, who)
            first, *others = failures
            text = f"{place} is over budget at {parameter}={first}: {failures[first].message}"
            text += f", and also at {_at(parameter, others)}." if others else "."
            found.append(Excess(text, kind in its_runs[first].run.expect_fail))
    return found


def unmet_expectations(reports: Mapping[float, Report]) -> Iterator[str]:
    for title, runs in runs_by_test(reports).items():
        exceeded = {failure.kind for run in runs.values() for failure in run.failures}
        if unmet := [kind for kind in runs[max(runs)].run.expect_fail if kind not in exceeded]:
            yield f"{one_line(title)} was expected to exceed {' and '.join(unmet)}, but did so at no size."


def _at(parameter: str, sizes: Sequence[float]) -> str:
    return f"{parameter}={some_of(list(map(str, sizes)))}"
