"""What a change did to the costs: two reports, side by side."""

from __future__ import annotations

from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

from readbudget.analysis.compare.matching import IntervalChange, Loosening, match_tests
from readbudget.analysis.compare.overview import Overview, obstacles, overview
from readbudget.analysis.compare.text import comparison_markdown, comparison_text
from readbudget.budgets.tolerance import Tolerance
from readbudget.errors import UsageError
from readbudget.report.report import Report
from readbudget.wording import Printable

if TYPE_CHECKING:
    from pandas import DataFrame


def compare(
    before: Report | str | PathLike[str],
    after: Report | str | PathLike[str],
    *,
    tolerance: Tolerance | str | int = 0,
) -> Comparison:
    """Show what changed between two runs. Each is a report, or the path of a saved one.

    Every change is shown, but only a rise beyond `tolerance` makes the result `increased`. With `"5%,20"`, a rise must
    exceed both 5% and 20 accesses. By default no rise is allowed.
    """
    return Comparison(_report(before, "before"), _report(after, "after"), tolerance)


def _report(given: object, role: str) -> Report:
    if isinstance(given, Report):
        return given
    if isinstance(given, str | PathLike):
        return Report.load(given)
    raise UsageError(f"{role} must be a Report or the path of a saved one, not {type(given).__name__}.")


class Comparison(Printable):
    """Two reports, with their tests and steps paired up. `print(comparison)` shows what changed."""

    def __init__(self, before: Report, after: Report, tolerance: Tolerance | str | int = 0) -> None:
        self.before, self.after, self.tolerance = before, after, Tolerance.parse(tolerance)
        self.tests = match_tests(before.verdict, after.verdict)
        self.changes: list[IntervalChange] = [change for test in self.tests for change in test.intervals]
        self.loosened: list[Loosening] = [each for test in self.tests for each in test.loosened]
        """The limits that were raised or dropped. Each has `test`, `interval`, `limit`, `before` and `after`."""

    @property
    def increased(self) -> bool:
        """Whether a count rose beyond the tolerance, or a failed or unmeasured run could be hiding such a rise."""
        rose = any(each.rose(self.tolerance) for each in self.changes)
        return rose or bool(obstacles(self.tests, self.after.verdict))

    def overview(self, verbose: bool = False) -> Overview:
        """What a display shows. With `verbose`, no change is left out."""
        return overview(self.tests, self.after.verdict, self.tolerance, verbose)

    def text(self, verbose: bool = False) -> str:
        """What `print(comparison)` shows. With `verbose`, no change is left out."""
        return comparison_text(self.overview(verbose))

    def markdown(self, verbose: bool = False) -> str:
        """The comparison as Markdown, for a comment on a pull request."""
        return comparison_markdown(self.overview(verbose))

    def __repr__(self) -> str:
        return f"<Comparison {self.overview().headline}>"

    @cached_property
    def intervals(self) -> DataFrame:
        """A pandas frame with a row for each interval of each participant, in either run."""
        from readbudget.report.frames import typed_frame

        rows = [
            (
                *(each.test, each.participant, each.interval, each.label, each.change, each.reason, each.difference),
                *(costs.total if costs else None for costs in each.costs),
                *(costs.max_run if costs else None for costs in each.costs),
                *(side.interval.limits.total if side else None for side in (each.before, each.after)),
                *(side.interval.limits.per_run if side else None for side in (each.before, each.after)),
                *(costs.most_runs if costs else None for costs in each.costs),
                *(side.interval.limits.runs if side else None for side in (each.before, each.after)),
                each.change == "increased" and not each.rose(self.tolerance),
                *(costs.calls if costs and costs.is_plain else None for costs in each.costs),
                *(costs.queries if costs and costs.is_plain else None for costs in each.costs),
            )
            for each in self.changes
        ]
        counts = _paired("total", "max_run", "total_limit", "per_run_limit", "most_runs", "runs_limit")
        counts |= {"tolerated": "bool"} | _paired("calls", "queries")
        return typed_frame(rows, {"label": "str", "change": "str", "reason": "str", "difference": "Int64"} | counts)

    @cached_property
    def actions(self) -> DataFrame:
        """A pandas frame with a row for each action in each interval. One that did not run there counts 0."""
        from readbudget.report.frames import typed_frame

        rows = [
            (
                *(each.test, each.participant, each.interval, part.action.name, part.action.source, part.action.kind),
                None if each.difference is None else part.difference,
                *(
                    None if costs is None else getattr(side, count, 0)
                    for count in ("accesses", "runs", "max_run")
                    for costs, side in zip(each.costs, (part.before, part.after), strict=True)
                ),
            )
            for each in self.changes
            for part in each.actions()
        ]
        counts = _paired("accesses", "runs", "max_run")
        return typed_frame(rows, {"action": "str", "source": "str", "kind": "str", "difference": "Int64"} | counts)


def _paired(*names: str) -> dict[str, str]:
    return {f"{name}_{side}": "Int64" for name in names for side in ("before", "after")}
