"""Running a pattern test as one of pytest's own `Function`s, so that marks, fixtures and `parametrize` just work."""

import functools
import inspect
from bdb import Bdb
from collections.abc import Callable, Generator, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, cast
from unittest import SkipTest

import pytest

from readbudget.budgets.declare import SPELLINGS, Declaration, parse_declaration
from readbudget.errors import DeclarationError
from readbudget.harness.loading.suite import Suite, suite_of
from readbudget.harness.marking import PatternTest
from readbudget.harness.running import run_suite
from readbudget.harness.tracebacks import described_errors
from readbudget.interpreter.frames import without_our_frames
from readbudget.interpreter.process import set_tracer
from readbudget.interpreter.pytest_internals import asserts_explained_by
from readbudget.pytest.configuration import Configuration
from readbudget.reactive.store import preview
from readbudget.report.report import Report

_SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, SkipTest)


def run_pattern_test(
    item: pytest.Function, test: PatternTest, configuration: Configuration, debugger: Bdb | None
) -> tuple[Report, BaseException | None]:
    """Its report, and the exception behind its first failure, if one was. `debugger` is that of --trace."""
    callspec = getattr(item, "callspec", None)
    varied = callspec.params if callspec else {}
    wanted = [each.name for each in test.parameters() if each.default is each.empty or each.name in varied]
    options = configuration.options({name: item.funcargs[name] for name in wanted if name in item.funcargs})
    suite = _suite(test, item, configuration)
    if debugger is not None:
        suite.tests = [PatternTest(_traced(test.function, debugger), test.expect_fail, test.participants)]
    with asserts_explained_by(preview), described_errors() as errors:  # `preview` reads for free
        report = run_suite(suite, options)

    # The harness makes a failure of every exception, so those that are meant for pytest are raised again.
    causes = [
        next((error for error, text in errors if text in failure.problem), None)
        for failure in report.verdict.failures
        if failure.interval
    ]
    for error, _ in errors:
        if isinstance(error, pytest.exit.Exception):
            raise error
    if causes and all(isinstance(cause, _SKIPS) for cause in causes):  # a skip excuses no other failure
        raise without_our_frames(cast(BaseException, causes[0]))

    measurement = report.measurement
    measurement.arguments = configuration.options().arguments()
    for run in measurement.tests:
        run.variant = callspec.id if callspec else ""
        # A fixture's value, such as a temporary folder, would make equal runs look different.
        run.params = {name: value for name, value in run.params.items() if name in varied}
    first = causes[0] if causes and not isinstance(causes[0], _SKIPS) else None
    return Report(measurement, suite.declaration), None if first is None else without_our_frames(first)


def _suite(test: PatternTest, item: pytest.Function, configuration: Configuration) -> Suite:
    suite = suite_of(test, expand=False)
    if suite.blank.absolute_path:
        suite.blank.path = configuration.relative(suite.blank.absolute_path)
    suite.heed_importer(vars(item.module))
    for path, budgets in sorted(_conftest_budgets(item), key=lambda found: found[0], reverse=True):
        suite.heed_budgets_in(configuration.relative(path), are_its_own=_declares(budgets, suite.declaration))
    return suite


def _conftest_budgets(item: pytest.Function) -> Iterator[tuple[Path, object]]:
    for plugin in item.config.pluginmanager.get_plugins():
        variables = vars(plugin) if type(plugin) is ModuleType else {}
        for name in SPELLINGS:
            if isinstance(variables.get(name), Mapping):
                path = Path(variables.get("__file__") or "")
                if path.name == "conftest.py" and item.path.is_relative_to(path.parent):
                    yield path, variables[name]


def _declares(budgets: object, declaration: Declaration | None) -> bool:
    try:
        return parse_declaration(budgets) == declaration
    except DeclarationError:
        return False


def _traced(function: Callable[..., Any], debugger: Bdb) -> Callable[..., Any]:
    """`function`, which stops in `debugger` at its first line. Stepping passes over our own code."""
    debugger.skip = {"readbudget.*"}

    def stop_in_next_call() -> None:
        debugger.reset()
        set_tracer(debugger.trace_dispatch)  # `set_trace` would stop here instead

    def follow(steps: Generator[object, object, object]) -> Generator[object, object, object]:
        stop_in_next_call()
        return (yield from steps)

    @functools.wraps(function)
    def call(*args: object, **params: object) -> object:
        if inspect.isgeneratorfunction(function):
            return follow(function(*args, **params))
        stop_in_next_call()
        return function(*args, **params)

    return call
