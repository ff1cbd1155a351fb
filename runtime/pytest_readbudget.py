"""The pytest plugin. Every pytest run loads it, so it imports the `readbudget` package only once that is in use.

It must load under any pytest and pluggy, which is why its hook wrappers are of the older kind.
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

from readbudget_options import Settings, flags_of, is_our_marker

if TYPE_CHECKING:
    from pluggy import Result

    from readbudget.pytest.results import Results

_FILES = ("json", "baseline", "update", "tolerance")  # the options that need the rest of the plugin from the start


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("readbudget", "read budgets").addoption
    add("--readbudget-baseline", metavar="FILE", help="count every test, and fail one whose count rose since FILE")
    add("--readbudget-update", action="store_true", default=None, help="write the counts to the baseline instead")
    add("--readbudget-tolerance", metavar="RISE", help="the rise that the baseline allows (default 5%%,20)")
    add(
        "--readbudget-libraries", metavar="NAMES", help="installed packages to count in every test, as in django,jinja2"
    )
    add("--readbudget-json", metavar="FILE", help="save a report of all that was measured as FILE")
    add("--readbudget-accounting", action="store_true", help="measure unbudgeted pattern tests, and show all costs")
    add("--readbudget-grow", action="store_true", help="enlarge the calls that the tests make, and list slow growth")
    add("--readbudget-grow-seconds", type=float, metavar="SECONDS", help="the time to spend on that (default 60)")
    for flag, keywords in flags_of(Settings, "--readbudget-").values():
        add(flag, **keywords)
    parser.addini("readbudget_baseline", "the default for --readbudget-baseline, relative to this file")
    parser.addini("readbudget_tolerance", "the default for --readbudget-tolerance")
    parser.addini("readbudget_libraries", "the default for --readbudget-libraries", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "read_budget(total=, calls=, queries=, per_run=, runs=, libraries=, baseline=): "
        "fail if the code that the test calls costs more.",
    )
    switch = Switch(config)
    config.pluginmanager.register(switch)
    try:
        configured = {name: config.getini(f"readbudget_{name}") for name in ("baseline", "tolerance", "libraries")}
    except TypeError as error:  # a TOML value of another type
        raise pytest.UsageError(str(error)) from None
    if configured["baseline"] or any(config.getoption(f"readbudget_{name}") is not None for name in _FILES):
        switch.turn_on()
    if config.getoption("readbudget_grow") or config.getoption("readbudget_grow_seconds") is not None:
        from readbudget.pytest.growing import Growing

        config.pluginmanager.register(Growing(config))


class Switch:
    """Registers the rest of the plugin at the first sign that it is needed."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    def turn_on(self) -> Results:
        from readbudget.pytest.hooks import register

        self.config.pluginmanager.unregister(self)
        return register(self.config)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if _is_imported() or _is_marked(item):
            self.turn_on()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        """A hook, a fixture or the test itself may apply the marker."""
        yield
        if _is_marked(item):
            self.turn_on()

    pytest_runtest_call = pytest_runtest_setup

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "readbudget"):  # under pytest-xdist, only the workers collect
            self.turn_on().pytest_runtest_logreport(report)


def _is_marked(item: pytest.Item) -> bool:
    return any(is_our_marker(mark.name) for mark in item.iter_markers())


def _is_imported() -> bool:
    return "readbudget" in sys.modules


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, obj: object) -> list[pytest.Item] | None:
    if not _is_imported():
        return None
    from readbudget.pytest.collecting import offer

    return offer(collector, obj)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Result[pytest.CollectReport], None]:
    outcome = yield
    if _is_imported() and type(collector) is pytest.Module and not outcome.excinfo and outcome.get_result().passed:
        from readbudget.pytest.collecting import with_refusals

        outcome.get_result().result = with_refusals(collector, outcome.get_result().result)
