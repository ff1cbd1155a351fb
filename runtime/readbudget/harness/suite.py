"""Loading a module of tests, from a file, a notebook cell or a function."""

import contextlib
import hashlib
import importlib.util
import itertools
import linecache
import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from readbudget.budgets.declare import Declaration
from readbudget.errors import DeclarationError
from readbudget.harness.declared import cells_own_variables, declared_by
from readbudget.harness.importing import Surroundings
from readbudget.harness.marking import PatternTest, tests_defined_by
from readbudget.harness.tracebacks import describe
from readbudget.measurement.model import Measurement, Problem, ProblemKind
from readbudget.measurement.sites import innermost

_module_numbers = itertools.count(1)


@dataclass
class Suite:
    """A module's tests, ready to be run any number of times."""

    blank: Measurement = field(default_factory=Measurement)  # what each run's measurement starts as
    tests: list[PatternTest] = field(default_factory=list)
    declaration: Declaration | None = None
    fetch_mocks: Mapping[str, object] = field(default_factory=dict)
    filename: str = ""  # as compiled
    source: str = ""
    is_cell: bool = False
    surroundings: Surroundings | None = None
    module: ModuleType | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "module": None}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """The module is importable, and its source is the text that was compiled, only while its code runs."""
        if self.source:
            lines = [line + "\n" for line in self.source.removesuffix("\n").split("\n")]
            linecache.cache[self.filename] = len(self.source), None, lines, self.filename
        with self.surroundings.entered() if self.surroundings else contextlib.nullcontext():
            name = self.module.__name__ if self.module else ""
            if self.module:
                sys.modules[name] = self.module
            try:
                yield
            finally:
                sys.modules.pop(name, None)
                if not self.is_cell:
                    linecache.cache.pop(self.filename, None)

    def refuse(self, message: str, kind: ProblemKind = "error") -> "Suite":
        self.blank.problems.append(Problem(kind, message))
        return self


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
    suite.surroundings = Surroundings(absolute)
    return _load(suite, {"__package__": suite.surroundings.package})


def load_cell(source: str, filename: str, inherited: Mapping[str, Any]) -> Suite:
    """`source` as a module that starts from the notebook's variables, `inherited`, and leaks nothing back."""
    variables = {name: value for name, value in inherited.items() if not name.startswith("__")}
    return _load(Suite(filename=filename, source=source, is_cell=True), variables)


def suite_of(test: PatternTest) -> Suite:
    """One test, under what the module of its function declares."""
    namespace: dict[str, Any] = getattr(innermost(test.function), "__globals__", {})
    suite = Suite(tests=[test])
    names = [value.name for value in namespace.values() if type(value) is PatternTest]
    suite.blank.defined = tuple(dict.fromkeys([*names, test.name]))
    path = namespace.get("__file__")
    if isinstance(path, str) and os.path.isfile(path) and namespace.get(test.name) is test:
        suite.blank.absolute_path = os.path.abspath(path)
        inside = suite.blank.absolute_path.startswith(os.getcwd() + os.sep)
        suite.blank.path = os.path.relpath(path) if inside else path
        with open(path, "rb") as file:
            suite.blank.digest = hashlib.file_digest(file, "sha256").hexdigest()
    return _declare(suite, namespace)


def _load(suite: Suite, variables: dict[str, Any]) -> Suite:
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
    if suite.is_cell:
        namespace, suite.blank.notes = cells_own_variables(code, namespace, variables)
    return _declare(suite, namespace)


def _declare(suite: Suite, namespace: Mapping[str, Any]) -> Suite:
    try:
        suite.declaration, suite.fetch_mocks = declared_by(namespace, suite.tests, suite.blank.defined)
    except DeclarationError as error:
        suite.refuse(str(error), "declaration")
    return suite
