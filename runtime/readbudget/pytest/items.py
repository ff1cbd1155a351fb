"""Pattern tests as pytest items. They are pytest's own `Function`s, so marks, fixtures and `parametrize` just work."""

import functools
import inspect
import os
import shlex
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from readbudget.budgets.declare import SPELLINGS
from readbudget.errors import UsageError
from readbudget.harness.marking import PatternTest, tests_defined_by
from readbudget.harness.options import Options
from readbudget.harness.running import run_suite
from readbudget.harness.suite import Suite, suite_of
from readbudget.measurement.sites import innermost
from readbudget.pytest.results import Outcome, pack
from readbudget.reactive.store.snapshot import preview
from readbudget.report.report import Report
from readbudget_options import Settings, flags_of

_REPORT = pytest.StashKey[Report]()
_POSITION = pytest.StashKey[int]()


class Refusal(pytest.Item):
    """Stands for a pattern test that cannot be run, so that it fails rather than goes unnoticed."""

    def runtest(self) -> None:
        pytest.fail(
            f"The pattern test `{self.name}` cannot be run: it is inside a class, wrapped by another decorator, or in "
            "no variable of its module. Define it at the top level, with a name of its own and @patterntest outermost.",
            pytrace=False,
        )

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return self.path, 0, self.name


def _is_pattern_item(item: pytest.Item) -> bool:
    return isinstance(item, Refusal) or (isinstance(item, pytest.Function) and type(item.obj) is PatternTest)


def offer(collector: pytest.Collector, obj: Any) -> list[pytest.Item] | None:
    """Make pytest take `obj` if it is a pattern test, whatever its name. None leaves the collecting to pytest."""
    test = obj.__func__ if type(obj) in (staticmethod, classmethod) else obj  # `isinstance` could wake a proxy
    if type(test) is not PatternTest or getattr(test, "__test__", True) is False:
        return None
    if isinstance(collector, pytest.Class):
        return []
    vars(test).update(__test__=True, __signature__=_signature(test, collector))
    return None


def with_refusals(module: pytest.Module, collected: list[Any]) -> list[Any]:
    """What pytest collected from `module`, with a refusal for each test that is not one of its variables."""
    variables = vars(module.obj).values()
    held = {value for value in variables if type(value) is PatternTest}
    wrapped = [inspect.getattr_static(value, "__wrapped__", None) for value in variables if callable(value)]
    tests = [*tests_defined_by(vars(module.obj)), *(each for each in wrapped if type(each) is PatternTest)]
    lost = {test.name for test in tests if test not in held and getattr(test, "__test__", True)}
    # A wrapper that pytest took for a test might swallow the error from calling the real one, and pass.
    kept = [node for node in collected if getattr(node, "originalname", None) not in lost]
    return kept + [Refusal.from_parent(module, name=name) for name in sorted(lost)]


def pytest_collection_finish(session: pytest.Session) -> None:
    for position, item in enumerate(session.items):
        item.stash[_POSITION] = position


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    return _run_item(pyfuncitem) if _is_pattern_item(pyfuncitem) else None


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


def _signature(test: PatternTest, module: pytest.Collector) -> inspect.Signature:
    """What pytest is to supply: no participant's name, and a parameter with a default only if it is parametrized."""
    varied: set[str] = set()
    for mark in (*module.iter_markers(), *getattr(test, "pytestmark", ())):
        if mark.name == "parametrize":
            names = mark.args[0] if mark.args else mark.kwargs.get("argnames", ())
            varied.update(map(str.strip, names.split(",")) if isinstance(names, str) else names)
    return inspect.Signature(
        [
            each.replace(kind=each.KEYWORD_ONLY, default=each.empty if each.name in varied else each.default)
            for each in test.parameters()
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        ]
    )


def _options(config: pytest.Config, params: dict[str, object]) -> Options:
    given = {name: config.getoption(f"readbudget_{name}") for name in flags_of(Settings)}
    measured = bool(config.getoption("readbudget_accounting") or config.getoption("readbudget_json"))
    return Options(params, measured, **given)


def _run_item(item: pytest.Function) -> bool:
    """Run the item's pattern test, and fail with its diagnostic unless it passed."""
    test: PatternTest = item.obj
    callspec = getattr(item, "callspec", None)
    varied = callspec.params if callspec else {}
    wanted = [each.name for each in test.parameters() if each.default is each.empty or each.name in varied]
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
    return True


def _suite(test: PatternTest, item: pytest.Function) -> Suite:
    suite = suite_of(test, expand=False)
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
    # Fixtures reach a test from a conftest.py, so its author may well think that budgets do too.
    for path, name, budgets in sorted(_conftest_budgets(item), key=lambda found: found[:2], reverse=True):
        where = f"{name} in {_relative(path, item.config)}"
        if suite.declaration is None and not suite.blank.problems:
            message = (
                f"{where} is not enforced: budgets apply only in the module that defines the test. "
                f"Import {name} into that module, or give it its own; {name} = {{}} sets no limits."
            )
            suite.refuse(message, "declaration")
        elif suite.declaration is not None and budgets != home.get(name):
            suite.blank.notes.append(f"{where} does not apply: the test's module has its own.")
    return suite


def _conftest_budgets(item: pytest.Function) -> Iterator[tuple[Path, str, object]]:
    for file, plugin in item.config.pluginmanager.list_name_plugin():  # a conftest.py is registered under its path
        for name in SPELLINGS if file.endswith("conftest.py") and item.path.is_relative_to(Path(file).parent) else ():
            if isinstance(getattr(plugin, name, None), Mapping):
                yield Path(file), name, getattr(plugin, name)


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
