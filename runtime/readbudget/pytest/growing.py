"""`--readbudget-grow`: record the calls that the tests make into the project, and grow them once the tests are over."""

import contextlib
import functools
import math
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from readbudget.errors import UsageError
from readbudget.growing.suite.recording import Listener
from readbudget.growing.suite.searching import SuiteSearch
from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.importing import put_on_path
from readbudget.measurement.progress import Progress, TerminalProgress
from readbudget.pytest.project import installed_files
from readbudget.report.text import printable

_SECONDS = 60.0


class Growing:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        given = config.getoption("readbudget_grow_seconds")
        self._seconds = _SECONDS if given is None else given
        if not config.getoption("readbudget_grow") or not 0 < self._seconds < math.inf:
            raise pytest.UsageError("--readbudget-grow-seconds takes a number above 0, and needs --readbudget-grow.")
        try:
            self._installed = set(installed_files(config.rootpath))
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
        self._tests: set[Path] = set()
        self._recorder = Listener(functools.cache(self._is_projects))

    def _is_projects(self, filename: str) -> bool:
        path, root = Path(filename), self._config.rootpath
        folders = path.relative_to(root).parts if path.is_relative_to(root) else ()
        is_for_tests = path in self._tests or path.name == "conftest.py" or not {"test", "tests"}.isdisjoint(folders)
        return (
            path.suffix == ".py" and not is_for_tests and (filename in self._installed or author_of(filename) == USER)
        )

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if isinstance(item, pytest.Function):  # a doctest's file is the project's
            self._tests.add(item.path)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        with self._recorder.watching(item.nodeid):
            yield

    pytest_runtest_setup = pytest_runtest_call  # fixtures build objects

    def pytest_sessionfinish(self) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput["readbudget_grow"] = pickle.dumps((self._recorder.recording, sys.path))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Under pytest-xdist, only the workers have run tests, and so have put their folders on the path."""
        if data := getattr(node, "workeroutput", {}).get("readbudget_grow"):
            (theirs, path), ours = pickle.loads(data), self._recorder.recording
            put_on_path(path)
            ours.uncopied |= theirs.uncopied
            for title, calls in theirs.calls.items():
                ours.calls.setdefault(title, []).extend(calls)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter, exitstatus: int) -> None:
        is_over = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if not is_over or hasattr(self._config, "workerinput") or self._config.getoption("collectonly"):
            return
        terminalreporter.section("readbudget grow")
        terminalreporter.flush()
        search = SuiteSearch(self._recorder.recording, self._seconds)
        with contextlib.suppress(KeyboardInterrupt), TerminalProgress() as watch:
            watch(lambda: Progress(f"grown calls, {len(search.results):,} of {len(search.calls):,} done"))
            search.run()
        for line in search.lines(verbose=self._config.getoption("verbose") > 0):
            terminalreporter.write_line(printable(line))
