"""`run`: from a file or a test function to a report."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from readbudget.budgets.declare import name_hint
from readbudget.errors import UsageError
from readbudget.harness.driving.driver import drive
from readbudget.harness.driving.plain_work import Swept
from readbudget.harness.driving.recording import Recorder
from readbudget.harness.loading.cases import Case, combined
from readbudget.harness.loading.suite import Suite, load_path, suite_of
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options, expected_limits
from readbudget.measurement.model import Problem, TestRun
from readbudget.measurement.progress import shown_progress
from readbudget.reactive.store import is_loaded_subclass, preview
from readbudget.report.report import Report


def run(
    target: str | os.PathLike[str] | PatternTest, *, params: Mapping[str, object] | None = None, **options: Any
) -> Report:
    """Run the pattern tests in a file, or one `@patterntest` function, and return the report.

    `target` is the file's path, or the function. A failure is not raised: look at `report.passed`, or call
    `report.check()`. `params` is a dict of arguments, from which each test gets those that it takes.

    The other keywords are `lines`, `timeout`, `max_attempts`, `check_idempotency`, `allow_network` and `expect_fail`,
    which do what the flags of `readbudget test` do. `select="cart"` runs only the tests whose names contain that text,
    and `accounting=False` measures only the tests that have a budget.
    """
    given = Options({} if params is None else params, **options)
    with shown_progress(given.watch) as watch:
        return run_suite(load(target), dataclasses.replace(given, watch=watch))


def load(target: object) -> Suite:
    if isinstance(target, PatternTest):
        return suite_of(target)
    if isinstance(target, str | os.PathLike):
        return load_path(target)
    remedy = " Put @patterntest above it, or use `measure` for a plain function." if callable(target) else ""
    raise UsageError(f"`run()` takes a path or a @patterntest function, not {preview(target)}.{remedy}")


def run_suite(suite: Suite, options: Options, swept: Swept | None = None) -> Report:
    blank = suite.blank
    measurement = dataclasses.replace(
        blank, tests=[], problems=[*blank.problems], notes=[*blank.notes], arguments=options.arguments()
    )
    measurement.declared = None if suite.declaration is None else suite.declaration.shared_dict
    measurement.cell_source = suite.source if suite.is_cell else ""
    measurement.has_participants = any(test.participants for test in suite.tests)
    chosen = []
    for test in suite.tests:
        cases = list(combined(suite.axes.get(test.name, ()), test.taking(options.params)))
        selected = [(test, case) for case in cases if options.selects(TestRun(test.name, case.variant).title)]
        if 0 < len(selected) < len(cases):
            measurement.partly_run += (test.name,)
        chosen += selected
    if chosen and not measurement.problems:
        measurement.problems += _unused_params([test for test, _ in chosen], options.params)
    if not measurement.problems:
        with suite.entered():
            measurement.tests = [_run_test(test, case, suite, options, swept) for test, case in chosen]
    return Report(measurement, suite.declaration)


def check_selection(report: Report, select: str) -> None:
    """Refuse a `-k` that chose nothing, in any of the report's modules."""
    if not any(measurement.tests or measurement.problems for measurement, _ in report.parts):
        names = ", ".join(dict.fromkeys(name for measurement, _ in report.parts for name in measurement.defined))
        raise UsageError(f"No test matches -k {select!r}. The tests are: {names}.")


def _run_test(test: PatternTest, case: Case, suite: Suite, options: Options, swept: Swept | None) -> TestRun:
    variant, params = case
    budgeted = suite.declaration is not None
    test_run = TestRun(
        test.name,
        variant,
        params={name: _shown(value) for name, value in params.items()},
        participants=test.participants,
        expect_fail=test.expect_fail or (expected_limits(options.expect_fail) if options.expect_fail else ()),
        accounting=options.accounting or options.lines or budgeted,
        lines_asked=options.lines,
    )
    recorder = Recorder(test_run, options, suite.filename if suite.is_cell else "", suite.fetch_mocks)
    drive(test, params, recorder, budgeted, swept)
    return test_run


def _shown(value: Any) -> str:
    return preview(value.item() if is_loaded_subclass(type(value), "numpy", "generic") else value)


def _unused_params(tests: list[PatternTest], params: Mapping[str, object]) -> list[Problem]:
    used = {name for test in tests for name in test.taking(params)}
    known = (parameter.name for test in tests for parameter in test.parameters())
    return [
        Problem("error", f"No test takes the parameter {name!r}. {name_hint(str(name), known, 'parameters')}")
        for name in params
        if name not in used
    ][:1]
