"""Having pytest collect every pattern test. One that it cannot run becomes an item that fails and says why."""

import ast
import inspect
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from readbudget.budgets.declare import SPELLINGS
from readbudget.harness.loading.cases import argument_names, marks_of
from readbudget.harness.marking import PatternTest, tests_defined_by
from readbudget.harness.slips.unread import unread_budgets, unread_in
from readbudget.interpreter.source import all_nodes, parsed

_MOST_WRAPPERS = 20


class Refusal(pytest.Item):
    """Stands for a test or a budget that cannot be applied, so that it fails rather than goes unnoticed."""

    def __init__(self, *, message: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.message = message

    def runtest(self) -> None:
        pytest.fail(self.message, pytrace=False)

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return self.path, 0, self.name


def offer(collector: pytest.Collector, obj: Any) -> list[pytest.Item] | None:
    """Make pytest take `obj` if it is a pattern test, whatever its name. None leaves the collecting to pytest.

    Only `type()` touches any other `obj`: it is any variable of the module, and may be a proxy or a mock.
    """
    test = obj.__func__ if type(obj) in (staticmethod, classmethod) else obj
    if type(test) is not PatternTest or getattr(test, "__test__", True) is False:
        return None
    if isinstance(collector, pytest.Class):
        return []  # `with_refusals` says why
    vars(test).update(__test__=True, __signature__=_signature(test, collector))
    return None


def with_refusals(module: pytest.Module, collected: list[Any]) -> list[Any]:
    """What pytest collected from `module`, with a refusal for each thing that it left out."""
    namespace = vars(module.obj)
    reasons = [*_lost_tests(namespace), *_idle_declarations(namespace, module.path)]
    # A wrapper that pytest took for a test might swallow the error from calling the real one, and pass.
    wrappers = {name for name, _ in reasons if type(namespace.get(name)) is not PatternTest}
    kept = [node for node in collected if getattr(node, "originalname", None) not in wrappers]
    return kept + [Refusal.from_parent(module, name=name, message=message) for name, message in reasons]


def _lost_tests(namespace: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """pytest runs a module's variables, so any other test of the module is lost."""
    variables = {value for value in namespace.values() if type(value) is PatternTest}
    wrapped = filter(None, map(_wrapped_test, namespace.values()))
    for test in dict.fromkeys([*tests_defined_by(namespace), *wrapped]):
        if test in variables or getattr(test, "__test__", True) is False:
            continue
        qualified = getattr(test, "__qualname__", test.name)
        owner, in_its_place = qualified.rpartition(".")[0], namespace.get(test.name)
        if owner and not owner.endswith("<locals>"):
            reason = "is inside a class, where it cannot be run. Move it to the top level of its module."
        elif type(in_its_place) is PatternTest:
            reason = "is replaced by another of that name, so it cannot be run. Give each a name of its own."
        elif callable(in_its_place):
            reason = (
                "is wrapped by another decorator, or replaced by a function of that name, so it cannot be run. "
                "Put other decorators below @patterntest."
            )
        else:
            reason = "is in no variable of its module, so pytest cannot run it. Assign it to one, or use `parametrize`."
        yield test.name, f"The pattern test `{test.name}` {reason}"


def _wrapped_test(value: object) -> PatternTest | None:
    for _ in range(_MOST_WRAPPERS):
        if not callable(value) or issubclass(type(value), type):
            break
        value = inspect.getattr_static(value, "__wrapped__", None)
        if type(value) is PatternTest:
            return value
    return None


def _idle_declarations(namespace: dict[str, Any], path: Path) -> Iterator[tuple[str, str]]:
    """A module with pattern tests is checked as each of them runs. This is the check for one that has none."""
    if tests_defined_by(namespace) or path.suffix != ".py":
        return
    source = path.read_bytes()
    declared = [name for name in SPELLINGS if type(namespace.get(name)) is dict]
    if not declared and not _imports_us(source):
        return
    from readbudget.harness.slips.unrun import unmarked_tests  # it imports the engine

    unread = unread_in(source)
    reasons = [*unmarked_tests(unread, namespace), *unread_budgets(unread, namespace, ())]
    # The module may still make a pattern test inside an ordinary one, or import one.
    if "patterntest" not in unread.mentions and not any(type(value) is PatternTest for value in namespace.values()):
        reasons += [
            f"{name} applies only to pattern tests, and this module has none. Give `measure` a read_budget=, mark a "
            f'test with @pytest.mark.read_budget(total=100), or list "{name}" in __all__ if other modules use it.'
            for name in declared
            if name in unread.variables
        ]
    if reasons:
        yield "read_budgets", reasons[0]


def _imports_us(source: bytes) -> bool:
    nodes = all_nodes(parsed(source)) if b"readbudget" in source else ()  # which saves parsing most modules
    names = [node.module or "" for node in nodes if type(node) is ast.ImportFrom]
    names += [alias.name for node in nodes if type(node) is ast.Import for alias in node.names]
    return any(name.partition(".")[0] == "readbudget" for name in names)


def _signature(test: PatternTest, module: pytest.Collector) -> inspect.Signature:
    """What pytest is to supply: no participant's name, and a parameter with a default only if it is parametrized."""
    marks = (*module.iter_markers(), *marks_of(vars(test)))
    varied = {name for mark in marks if mark.name == "parametrize" for name in argument_names(mark)}
    return inspect.Signature(
        [
            each.replace(kind=each.KEYWORD_ONLY, default=each.empty if each.name in varied else each.default)
            for each in test.parameters()
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        ]
    )
