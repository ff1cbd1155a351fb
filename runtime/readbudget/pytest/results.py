"""Gather the results of a pytest run, from this process or from pytest-xdist's workers, to sum up and save."""

import base64
import pickle
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from readbudget.budgets.judge import Part
from readbudget.errors import UsageError
from readbudget.measurement.model import Measurement, Problem
from readbudget.report.report import Report
from readbudget.wording import plural


class Outcome(NamedTuple):
    """What one phase of a pattern test adds to pytest's own report."""

    position: int  # in the order of collection
    ran: bool = False
    enforced: int = 0
    unbudgeted: bool = False
    packed: str = ""  # its report, if that is to be saved


class Results:
    """Sums up and saves the run, in the process that started it."""

    def __init__(self, config: pytest.Config) -> None:
        given = config.getoption("readbudget_json")
        if given is not None:
            from readbudget.report.saved import check_target

            try:
                check_target(given, "--readbudget-json")  # pytest takes the next word, even if it names a test to run
            except UsageError as error:
                raise pytest.UsageError(str(error)) from None
        self.path = config.invocation_params.dir / Path(given).expanduser() if given else None
        self.verbose = config.getoption("readbudget_accounting") or config.getoption("readbudget_lines")
        self.outcomes: dict[str, Outcome] = {}
        self.diagnostics: dict[str, str] = {}
        self.gaps: list[str] = []  # why a test may be missing. With any, the saved report does not pass
        self.closing = ""

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.gaps.append(f"pytest could not collect {report.nodeid}.")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        outcome = Outcome(*report.readbudget) if hasattr(report, "readbudget") else None
        if outcome and outcome.ran:
            self.outcomes[report.nodeid] = outcome
            if self.verbose and report.passed:
                self.diagnostics[report.nodeid] = dict(report.sections).get("Captured readbudget call", "")
        elif report.failed and report.when not in ("setup", "call", "teardown"):
            self.gaps.append(f"A worker crashed in {report.nodeid}.")
        elif report.failed and outcome:
            self.gaps.append(f"{report.nodeid} failed in pytest's {report.when} phase.")

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self.path is None or session.config.getoption("collectonly"):
            return
        codes = pytest.ExitCode
        if session.shouldfail or exitstatus not in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED):
            self.gaps.append("pytest stopped early, so tests may be missing.")
        try:
            _save((outcome.packed for outcome in sorted(self.outcomes.values())), self.gaps, self.path)
            self.closing = f"saved the report as {session.config.getoption('readbudget_json')}"
        except UsageError as error:
            self.closing, session.exitstatus = str(error), codes.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for nodeid in sorted(self.diagnostics, key=self.outcomes.__getitem__):
            terminalreporter.section(nodeid, "_")
            terminalreporter.line(self.diagnostics[nodeid])
        if self.outcomes or self.path:
            outcomes = self.outcomes.values()
            clauses = [f"{plural(len(outcomes), 'pattern test')} ran"]
            clauses.append(f"{plural(sum(each.enforced for each in outcomes), 'limit')} enforced")
            if unbudgeted := sum(each.unbudgeted for each in outcomes):
                clauses.append(f"{plural(unbudgeted, 'test')} with no budgets declared")
            terminalreporter.line("; ".join(filter(None, [f"readbudget: {', '.join(clauses)}", self.closing])))


def pack(report: Report) -> str:
    """A report as text, which pytest-xdist and any plugin that logs test results can carry."""
    return base64.b64encode(zlib.compress(pickle.dumps(report), 1)).decode()


def _save(packed: Iterable[str], gaps: list[str], path: Path) -> None:
    modules: dict[object, Part] = {}
    for text in packed:
        [part] = pickle.loads(zlib.decompress(base64.b64decode(text))).parts
        measurement = part.measurement
        module = (
            measurement.path,
            repr((part.declaration, measurement.defined, measurement.problems, measurement.notes)),
        )
        if modules.setdefault(module, part) is not part:
            modules[module].measurement.tests += measurement.tests
    reports = [Report(*part) for part in modules.values()]
    if gaps:
        reports.append(Report(Measurement(problems=[Problem("error", gap) for gap in gaps]), None))
    Report.merge(reports).save(path)
