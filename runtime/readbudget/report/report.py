"""A report is measurements plus the declarations that they are judged by. All else is derived, on first use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

from readbudget.budgets.costs import RunCosts, costs_of
from readbudget.budgets.declare import CallBudget, Declaration, parse_declaration
from readbudget.budgets.judge import Part, judge
from readbudget.budgets.verdicts import TestVerdict, Verdict, named
from readbudget.errors import UsageError
from readbudget.measurement.model import LIMIT_NAMES, Measurement, TestRun
from readbudget.wording import Printable

if TYPE_CHECKING:
    from pandas import DataFrame

    from readbudget.budgets.suggest import Suggestion


class BudgetExceeded(AssertionError):
    """An `AssertionError` for a report that did not pass. Its message says why, and `.report` is the report."""

    def __init__(self, report: Report) -> None:
        super().__init__(str(report))
        self.report = report

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.report,)


class Report(Printable):
    """What a run measured, and whether that kept within its budgets. `print(report)` explains the verdict."""

    parts: tuple[Part, ...]
    """A measurement and its declaration for each module."""

    value: Any
    """What the function given to `measure` returned. It is not saved with the report."""

    def __init__(self, measurement: Measurement, declaration: Declaration | None, value: object = None) -> None:
        self.parts = (Part(measurement, declaration),)
        self.value = value

    @classmethod
    def _of(cls, parts: Iterable[Part], value: object = None) -> Report:
        report = cls.__new__(cls)
        report.parts, report.value = tuple(parts), value
        return report

    @classmethod
    def merge(cls, reports: Iterable[Report]) -> Report:
        """Join several reports into one. Each part is still judged by its own budgets."""
        return cls._of(part for report in reports for part in report.parts)

    def __getstate__(self) -> dict[str, object]:
        return {"parts": self.parts, "value": self.value}

    @cached_property
    def _costs(self) -> list[list[RunCosts]]:
        return [list(map(costs_of, part.measurement.tests)) for part in self.parts]

    @cached_property
    def verdict(self) -> Verdict:
        """The verdict on each test and interval, as plain records."""
        return judge(self.parts, self._costs)

    @property
    def passed(self) -> bool:
        """Whether every test passed and kept within its limits. `bool(report)` is the same."""
        return self.verdict.passed

    def __bool__(self) -> bool:
        return self.passed

    def check(self) -> None:
        """Raise `BudgetExceeded` unless the report passed."""
        __tracebackhide__ = True
        if not self.passed:
            raise BudgetExceeded(self)

    def judge(self, budgets: Mapping[str, object] | Declaration) -> Report:
        """Judge the same counts by other budgets, without running anything again.

        `budgets` is a dict, written as `read_budgets` is. A step that has its own `read_budget=` keeps it.
        """
        new = parse_declaration(budgets)
        parts = [Part(each, old.restated(new) if isinstance(old, CallBudget) else new) for each, old in self.parts]
        return self._with_same_counts(parts)

    def expecting_excess(self) -> Report:
        """The report as a bare `--expect-fail` shows it: a test that only exceeded limits was expected to."""
        return self._with_same_counts(
            Part(replace(module.measurement, tests=list(map(_expecting_excess, module.tests))), module.declaration)
            for module in self.verdict.modules
        )

    def _with_same_counts(self, parts: Iterable[Part]) -> Report:
        report = self._of(parts, self.value)
        report._costs = self._costs
        return report

    def suggest(self, headroom: float = 0.1) -> Suggestion:
        """Work out budgets that this run passes. Each limit is its count plus `headroom`, where 0.1 is 10%.

        The result's `source` is ready to paste: `read_budgets` for a pattern test, and `read_budget=` for `measure`.
        """
        from readbudget.budgets.suggest import suggest

        return suggest(self.verdict, headroom)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the report as JSON. The file is replaced whole or not at all."""
        from readbudget.report.saved import encode, write

        write(path, encode(self.verdict))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Report:
        """Read a report written by `save`, `--json` or `--readbudget-json`."""
        from readbudget.report.saved import decode, read

        return cls._of(decode(read(path), path))

    def text(self, verbose: bool = False, colour: bool = False) -> str:
        """What `print(report)` shows. `verbose` leaves nothing out, and `colour` adds a terminal's colours."""
        from readbudget.report.diagnostic import diagnose
        from readbudget.report.text import diagnostic_text

        return diagnostic_text(diagnose(self.verdict, verbose), colour)

    def __repr__(self) -> str:
        from readbudget.report.diagnostic import summary_line

        return f"<Report {summary_line(self.verdict)}>"

    def _frame(self, name: str) -> DataFrame:
        from readbudget.report import frames

        frame: DataFrame = getattr(frames, name)(self.verdict)
        return frame

    @cached_property
    def attempts(self) -> DataFrame:
        """A pandas frame with a row for each attempt, in the order in which they started."""
        return self._private_attempts.copy(deep=False)

    @cached_property
    def intervals(self) -> DataFrame:
        """A pandas frame with a row for each interval of each participant, with its limits and status."""
        return self._frame("intervals")

    @cached_property
    def actions(self) -> DataFrame:
        """A pandas frame with a row for each action in each interval, which sums up its runs."""
        return self._frame("actions")

    @cached_property
    def failures(self) -> DataFrame:
        """A pandas frame with a row for each failure."""
        return self._frame("failures")

    @cached_property
    def lines(self) -> DataFrame:
        """A pandas frame with a row for each source line that was charged. A pattern test needs `lines=True`."""
        return self._frame("lines")

    @cached_property
    def frames(self) -> dict[str, DataFrame]:
        """A dict from the name of each interval to the frame of its attempts."""
        from readbudget.report.frames import attempts_by_interval

        return attempts_by_interval(self.verdict, self._private_attempts)

    @cached_property
    def _private_attempts(self) -> DataFrame:
        # Selections go by position, so they cannot use `attempts`, which its holder may have changed.
        return self._frame("attempts")

    def __getitem__(self, name: str) -> DataFrame:
        """`report["step 1"]` is the frame of one interval's attempts. A label gives those of all its steps."""
        from readbudget.report.frames import attempts_where

        wanted = named(name, [each for test in self.verdict.tests for each in test.intervals], KeyError)
        return attempts_where(self.verdict, self._private_attempts, wanted)

    __iter__ = None  # without this, Python would iterate by calling `report[0]`

    def _only_part(self) -> Part:
        if len(self.parts) != 1:
            raise UsageError(f"This report holds {len(self.parts)} modules. Pick one from its `parts`.")
        return self.parts[0]

    @property
    def measurement(self) -> Measurement:
        """The measurement of a report on one module."""
        return self._only_part().measurement

    @property
    def declaration(self) -> Declaration | None:
        """The declaration of a report on one module."""
        return self._only_part().declaration


def _expecting_excess(test: TestVerdict) -> TestRun:
    if test.passed or not all(each.over_budget for each in test.failures):
        return test.run
    exceeded = {each.kind for each in test.failures}
    return replace(test.run, expect_fail=tuple(name for name in LIMIT_NAMES if name in exceeded))
