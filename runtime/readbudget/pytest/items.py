"""Pattern tests as pytest items. They are pytest's own `Function`s, so marks, fixtures and `parametrize` just work."""

import functools
import inspect
import os
import shlex
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import pytest

from readbudget.budgets.declare import SPELLINGS, Declaration, parse_declaration
from readbudget.errors import DeclarationError, UsageError
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options
from readbudget.harness.running import parameters_of, run_suite
from readbudget.harness.suite import Suite, suite_of
from readbudget.measurement.model import Problem
from readbudget.measurement.sites import innermost
from readbudget.pytest.results import Outcome, pack
from readbudget.reactive.store.snapshot import preview
from readbudget.report.report import Report
from readbudget_options import Settings, flags_of

_REPORT = pytest.StashKey[Report]()
_POSITION = pytest.StashKey[int]()
_IN_A_CLASS = "is inside a class, where it cannot be run. Move it to the top level of its module."
_MOST_WRAPPERS = 20


class Refusal(pytest.Item):
    """Stands for a pattern test that cannot be run, so that it fails rather than goes unnoticed."""

    def __init__(self, *, message: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.message = message

    def runtest(self) -> None:
        pytest.fail(self.message, pytrace=False)

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return self.path, 0, self.name


def _is_pattern_item(item: pytest.Item) -> bool:
    return isinstance(item, Refusal) or (isinstance(item, pytest.Function) and type(item.obj) is PatternTest)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Module | pytest.Class, name: str, obj: object) -> list[Refusal] | None:
    """The items to collect in place of `obj`. None leaves it to pytest, which is made to take a pattern test."""
    test = _test_behind(obj, name)
    if test is None or getattr(test, "__test__", True) is False:
        return None
    if isinstance(collector, pytest.Class):
        reason = _IN_A_CLASS
    elif test is not obj:
        reason = "is wrapped by another decorator, so it cannot be run. Put that one below @patterntest."
    else:
        vars(test).update(__test__=True, __signature__=_signature(test, collector))
        return None
    return [_refusal(collector, name, test, reason)]


@pytest.hookimpl(wrapper=True, specname="pytest_pycollect_makeitem")
def pytest_pycollect_makeitem_class(collector: pytest.Collector, name: str, obj: Any) -> Generator[None, Any, Any]:
    made = yield
    # A class that pytest looks into is met member by member instead.
    if issubclass(type(obj), type) and type(made) is not pytest.Class and (found := _in_class(collector, name, obj)):
        return [*(made if isinstance(made, list) else filter(None, [made])), *found]
    return made


def pytest_collection_finish(session: pytest.Session) -> None:
    for position, item in enumerate(session.items):
        item.stash[_POSITION] = position


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if not _is_pattern_item(pyfuncitem):
        return None
    _run_item(pyfuncitem)
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    result = yield
    if _is_pattern_item(item):
        outcome = Outcome(item.stash.get(_POSITION, 0))
        if _REPORT in item.stash:
            report = item.stash[_REPORT]
            del item.stash[_REPORT]  # an item lives as long as the session
            tests = report.verdict.tests
            packed = pack(report) if item.config.getoption("readbudget_json") else ""
            enforced, unbudgeted = sum(test.enforced for test in tests), any(not test.declared for test in tests)
            outcome = Outcome(outcome.position, True, enforced, unbudgeted, packed)
        vars(result)["readbudget"] = tuple(outcome)  # pytest-xdist sends plain types only
    return result


def _in_class(collector: pytest.Collector, name: str, cls: type) -> list[Refusal]:
    """For a class that pytest will not look into, or will leave to `unittest`."""
    if cls.__module__ != getattr(getattr(collector, "module", None), "__name__", None):
        return []
    found = {key: _test_behind(value, key) for key, value in vars(cls).items()}
    return [
        _refusal(collector, f"{name}.{key}", test, _IN_A_CLASS)
        for key, test in found.items()
        if test and getattr(test, "__qualname__", "") == f"{cls.__qualname__}.{key}"
    ]


def _refusal(collector: pytest.Collector, name: str, test: PatternTest, reason: str) -> Refusal:
    return Refusal.from_parent(collector, name=name, message=f"The pattern test `{test.name}` {reason}")


def _test_behind(obj: Any, name: str) -> PatternTest | None:
    """Only `type()` and static lookups touch `obj`: it is any variable of the module, and may be a proxy or a mock."""
    for _ in range(_MOST_WRAPPERS):
        kind = type(obj)
        if kind is PatternTest:
            return obj  # type: ignore[no-any-return]
        if kind in (staticmethod, classmethod):
            obj = obj.__func__
        elif kind is functools.partial:
            obj = obj.func
        elif not callable(obj) or issubclass(kind, type):
            return None
        elif (wrapped := inspect.getattr_static(obj, "__wrapped__", None)) is not None:
            obj = wrapped
        else:
            return _enclosed_test(obj, name) if kind is FunctionType else None
    return None


def _enclosed_test(wrapper: FunctionType, name: str) -> PatternTest | None:
    """The test behind a decorator that does without `functools.wraps`."""
    for cell in wrapper.__closure__ or ():
        try:
            value = cell.cell_contents
        except ValueError:  # not yet assigned
            continue
        if type(value) is PatternTest and value.name == name:
            return value
    return None


def _signature(test: PatternTest, module: pytest.Module) -> inspect.Signature:
    """What pytest is to supply: no participant's name, and a parameter with a default only if it is parametrized."""
    varied: set[str] = set()
    for mark in (*module.iter_markers(), *getattr(test, "pytestmark", ())):
        if mark.name == "parametrize":
            names = mark.args[0] if mark.args else mark.kwargs.get("argnames", ())
            varied.update(map(str.strip, names.split(",")) if isinstance(names, str) else names)
    return inspect.Signature(
        [
            each.replace(kind=each.KEYWORD_ONLY, default=each.empty if each.name in varied else each.default)
            for each in parameters_of(test)
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        ]
    )


def _options(config: pytest.Config, params: dict[str, object]) -> Options:
    given = {name: config.getoption(f"readbudget_{name}") for name in flags_of(Settings)}
    measured = bool(config.getoption("readbudget_accounting") or config.getoption("readbudget_json"))
    return Options(params, measured, **given)


def _run_item(item: pytest.Function) -> None:
    """Run the item's pattern test, and fail with its diagnostic unless it passed."""
    test: PatternTest = item.obj
    callspec = getattr(item, "callspec", None)
    varied = callspec.params if callspec else {}
    wanted = [each.name for each in parameters_of(test) if each.default is each.empty or each.name in varied]
    try:
        options = _options(item.config, {name: item.funcargs[name] for name in wanted if name in item.funcargs})
    except UsageError as error:
        pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
    suite = _suite(test, item)
    skips: list[BaseException] = []
    suite.tests = [PatternTest(_noting_skips(test.function, skips), test.expect_fail, test.participants)]
    with _uncounted_explanations():
        report = run_suite(suite, options)
    # The harness records a skip as one failure for each participant. Any more than that came before it, and stand.
    if skips and len([each for each in report.verdict.failures if each.interval]) <= len(skips):
        raise skips[0]

    measurement = report.measurement
    measurement.arguments = _options(item.config, {}).arguments()
    for run in measurement.tests:
        run.variant = callspec.id if callspec else ""
        # A fixture's value, such as a temporary folder, would make equal runs look different.
        run.params = {name: value for name, value in run.params.items() if name in varied}
    item.stash[_REPORT] = report
    diagnostic = report.text(verbose=item.config.getoption("verbose") > 1)
    if not report.passed:
        pytest.fail(f"{diagnostic}\n\nTo reproduce:\n{_command(item, measurement.arguments)}", pytrace=False)
    item.add_report_section("call", "readbudget", diagnostic)


def _suite(test: PatternTest, item: pytest.Function) -> Suite:
    suite = suite_of(test)
    if suite.blank.absolute_path:
        suite.blank.path = _relative(suite.blank.absolute_path, item.config)
    home, here = getattr(innermost(test.function), "__globals__", {}), vars(item.module)
    for name in SPELLINGS:
        if name in here and here[name] is not home.get(name):
            origin = f"`{test.name}` is imported, so the budgets of {home.get('__name__')} apply to it"
            own = [each for each in here.values() if type(each) is PatternTest and each.__module__ == here["__name__"]]
            if own and suite.declaration is not None:
                suite.blank.notes.append(f"{origin}, and not this module's.")
            else:
                suite.refuse(f"{origin}, and this module's {name} would be ignored. Declare its limits there.")
    _check_conftests(suite, item)
    return suite


def _check_conftests(suite: Suite, item: pytest.Function) -> None:
    """Fixtures reach a test from a conftest.py, so its author may well think that budgets do too."""
    for path, name, budgets in sorted(_conftest_budgets(item), key=lambda found: found[:2], reverse=True):
        where = f"{name} in {_relative(path, item.config)}"
        if suite.declaration is None and not suite.blank.problems:
            message = (
                f"{where} is not enforced: budgets apply only in the module that defines the test. "
                f"Import {name} into that module, or give it its own; {name} = {{}} sets no limits."
            )
            suite.blank.problems.append(Problem("declaration", message))
        elif suite.declaration is not None and not _declares(budgets, suite.declaration):
            suite.blank.notes.append(f"{where} does not apply: the test's module has its own.")


def _conftest_budgets(item: pytest.Function) -> Iterator[tuple[Path, str, object]]:
    for plugin in item.config.pluginmanager.get_plugins():
        variables = vars(plugin) if type(plugin) is ModuleType else {}
        for name in SPELLINGS:
            if isinstance(variables.get(name), Mapping):
                path = Path(variables.get("__file__") or "")
                if path.name == "conftest.py" and item.path.is_relative_to(path.parent):
                    yield path, name, variables[name]


def _declares(budgets: object, declaration: Declaration) -> bool:
    try:
        return parse_declaration(budgets) == declaration
    except DeclarationError:
        return False


def _noting_skips(function: Callable[..., Any], skips: list[BaseException]) -> Callable[..., Any]:
    """`function`, adding to `skips` whatever `pytest.skip`, `importorskip` or `xfail` raises in its own body."""

    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except (pytest.skip.Exception, pytest.xfail.Exception) as skip:
            skips.append(skip)
            raise

    def follow(steps: Iterator[object]) -> Iterator[object]:
        with noting():
            yield from steps

    @functools.wraps(function)
    def call(*args: object, **params: object) -> Any:
        with noting():
            steps = function(*args, **params)
        return follow(steps) if isinstance(steps, Generator) else steps

    return call


@contextmanager
def _uncounted_explanations() -> Iterator[None]:
    """To explain a failed `assert`, pytest reads its operands again. Those reads must not be the test's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("_pytest.assertion.util._reprcompare", None)
        patch.setattr("_pytest.assertion.rewrite._saferepr", lambda value: preview(value).replace("\n", "\\n"))
        yield


def _relative(path: str | os.PathLike[str], config: pytest.Config) -> str:
    folder = config.invocation_params.dir
    return os.path.relpath(path, folder) if os.path.splitdrive(path)[0] == folder.drive else os.fspath(path)


def _command(item: pytest.Function, arguments: list[str]) -> str:
    # `python -m pytest` also puts the working directory on the path, which the test's imports may need.
    program = ["python", "-m", "pytest"] if os.path.basename(sys.argv[0]) == "__main__.py" else ["pytest"]
    flags = [f"--readbudget-{word[2:]}" if word.startswith("--") else word for word in arguments]
    return shlex.join([*program, f"{_relative(item.path, item.config)}::{item.name}", *flags])
