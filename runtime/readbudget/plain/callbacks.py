"""Callbacks: each call that a library makes into the user's code is an attempt of its own."""

import ast
import functools
import sys
from collections.abc import Callable
from contextvars import Context
from threading import get_ident
from types import CodeType, FrameType, FunctionType, MethodType
from typing import cast

from readbudget.interpreter.authors import LIBRARY, author_of
from readbudget.interpreter.awaiting import Turns
from readbudget.interpreter.frames import frame_at
from readbudget.interpreter.process import perf_counter
from readbudget.interpreter.rewriting.forwarding import forwarding, function_of
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.interpreter.rewriting.sources import FUNCTIONS
from readbudget.interpreter.rewriting.twins import original_of
from readbudget.interpreter.rewriting.units import Unit
from readbudget.plain.functions import is_special, member
from readbudget.plain.prices import PRICED_PACKAGES
from readbudget.plain.scope import TEST_TOOLS, package_of
from readbudget.plain.tallies import Callback, Escaped, Subtotal, Tally, give_work_to, running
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

listening: list[Tally] = []
# Those that have run a callback. A turn of another thread's loop, such as a kernel's, must not take a callback's reads.
_threads: set[int] = set()


class _Innermost(functools.partial[Callback | None]):
    """`running.get`, in a form that cloudpickle can send with a function."""

    def __reduce__(self) -> str:
        return "_innermost"


_innermost = _Innermost(running.get)


def listen(tally: Tally, on: bool) -> None:
    listening[:] = [each for each in listening if each is not tally] + ([tally] if on else [])
    if not listening:
        _threads.clear()
    watch_tasks()


def is_control_flow(error: BaseException) -> bool:
    return any(kind.__name__ in CONTROL_FLOW.get(kind.__module__.partition(".")[0], ()) for kind in type(error).__mro__)


# Putting the listeners in


def add_listeners(root: ast.AST, unit: Unit) -> None:
    """Make each `def` notice who calls it, and each `except` say what it caught."""
    for node in list(ast.walk(root)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and _can_be_callback(node):
            start = ast.get_docstring(node, clean=False) is not None
            if body := node.body[start:]:
                first = [ast.Name(each.arg, ast.Load()) for each in [*node.args.posonlyargs, *node.args.args][:1]]
                enter = ast.Expr(ast.Call(unit.constant(_enter), [*first], []))
                leave = ast.Expr(ast.Call(unit.constant(_leave), [], []))
                is_inside = ast.Call(unit.constant(_innermost), [], [])
                listens = ast.Try([enter, *body], [], [], [ast.If(is_inside, [leave], [])])
                # On no line, or coverage.py would take the way out through `finally` for a branch.
                listens.lineno = listens.end_lineno = listens.col_offset = listens.end_col_offset = -1
                node.body[start:] = [listens]
        elif isinstance(node, ast.ExceptHandler):
            node.body.insert(0, at(ast.Expr(ast.Call(unit.constant(_caught), [], [])), node.body[0]))


def with_listener(twin: CodeType) -> CodeType:
    """A lambda has no room for a `with`, so its listener stands in front of it."""
    return forwarding(twin, functools.partial(_choose, twin)) if twin.co_name == "<lambda>" else twin


def _can_be_callback(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Special methods and generators do their work as a part of whatever uses them."""
    return not (is_special(node.name) or any(map(_yields, node.body)))


def _yields(node: ast.AST) -> bool:
    if isinstance(node, ast.Yield | ast.YieldFrom):
        return True
    return not isinstance(node, FUNCTIONS) and any(map(_yields, ast.iter_child_nodes(node)))


# Hearing of a call


@functools.cache
def _calls_back(filename: str) -> bool:
    package = package_of(filename)
    if author_of(filename) != LIBRARY:
        return package == "asyncio"
    is_template = package in _TEMPLATES or "django/template/" in filename.replace("\\", "/")
    return not (is_template or package in PRICED_PACKAGES or package in TEST_TOOLS)


def _enter(first_argument: object = None) -> None:
    if listening:
        try:
            caller = frame_at(2)
        except ValueError:  # it is the first function of its thread
            return
        if _calls_back(caller.f_code.co_filename):
            frame = frame_at(1)
            holder = member(type(first_argument), frame.f_code.co_name)
            if caller.f_code.co_name != "__get__" and not issubclass(type(holder), property):  # a fetch is no callback
                _begin(frame.f_code, frame, _arguments(frame) if any(each.errors for each in listening) else [])


def _leave() -> None:
    callback = running.get()
    if callback is not None and callback.frame is (frame := frame_at(1)):
        error = sys.exception()  # it may be one that a caller is handling
        escapes = error is not None and error.__traceback__ is not None and error.__traceback__.tb_frame is frame
        _end(callback, frame.f_code, error if escapes else None)


def _choose(twin: CodeType, probe: FunctionType) -> Callable[..., object]:
    function = function_of(twin, probe)
    caller = frame_at(0).f_back
    if listening and caller is not None and _calls_back(caller.f_code.co_filename):
        return MethodType(_as_callback, function)
    return function


@hidden
def _as_callback(function: FunctionType, /, *args: object, **kwargs: object) -> object:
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
            subtotal = callback.subtotals[tally] = Subtotal(code, tally.subtotal_of(outer))
            tally.subtotals.append(subtotal)
    running.set(callback)
    return callback


def _end(callback: Callback, twin: CodeType, error: BaseException | None) -> None:
    give_work_to(callback)
    callback.frame = None
    running.set(callback.outer)
    failed = isinstance(error, Exception) and not is_control_flow(error)
    for subtotal in callback.subtotals.values():
        subtotal.ended, subtotal.failed = perf_counter(), failed
    if error is not None:
        for tally in callback.subtotals:
            tally.raised.add(type(error))
    if error is not None and failed:
        for tally in listening:
            if (
                not tally.paused
                and tally.subtotal_of(callback.outer).code is None
                and original_of(twin) not in tally.free
            ):
                tally.errors.append(Escaped(original_of(twin), error))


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
            error = cast(BaseException, value)
            wrapped = vars(error).values()  # such as Werkzeug's `original_exception`
            pending += [error.__cause__, error.__context__, *wrapped]
            pending += error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for tally in listening:
        tally.errors[:] = [each for each in tally.errors if id(each.error) not in seen]


# Tasks take turns, so the counters are read around each turn.


def watch_tasks() -> None:
    _turns.watch(bool(listening))


def _before_turn() -> None:
    if get_ident() in _threads:
        give_work_to(running.get())


def _after_turn(context: Context) -> None:
    if get_ident() in _threads:
        give_work_to(context.get(running))


_turns = Turns(_before_turn, _after_turn)
