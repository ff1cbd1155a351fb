"""Callbacks: each call that a library makes into the user's code is an attempt of its own."""

import ast
import functools
import sys
from collections.abc import Callable
from threading import get_ident
from time import perf_counter
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

from readbudget.interpreter.rewriting.forwarding import forwarding, function_of
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.interpreter.rewriting.patches import Patch
from readbudget.interpreter.rewriting.sources import FUNCTIONS
from readbudget.interpreter.rewriting.twins import Unit, original_of
from readbudget.measurement.sites import LIBRARY, author_of
from readbudget.plain.functions import is_special
from readbudget.plain.prices import PRICED_PACKAGES
from readbudget.plain.scope import TEST_TOOLS, package_of
from readbudget.plain.tallies import Callback, Subtotal, Tally, give_work_to, open_tallies, running
from readbudget.plain.writer import at

CONTROL_FLOW = {
    "shiny": {"SilentException", "SilentCancelOutputException", "SafeException"},
    "param": {"Skip"},
    "werkzeug": {"HTTPException"},
    "starlette": {"HTTPException"},
    "django": {"Http404"},
}
"""By package, the exceptions that a callback raises to steer its framework. They are not errors, nor are subclasses."""

_TEMPLATES = ("jinja2", "mako", "chameleon")
_PROPERTIES = ("property", "cached_property", "setter", "deleter")

listening: list[Tally] = []
# Those that have run a callback. A turn of another thread's loop, such as a kernel's, must not take a callback's reads.
_threads: set[int] = set()


class _Innermost(functools.partial[Callback | None]):
    """`running.get`, in a form that cloudpickle can send with a function."""

    def __reduce__(self) -> Any:
        return "_innermost"


_innermost = _Innermost(running.get)


def listen(tally: Tally, on: bool) -> None:
    listening[:] = [each for each in listening if each is not tally] + [tally] * on
    if not listening:
        _threads.clear()
    watch_tasks()


def is_control_flow(error: BaseException) -> bool:
    return any(kind.__name__ in CONTROL_FLOW.get(kind.__module__.partition(".")[0], ()) for kind in type(error).__mro__)


# Putting the gates in


def add_listeners(root: ast.AST, unit: Unit) -> None:
    """Make each `def` notice who calls it, and each `except` say what it caught."""
    for node in list(ast.walk(root)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and _can_be_callback(node):
            start = ast.get_docstring(node, clean=False) is not None
            if body := node.body[start:]:
                enter, leave = (ast.Expr(ast.Call(unit.constant(each), [], [])) for each in (_enter, _leave))
                listens = ast.Try(
                    [enter, *body], [], [], [ast.If(ast.Call(unit.constant(_innermost), [], []), [leave], [])]
                )
                # On no line, or coverage.py would take the way out through `finally` for a branch.
                listens.lineno = listens.end_lineno = listens.col_offset = listens.end_col_offset = -1
                node.body[start:] = [listens]
        elif isinstance(node, ast.ExceptHandler):
            node.body.insert(0, at(ast.Expr(ast.Call(unit.constant(_caught), [], [])), node.body[0]))


def with_listener(twin: CodeType) -> CodeType:
    """A lambda has no room for a `with`, so its gate stands in front of it."""
    return forwarding(twin, functools.partial(_choose, twin)) if twin.co_name == "<lambda>" else twin


def _can_be_callback(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Special methods, properties and generators do their work as a part of whatever uses them."""
    decorators = [getattr(each, "id", getattr(each, "attr", "")) for each in node.decorator_list]
    return not (
        is_special(node.name) or any(each in _PROPERTIES for each in decorators) or any(map(_yields, node.body))
    )


def _yields(node: ast.AST) -> bool:
    if isinstance(node, ast.Yield | ast.YieldFrom):
        return True
    return not isinstance(node, FUNCTIONS) and any(map(_yields, ast.iter_child_nodes(node)))


# Passing through them


@functools.cache
def _calls_back(filename: str) -> bool:
    package = package_of(filename)
    if author_of(filename) != LIBRARY:
        return package == "asyncio"
    is_template = package in _TEMPLATES or "django/template/" in filename.replace("\\", "/")
    return not (is_template or package in PRICED_PACKAGES or package in TEST_TOOLS)


def _enter() -> None:
    if listening:
        try:
            caller = sys._getframe(2)
        except ValueError:  # it is the first function of its thread
            return
        if _calls_back(caller.f_code.co_filename):
            frame = sys._getframe(1)
            _begin(frame.f_code, frame, _arguments(frame) if any(each.errors for each in listening) else [])


def _leave() -> None:
    callback = running.get()
    if callback is not None and callback.frame is (frame := sys._getframe(1)):
        error = sys.exception()  # it may be one that a caller is handling
        escapes = error is not None and error.__traceback__ is not None and error.__traceback__.tb_frame is frame
        _end(callback, frame.f_code, error if escapes else None)


def _choose(twin: CodeType, probe: FunctionType) -> Callable[..., Any]:
    function = function_of(twin, probe)
    caller = sys._getframe().f_back
    if listening and caller is not None and _calls_back(caller.f_code.co_filename):
        return MethodType(_as_callback, function)
    return function


@hidden
def _as_callback(function: FunctionType, /, *args: Any, **kwargs: Any) -> Any:
    callback = _begin(function.__code__, function, [*args, *kwargs.values()])
    try:
        result = function(*args, **kwargs)
    except BaseException as error:
        _end(callback, function.__code__, error)
        raise
    _end(callback, function.__code__, None)
    return result


def _begin(twin: CodeType, frame: object, arguments: list[object]) -> Callback:
    outer, code = running.get(), original_of(twin)
    give_work_to(outer)
    _threads.add(get_ident())
    _handled(arguments)
    callback = Callback(outer, frame, {})
    for tally in listening:
        if not tally.paused and code not in tally.free:
            attempt = callback.attempts[tally] = Subtotal(code, tally.attempt_of(outer))
            tally.attempts.append(attempt)
    running.set(callback)
    return callback


def _end(callback: Callback, twin: CodeType, error: BaseException | None) -> None:
    give_work_to(callback)
    callback.frame = None
    running.set(callback.outer)
    failed = isinstance(error, Exception) and not is_control_flow(error)
    for attempt in callback.attempts.values():
        attempt.ended, attempt.failed = perf_counter(), failed
    if error is not None:
        for tally in callback.attempts:
            tally.raised.add(type(error))
    if error is not None and failed:
        for tally in listening:
            if (
                not tally.paused
                and tally.attempt_of(callback.outer).code is None
                and original_of(twin) not in tally.free
            ):
                tally.errors.append((original_of(twin), error))


def _arguments(frame: FrameType) -> list[object]:
    values = list(frame.f_locals.values())
    return values + [each for value in values if type(value) is tuple for each in value]


def _caught() -> None:
    if listening:
        _handled([sys.exception()])


def _handled(values: list[object]) -> None:
    """Forgive the errors among `values`, and those that they wrap: the user's own code has been handed them."""
    pending, seen = list(values), set()
    while pending:
        value = pending.pop()
        if issubclass(type(value), BaseException) and id(value) not in seen:
            seen.add(id(value))
            error: Any = value
            wrapped = vars(error).values()  # such as Werkzeug's `original_exception`
            pending += [error.__cause__, error.__context__, *wrapped]
            pending += error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for tally in listening:
        tally.errors[:] = [each for each in tally.errors if id(each[1]) not in seen]


# Tasks take turns, so the work of each turn is settled apart.


def watch_tasks() -> None:
    if hasattr(sys.modules.get("asyncio.events"), "Handle"):
        _turns().set(bool(listening))


@functools.cache
def _turns() -> Patch:
    return Patch(sys.modules["asyncio.events"].Handle, "_run", _take_turn)


@hidden
def _take_turn(handle: Any) -> Any:
    if get_ident() in _threads:
        give_work_to(running.get())
    try:
        return _turns().original(handle)
    finally:
        if open_tallies and get_ident() in _threads:
            give_work_to(handle._context.get(running))
