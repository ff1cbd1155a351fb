"""The hooks of the process that runs the tests. What a test measured leaves here attached to pytest's own report."""

from __future__ import annotations

import contextlib
import functools
from bdb import Bdb
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from readbudget.errors import DeclarationError, UsageError
from readbudget.harness.marking import PatternTest
from readbudget.plain.scope import count_as_the_users
from readbudget.pytest.baseline import key_of
from readbudget.pytest.collecting import Refusal
from readbudget.pytest.commands import reproduction_command
from readbudget.pytest.configuration import Configuration
from readbudget.pytest.inventory import Inventory
from readbudget.pytest.judging import KEY, Judge, Judged, key_of_item, parts_of
from readbudget.pytest.marker import Marker, marker_of, note_fixture
from readbudget.pytest.outcome import Outcome, PartPacker, pack
from readbudget.pytest.project import installed_files
from readbudget.pytest.results import Results
from readbudget.report.observing import Observed, observing
from readbudget.report.report import BudgetExceeded

if TYPE_CHECKING:  # the counter is slow to import, and a run of pattern tests does without it
    from pluggy import Result

    from readbudget.plain.counting import Count
    from readbudget.pytest.plain import OrdinaryTests

_POSITION = pytest.StashKey[int]()
_PATTERN_TEST = pytest.StashKey[PatternTest]()
_JUDGED = pytest.StashKey[Judged]()
_INEXCUSABLE = pytest.StashKey[pytest.TestReport]()
_RUN_ELSEWHERE = "another plugin runs it in its own way"
_MARKER_IGNORED = (
    f"Nothing was counted against this test's read_budget marker. Either {_RUN_ELSEWHERE}, or the marker was applied "
    "after the test began: apply it with a decorator, or in a fixture that the test takes as an argument."
)
_LINE_IGNORED = (
    f"The baseline has counts for this test, but nothing was counted, because {_RUN_ELSEWHERE}. Turn that plugin off, "
    "or run again with --readbudget-update to leave the test out."
)


def register(config: pytest.Config) -> Results:
    try:
        judge = Judge(Configuration(config))
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
    _look_into_projects_around(config.rootpath)
    results = Results(judge.configuration, judge.baseline)
    config.pluginmanager.register(Hooks(judge, results))
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(results)
    return results


def _look_into_projects_around(*folders: Path) -> None:
    try:
        if installed := list(installed_files(*folders)):
            count_as_the_users(installed)
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None


class Hooks:
    def __init__(self, judge: Judge, results: Results) -> None:
        self.judge, self.results = judge, results
        self.configuration, self.config = judge.configuration, judge.configuration.config
        self.inventory = Inventory(self.config)
        self.packer = PartPacker()
        self.debugger: Bdb | None = None
        self.ordinary: OrdinaryTests | None = None
        self.is_in_a_test = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if self.judge.baseline.tests:
            self.inventory.add(report)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        item.stash[KEY] = key_of(item.nodeid)  # pytest-xdist may add a group to the node id later

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        _look_into_projects_around(*{item.path.parent for item in session.items})  # a monorepo has several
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
        from readbudget.pytest.patterns import run_pattern_test  # it imports the engine

        marker = self._marker(pyfuncitem)
        report, error = run_pattern_test(pyfuncitem, test, self.configuration, self.debugger)
        _conclude(pyfuncitem, self.judge.pattern_test(pyfuncitem, marker, report), error)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """So that a generator that a fixture makes has counters, whichever test ran before."""
        with contextlib.suppress(DeclarationError, UsageError):  # the call reports these
            self._ready_for(item, self._marker(item))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            try:
                observed = self._prepare(item, self._marker(item), stack)
            except (DeclarationError, UsageError) as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
            self.is_in_a_test = True
            yield
            self.is_in_a_test = False
        if _JUDGED not in item.stash and observed:
            # They are kept if the test failed too, since that is when a comparison is wanted.
            item.stash[_JUDGED] = Judged(Outcome("observed"), list(parts_of(item, observed)))

    def _ready_for(self, item: pytest.Item, marker: Marker) -> OrdinaryTests | None:
        """What will count the test, if it is an ordinary one that is to be counted."""
        is_wanted = self.judge.is_in_baseline(item, marker) or marker.limits is not None
        if not is_wanted or not isinstance(item, pytest.Function) or _PATTERN_TEST in item.stash:
            return None

        from readbudget.pytest.plain import OrdinaryTests

        self.ordinary = self.ordinary or OrdinaryTests()
        self.ordinary.get_ready(marker)
        return self.ordinary

    def _prepare(self, item: pytest.Item, marker: Marker, stack: contextlib.ExitStack) -> list[Observed]:
        """Have the test counted, if it is to be, until `stack` closes. Return what will hold its own reports."""
        if not (ordinary := self._ready_for(item, marker)):
            if self.ordinary:
                self.ordinary.close()
            return stack.enter_context(observing()) if self.configuration.report else []

        from readbudget.pytest.plain import wrapped_in

        assert isinstance(item, pytest.Function)
        in_baseline = self.judge.is_in_baseline(item, marker)
        observed = stack.enter_context(observing(ordinary.in_a_measurement))

        def conclude(whole: Count | None, own: Count | None) -> None:
            __tracebackhide__ = True
            _conclude(item, self.judge.counted_test(item, marker, whole, own, observed))

        stack.enter_context(wrapped_in(functools.partial(ordinary.counting, item, marker, in_baseline, conclude), item))
        return observed

    def _marker(self, item: pytest.Item) -> Marker:
        return marker_of(item, self.configuration.libraries)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, Result[object], None]:
        with self.ordinary.in_a_fixture() if self.ordinary else contextlib.nullcontext():
            made = yield
        if made.excinfo is None:
            note_fixture(request.node, made.get_result())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_runtest_makereport")
    def pytest_runtest_makereport_after_xfail(
        self, item: pytest.Item
    ) -> Generator[None, Result[pytest.TestReport], None]:
        """`xfail` may excuse a test's own failure or its marker's, but not that of a test which has passed."""
        result = (yield).get_result()
        if item.stash.get(_INEXCUSABLE, None) is result:
            del item.stash[_INEXCUSABLE]
            result.outcome = "failed"
            vars(result).pop("wasxfail", None)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Result[pytest.TestReport], None]:
        judged = Judged(Outcome("unmeasured"))
        is_the_call = call.when == "call" and not self.is_in_a_test  # a subtest is reported while its test runs
        if is_the_call and _JUDGED in item.stash:
            judged = item.stash[_JUDGED]
            del item.stash[_JUDGED]  # an item lives as long as the session
        with pytest.MonkeyPatch.context() as patch:
            if judged.failed is not None:  # pytest is slow to lay out a traceback, and the diagnostic replaces it
                patch.setitem(vars(item), "repr_failure", lambda *args, **kwargs: "")
            result = (yield).get_result()
        if is_the_call:
            if judged.failed is not None:
                command = reproduction_command(item, self.configuration)
                _show_failure(item, result, f"{judged.diagnostic}\n\nTo reproduce:\n{command}")
                if judged.outcome.headline:
                    item.stash[_INEXCUSABLE] = result
            elif result.passed:
                judged = judged._replace(outcome=self._checked(item, judged, result))
                if result.failed:
                    item.stash[_INEXCUSABLE] = result
        outcome = judged.outcome._replace(key=key_of_item(item), position=item.stash.get(_POSITION, 0))
        if judged.parts and self.configuration.report:
            outcome = outcome._replace(parts=self.packer.pack(judged.parts))
        if outcome.kind != "unmeasured" or outcome.left_out or (not result.passed and self._is_ours(item)):
            vars(result)["readbudget"] = pack(outcome)

    def _checked(self, item: pytest.Item, judged: Judged, result: pytest.TestReport) -> Outcome:
        """The outcome of a test that has passed so far. It fails if something that was to judge it did not."""
        try:
            marker = self._marker(item)
        except (DeclarationError, UsageError) as error:
            _show_failure(item, result, str(error))
            return judged.outcome
        if marker.limits != judged.limits:
            _show_failure(item, result, _MARKER_IGNORED)
        if self.configuration.baseline is None or (judged.outcome.cost and not marker.left_out):
            return judged.outcome
        reason = self.judge.why_left_out(item, marker)
        if not reason and not self.configuration.updating and self.judge.baseline.tests.get(key_of_item(item)):
            _show_failure(item, result, _LINE_IGNORED)
        return judged.outcome._replace(cost=None, left_out=reason or _RUN_ELSEWHERE)

    def _is_ours(self, item: pytest.Item) -> bool:
        is_marked = item.get_closest_marker("read_budget") is not None
        return is_marked or bool(self.configuration.baseline) or _PATTERN_TEST in item.stash or type(item) is Refusal

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self.ordinary:
            self.ordinary.close()
        removed = [key for key in self.judge.baseline.tests if self.inventory.is_removed(key)]
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["readbudget_removed"] = removed
        elif not self.config.pluginmanager.has_plugin("dsession"):  # pytest-xdist's own process collects nothing
            self.results.removed.update(removed)


def _conclude(item: pytest.Item, judged: Judged, error: BaseException | None = None) -> None:
    """A failure is raised as its own exception, for `xfail(raises=)` and --pdb. Its text is put in afterwards."""
    __tracebackhide__ = True
    item.stash[_JUDGED] = judged
    if judged.failed is not None:
        raise error or BudgetExceeded(judged.failed)
    if judged.diagnostic:
        item.add_report_section("call", "readbudget", judged.diagnostic)


def _show_failure(item: pytest.Item, result: pytest.TestReport, text: str) -> None:
    try:
        pytest.fail(text, pytrace=False)
    except pytest.fail.Exception:
        result.outcome, result.longrepr = "failed", item.repr_failure(pytest.ExceptionInfo.from_current())
    if crash := getattr(result.longrepr, "reprcrash", None):  # the short summary has named the test already
        crash.message = text.removeprefix(f"FAILED {item.nodeid}: ")
