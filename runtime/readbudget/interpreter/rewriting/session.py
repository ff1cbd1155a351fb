"""Keeping hooks in functions for the length of a `with` block, and taking every one out again."""

import builtins
import contextlib
import functools
import importlib._bootstrap
import sys
from collections.abc import Callable, Iterator
from inspect import CO_OPTIMIZED
from types import CodeType, FrameType, FunctionType
from typing import Any

from readbudget.interpreter.authors import LIBRARY, USER, author_of
from readbudget.interpreter.bytecode import has_loop, is_only_literals
from readbudget.interpreter.patches import Patch
from readbudget.interpreter.recursion import leave_room_for_hooks
from readbudget.interpreter.rewriting.arming import Layer, Plan
from readbudget.interpreter.rewriting.census import census_of
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.interpreter.rewriting.locking import lock, thread
from readbudget.interpreter.rewriting.newcomers import FUNCTIONS
from readbudget.interpreter.rewriting.swaps import after_assignments, set_code
from readbudget.interpreter.rewriting.texts import Text, is_remembered, remember
from readbudget.interpreter.rewriting.twins import FUTURE_FLAGS, Transform, is_altered, origin_of, original_of

_plan_of = functools.cache(Plan)
_entered: dict[object, tuple[Layer, ...]] = {}  # by block
_plan = _plan_of(())


def rewriting(transform: Transform, wanted: Callable[[str], bool]) -> contextlib.AbstractContextManager[None]:
    """Within the block, in every thread, the functions of the wanted files run with the transform's hooks.

    `wanted` takes a file name. It is called often and remembered, so it must be quick, and made only once.
    Transforms that share one must accept the same functions.
    """
    return layered(Layer(transform, wanted))


@contextlib.contextmanager
def layered(*layers: Layer) -> Iterator[None]:
    """`rewriting`, with several transforms at once."""
    block, importing = object(), thread.busy
    try:
        thread.busy = False  # a module may measure something as it is imported
        with lock:
            _entered[block] = layers
            _follow_layers()
        yield
    finally:
        thread.busy = importing
        try:
            _leave(block)
        except KeyboardInterrupt:
            _leave(block)
            raise


def current_plan() -> Plan:
    return _plan


def arm(function: FunctionType) -> None:
    """Arm a function that may have been made, by code without hooks, since the block was entered."""
    with lock:
        for layer in _plan.layers:
            if layer.wanted(function.__code__.co_filename):
                census_of(layer.wanted).add(function)
                _plan.arm([function])


def disarm(function: FunctionType) -> None:
    """Give a function its own code back, until it is next armed."""
    set_code(function, original_of(function.__code__))


def leave_alone(function: FunctionType) -> None:
    """Give a function its own code back, and do not arm it again."""
    with lock:
        set_code(function, original := original_of(function.__code__))
        _plan.remember(original, original)


def arm_new() -> None:
    """Arm every function that has been made since the block was entered."""
    with lock:
        for layer in _plan.layers:
            _plan.arm(_find_new(layer))


def _leave(block: object) -> None:
    with lock:
        _entered.pop(block, None)
        _follow_layers()


_changing: set[Layer] = set()  # the layers whose functions are being changed; an interrupt leaves them here


@functools.lru_cache(maxsize=256)
def _plan_for(*blocks: tuple[Layer, ...]) -> Plan:
    by_stage = {layer.transform.stage: layer for layers in blocks for layer in layers}
    return _plan_of(tuple(by_stage[stage] for stage in sorted(by_stage)))


def _follow_layers() -> None:
    """Make every function run what the entered layers call for. If this is interrupted, it can be run again."""
    global _plan
    plan, before = _plan_for(*_entered.values()), () if _changing else _plan.layers
    if plan is _plan and not _changing:
        return
    _changing.update(_plan.layers, plan.layers)
    Plan.in_force, _plan, has_hooks = None, plan, bool(plan.layers)
    for patch in _COMPILE, _EVAL, _EXEC, _IMPORT:
        patch.set(has_hooks)
    leave_room_for_hooks(has_hooks)
    _follow_swaps()
    _show_numba_the_originals()
    to_arm = set()
    for layer in _changing:
        if (new := _find_new(layer)) and layer in plan.layers:
            plan.arm(new)
            if layer.transform.searches:
                census_of(layer.wanted).forget(filter(plan.leaves_alone, new))
        if layer not in before or layer not in plan.layers:
            to_arm.add(layer.wanted)
    for wanted in to_arm:
        plan.arm(census_of(wanted).functions())
    for layer in _changing:
        layer.transform.rearmed()
    Plan.in_force = plan
    _changing.clear()


def _find_new(layer: Layer) -> list[FunctionType]:
    census = census_of(layer.wanted)
    if layer.transform.searches:
        return census.update()
    known = list(layer.transform.functions())
    for function in known:
        census.add(function)
    return known


# Code that arrives during the block


@functools.cache
def _follow_swaps() -> None:
    """This lasts, since no search would find an old function that is given other code between two blocks."""
    after_assignments(_arm_swapped)


def _arm_swapped(function: FunctionType) -> None:
    if not is_altered(function.__code__):
        with lock:
            FUNCTIONS.add([function])
            arm(function)
            for layer in _plan.layers:
                layer.transform.rearmed()


def arm_constructed(function: FunctionType) -> FunctionType:
    """It was made by `FunctionType(...)`, from code that may have no hooks."""
    if _plan.layers and not is_altered(function.__code__):
        arm(function)
    return function


@hidden
def _import(*args: Any, **options: Any) -> Any:
    if thread.busy:
        return _IMPORT.original(*args, **options)
    with _importing():
        return _IMPORT.original(*args, **options)


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """A module runs its top level as it is, and then its functions are armed."""
    modules = len(sys.modules)
    with contextlib.ExitStack() as contexts:
        for layer in _plan.layers:
            contexts.enter_context(layer.transform.importing())
        try:
            thread.busy = True
            yield
        finally:
            try:
                if len(sys.modules) != modules:
                    arm_new()
                    _show_numba_the_originals()
            finally:
                thread.busy = False


@hidden
def _exec(source: Any, /, globals: Any = None, locals: Any = None, **options: Any) -> Any:
    return _EXEC.original(*_prepared(source, globals, locals, "exec"), **options)


@hidden
def _eval(source: Any, /, globals: Any = None, locals: Any = None) -> Any:
    return _EVAL.original(*_prepared(source, globals, locals, "eval"))


@hidden
def _compile(
    source: Any, filename: Any, mode: Any, flags: int = 0, dont_inherit: bool = False, *a: Any, **k: Any
) -> Any:
    caller = _caller()
    code = _COMPILE.original(source, filename, mode, flags if dont_inherit else flags | _futures(caller), True, *a, **k)
    is_text = type(code) is CodeType and isinstance(source, Text) and not thread.busy
    if is_text and (_runs_the_users_text(caller) or _is_work(code, mode, caller)):
        remember(code, source, mode, caller)
    return code


def _prepared(source: Any, namespace: Any, names: Any, mode: str) -> tuple[Any, Any, Any]:
    """Fill in what `exec` or `eval` takes from its caller's frame, and put hooks in the code."""
    caller = sys._getframe(1)
    if namespace is None:
        namespace = caller.f_globals
        if names is None:
            names = caller.f_locals
            if caller.f_code.co_flags & CO_OPTIMIZED and type(names) is not dict:
                names = dict(names)  # `exec` cannot assign to a function's variables
    is_users, code = _runs_the_users_text(caller), source
    rewrites = Plan.in_force and not thread.busy and issubclass(type(namespace), dict)
    if issubclass(type(source), str | bytes):
        text = source.lstrip(" \t" if isinstance(source, str) else b" \t") if mode == "eval" else source
        with contextlib.suppress(SyntaxError, ValueError):  # the builtin will raise it, from the right frame
            code = _COMPILE.original(text, "<string>", mode, _futures(caller), dont_inherit=True)
            if not is_users and not _is_work(code, mode, caller):  # what a library generates is the library's
                return code, namespace, names
            if rewrites and not is_only_literals(code):
                remember(code, text, mode, caller)
    # A library evaluates code such as annotations, and runs the user's files with `exec`.
    if rewrites and type(code) is CodeType and (is_users or mode == "exec" or is_remembered(code)):
        code = _plan.for_exec(code, namespace, caller, is_users)
    return code, namespace, names


def _caller() -> FrameType:
    return sys._getframe(1)


def _futures(caller: FrameType) -> int:
    return caller.f_code.co_flags & FUTURE_FLAGS


def _runs_the_users_text(caller: FrameType) -> bool:
    """It is the user's own code, `measure(eval, text)`, or a tool that is handed code to run, such as `%time`."""
    code = caller.f_code
    is_users = author_of(code.co_filename) == USER or is_remembered(original_of(code))
    return is_users or caller.f_globals.get("__name__") in _RUNNERS


def _is_work(code: CodeType, mode: str, caller: FrameType) -> bool:
    """A library's text that does more than define things: a loop, or an expression of one that is looked into."""
    is_looked_into = author_of(caller.f_code.co_filename) == LIBRARY and origin_of(caller.f_code) is not None
    return code.co_filename.startswith("<") and ((mode == "eval" and is_looked_into) or has_loop(code))


_RUNNERS = (
    *("cProfile", "codeop", "profile", "profiling.tracing", "timeit"),
    *("IPython.core.interactiveshell", "IPython.core.magics.execution", "readbudget.plain.counting"),
)
_COMPILE = Patch(builtins, "compile", _compile)
_EVAL = Patch(builtins, "eval", _eval)
_EXEC = Patch(builtins, "exec", _exec)
STAND_INS = {patch.original: patch.replacement for patch in (_COMPILE, _EVAL, _EXEC)}
"""By builtin. Code that took hold of one before the block, as `from builtins import eval` does, needs these too."""

_IMPORT = Patch(importlib._bootstrap, "_find_and_load", _import)


def _show_numba_the_originals() -> None:
    """Numba never calls a function. It compiles its bytecode, perhaps during the block, and cannot compile a hook."""
    if hasattr(module := sys.modules.get("numba.core.bytecode"), "get_code_object"):
        _numba_patch(module).set(bool(_plan.layers))


@functools.cache
def _numba_patch(module: object) -> Patch:
    patch: Patch = Patch(
        module, "get_code_object", lambda function: (code := patch.original(function)) and original_of(code)
    )
    return patch
