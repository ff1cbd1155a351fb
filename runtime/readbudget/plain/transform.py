"""The transform that counts, and what it does about code that cannot be counted."""

import ast
import contextlib
import functools
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

from readbudget.interpreter.authors import LIBRARY, OURS, USER, author_of
from readbudget.interpreter.bytecode import has_loop, takes_anything
from readbudget.interpreter.frames import codes_in_other_threads
from readbudget.interpreter.generated import generated_by
from readbudget.interpreter.rewriting.twins import Transform, original_of
from readbudget.interpreter.rewriting.units import Unit
from readbudget.plain import callbacks, doors, sampling
from readbudget.plain.calls import forget_callees
from readbudget.plain.functions import is_special
from readbudget.plain.looking import COUNTING_STAGE, has_counters, note_priced
from readbudget.plain.prices import price_of
from readbudget.plain.scope import package_of
from readbudget.plain.stacks import Lines
from readbudget.plain.statements import Statements
from readbudget.plain.tallies import Wanted, discard, give_work_to, open_tallies, running

_TYPED = ("<ipython-", "<stdin", "<python-input-", "<console>", "<doctest ")


class Counting(Transform):
    stage = COUNTING_STAGE

    def __init__(self, listens: bool) -> None:
        self.listens = listens  # the user's functions notice when a library calls them, which slows each call
        self.label = "callbacks" if listens else "counting"

    def for_file(self, filename: str) -> "Counting":
        return PLAIN if package_of(filename) else self

    def rewrite(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, unit: Unit) -> None:
        Statements(node, unit).function_body(node)
        self._add_listeners(node, unit)

    def rewrite_top_level(self, tree: ast.mod, unit: Unit) -> None:
        writer = Statements(tree, unit)
        if isinstance(tree, ast.Expression):
            tree.body = writer.stretch(tree.body)
        elif isinstance(tree, ast.Module):
            tree.body = writer.block(tree.body)
        elif isinstance(tree, ast.Interactive):
            tree.body = writer.interactive(tree.body)
        self._add_listeners(tree, unit)

    def _add_listeners(self, node: ast.AST, unit: Unit) -> None:
        if self.listens and author_of(unit.filename) == USER:
            callbacks.add_listeners(node, unit)

    def finish(self, twin: CodeType) -> CodeType:
        return callbacks.with_listener(twin) if self.listens and author_of(twin.co_filename) == USER else twin

    def accepts(self, function: FunctionType) -> bool:
        code = function.__code__
        if package_of(code.co_filename):
            return price_of(function) is None  # a listed price wins over looking inside
        return is_written_by_hand(code) or not _is_glue(function)

    def missed(self, function: FunctionType, reason: str, caller: FrameType | None) -> bool:
        code = function.__code__
        if author_of(code.co_filename) == LIBRARY:
            note_priced(package_of(code.co_filename))
        elif not package_of(code.co_filename) and (is_written_by_hand(code) or _is_users(function, caller)):
            for tally in open_tallies:
                tally.miss(code, reason)
            return True
        return False

    def rearmed(self) -> None:
        forget_callees()
        lines_in.cache_clear()

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        """An import is free, or a count would depend on what had run before it."""
        give_work_to(running.get())
        alone = not _others_are_counting()
        try:
            with sampling.apart():
                yield
        finally:
            if open_tallies and alone and not _others_are_counting():
                discard(open_tallies[-1].wanted)
                forget_callees()
            callbacks.watch_tasks()
            doors.watch()


def is_written_by_hand(code: CodeType) -> bool:
    """Whether it comes from a Python file, a notebook cell or a prompt, and not from a string or a template."""
    return code.co_filename.endswith(".py") or code.co_filename.startswith(_TYPED)


@functools.cache
def lines_in(wanted: Wanted) -> Lines:
    """The lines that call paths show. Counts share them for as long as the hooks stay in."""
    return Lines(lambda code: wanted(code.co_filename) and (has_counters(code) or is_written_by_hand(code)))


def _is_glue(function: FunctionType) -> bool:
    """A special method or a wrapper that was made from a string, and has no loop. It is priced as any other call."""
    code = function.__code__
    is_users = _is_in_users_module(function) and not generated_by(function)
    passes_on = "__wrapped__" in function.__dict__ or (
        not is_users and (is_special(function.__name__) or takes_anything(code))
    )
    return code.co_filename.startswith("<") and passes_on and not has_loop(original_of(code))


def _is_in_users_module(function: FunctionType) -> bool | None:
    """None if its globals are no module's."""
    namespace = function.__globals__
    if getattr(sys.modules.get(str(namespace.get("__name__"))), "__dict__", None) is not namespace:
        return None
    return author_of(namespace.get("__file__") or "") == USER


def _was_in_users_module(namespace: dict[str, Any]) -> bool:
    """cloudpickle gives a copy new globals, with the name and the file of its module."""
    file = namespace.get("__file__")
    return author_of(file) == USER if file else namespace.get("__name__") == "__main__"


def _is_users(function: FunctionType, caller: FrameType | None) -> bool:
    """Nothing records who compiled a string. It is the user's if it lives in their module, or they call it."""
    namespace = function.__globals__
    if (is_users := _is_in_users_module(function)) is not None:
        return is_users
    if function.__code__.co_filename == "<dynamic-code>" and _was_in_users_module(namespace):
        return True
    if caller is None:
        return False
    if caller.f_code.co_name == "<module>" and caller.f_globals is namespace:
        return True  # the string that defined it
    author = author_of(caller.f_code.co_filename)
    return author == OURS or (author == USER and has_counters(caller.f_code))


def _others_are_counting() -> bool:
    return any(map(has_counters, codes_in_other_threads()))


PLAIN, LISTENING = Counting(listens=False), Counting(listens=True)
