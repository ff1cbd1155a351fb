"""The hooks of the process that started pytest: gather what each test measured, to sum up and save.

They see only what is attached to pytest's own reports, so they work the same under pytest-xdist.
"""

from __future__ import annotations

import base64
import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from readbudget.budgets.judge import Part
from readbudget.errors import UsageError
from readbudget.measurement.model import Measurement, Problem
from readbudget.pytest.changes import conclude_baseline, listed
from readbudget.pytest.judging import Judge, Summary
from readbudget.report.report import Report
from readbudget.report.text import printable
from readbudget.wording import plural


class Outcome(NamedTuple):
    """What one phase of a test adds to pytest's report."""

    position: int  # in the order of collection
    key: str  # its node id, as the baseline has it
    summary: tuple[Any, ...] = ()  # a `Summary`, if the test was measured
    packed: str = ""  # its reports, if they are to be saved


class Results:
    def __init__(self, judge: Judge) -> None:
        config = judge.config
        self.config, self.judge = config, judge
        given = config.getoption("readbudget_json")
        if given is not None:
            from readbudget.report.saved import check_target

            check_target(given, "--readbudget-json")  # pytest takes the next word, even if it names a test to run
        self.path = config.invocation_params.dir / Path(given).expanduser() if given else None
        self.outcomes: dict[str, Outcome] = {}
        self.counts: dict[str, int] = {}
        self.removed: set[str] = set()
        self.diagnostics: dict[str, str] = {}
        self.gaps: list[str] = []  # why a test may be missing. With any, the saved report does not pass
        self.changes: list[str] = []
        self.closing: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.gaps.append(f"pytest could not collect {report.nodeid}.")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        _fit_to_terminal(report)
        outcome = Outcome(*report.readbudget) if hasattr(report, "readbudget") else None
        summary = Summary(*outcome.summary) if outcome and outcome.summary else None
        if outcome and summary:
            self.outcomes[report.nodeid] = outcome
            if summary.total is not None and (report.passed or not self.judge.updating):
                self.counts[outcome.key] = summary.total
            if report.passed and self.judge.shows_costs:
                self.diagnostics[report.nodeid] = dict(report.sections).get("Captured readbudget call", "")
        if report.failed and report.when not in ("setup", "call", "teardown"):
            self.gaps.append(f"A worker crashed in {report.nodeid}.")
        elif report.failed and outcome and (not summary or summary.kind == "ordinary"):  # no report has the failure
            self.gaps.append(f"{report.nodeid} failed in pytest's {report.when} phase.")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        self.removed.update(getattr(node, "workeroutput", {}).get("readbudget_removed", ()))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if any(self.config.getoption(name, False) for name in ("collectonly", "setuponly", "setupplan")):
            return
        codes = pytest.ExitCode
        ended = exitstatus in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED)
        if session.shouldfail or not ended:
            self.gaps.append("pytest stopped early, so tests may be missing.")
        try:
            if self.path:
                _save((outcome.packed for outcome in sorted(self.outcomes.values())), self.gaps, self.path)
                self.closing.append(f"saved the report as {self.config.getoption('readbudget_json')}")
            if self.judge.path:
                update = self.judge.updating and ended
                self.changes = conclude_baseline(self.judge, self.judge.path, self.counts, self.removed, update)
                done = "updated" if update else "did not update" if self.judge.updating else "compared with"
                self.closing.append(f"{done} {self.config.getoption('readbudget_baseline')}")
        except UsageError as error:
            self.closing.append(str(error))
            session.exitstatus = codes.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for nodeid in sorted(filter(self.diagnostics.get, self.diagnostics), key=self.outcomes.__getitem__):
            terminalreporter.section(nodeid, "_")
            terminalreporter.line(self.diagnostics[nodeid])
        summaries = {outcome.key: Summary(*outcome.summary) for outcome in self.outcomes.values()}
        partly = [f"{key}: {each.uncounted} could not be counted" for key, each in summaries.items() if each.uncounted]
        for line in (*listed("partly counted", partly, self.config), *self.changes):
            terminalreporter.line(line)
        if summaries or self.closing:
            clauses = ", ".join(_clauses(list(summaries.values())))
            terminalreporter.line("; ".join([f"readbudget: {clauses}", *self.closing]))


def _clauses(summaries: Sequence[Summary]) -> Iterator[str]:
    patterns = sum(each.kind == "pattern" for each in summaries)
    if patterns:
        yield f"{plural(patterns, 'pattern test')} ran"
    if len(summaries) > patterns or not patterns:
        yield f"{plural(len(summaries) - patterns, 'test')} counted"
    if (enforced := sum(each.enforced for each in summaries)) or patterns:
        yield f"{plural(enforced, 'limit')} enforced"
    if unbudgeted := sum(each.unbudgeted for each in summaries):
        yield f"{plural(unbudgeted, 'test')} with no budgets declared"


def _fit_to_terminal(report: pytest.TestReport) -> None:
    """A diagnostic is drawn while output is captured as UTF-8. Only here is standard output the terminal itself."""
    if printable("█") != "█":
        report.sections[:] = [(title, printable(text)) for title, text in report.sections]
        if report.failed and not set(report.longreprtext).isdisjoint("█░│"):
            report.longrepr = printable(report.longreprtext)


def pack(parts: Sequence[Part]) -> str:
    """Reports as text, which pytest-xdist and any plugin that logs test results can carry."""
    return base64.b64encode(zlib.compress(pickle.dumps(list(parts)), 1)).decode()


def _save(packed: Iterable[str], gaps: list[str], path: Path) -> None:
    """The pattern tests of one module become one part, as they are in a run of `readbudget test`."""
    modules: dict[object, Part] = {}
    for part in (part for text in packed for part in pickle.loads(zlib.decompress(base64.b64decode(text)))):
        measurement = part.measurement
        alike = repr((part.declaration, measurement.defined, measurement.problems, measurement.notes))
        first = modules.setdefault((measurement.path, alike), part)
        if first is not part:
            first.measurement.tests += measurement.tests
    reports = [Report(*part) for part in modules.values()]
    if gaps:
        reports.append(Report(Measurement(problems=[Problem("error", gap) for gap in gaps]), None))
    Report.merge(reports).save(path)
