"""Loading a module of tests, from a file, a notebook cell or a function."""

import contextlib
import dataclasses
import hashlib
import importlib.util
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import CodeType, ModuleType
from typing import Any

from readbudget.budgets.declare import SPELLINGS, Declaration, check_tests, find_declaration
from readbudget.errors import DeclarationError, UsageError
from readbudget.harness.loading.cases import MISPLACED_MARKER, Case, asks_for_limits, axes_of, marks_of
from readbudget.harness.marking import PatternTest, tests_defined_by
from readbudget.harness.slips.unread import conftests_with_budgets, unread_budgets, unread_in
from readbudget.harness.slips.unrun import unmarked_tests
from readbudget.harness.tracebacks import describe
from readbudget.interpreter.bytecode import assigns
from readbudget.interpreter.importing import Surroundings, importable, source_pinned
from readbudget.interpreter.source import lines_of
from readbudget.measurement.model import Measurement, Problem, ProblemKind
from readbudget.measurement.sites import innermost

_module_numbers = itertools.count(1)


@dataclass
class Suite:
    """A module's tests, ready to be run any number of times."""

    blank: Measurement = field(default_factory=Measurement)  # what each run's measurement starts as
    tests: list[PatternTest] = field(default_factory=list)
    axes: dict[str, list[list[Case]]] = field(default_factory=dict)  # each test's `parametrize` marks, by its name
    declaration: Declaration | None = None
    fetch_mocks: Mapping[str, object] = field(default_factory=dict)
    filename: str = ""  # as compiled
    source: str = ""
    is_cell: bool = False
    surroundings: Surroundings | None = None
    module: ModuleType | None = None

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "module": None}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """The module is importable, and its source is the text that was compiled, only while its code runs."""
        with contextlib.ExitStack() as leaving:
            if self.source:
                leaving.enter_context(source_pinned(self.filename, self.source, for_good=self.is_cell))
            if self.surroundings:
                leaving.enter_context(self.surroundings.entered())
            if self.module:
                leaving.enter_context(importable(self.module))
            yield

    def refuse(self, message: str, kind: ProblemKind = "error") -> "Suite":
        self.blank.problems.append(Problem(kind, message))
        return self

    def heed_budgets_in(self, where: str, *, are_its_own: bool) -> None:
        """Another file has budgets that look as if they applied to these tests. Say so if they do not."""
        if self.declaration is None and not self.blank.problems:
            self.refuse(
                f"read_budgets in {where} is not enforced: budgets apply only in the module that defines the test. "
                "Import read_budgets into that module, or give it its own; read_budgets = {} sets no limits.",
                "declaration",
            )
        elif self.declaration is not None and not are_its_own:
            self.blank.notes.append(f"read_budgets in {where} does not apply: the test's module has its own.")

    def heed_importer(self, here: Mapping[str, object]) -> None:
        """For a suite of one test, which was found among the variables `here`, perhaps of another module."""
        [test] = self.tests
        home = home_of(test)
        for name in SPELLINGS:
            if name in here and here[name] is not home.get(name):
                origin = f"`{test.name}` is imported, so the budgets of {home.get('__name__')} apply to it"
                has_tests = any(type(each) is PatternTest and home_of(each) is here for each in here.values())
                if has_tests and self.declaration is not None:
                    self.blank.notes.append(f"{origin}, and not this module's.")
                else:
                    self.refuse(f"{origin}, and this module's {name} would be ignored. Declare its limits there.")


def load_path(path: str | os.PathLike[str]) -> Suite:
    given = os.fspath(path)
    absolute = os.path.abspath(os.path.expanduser(given))
    suite = Suite(Measurement(path=given, absolute_path=absolute), filename=absolute)
    name = os.path.basename(absolute)
    if name.lower().endswith(".ipynb"):
        return suite.refuse(f"{name} is a notebook. Run its %%patterntest cells with `jupyter execute`.")
    if os.path.isdir(absolute):
        return suite.refuse(f"{name} is a folder. Name the files of tests in it.")
    try:
        with open(absolute, "rb") as file:
            content = file.read()
        suite.source = importlib.util.decode_source(content)
    except OSError as error:
        return suite.refuse(f"{name} cannot be read: {error.strerror}. Check the path.")
    except (SyntaxError, UnicodeError) as error:
        return suite.refuse(f"{name} is not Python source in UTF-8 ({error}). Save it as UTF-8.")
    suite.blank.digest = hashlib.sha256(content).hexdigest()
    conftests = list(conftests_with_budgets(absolute))
    suite.surroundings = Surroundings(absolute, map(os.path.dirname, conftests))
    _load(suite, {"__package__": suite.surroundings.package})
    for conftest in conftests:
        where = os.path.relpath(conftest, os.path.dirname(absolute))
        suite.heed_budgets_in(where, are_its_own=suite.surroundings.has_loaded(conftest))
    for home in {home["__name__"]: home for home in map(home_of, suite.tests) if "__name__" in home}.values():
        if suite.declaration is None and any(name in home for name in SPELLINGS):  # a factory's module
            suite.heed_budgets_in(home["__name__"], are_its_own=False)
    return suite


def load_cell(source: str, filename: str, inherited: Mapping[str, object]) -> Suite:
    """`source` as a module that starts from the notebook's variables, `inherited`, and leaks nothing back."""
    variables = {name: value for name, value in inherited.items() if not name.startswith("__")}
    return _load(Suite(filename=filename, source=source, is_cell=True), variables)


def home_of(test: PatternTest) -> dict[str, Any]:
    """The variables of the module that holds the test's function."""
    return getattr(innermost(test.function), "__globals__", {})


def suite_of(test: PatternTest, *, expand: bool = True) -> Suite:
    """One test, under what the module of its function declares. `expand` is False where pytest does `parametrize`."""
    namespace = home_of(test)
    suite = Suite(tests=[test])
    names = [value.name for value in namespace.values() if type(value) is PatternTest]
    suite.blank.defined = tuple(dict.fromkeys([*names, test.name]))
    path = namespace.get("__file__")
    content = None
    if isinstance(path, str) and os.path.isfile(path):
        with open(path, "rb") as file:
            content = file.read()
        if namespace.get(test.name) is test:
            suite.blank.absolute_path = os.path.abspath(path)
            inside = suite.blank.absolute_path.startswith(os.getcwd() + os.sep)
            suite.blank.path = os.path.relpath(path) if inside else path
            suite.blank.digest = hashlib.sha256(content).hexdigest()
    _declare(suite, namespace)
    if content is not None:
        _refuse_the_unused(suite, content, namespace, namespace)
    elif code := getattr(innermost(test.function), "__code__", None):  # only this cell of a notebook can be seen
        cell = unread_in("".join(lines_of(code.co_filename)))
        for reason in itertools.islice(unread_budgets(cell, namespace, [code.co_firstlineno], whole=False), 1):
            suite.refuse(reason, "declaration")
    return _expand(suite, namespace) if expand else suite


def imported_suites(suite: Suite, seen: set[str]) -> list[Suite]:
    """A suite for each test that a file imports by name, as pytest would run it.

    `seen` has the real paths of the files that are run anyway, and gains the tests that are returned.
    """
    variables = vars(suite.module) if suite.module else {}
    found = []
    for test in [value for value in variables.values() if type(value) is PatternTest and value not in suite.tests]:
        path = os.path.realpath(home_of(test).get("__file__", ""))
        if seen.isdisjoint([path, f"{path}::{test.name}"]):
            seen.add(f"{path}::{test.name}")
            found.append(dataclasses.replace(suite_of(test), surroundings=suite.surroundings))
            found[-1].heed_importer(variables)
    return found


def _load(suite: Suite, variables: dict[str, object]) -> Suite:
    module = suite.module = ModuleType(f"_patterntest_{next(_module_numbers)}")
    namespace = vars(module)
    namespace.update(variables, __file__=suite.filename)
    where = "this cell" if suite.is_cell else os.path.basename(suite.filename)
    with suite.entered():
        try:
            code = compile(suite.source, suite.filename, "exec", dont_inherit=True, optimize=0)
            exec(code, namespace)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            what, cell = ("The cell", suite.filename) if suite.is_cell else (where, "")
            return suite.refuse(f"{what} could not be loaded: {describe(error, cell)}")
        finally:
            suite.tests = tests_defined_by(namespace)
            suite.blank.defined = tuple(test.name for test in suite.tests)
    if not suite.tests:
        return suite.refuse(f"No tests were found in {where}. Put @patterntest above a function that yields steps.")
    for name, count in Counter(suite.blank.defined).items():
        if count > 1:
            return suite.refuse(f"{count} tests are named `{name}`. Give each a name of its own.")
    own = namespace
    if suite.is_cell:
        own, suite.blank.notes = _cells_own_variables(code, namespace, variables)
    _declare(suite, own)
    _refuse_the_unused(suite, suite.source, own, namespace)
    # A module's marker is for its ordinary tests, if its pattern tests have limits of their own.
    if asks_for_limits(marks_of(*map(vars, suite.tests), namespace if suite.declaration is None else {})):
        suite.refuse(MISPLACED_MARKER.replace("\n", ". "), "declaration")
    return _expand(suite, own)


def _cells_own_variables(
    code: CodeType, namespace: dict[str, object], notebook: dict[str, object]
) -> tuple[dict[str, object], list[str]]:
    """The variables that a cell itself set, and a note on each of the notebook's declarations that it did not use."""
    own = {name: value for name, value in namespace.items() if name not in notebook or notebook[name] is not value}
    notes = []
    for name in (*SPELLINGS, "fetch_mocks"):
        if name in notebook:
            if name in namespace and assigns(code, name):
                own[name] = namespace[name]
            if name not in own:
                notes.append(f"The notebook's {name} was not used. To apply it, put `{name} = {name}` in the cell.")
            elif own[name] is not notebook[name]:
                notes.append(f"The notebook's {name} was not used: the cell has its own.")
    return own, notes


def _declare(suite: Suite, namespace: Mapping[str, object]) -> None:
    try:
        declaration, mocks = find_declaration(namespace), namespace.get("fetch_mocks", {})
        if declaration is not None:
            defined = dict.fromkeys(suite.blank.defined)
            check_tests(declaration, defined, any(test.participants for test in suite.tests))
        if not isinstance(mocks, Mapping) or not all(isinstance(url, str) for url in mocks):
            raise DeclarationError('fetch_mocks must be a dict from URL to body, such as {"https://...": {"a": 1}}.')
        suite.declaration, suite.fetch_mocks = declaration, mocks
    except DeclarationError as error:
        suite.refuse(str(error), "declaration")


def _refuse_the_unused(
    suite: Suite, source: str | bytes, own: Mapping[str, object], visible: Mapping[str, object]
) -> None:
    unread = unread_in(source)
    lines = {innermost(test.function).__code__.co_firstlineno for test in suite.tests if home_of(test)}
    reason = next(itertools.chain(unread_budgets(unread, own, lines), unmarked_tests(unread, visible)), None)
    if reason and not suite.blank.problems:
        suite.refuse(reason, "declaration")


def _expand(suite: Suite, namespace: Mapping[str, object]) -> Suite:
    try:
        for test in suite.tests:
            if marks := marks_of(vars(test), namespace):
                suite.axes[test.name] = axes_of(marks, test)
    except UsageError as error:
        suite.refuse(str(error))
    return suite
