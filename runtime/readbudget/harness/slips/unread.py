"""Finding what a module's source sets up and never uses: a budget that nothing reads, or steps that nothing runs.

In a module that looks names up by reflection, a name counts as read even as an attribute or in quotes.
"""

import ast
import functools
import re
import symtable
from collections.abc import Container, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from readbudget.budgets.declare import DEFAULT_KEYS, SPELLINGS
from readbudget.harness.steps import step
from readbudget.measurement.model import Limits
from readbudget.measurement.syntax import all_nodes, children, own_statements, parsed

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPE_KEYS = {*DEFAULT_KEYS, "aggregate", "tests"}
_LIMIT_KEYS = {*Limits._fields, "perRun"}
_REFLECTION = {"globals", "locals", "vars", "eval", "exec", "modules", "import_module", "__dict__"}
_DEEPEST_LIMIT = 5  # tests, a test, labels, a label, the limit
_NOT_ENFORCED = (
    "where it is not enforced. Set read_budgets at the module's top level, or pass read_budget= to a step or to "
    "`measure`."
)


class Unread(NamedTuple):
    """What can be told from the source alone."""

    variables: dict[str, int]  # the top-level variables that nothing reads, with their lines
    functions: dict[str, _Function]  # all top-level functions
    reads: set[str]  # the global names that are read
    uncalled: list[_Function]  # the functions and methods that nothing refers to, and that could be tests
    mentions: set[str]  # the names that are read, with every attribute and every text
    mistakes: list[tuple[tuple[int, ...], str]]  # each with the first lines of the functions that it is inside


@functools.lru_cache(maxsize=8)  # pytest asks again for each test
def unread_in(source: str | bytes) -> Unread:
    try:
        tree = parsed(source)
        hidden = _never_global(symtable.symtable(source, "", "exec"))  # type: ignore[arg-type]
    except (SyntaxError, ValueError):  # the file has changed since it was imported
        return Unread({}, {}, set(), [], set(), [])
    top, nodes = list(_own_nodes(tree)), all_nodes(tree)
    names = _reads(nodes)
    mentions = names | _texts_and_attributes(nodes)
    reads = (names - hidden) | _exported(top) if mentions.isdisjoint(_REFLECTION) else mentions
    variables = {name: node.lineno for node in top if (name := _bound(node)) and name not in reads}
    outside = [*_overwritten(top), *_budgets_of_classes(top, mentions)]
    mistakes = [*(((), mistake) for mistake in outside), *_mistakes_in_functions(tree, ())]
    functions = {node.name: node for node in top if isinstance(node, _Function)}
    methods = [each for node in top if isinstance(node, ast.ClassDef) for each in node.body]
    unused = [function for name, function in functions.items() if name not in reads]
    unused += [each for each in methods if isinstance(each, _Function) and each.name not in mentions]
    uncalled = list(filter(_could_be_a_test, unused))
    return Unread(variables, functions, reads, uncalled, mentions, mistakes)


def unread_budgets(
    unread: Unread, namespace: Mapping[str, object], tests: Container[int], *, whole: bool = True
) -> Iterator[str]:
    """Why a budget would go unenforced. `tests` has the first lines of the pattern tests that are to be run.

    `whole` says that the source is all of the module, and not just one cell of a notebook.
    """
    # A function inside another may be a test that is run separately, so it matters only to the tests that it is in.
    yield from (mistake for lines, mistake in unread.mistakes if len(lines) < 2 or any(line in tests for line in lines))
    declared = any(name in namespace for name in SPELLINGS)
    for name, value in namespace.items():
        if name in SPELLINGS:
            continue
        if whole and name in unread.variables:
            lost = _is_budget(name, value) or (not declared and _is_declaration(value))
        else:  # it came from another cell or from `import *`, and may be read there
            lost = not declared and issubclass(type(value), dict) and name not in unread.reads and _is_near_name(name)
        if lost:
            yield (
                f"{name} looks like a budget, but nothing reads it, and only the name read_budgets is enforced. Write "
                f'read_budgets = {{"steps": {{"total": 100}}}}, or list "{name}" in __all__ if other modules use it.'
            )


def unrun_steps(unread: Unread, namespace: Mapping[str, object]) -> Iterator[str]:
    """Each function that would be a test if it had the decorator, and that nothing refers to."""

    def uses_step(tree: ast.AST, seen: set[str]) -> bool:
        for node in ast.walk(tree):
            value = _value_of(node, namespace)
            if value is step or (
                type(value) is FunctionType
                and "step" in value.__code__.co_names
                and value.__globals__.get("step") is step
            ):
                return True
            if isinstance(node, ast.Name) and node.id in unread.functions and node.id not in seen:
                seen.add(node.id)
                if uses_step(unread.functions[node.id], seen):
                    return True
        return False

    for function in unread.uncalled:
        if uses_step(function, {name := function.name}):
            yield (
                f"`{name}` gives steps, but it has no @patterntest and nothing calls it, so they never run. "
                f'Put @patterntest above it, or list "{name}" in __all__ if other modules use it.'
            )


def binds_budgets(tree: ast.AST) -> bool:
    """Whether a module's top level assigns or imports a spelling of `read_budgets`."""
    return any(_bound(node) in SPELLINGS for node in _own_nodes(tree))


def _value_of(node: ast.AST, namespace: Mapping[str, object]) -> object:
    """What a global name stands for, or a name in a module."""
    if isinstance(node, ast.Attribute):
        module = _value_of(node.value, namespace)
        return vars(module).get(node.attr) if type(module) is ModuleType else None
    return namespace.get(node.id) if isinstance(node, ast.Name) else None


def _could_be_a_test(function: _Function) -> bool:
    arguments = function.args
    required = (
        len(arguments.posonlyargs) + len(arguments.args) > len(arguments.defaults) or None in arguments.kw_defaults
    )
    # Any other decorator may make a test or a fixture of it.
    decorated = not all(re.search(r"\bmark\.|\bpatch\b", ast.unparse(each)) for each in function.decorator_list)
    if decorated or (required and not function.name.startswith("test_")):
        return False
    nodes = list(_own_nodes(function))
    results = [node.value for node in nodes if isinstance(node, ast.Return)]
    names = {result.id for result in results if isinstance(result, ast.Name)}
    results += [node.value for node in nodes if isinstance(node, ast.Assign) and _bound(node.targets[0]) in names]
    results += [side for result in results if isinstance(result, ast.BinOp) for side in (result.left, result.right)]
    gives_a_list = any(isinstance(result, ast.List | ast.ListComp) for result in results)
    return gives_a_list or any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)


def _budgets_of_classes(top: list[ast.AST], mentions: set[str]) -> Iterator[str]:
    for group in (node for node in top if isinstance(node, ast.ClassDef)):
        for node in (node for node in group.body if isinstance(node, ast.Assign | ast.AnnAssign) and node.value):
            if binds_budgets(node) and mentions.isdisjoint(SPELLINGS):
                yield f"`{group.name}` sets read_budgets (line {node.lineno}), {_NOT_ENFORCED}"


def _mistakes_in_functions(scope: ast.AST, around: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], str]]:
    for node in own_statements(scope):
        if isinstance(node, _Function):
            lines = (*around, node.decorator_list[0].lineno if node.decorator_list else node.lineno)
            yield from ((lines, mistake) for mistake in _unread_locals(node, is_nested=bool(around)))
            yield from _mistakes_in_functions(node, lines)
        elif isinstance(node, ast.ClassDef):
            yield from _mistakes_in_functions(node, around)


def _unread_locals(function: _Function, *, is_nested: bool) -> Iterator[str]:
    nodes = list(own_statements(function))
    outer = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    for node in nodes:
        if not isinstance(node, ast.Assign | ast.AnnAssign) or node.value is None:
            continue
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            name = _root(target)
            if name in outer or not isinstance(target, ast.Name):
                # The module's budgets were read before the test began.
                lost = (
                    name in SPELLINGS
                    and (is_nested or any("patterntest" in ast.unparse(each) for each in function.decorator_list))
                    and (name in outer or name not in map(_bound, _own_nodes(function)))
                )
            else:
                value = _outline(node.value)
                lost = (_is_budget(name, value) or _is_declaration(value)) and not _is_read_in(function, name)
            if lost:
                yield f"`{function.name}` sets {name} inside itself (line {node.lineno}), {_NOT_ENFORCED}"


def _is_read_in(function: _Function, name: str) -> bool:
    reads = _reads(all_nodes(function))
    return name in reads or not reads.isdisjoint(_REFLECTION)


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
    for second in setting[1:]:
        first = setting[setting.index(second) - 1]
        between = [node for node in top if isinstance(node, ast.stmt) and first.lineno < node.lineno <= second.lineno]
        is_valued = all(getattr(each, "value", each) is not None for each in (first, second))
        is_read = any(_reads(all_nodes(each)) & set(SPELLINGS) for each in between)
        if is_valued and not second.col_offset and not is_read:
            yield (
                f"read_budgets on line {second.lineno} replaces the one on line {first.lineno}, which is lost. "
                'Keep one, or merge them: read_budgets = {**read_budgets, "steps": {...}}.'
            )


def _own_nodes(scope: ast.AST) -> Iterator[Any]:
    """The nodes inside `scope`, in the order of the source, without looking into its functions and classes."""
    waiting = children(scope)[::-1]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _Function | ast.ClassDef | ast.Lambda):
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


def _outline(node: ast.expr) -> object:
    """A stand-in for the value of `node`: a dict with the same keys, or else None."""
    if isinstance(node, ast.Dict):
        items = zip(node.keys, node.values, strict=True)
        return {key.value: _outline(value) for key, value in items if isinstance(key, ast.Constant)}
    if isinstance(node, ast.Call) and _root(node.func) == "dict":
        return {each.arg: _outline(each.value) for each in node.keywords}
    return None


def _keys(value: Any, depth: int = _DEEPEST_LIMIT) -> set[object] | None:
    """The keys of a dict, at every depth. `isinstance` is avoided, since `value` may be a proxy or a mock."""
    if not depth or not issubclass(type(value), dict):
        return None
    return {key for name, item in dict.items(value) for key in (name, *(_keys(item, depth - 1) or ()))}


def _is_budget(name: str, value: object) -> bool:
    if callable(value) or type(value) is ModuleType:
        return False
    named = "budget" in name.lower() or "limit" in name.lower()
    return _is_near_name(name) or (named and bool((_keys(value) or set()) & {*_LIMIT_KEYS, *DEFAULT_KEYS}))


def _is_declaration(value: Any) -> bool:
    return type(value) is dict and value.keys() <= _SCOPE_KEYS and bool((_keys(value) or set()) & _LIMIT_KEYS)


def _is_near_name(name: str) -> bool:
    letters = name.lower().replace("_", "")
    if not 8 <= len(letters) <= 13 or "u" not in letters or sum(map("readbudgets".__contains__, letters)) < 8:
        return False
    from difflib import SequenceMatcher

    return SequenceMatcher(None, letters, "readbudgets").ratio() >= 0.85
