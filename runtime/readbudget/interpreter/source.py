"""The source behind running code: a file's lines, its syntax tree, and the `def` that some code came from."""

import ast
import functools
import linecache
from collections.abc import Callable, Iterator
from types import CodeType
from typing import TypeVar

from readbudget.interpreter.process import compiler_warnings

T = TypeVar("T")
Definition = ast.FunctionDef | ast.AsyncFunctionDef

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def lines_of(filename: str) -> list[str]:
    """Those of a file or a notebook cell. There are none if it cannot be read."""
    return linecache.getlines(filename)


def line_of(filename: str, number: int) -> str:
    return "".join(lines_of(filename)[number - 1 : number]) if number > 0 else ""


@functools.lru_cache(maxsize=8)
def parsed(source: str | bytes) -> ast.Module:
    """A test's file is searched for several things as it starts. They share this tree, so none may change it."""
    with compiler_warnings("ignore"):  # running the code has given them already
        return ast.parse(source)


def per_file(index: Callable[[ast.Module], T]) -> Callable[[str], T]:
    """Make a function of a syntax tree into one of a file name, which remembers its answer until the text changes."""

    @functools.lru_cache(maxsize=32)
    def last_answer(filename: str) -> list[tuple[list[str], T]]:
        return []

    def answer(filename: str) -> T:
        lines, last = lines_of(filename), last_answer(filename)
        if not last or (last[0][0] is not lines and last[0][0] != lines):
            try:
                tree = parsed("".join(lines))
            except (SyntaxError, ValueError):  # a notebook cell with magics in it
                tree = parsed("")
            last[:] = [(lines, index(tree))]
        return last[0][1]

    return answer


def first_line(statement: ast.stmt) -> int:
    """Its decorators are a part of it."""
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])


def own_statements(node: ast.AST) -> Iterator[ast.AST]:
    """The statements inside `node` at any depth, with their clauses, but not the bodies of functions and classes."""
    for field in ("body", "handlers", "orelse", "finalbody", "cases"):
        for statement in getattr(node, field, ()):
            yield statement
            if not isinstance(statement, _SCOPES):
                yield from own_statements(statement)


def all_statements(tree: ast.AST) -> Iterator[ast.AST]:
    """As `own_statements`, and those of functions and classes too."""
    for statement in own_statements(tree):
        yield statement
        if isinstance(statement, _SCOPES):
            yield from all_statements(statement)


def definition_of(code: CodeType) -> Definition | None:
    """The `def` that `code` was compiled from, if its source can be read."""
    return _definitions(code.co_filename).get((code.co_name, code.co_firstlineno))


@per_file
def _definitions(tree: ast.Module) -> dict[tuple[str, int], Definition]:
    return {(each.name, first_line(each)): each for each in all_statements(tree) if isinstance(each, Definition)}
