"""Steps that would never run. The rule is that every step, and every generator of steps, must reach the harness.

A step is tracked from when it is made. A generator that is dropped leaves no trace, because none of its code runs, so
the source of the test and its helpers is searched for calls of generator functions whose result goes nowhere.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, NamedTuple

from readbudget.errors import PatternError
from readbudget.measurement.model import source_label
from readbudget.measurement.sites import OURS, USER, author_of, file_label
from readbudget.measurement.syntax import definition_of, dropped_value, outcomes, own_statements, variables_read

_MOST_NAMED = 3
_CALL = "()"  # in a path


class _Function(NamedTuple):
    code: CodeType
    variables: Mapping[str, Any]  # those of its own, and of enclosing functions, whose values are known
    globals: Mapping[str, Any]


class _DroppedCall(NamedTuple):
    path: tuple[str, ...]  # of the callee: `("page", "log_in")`
    line: int
    iterated: bool  # by `yield from`, so that only what the generator returns is dropped
    returned: bool  # so it is dropped only if the caller drops it


class Ledger:
    """What one test has made, and has not yet given to the harness."""

    def __init__(self, most_steps: int) -> None:
        self.most_steps = most_steps
        # The steps by id, each with the code that made it and the offset in that. A script takes out those it is given.
        self.waiting: dict[int, tuple[object, CodeType, int]] = {}
        # The last frame of each function that made a step, for its variables. Code is slow to hash, so by its id.
        self._frames: dict[int, FrameType] = {}

    def made(self, step: object, frame: FrameType) -> None:
        code = frame.f_code
        self.waiting[id(step)] = step, code, frame.f_lasti  # to ask for the line would search the whole function
        if len(self.waiting) > self.most_steps:
            raise PatternError(too_many_steps(self.most_steps))
        while self._frames.get(id(code)) is not frame and author_of(code.co_filename) != OURS:
            self._frames[id(code)] = frame
            if (caller := frame.f_back) is None:
                break
            frame, code = caller, caller.f_code

    def never_run(self, test: Any, cell: str) -> list[str]:
        """For a test that has ended, a message for each way in which it lost steps."""

        def place(code: CodeType, line: int) -> str:
            return source_label(file_label(code.co_filename, cell), line)

        messages = []
        if lost := list(self.waiting.values()):
            named = [f"{step!r} at {place(code, _line_at(code, offset))}" for step, code, offset in lost[:_MOST_NAMED]]
            more = f" and {len(lost) - len(named):,} more" * (len(lost) > len(named))
            messages.append(
                f"The test made steps that it never yielded or returned: {', '.join(named)}{more}. "
                "They would never run. Put `yield` before each, with `skip=True` if need be."
            )
        searched: set[tuple[CodeType, bool]] = set()
        starts = [(self._function(test), inspect.isgeneratorfunction(test))]
        starts += [(_Function(each.f_code, each.f_locals, each.f_globals), False) for each in self._frames.values()]
        for function, result_dropped in starts:
            for code, call in self._dropped_generators(function, result_dropped, searched):
                name = ".".join(call.path).replace(f".{_CALL}", _CALL)
                messages.append(
                    f"The steps of `{name}` at {place(code, call.line)} never ran, because calling a generator "
                    f"function runs none of its code. Write `yield from {name}(...)`."
                )
        return list(dict.fromkeys(messages))

    def _dropped_generators(
        self, function: _Function | None, result_dropped: bool, searched: set[tuple[CodeType, bool]]
    ) -> Iterator[tuple[CodeType, _DroppedCall]]:
        if function is None or (function.code, result_dropped) in searched:
            return
        searched.add((function.code, result_dropped))
        for call in _dropped_calls(function.code, function.code.co_filename):
            callee = self._callee(function, call.path) if result_dropped or not call.returned else None
            if callee is None:
                continue
            is_generator = bool(callee.code.co_flags & inspect.CO_GENERATOR)
            if is_generator and not call.iterated:
                yield function.code, call
            elif call.iterated or callee.globals is function.globals or self._deals_in_steps(callee):
                # `yield from` runs what a plain function returns, but drops what a generator returns.
                yield from self._dropped_generators(callee, is_generator or not call.iterated, searched)

    def _deals_in_steps(self, function: _Function) -> bool:
        return id(function.code) in self._frames or "step" in function.globals

    def _callee(self, caller: _Function, path: tuple[str, ...]) -> _Function | None:
        """Found without running any of the user's code."""
        code, (name, *attributes) = caller.code, path
        if name == "super":
            heirs = getattr(caller.variables.get("__class__"), "__mro__", ())[1:] if attributes[:1] == [_CALL] else ()
            value = next((base for base in heirs if attributes[-1] in vars(base)), None)
        elif name in caller.variables:
            value = caller.variables[name]
        elif name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            nested = [each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == name]
            definition = definition_of(nested[0]) if len(nested) == 1 and not attributes else None
            return caller._replace(code=nested[0]) if definition and not definition.decorator_list else None
        else:
            value = caller.globals.get(name)
        for attribute in attributes:
            if attribute != _CALL:
                value = inspect.getattr_static(value, attribute, None)
            elif not issubclass(type(value), type):  # a class has the methods of the object that it makes
                return None
        return self._function(value)

    def _function(self, value: Any) -> _Function | None:
        while type(value) in (functools.partial, MethodType, staticmethod, classmethod):
            value = value.func if type(value) is functools.partial else value.__func__
        if type(value) is not FunctionType:
            return None
        # A decorator may run the generator that it wraps, but it cannot run steps.
        if "__wrapped__" in vars(value) and (inner := self._function(vars(value)["__wrapped__"])):
            return inner if "step" in (*inner.code.co_names, *inner.code.co_freevars) else None
        code = value.__code__
        if author_of(code.co_filename) != USER and "step" not in code.co_names:
            return None
        variables = {}
        for name, variable in zip(code.co_freevars, value.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # it has no value yet
                variables[name] = variable.cell_contents
        frame = self._frames.get(id(code))
        return _Function(code, frame.f_locals if frame else variables, value.__globals__)


LEDGER: ContextVar[Ledger | None] = ContextVar("readbudget_ledger", default=None)
"""That of the running test."""


def too_many_steps(most: int) -> str:
    return f"The test was still making steps after {most:,}. End that loop, or raise max_attempts if it is finite."


def _line_at(code: CodeType, offset: int) -> int:
    return next(line or 0 for start, end, line in code.co_lines() if start <= offset < end)


@functools.lru_cache(maxsize=1024)
def _dropped_calls(code: CodeType, filename: str) -> list[_DroppedCall]:
    """`filename` is part of the cache's key, since code objects from different files can be equal."""
    definition = definition_of(code)
    if definition is None:
        return []
    statements = list(own_statements(definition))
    read = variables_read(definition)
    # In `if is_generator(f): yield from f()` and `else: f()`, the second call may never be of a generator function.
    tested = {_path(node) for each in statements if isinstance(each, ast.If) for node in ast.walk(each.test)}
    calls = []
    for statement in statements:
        value = statement.value if isinstance(statement, ast.Return) else dropped_value(statement, read)
        for outcome in outcomes(value):
            call = outcome.value if isinstance(outcome, ast.YieldFrom) else outcome
            path = _path(call.func) if isinstance(call, ast.Call) else ()
            if path and path[-1] != _CALL and path not in tested:
                calls.append(_DroppedCall(path, call.lineno, call is not outcome, type(statement) is ast.Return))
    return calls


def _path(node: ast.AST) -> tuple[str, ...]:
    """The parts of a dotted name, which may have calls in it, or none for any other expression."""
    if isinstance(node, ast.Attribute) and (start := _path(node.value)):
        return *start, node.attr
    if isinstance(node, ast.Call) and (start := _path(node.func)):
        return *start, _CALL
    return (node.id,) if isinstance(node, ast.Name) else ()
