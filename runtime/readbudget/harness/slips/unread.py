"""Budgets that would be ignored: one under the wrong name, in the wrong place, or replaced by another."""

import ast
import contextlib
import functools
import itertools
import os
import symtable
from collections.abc import Container, Iterator, Mapping
from pathlib import PurePath
from types import ModuleType
from typing import NamedTuple

from readbudget.budgets.declare import SPELLINGS
from readbudget.interpreter.source import Definition, all_nodes, children, first_line, own_statements, parsed

_NOT_ENFORCED = (
    "where it is not enforced. Set read_budgets at the module's top level, or pass read_budget= to a step or to "
    "`measure`. If it is something else, give it another name."
)
_MARKS_OF_A_PROJECT = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py", ".git")


class _Mistake(NamedTuple):
    message: str
    around: tuple[int, ...] = ()  # the first lines of functions. If there are any, it matters only when one is run


class Unread(NamedTuple):
    """What can be told from a module's source alone."""

    variables: set[str]  # the top-level variables that nothing reads
    functions: list[Definition]  # the functions and methods that nothing refers to
    reads: set[str]  # the global names that are read
    mentions: set[str]  # the names that are read, with every attribute and every text
    mistakes: list[_Mistake]


@functools.lru_cache(maxsize=8)  # pytest asks again for each test
def unread_in(source: str | bytes) -> Unread:
    try:
        tree = parsed(source)
        hidden = _never_global(symtable.symtable(source, "", "exec"))  # type: ignore[arg-type]
    except (SyntaxError, ValueError):  # the file has changed since it was imported
        return Unread(set(), [], set(), set(), [])
    top, nodes = list(own_nodes(tree)), all_nodes(tree)
    names = _reads(nodes)
    mentions = names | _texts_and_attributes(nodes)
    reads = (names - hidden) | _exported(top)
    members = [(group, each) for group in top if isinstance(group, ast.ClassDef) for each in group.body]
    functions = [each for each in top if isinstance(each, Definition) and each.name not in reads]
    functions += [each for _, each in members if isinstance(each, Definition) and each.name not in mentions]
    mistakes = [*map(_Mistake, _overwritten(top)), *_mistakes_in_functions(tree, ())]
    mistakes += [
        _Mistake(f"`{group.name}` sets read_budgets (line {each.lineno}), {_NOT_ENFORCED}")
        for group, each in members
        if any(_bound(target) in SPELLINGS for target in _targets(each)) and mentions.isdisjoint(SPELLINGS)
    ]
    return Unread(set(map(_bound, top)) - reads, functions, reads, mentions, mistakes)


def unread_budgets(
    unread: Unread, namespace: Mapping[str, object], tests: Container[int], *, whole: bool = True
) -> Iterator[str]:
    """Why a budget would go unenforced. `tests` has the first lines of the pattern tests that are to be run.

    `whole` says that the source is all of the module, and not just one cell of a notebook.
    """
    yield from (message for message, around in unread.mistakes if not around or any(line in tests for line in around))
    declared = any(name in namespace for name in SPELLINGS)
    for name, value in namespace.items():
        if whole and name in unread.variables:
            lost = _is_a_budgets_name(name) and not callable(value) and type(value) is not ModuleType
        else:  # it came from another cell or from `import *`, and may be read there
            lost = not declared and issubclass(type(value), dict) and name not in unread.reads and _is_near(name)
        if lost and name not in SPELLINGS:
            yield (
                f"{name} looks like a budget, but nothing reads it, and only the name read_budgets is enforced. Write "
                f'read_budgets = {{"steps": {{"total": 100}}}}, or list "{name}" in __all__ if it is used elsewhere.'
            )


def binds_budgets(tree: ast.AST) -> bool:
    """Whether a module's top level assigns or imports a spelling of `read_budgets`."""
    return any(_bound(node) in SPELLINGS for node in own_nodes(tree))


def conftests_with_budgets(test_file: str) -> Iterator[str]:
    """Those that pytest would load for the file, nearest first. They are read, and not run.

    Fixtures reach a test from a conftest.py, so its author may well think that budgets do too.
    """
    folders = list(map(str, PurePath(test_file).parents))
    for height, folder in enumerate(folders):
        path = os.path.join(folder, "conftest.py")
        if path != test_file and os.access(path, os.F_OK) and height <= _height_of_project(folders):
            with contextlib.suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
                if _declares(file.read()):
                    yield path


@functools.lru_cache(maxsize=8)  # it is asked again for each file of tests
def _declares(source: bytes) -> bool:
    return binds_budgets(ast.parse(source))


def _height_of_project(folders: list[str]) -> int:
    """The position of the project's root, among a folder and those above it."""
    for height, folder in enumerate(folders):
        if any(os.access(os.path.join(folder, name), os.F_OK) for name in _MARKS_OF_A_PROJECT):
            return height
    # There is no project, so pytest stops where it was started.
    return folders.index(os.getcwd()) if os.getcwd() in folders else 0


def _is_a_budgets_name(name: str) -> bool:
    return name.lower() in ("budget", "budgets") or _is_near(name)


def _is_near(name: str) -> bool:
    """Whether it is `read_budget` or `read_budgets`, apart from case, underscores and one letter."""
    return not _less_a_letter(name.lower().replace("_", "")).isdisjoint(_NEAR)


def _less_a_letter(word: str) -> set[str]:
    """The word itself, and the word without each of its letters."""
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}


_NEAR = _less_a_letter("readbudget") | _less_a_letter("readbudgets")


def _mistakes_in_functions(scope: ast.AST, around: tuple[int, ...]) -> Iterator[_Mistake]:
    for node in own_statements(scope):
        if isinstance(node, Definition):
            lines = (*around, first_line(node))
            yield from _mistakes_in(node, lines)
            yield from _mistakes_in_functions(node, lines)
        elif isinstance(node, ast.ClassDef):
            yield from _mistakes_in_functions(node, around)


def _mistakes_in(function: Definition, around: tuple[int, ...]) -> Iterator[_Mistake]:
    statements = list(own_statements(function))
    outer = {name for node in statements if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    for target in (target for node in statements for target in _targets(node)):
        name = _root(target)
        message = f"`{function.name}` sets {name} inside itself (line {target.lineno}), {_NOT_ENFORCED}"
        if isinstance(target, ast.Name) and name not in outer:
            if _is_a_budgets_name(name) and name not in _reads(all_nodes(function)):
                # A function inside another may be a test that is run separately.
                yield _Mistake(message, around if len(around) > 1 else ())
        elif name in SPELLINGS and (name in outer or name not in map(_bound, own_nodes(function))):
            yield _Mistake(message, around)  # the module's budgets are read before a test begins


def _targets(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.AnnAssign) and node.value:
        return [node.target]
    return node.targets if isinstance(node, ast.Assign) else []


def _overwritten(top: list[ast.AST]) -> Iterator[str]:
    """A declaration, or a key of one, that a later one replaces before anything has read it."""
    statements = [node for node in top if isinstance(node, ast.Assign | ast.AnnAssign | ast.ImportFrom)]
    setting = [each for each in statements if binds_budgets(each)]
    for statement in setting:
        for node in (node for node in ast.walk(statement) if isinstance(node, ast.Dict)):
            keys = [key.value for key in node.keys if isinstance(key, ast.Constant)]
            if len(set(keys)) < len(keys):
                twice = next(key for key in keys if keys.count(key) > 1)
                yield f"read_budgets has the key {twice!r} twice (line {node.lineno}), so one is lost. Merge them."
    # An assignment under an `if` may be meant to replace a default, so only one that is sure to run counts.
    for first, second in itertools.pairwise(setting):
        between = [node for node in top if isinstance(node, ast.stmt) and first.lineno < node.lineno <= second.lineno]
        is_valued = all(getattr(each, "value", each) is not None for each in (first, second))
        is_read = any(_reads(all_nodes(each)) & set(SPELLINGS) for each in between)
        if is_valued and not second.col_offset and not is_read:
            yield (
                f"read_budgets on line {second.lineno} replaces the one on line {first.lineno}, which is lost. "
                'Keep one, or merge them: read_budgets = {**read_budgets, "steps": {...}}.'
            )


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes inside `scope`, in the order of the source, without looking into its functions and classes."""
    waiting = children(scope)[::-1]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, Definition | ast.ClassDef | ast.Lambda):
            waiting += reversed(children(node))


def _bound(node: ast.AST) -> str:
    if isinstance(node, ast.alias):
        return node.asname or node.name
    return node.id if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) else ""


def _reads(nodes: list[ast.AST]) -> set[str]:
    reads, written_into = set(), set()
    for node in nodes:  # parents come first
        if isinstance(node, ast.Subscript) and (isinstance(node.ctx, ast.Store) or node in written_into):
            written_into.add(node.value)
        elif isinstance(node, ast.AugAssign):
            reads.add(_root(node.target))
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store) and node not in written_into:
            reads.add(node.id)
    return reads


def _texts_and_attributes(nodes: list[ast.AST]) -> set[str]:
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return texts | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def _exported(top: list[ast.AST]) -> set[str]:
    simple = [node for node in top if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr)]
    naming = [nodes for nodes in map(all_nodes, simple) if any(getattr(node, "id", "") == "__all__" for node in nodes)]
    return {name for nodes in naming for name in _reads(nodes) | _texts_and_attributes(nodes)}


def _never_global(module: symtable.SymbolTable) -> set[str]:
    """The names that are read only where a local variable has the same name."""
    tables, local, wanted = [module], set[str](), set[str]()
    for table in tables:
        tables += table.get_children()
        for symbol in filter(symtable.Symbol.is_referenced, table.get_symbols()):
            is_local = isinstance(table, symtable.Function) and not symbol.is_global()
            (local if is_local else wanted).add(symbol.get_name())
    return local - wanted


def _root(target: ast.AST) -> str:
    while isinstance(target, ast.Subscript):
        target = target.value
    return target.id if isinstance(target, ast.Name) else ""
