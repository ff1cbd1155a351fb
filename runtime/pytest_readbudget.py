"""The pytest plugin. Every pytest run loads it, so it imports the `readbudget` package only once that is in use."""

from __future__ import annotations

import sys
from collections.abc import Generator
from importlib import import_module
from typing import Any

import pytest

from readbudget_options import Settings, flags_of

_MARKING, _ITEMS = "readbudget.harness.marking", "readbudget.pytest.items"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("readbudget", "pattern tests and read budgets").addoption
    add("--readbudget-json", metavar="FILE", help="measure every pattern test, and save the report as FILE")
    add("--readbudget-accounting", action="store_true", help="measure unbudgeted tests too, and show all costs")
    for flag, keywords in flags_of(Settings, "--readbudget-").values():
        add(flag, **keywords)


def pytest_configure(config: pytest.Config) -> None:
    switch = Switch(config)
    config.pluginmanager.register(switch)
    if config.getoption("readbudget_json") is not None:
        switch.turn_on()


class Switch:
    """Registers the rest of the plugin at the first sign that it is needed."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    def turn_on(self) -> Any:
        from readbudget.pytest import items
        from readbudget.pytest.results import Results

        plugins, results = self.config.pluginmanager, Results(self.config)
        plugins.unregister(self)
        plugins.register(items)
        if not hasattr(self.config, "workerinput"):
            plugins.register(results)
        return results

    def pytest_itemcollected(self) -> None:
        if _MARKING in sys.modules:
            self.turn_on()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "readbudget"):  # under pytest-xdist, only the workers collect
            self.turn_on().pytest_runtest_logreport(report)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, obj: object) -> Any:
    return import_module(_ITEMS).offer(collector, obj) if _MARKING in sys.modules else None


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if _MARKING in sys.modules and type(collector) is pytest.Module and report.passed:
        report.result = import_module(_ITEMS).with_refusals(collector, report.result)
