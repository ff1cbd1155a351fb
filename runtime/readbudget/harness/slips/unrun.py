"""Helpers whose steps would never run: a test calls one without `yield from`, or a function lacks `@patterntest`.

Neither leaves a trace, since none of the helper's code runs. So the source is read, following only calls by name.
"""

import ast
import functools
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple

from readbudget.harness.slips.made_steps import MadeSteps
from readbudget.harness.slips.unread import Unread, own_nodes
from readbudget.harness.steps import step
from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.bytecode import is_generator
from readbudget.interpreter.contents import enclosed_by, is_local, nested_in
from readbudget.interpreter.source import Definition, definition_of, own_statements
from readbudget.measurement.model import source_label
from readbudget.measurement.sites import file_label, innermost
from readbudget.measurement.syntax import dropped_value, outcomes, variables_read


class _Function(NamedTuple):
    code: CodeType
    globals: Mapping[str, object]
    enclosed: Mapping[str, object] = {}  # the variables that it takes from the functions around it


class _DroppedCall(NamedTuple):
    callee: ast.expr
    iterated: bool  # by `yield from`, so that only what the generator returns is dropped
    returned: bool  # so it is dropped only if the caller drops it


def dropped_generators(test: object, made: MadeSteps, cell: str) -> list[str]:
    """A message for each such call in the test, the functions that made its steps, and the helpers that they call."""
    waiting = [(_Function(*maker), False) for maker in made.makers.values()]
    if function := _function(innermost(test)):
        waiting.append((function, is_generator(function.code)))
    searched: set[tuple[CodeType, bool]] = set()
    messages = []
    while waiting:
        caller, result_dropped = waiting.pop()
        if (caller.code, result_dropped) in searched:
            continue
        searched.add((caller.code, result_dropped))
        for call in _dropped_calls(caller.code, caller.code.co_filename):
            if (call.returned and not result_dropped) or not (callee := _callee(caller, call.callee)):
                continue
            if is_generator(callee.code) and not call.iterated:
                name, file = ast.unparse(call.callee), file_label(caller.code.co_filename, cell)
                messages.append(
                    f"The steps of `{name}` at {source_label(file, call.callee.lineno)} never ran, because calling a "
                    f"generator function runs none of its code. Write `yield from {name}(...)`."
                )
            elif call.iterated or callee.enclosed or callee.globals is caller.globals or _has_step(callee.globals):
                # `yield from` runs what a plain function returns, but drops what a generator returns.
                waiting.append((callee, is_generator(callee.code) or not call.iterated))
    return list(dict.fromkeys(messages))


def unmarked_tests(unread: Unread, namespace: Mapping[str, object]) -> Iterator[str]:
    """A message for each function that nothing refers to, and that would be a test if it had the decorator."""
    for function in unread.functions:
        if (name := function.name).startswith("test_"):  # a decorator may have made a pattern test or a fixture of it
            could_be_a_test = not function.decorator_list or type(namespace.get(name)) is FunctionType
        else:
            could_be_a_test = not (function.decorator_list or _needs_arguments(function.args))
        if could_be_a_test and _gives_steps(function, namespace, set()):
            yield (
                f"`{name}` gives steps, but it has no @patterntest and nothing calls it, so they never run. "
                f'Put @patterntest above it, or list "{name}" in __all__ if other modules use it.'
            )


def _needs_arguments(arguments: ast.arguments) -> bool:
    return len(arguments.posonlyargs + arguments.args) > len(arguments.defaults) or None in arguments.kw_defaults


def _gives_steps(definition: Definition, namespace: Mapping[str, object], seen: set[CodeType]) -> bool:
    """Whether it yields or returns something, and names `step` or a helper that gives steps."""
    nodes = list(own_nodes(definition))
    if not any(isinstance(node, ast.Yield | ast.YieldFrom | ast.Return) and node.value for node in nodes):
        return False
    for value in (_value_of(node, namespace) for node in nodes):
        if value is step:
            return True
        if (helper := _function(value)) and helper.code not in seen:
            seen.add(helper.code)
            if (inner := definition_of(helper.code)) and _gives_steps(inner, helper.globals, seen):
                return True
    return False


def _has_step(namespace: Mapping[str, object]) -> bool:
    return namespace.get("step") is step


def _function(value: object) -> _Function | None:
    """None unless it is a function of the user's, or of a package that imports `step`."""
    if type(value) is FunctionType and (author_of(value.__code__.co_filename) == USER or _has_step(value.__globals__)):
        return _Function(value.__code__, value.__globals__, enclosed_by(value))
    return None


def _value_of(node: ast.AST, namespace: Mapping[str, object]) -> object:
    """What `name` or `module.name` stands for."""
    if isinstance(node, ast.Attribute):
        module = _value_of(node.value, namespace)
        return vars(module).get(node.attr) if type(module) is ModuleType else None
    return namespace.get(node.id) if isinstance(node, ast.Name) else None


def _callee(caller: _Function, node: ast.expr) -> _Function | None:
    name = ast.unparse(node)
    if not is_local(caller.code, name.partition(".")[0]):
        return _function(_value_of(node, caller.globals))
    nested = [code for code in nested_in(caller.code) if code.co_name == name]
    if len(nested) == 1 and (definition := definition_of(nested[0])) and not definition.decorator_list:
        return caller._replace(code=nested[0])
    return _function(_value_of(node, caller.enclosed))


@functools.lru_cache(maxsize=1024)
def _dropped_calls(code: CodeType, filename: str) -> list[_DroppedCall]:
    """`filename` is part of the cache's key, since code objects from different files can be equal."""
    definition = definition_of(code)
    if definition is None:
        return []
    statements, read = list(own_statements(definition)), variables_read(definition)
    # In `if is_generator(f): yield from f()` and `else: f()`, the second call is never of a generator function.
    tests = [each.test for each in statements if isinstance(each, ast.If)]
    tested = {node.id for test in tests for node in ast.walk(test) if isinstance(node, ast.Name)}
    calls = []
    for statement in statements:
        value = statement.value if isinstance(statement, ast.Return) else dropped_value(statement, read)
        for outcome in outcomes(value):
            call = outcome.value if isinstance(outcome, ast.YieldFrom) else outcome
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") not in tested:
                calls.append(_DroppedCall(call.func, call is not outcome, type(statement) is ast.Return))
    return calls
