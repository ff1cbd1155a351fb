"""The hooks of the process that runs the tests. What a test measured leaves here attached to pytest's own report."""

from __future__ import annotations

import contextlib
import functools
from bdb import Bdb
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

from readbudget.errors import DeclarationError, UsageError
from readbudget.harness.marking import PatternTest
from readbudget.plain.scope import Libraries
from readbudget.pytest.baseline import key_of
from readbudget.pytest.changes import Inventory
from readbudget.pytest.collecting import Refusal
from readbudget.pytest.judging import Judge, Measured, Summary
from readbudget.pytest.marker import Marker, marker_of
from readbudget.pytest.patterns import options_of, reproduction_command, run_pattern_test
from readbudget.pytest.results import Outcome, Results, pack
from readbudget.report.observing import Observed, observing
from readbudget.report.report import BudgetExceeded

if TYPE_CHECKING:  # the counter is slow to import, and a run of pattern tests does without it
    from pluggy import Result

    from readbudget.plain.counting import Count

_KEY = pytest.StashKey[str]()
_POSITION = pytest.StashKey[int]()
_PATTERN_TEST = pytest.StashKey[PatternTest]()
_MEASURED = pytest.StashKey[Measured]()
_UNJUDGED = pytest.StashKey[bool]()  # it has the marker, and ended without having been judged
_RUN_ELSEWHERE = "Nothing was counted, because another plugin runs this test in its own way."


def register(config: pytest.Config) -> Results:
    try:
        results = Results(Judge(config))
        options_of(config)
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
    config.pluginmanager.register(Hooks(results))
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(results)
    return results


class Hooks:
    def __init__(self, results: Results) -> None:
        self.config, self.judge, self.results = results.config, results.judge, results
        self.inventory = Inventory(self.config)
        self.debugger: Bdb | None = None
        self.kept_ready = contextlib.ExitStack()
        self.ready_for: object = None  # the arguments of the `kept_ready` that is open
        self.count: Count | None = None  # of the test that is running

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if self.judge.baseline:
            self.inventory.add(report)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        item.stash[_KEY] = key_of(item.nodeid)  # pytest-xdist may add a group to the node id later

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for position, item in enumerate(session.items):
            item.stash[_POSITION] = position
            if isinstance(item, pytest.Function) and type(item.obj) is PatternTest:
                item.stash[_PATTERN_TEST] = item.obj  # --trace will replace `obj`

    def pytest_enter_pdb(self, pdb: Bdb) -> None:
        self.debugger = pdb if self.config.getoption("trace", False) else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        __tracebackhide__ = True
        if (test := pyfuncitem.stash.get(_PATTERN_TEST, None)) is None:
            return None
        report, error = run_pattern_test(pyfuncitem, test, self.debugger)
        is_marked = any(mark.name == "read_budget" for mark in pyfuncitem.own_markers)
        measured = self.judge.pattern_test(_key(pyfuncitem), marker_of(pyfuncitem), report, is_marked=is_marked)
        self._conclude(pyfuncitem, measured, error)
        return True

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        is_ordinary = isinstance(item, pytest.Function) and _PATTERN_TEST not in item.stash
        try:
            marker = marker_of(item)
            is_counted = is_ordinary and (marker.limits is not None or self.judge.is_in_baseline(_key(item), marker))
            self._keep_ready((marker.libraries, marker.needs_callbacks) if is_counted else None)
        except (DeclarationError, UsageError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if not marker.in_baseline:
            self.inventory.left_out.add(_key(item))
        with contextlib.ExitStack() as stack:
            observed = stack.enter_context(observing()) if self.judge.saving or self.judge.path else []
            if is_counted and isinstance(item, pytest.Function):
                from readbudget.pytest.plain import wrapped_in

                stack.enter_context(wrapped_in(functools.partial(self._counting, item, marker, observed), item))
            yield
        if _MEASURED not in item.stash and marker.limits is not None:
            item.stash[_UNJUDGED] = True
        elif _MEASURED not in item.stash and observed:
            # They are kept if the test failed too, since that is when a comparison is wanted.
            item.stash[_MEASURED] = Measured(Summary("ordinary"), list(self.judge.parts_of(_key(item), observed)))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self) -> Iterator[None]:
        """A fixture is free even if the test asks for it as it runs."""
        with self.count.paused() if self.count else contextlib.nullcontext():
            yield

    def _keep_ready(self, how: tuple[Libraries, bool] | None) -> None:
        """Counting is slow to set up, so it stays set up from one counted test to the next."""
        if how != self.ready_for:
            self.ready_for = None
            self.kept_ready.close()
            if how is not None:
                from readbudget.plain.counting import kept_ready

                self.kept_ready.enter_context(kept_ready(*how))
                self.ready_for = how

    @contextlib.contextmanager
    def _counting(self, item: pytest.Function, marker: Marker, observed: list[Observed]) -> Iterator[Count]:
        __tracebackhide__ = True
        from readbudget.plain.counting import Count

        unmarked = marker.limits is None  # then nothing asks whether the test reached any code
        with Count(marker.libraries, marker.needs_callbacks, free=[item.function], free_as_is=unmarked) as count:
            self.count = count
            try:
                yield count
            finally:
                self.count = None
        self._conclude(item, self.judge.counted_test(item, _key(item), marker, count, observed))

    def _conclude(self, item: pytest.Item, measured: Measured, error: BaseException | None = None) -> None:
        """A failure is raised as its own exception, for `xfail(raises=)` and --pdb. Its text is put in afterwards."""
        __tracebackhide__ = True
        item.stash[_MEASURED] = measured
        if measured.failed is not None:
            raise error or BudgetExceeded(measured.failed)
        if measured.diagnostic:
            item.add_report_section("call", "readbudget", measured.diagnostic)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Result[pytest.TestReport], None]:
        result = (yield).get_result()
        outcome = Outcome(item.stash.get(_POSITION, 0), _key(item))
        if (measured := item.stash.get(_MEASURED, None)) is not None:
            del item.stash[_MEASURED]  # an item lives as long as the session
            if measured.failed is not None:
                _show_failure(item, result, f"{measured.diagnostic}\n\nTo reproduce:\n{reproduction_command(item)}")
            packed = pack(measured.parts) if self.config.getoption("readbudget_json") else ""
            outcome = outcome._replace(summary=tuple(measured.summary), packed=packed)
        elif _UNJUDGED in item.stash and result.when == "call":
            if result.passed:
                _show_failure(item, result, _RUN_ELSEWHERE)
        elif not (
            _PATTERN_TEST in item.stash or isinstance(item, Refusal) or (result.failed and self._is_measured(item))
        ):
            return
        vars(result)["readbudget"] = tuple(outcome)  # pytest-xdist sends plain types only

    def _is_measured(self, item: pytest.Item) -> bool:
        return self.judge.path is not None or item.get_closest_marker("read_budget") is not None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self.kept_ready.close()
        removed = [key for key in self.judge.baseline if self.inventory.is_removed(key)]
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["readbudget_removed"] = removed
        elif not self.config.pluginmanager.has_plugin("dsession"):  # pytest-xdist's own process collects nothing
            self.results.removed.update(removed)


def _key(item: pytest.Item) -> str:
    return item.stash.get(_KEY, "") or key_of(item.nodeid)


def _show_failure(item: pytest.Item, result: pytest.TestReport, text: str) -> None:
    try:
        pytest.fail(text, pytrace=False)
    except pytest.fail.Exception:
        result.outcome, result.longrepr = "failed", item.repr_failure(pytest.ExceptionInfo.from_current())
