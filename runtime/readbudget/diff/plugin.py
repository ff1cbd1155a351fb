"""The pytest plugin of one side's process."""

import os
import random
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest
from pluggy import Result

from readbudget import BudgetExceeded, GrowthExceeded
from readbudget.diff.messages import ORDERS_VARIABLE, Finished, Orders, Ran, Test
from readbudget.interpreter.modules import module_files
from readbudget.pytest.commands import argument_for
from readbudget.pytest.outcome import pack, unpack
from readbudget.pytest.project import installed_files
from readbudget.pytest.results import Results


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """This is the first hook that pytest calls."""
    orders: Orders = unpack(Path(os.environ.pop(ORDERS_VARIABLE)).read_text())
    random.seed(0)
    pluginmanager.register(_Side(orders))


class _Side:
    results: Results

    def __init__(self, orders: Orders) -> None:
        self.orders = orders
        self._as_original = orders.redirection.as_original  # a test's id may hold a path
        self.tests: dict[str, Test] = {}
        self.errors: dict[str, str] = {}
        self.paths: list[str] = []
        self.ran: Ran | None = None  # of the test that is running
        self.is_over_budget = False

    def _send(self, message: Ran | Finished) -> None:
        with self.orders.messages.open("a") as file:
            print(pack(message), file=file)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        option, spare = config.option, self.orders.messages.parent
        if not hasattr(option, "readbudget_baseline"):
            raise pytest.UsageError("readbudget's plugin is not loaded. Add `-p pytest_readbudget`.")
        # A baseline of the project's own is read for its `ignore` lines. Neither file is written.
        if not (option.readbudget_baseline or config.getini("readbudget_baseline")):
            option.readbudget_baseline = str(spare / "baseline.txt")
        option.readbudget_json, option.basetemp = str(spare / "report.json"), str(spare / "tmp")
        option.readbudget_update = option.readbudget_lines = option.continue_on_collection_errors = True
        option.collectonly, option.maxfail, option.usepdb = self.orders.tests is None, 0, False
        # Under pytest-xdist or a new seed, chance would decide which test pays for a first use.
        option.numprocesses, option.dist, option.tx = 0, "no", []
        if getattr(option, "randomly_seed", None) in ("default", "last"):
            option.randomly_seed = 0
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        config = session.config
        [self.results] = [each for each in config.pluginmanager.get_plugins() if isinstance(each, Results)]
        config.pluginmanager.unregister(self.results)
        self.paths = list(map(self._as_original, config.option.file_or_dir))
        if self.orders.is_base and not config.option.pyargs:  # what was asked for may be new
            files = (argument.partition("::")[0] for argument in config.args)
            config.args[:] = dict.fromkeys(filter(os.path.exists, files))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.errors[report.nodeid] = self._gist(report)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Iterator[None]:
        yield
        named = {self._as_original(item.nodeid): item for item in items}
        for name, item in named.items():
            argument = self._as_original(argument_for(item, self.results.configuration))
            self.tests[name] = Test(Path(os.path.relpath(item.path, self.orders.redirection.copy)).as_posix(), argument)
        if self.orders.tests is not None:
            items[:] = [named[name] for name in self.orders.tests if name in named]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.ran, self.is_over_budget = Ran(self._as_original(nodeid), "passed"), False
        random.seed(self.ran.name)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Result[object], None]:
        error = call.excinfo and call.excinfo.value
        self.is_over_budget = isinstance(error, GrowthExceeded) or (
            isinstance(error, BudgetExceeded) and error.report.verdict.only_over_budget
        )
        yield

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (ran := self.ran) is None:
            return
        if hasattr(report, "readbudget") and report.when == "call":
            outcome = unpack(report.readbudget)
            ran = ran._replace(cost=outcome.cost, parts=outcome.parts, detail=ran.detail or outcome.left_out)
        if report.failed and ran.state != "failed":
            ran = ran._replace(state="over budget" if self.is_over_budget else "failed", detail=self._gist(report))
        elif report.skipped and ran.state == "passed":
            ran = ran._replace(state="skipped")
        self.ran = ran

    def pytest_runtest_logfinish(self) -> None:
        if self.ran is not None:
            self._send(self.ran)
        self.ran = None

    def _gist(self, report: pytest.CollectReport | pytest.TestReport) -> str:
        lines = report.longreprtext.strip().splitlines() or [""]
        marked = [line[1:] for line in lines if line.startswith("E ")] or lines[:1]
        # A syntax error gives its place first, and an assertion its details last.
        return self._as_original(marked[-1 if report.when == "collect" else 0].strip())

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        codes = pytest.ExitCode
        if exitstatus in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED):
            installed = list(installed_files(session.config.rootpath))
            tolerance = self.results.configuration.tolerance
            self._send(Finished(self.tests, self.errors, self.paths, tolerance, module_files(), installed))
