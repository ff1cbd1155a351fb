"""`run`: from a file or a test function to a report."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from readbudget.budgets.declare import name_hint
from readbudget.errors import UsageError
from readbudget.harness.driving import drive
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options, expected_limits
from readbudget.harness.progress import with_progress
from readbudget.harness.recording import Recorder
from readbudget.harness.suite import Suite, load_path, suite_of
from readbudget.measurement.model import Problem, TestRun
from readbudget.reactive.store import preview
from readbudget.report.report import Report


def run(
    target: str | os.PathLike[str] | PatternTest, *, params: Mapping[str, object] | None = None, **options: Any
) -> Report:
    """Run the tests in a file, or one `@patterntest` function. Failures are in the report, and are not raised.

    Each test gets those of `params` that it takes. `options` are the flags of `readbudget test`, as in `lines=True`
    or `timeout=5`. With `accounting=False`, only budgeted tests are measured.
    """
    with with_progress(Options({} if params is None else params, **options)) as watched:
        return run_suite(load(target), watched)


def load(target: object) -> Suite:
    if isinstance(target, PatternTest):
        return suite_of(target)
    if isinstance(target, str | os.PathLike):
        return load_path(target)
    remedy = " Put @patterntest above it, or use `measure` for a plain function." if callable(target) else ""
    raise UsageError(f"`run()` takes a path or a @patterntest function, not {preview(target)}.{remedy}")


def run_suite(suite: Suite, options: Options) -> Report:
    blank = suite.blank
    measurement = dataclasses.replace(
        blank, tests=[], problems=[*blank.problems], notes=[*blank.notes], arguments=options.arguments()
    )
    tests = [test for test in suite.tests if options.selects(test.name)]
    if tests and not measurement.problems:
        measurement.problems += _unused_params(tests, options.params)
    if not measurement.problems:
        with suite.entered():
            measurement.tests = [_run_test(test, suite, options) for test in tests]
    return Report(measurement, suite.declaration)


def check_selection(report: Report, select: str) -> None:
    """Refuse a `-k` that chose nothing, in any of the report's modules."""
    if not any(measurement.tests or measurement.problems for measurement, _ in report.parts):
        names = ", ".join(dict.fromkeys(name for measurement, _ in report.parts for name in measurement.defined))
        raise UsageError(f"No test matches -k {select!r}. The tests are: {names}.")


def _run_test(test: PatternTest, suite: Suite, options: Options) -> TestRun:
    params = params_for(test, options.params)
    budgeted = suite.declaration is not None
    test_run = TestRun(
        test.name,
        params={name: preview(value) for name, value in params.items()},
        participants=test.participants,
        expect_fail=test.expect_fail or (expected_limits(options.expect_fail) if options.expect_fail else ()),
        accounting=options.accounting or options.lines or budgeted,
    )
    recorder = Recorder(test_run, options, suite.filename if suite.is_cell else "", suite.fetch_mocks)
    drive(test, params, recorder, opted_in=budgeted)
    return test_run


def params_for(test: PatternTest, params: Mapping[str, object]) -> dict[str, object]:
    parameters = test.parameters() if params else []
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return dict(params)
    return {parameter.name: params[parameter.name] for parameter in parameters if parameter.name in params}


def _unused_params(tests: list[PatternTest], params: Mapping[str, object]) -> list[Problem]:
    used = {name for test in tests for name in params_for(test, params)}
    known = (parameter.name for test in tests for parameter in test.parameters())
    return [
        Problem("error", f"No test takes the parameter {name!r}. {name_hint(str(name), known, 'parameters')}")
        for name in params
        if name not in used
    ][:1]
