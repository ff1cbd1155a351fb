"""The hooks of the process that started pytest: gather what each test measured, to sum up and save.

They see only what is attached to pytest's own reports, so they work the same under pytest-xdist.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pytest

from readbudget.budgets.judge import Part
from readbudget.errors import UsageError
from readbudget.measurement.model import Measurement, Problem
from readbudget.pytest.baseline import Baseline
from readbudget.pytest.conclusion import FAILED, Conclusion
from readbudget.pytest.configuration import Configuration
from readbudget.pytest.objections import Ground
from readbudget.pytest.outcome import Outcome, unpack, unpack_parts
from readbudget.report.report import Report
from readbudget.report.text import printable
from readbudget.wording import plural

_MOST_EXPLAINED = 3


class Results:
    def __init__(self, configuration: Configuration, baseline: Baseline) -> None:
        self.configuration, self.config, self.baseline = configuration, configuration.config, baseline
        self.outcomes: dict[str, Outcome] = {}  # of the tests that ran, by their keys
        self.unfinished: dict[str, str] = {}  # why a test's counts are not to be recorded
        self.removed: set[str] = set()
        self.diagnostics: dict[str, str] = {}
        self.first_with: dict[Ground, str] = {}  # the first test that failed for each cause
        self.gaps: list[str] = []  # why a test may be missing. With any, the saved report does not pass
        self.conclusion: Conclusion | None = None
        self.closing: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.gaps.append(f"pytest could not collect {report.nodeid}.")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "readbudget"):
            self._take(unpack(report.readbudget), report)
        elif report.failed and report.when not in ("setup", "call", "teardown"):
            self.gaps.append(f"A worker crashed in {report.nodeid}.")
        _fit_to_terminal(report)

    def _take(self, outcome: Outcome, report: pytest.TestReport) -> None:
        key = outcome.key
        if (report.when == "call" and not report.skipped) or outcome.kind != "unmeasured":
            self.outcomes[key] = outcome
        if report.failed:  # in any phase, or in a subtest
            self.unfinished[key] = FAILED
            if outcome.kind in ("observed", "unmeasured"):  # no report has the failure
                self.gaps.append(f"{report.nodeid} failed in pytest's {report.when} phase.")
            if outcome.cause and not self.configuration.shows_all:
                self._explain_once(outcome, outcome.cause, report)
        elif report.skipped and hasattr(report, "wasxfail") and report.when == "call":
            self.unfinished[key] = "it failed, as expected"
        elif self.configuration.shows_costs:
            self.diagnostics[key] = dict(report.sections).get("Captured readbudget call", "")

    def _explain_once(self, outcome: Outcome, cause: Ground, report: pytest.TestReport) -> None:
        """One change can fail many tests, and they need not share its line as their costliest."""
        if cause in self.first_with:
            instead = f"{cause.said} as {self.first_with[cause]}, above."
        elif len(self.first_with) >= _MOST_EXPLAINED:
            instead = "To see its costs, give -vv."
        else:
            self.first_with[cause] = outcome.key
            return
        report.longrepr, report.sections = f"{outcome.headline}\n{instead}", []

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        self.removed.update(getattr(node, "workeroutput", {}).get("readbudget_removed", ()))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if any(self.config.getoption(name, False) for name in ("collectonly", "setuponly", "setupplan")):
            return
        codes, configuration = pytest.ExitCode, self.configuration
        ended = exitstatus in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED)
        if session.shouldfail or not ended:
            self.gaps.append("pytest stopped early, so tests may be missing.")
        if configuration.baseline:
            self.conclusion = Conclusion(configuration, self.baseline, self.outcomes, self.unfinished, self.removed)
            with self._refusing(session):
                self.closing.append(self.conclusion.conclude(configuration.baseline, ended))
        if configuration.report:
            with self._refusing(session):
                _save((outcome.parts for outcome in self._in_order()), self.gaps, configuration.report)
                self.closing.append(f"saved the report as {configuration.relative(configuration.report)}")

    @contextlib.contextmanager
    def _refusing(self, session: pytest.Session) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            self.closing.append(str(error))
            self.gaps.append(str(error))
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def _in_order(self) -> list[Outcome]:
        return sorted(self.outcomes.values(), key=lambda outcome: (outcome.position, outcome.key))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for outcome in self._in_order():
            if diagnostic := self.diagnostics.get(outcome.key):
                terminalreporter.section(outcome.key, "_")
                terminalreporter.line(diagnostic)
        for line in self.conclusion.lists() if self.conclusion else ():
            terminalreporter.line(line)
        measured = [outcome for outcome in self.outcomes.values() if outcome.kind != "unmeasured"]
        if measured or self.closing:
            terminalreporter.line("; ".join([f"readbudget: {', '.join(_clauses(measured))}", *self.closing]))


def _clauses(outcomes: Sequence[Outcome]) -> Iterator[str]:
    patterns = sum(each.kind == "pattern" for each in outcomes)
    if patterns:
        yield f"{plural(patterns, 'pattern test')} ran"
    if len(outcomes) > patterns or not patterns:
        yield f"{plural(len(outcomes) - patterns, 'test')} counted"
    if (enforced := sum(each.enforced for each in outcomes)) or patterns:
        yield f"{plural(enforced, 'limit')} enforced"
    if unbudgeted := sum(each.unbudgeted for each in outcomes):
        yield f"{plural(unbudgeted, 'test')} with no budgets declared"


def _fit_to_terminal(report: pytest.TestReport) -> None:
    """A diagnostic is drawn while output is captured as UTF-8. Only here is standard output the terminal itself."""
    if printable("█") != "█":
        report.sections[:] = [(title, printable(text)) for title, text in report.sections]
        if report.failed and not set(report.longreprtext).isdisjoint("█░│"):
            report.longrepr = printable(report.longreprtext)


def _save(packed: Iterable[str], gaps: list[str], path: Path) -> None:
    """The pattern tests of one module become one part, as they are in a run of `readbudget test`."""
    modules: list[Part] = []
    alike: dict[object, list[Part]] = {}  # but for their declarations
    for part in (part for text in packed for part in unpack_parts(text)):
        module = part.measurement
        earlier = alike.setdefault((module.path, module.defined, *module.problems, *module.notes), [])
        if first := next((each for each in earlier if each.declaration == part.declaration), None):
            first.measurement.tests += module.tests
        else:
            earlier.append(part)
            modules.append(part)
    reports = [Report(*part) for part in modules]
    if gaps:
        reports.append(Report(Measurement(problems=[Problem("error", gap) for gap in gaps]), None))
    Report.merge(reports).save(path)
