"""The source behind running code: a file's lines, its syntax tree, and the `def` that some code came from."""

import ast
import contextlib
import functools
import linecache
import tokenize  # noqa: F401  (`decode_source` would import it on first use, in the middle of a user's call)
from collections.abc import Callable, Iterator, Mapping
from importlib.util import decode_source
from io import FileIO
from os import stat
from types import CodeType
from typing import Any, NamedTuple, TypeVar, cast

from readbudget.interpreter.magics import as_typed
from readbudget.interpreter.process import compiler_warnings

T = TypeVar("T")
Definition = ast.FunctionDef | ast.AsyncFunctionDef

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


texts: dict[str, list[str]] = {}
"""The lines of code that is in no file, by the name that it has in reports."""


class SourceLine(NamedTuple):
    filename: str  # as it was compiled
    line: int
    function: str  # the qualified name of the function that holds the line


def lines_of(filename: str, namespace: Mapping[str, Any] | None = None) -> list[str]:
    """Those of a file or a notebook cell, as they were first read. `namespace` is the globals of its code.

    This shares the cache of `linecache`, but does its own reading, since a test may have mocked `os.stat` or `open`.
    """
    if (cached := _cached(filename)) is not None:
        return cached.lines
    if filename.startswith("<") and not filename.startswith("<frozen "):  # doctest answers for its own, through this
        return texts.get(filename) or linecache.getlines(filename)
    return saved_lines(filename, namespace)


def saved_lines(filename: str, namespace: Mapping[str, Any] | None = None) -> list[str]:
    """Those that the file has now."""
    cached = _cached(filename)
    if cached is not None and cached.modified is None:  # a cell, or a file whose text has been pinned
        return cached.lines
    try:
        status = stat(filename)
        if cached is None or (cached.size, cached.modified) != (status.st_size, status.st_mtime):
            cached = _Cached(status.st_size, status.st_mtime, split_lines(decode_source(bytes_of(filename))), filename)
    except (OSError, ValueError, SyntaxError):
        if not (text := _from_loader(namespace or {})):
            return []
        cached = _Cached(len(text), None, split_lines(text), filename)
    linecache.cache[filename] = cached
    return cached.lines


class _Cached(NamedTuple):
    """An entry of `linecache.cache`."""

    size: int
    modified: float | None
    lines: list[str]
    path: str


def _cached(filename: str) -> _Cached | None:
    entry = linecache.cache.get(filename, ())
    return _Cached(*entry) if len(entry) == len(_Cached._fields) else None


def _from_loader(namespace: Mapping[str, Any]) -> str | None:
    """For a module in a zip file, say."""
    with contextlib.suppress(KeyError, AttributeError, ImportError, OSError):
        return cast(str | None, namespace["__loader__"].get_source(namespace["__name__"]))
    return None


def bytes_of(filename: str) -> bytes:
    with FileIO(filename) as file:
        return file.readall()


def split_lines(text: str) -> list[str]:
    return [line + "\n" for line in text.removesuffix("\n").split("\n")]


def line_of(filename: str, number: int) -> str:
    return as_typed("".join(lines_of(filename)[number - 1 : number])) if number > 0 else ""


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


def children(node: ast.AST) -> list[ast.AST]:
    """`ast.iter_child_nodes` less the `Load` and `Store` markers, in a third of the time."""
    found = []
    for field in node._fields:
        value = getattr(node, field, None)
        if type(value) is list:
            found += [item for item in value if isinstance(item, ast.AST)]
        elif field != "ctx" and isinstance(value, ast.AST):
            found.append(value)
    return found


def all_nodes(tree: ast.AST) -> list[ast.AST]:
    """Parents come before their children."""
    nodes = [tree]
    for node in nodes:
        if type(node) is not ast.Name and type(node) is not ast.Constant:
            nodes += children(node)
    return nodes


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
