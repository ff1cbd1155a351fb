"""The pytest plugin. Every pytest run loads it, so it imports nothing of readbudget until that is in use."""

from __future__ import annotations

import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

import pytest

_POSITION = pytest.StashKey[int]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("readbudget", "pattern tests and read budgets").addoption
    add("--readbudget-json", metavar="FILE", help="measure every pattern test, and save the report as FILE")
    add("--readbudget-accounting", action="store_true", help="measure unbudgeted tests too, and show all costs")
    add("--readbudget-lines", action="store_true", help="count the accesses of each source line, and show all costs")
    add("--readbudget-check-idempotency", action="store_true", help="rerun computeds, and fail if a result differs")
    add("--readbudget-allow-network", action="store_true", help="let fetch reach URLs that have no mock")
    add("--readbudget-timeout", type=float, metavar="SECONDS", help="how long to wait on stalled async work")
    add("--readbudget-max-attempts", type=int, metavar="N", help="stop an interval after this many attempts")


def pytest_configure(config: pytest.Config) -> None:
    given = config.getoption("readbudget_json")
    if given is not None:
        from readbudget.errors import UsageError
        from readbudget.report.saved import check_target

        try:
            check_target(given, "--readbudget-json")  # pytest takes the next word, even if it names a test to run
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Results(config), "readbudget-results")


def _in_use() -> bool:
    return "readbudget.harness.marking" in sys.modules


def _is_pattern_test(item: pytest.Item) -> bool:
    if not _in_use():
        return False
    from readbudget.pytest.items import is_pattern_item

    return is_pattern_item(item)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Module | pytest.Class, name: str, obj: object) -> Any:
    if not _in_use():
        return None
    from readbudget.pytest.items import refusals

    return refusals(collector, name, obj)


@pytest.hookimpl(wrapper=True, specname="pytest_pycollect_makeitem")
def pytest_pycollect_makeitem_class(collector: pytest.Collector, name: str, obj: Any) -> Generator[None, Any, Any]:
    made = yield
    # A class that pytest looks into is met member by member instead.
    if _in_use() and issubclass(type(obj), type) and type(made) is not pytest.Class:
        from readbudget.pytest.items import refusals_in_class

        if refusals := refusals_in_class(collector, name, obj):
            return [*(made if isinstance(made, list) else filter(None, [made])), *refusals]
    return made


def pytest_collection_finish(session: pytest.Session) -> None:
    for position, item in enumerate(session.items if _in_use() else ()):
        item.stash[_POSITION] = position


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if not _is_pattern_test(pyfuncitem):
        return None
    from readbudget.pytest.items import run_item

    run_item(pyfuncitem)
    return True


class Outcome(NamedTuple):
    """What one phase of a pattern test adds to pytest's own report."""

    position: int
    ran: bool = False
    enforced: int = 0
    unbudgeted: bool = False
    packed: str = ""  # its report, if that is to be saved


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    result = yield
    if _is_pattern_test(item):
        from readbudget.pytest.items import REPORT
        from readbudget.pytest.results import pack

        outcome = Outcome(item.stash.get(_POSITION, 0))
        if REPORT in item.stash:
            report = item.stash[REPORT]
            del item.stash[REPORT]  # an item lives as long as the session
            tests = report.verdict.tests
            packed = pack(report) if item.config.getoption("readbudget_json") else ""
            enforced, unbudgeted = sum(test.enforced for test in tests), any(not test.declared for test in tests)
            outcome = Outcome(outcome.position, True, enforced, unbudgeted, packed)
        vars(result)["readbudget"] = tuple(outcome)  # pytest-xdist sends plain types only
    return result


class Results:
    """Sums up and saves the run, in the process that started it."""

    def __init__(self, config: pytest.Config) -> None:
        given = config.getoption("readbudget_json")
        self.path = config.invocation_params.dir / Path(given).expanduser() if given else None
        self.verbose = config.getoption("readbudget_accounting") or config.getoption("readbudget_lines")
        self.outcomes: dict[str, Outcome] = {}
        self.diagnostics: dict[str, str] = {}
        self.mishaps: list[str] = []
        self.closing = ""

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.mishaps.append(f"pytest could not collect {report.nodeid}.")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        outcome = Outcome(*report.readbudget) if hasattr(report, "readbudget") else None
        if outcome and outcome.ran:
            self.outcomes[report.nodeid] = outcome
            if self.verbose and report.passed:
                self.diagnostics[report.nodeid] = dict(report.sections).get("Captured readbudget call", "")
        elif report.failed and report.when not in ("setup", "call", "teardown"):
            self.mishaps.append(f"A worker crashed in {report.nodeid}.")
        elif report.failed and outcome:
            self.mishaps.append(f"{report.nodeid} failed in pytest's {report.when} phase.")

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self.path is None or session.config.getoption("collectonly"):
            return
        from readbudget.errors import UsageError
        from readbudget.pytest.results import save

        codes = pytest.ExitCode
        if session.shouldfail or exitstatus not in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED):
            self.mishaps.append("pytest stopped early, so tests may be missing.")
        try:
            save((outcome.packed for outcome in sorted(self.outcomes.values())), self.mishaps, self.path)
            self.closing = f"saved the report as {session.config.getoption('readbudget_json')}"
        except UsageError as error:
            self.closing, session.exitstatus = str(error), codes.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for nodeid in sorted(self.diagnostics, key=self.outcomes.__getitem__):
            terminalreporter.section(nodeid, "_")
            terminalreporter.line(self.diagnostics[nodeid])
        if self.outcomes or self.path:
            from readbudget.wording import plural

            outcomes = self.outcomes.values()
            clauses = [f"{plural(len(outcomes), 'pattern test')} ran"]
            clauses.append(f"{plural(sum(each.enforced for each in outcomes), 'limit')} enforced")
            if unbudgeted := sum(each.unbudgeted for each in outcomes):
                clauses.append(f"{plural(unbudgeted, 'test')} with no budgets declared")
            terminalreporter.line("; ".join(filter(None, [f"readbudget: {', '.join(clauses)}", self.closing])))
