"""Reading a function's own statements, to find results that it throws away."""

import ast
import functools
from collections.abc import Iterator
from types import CodeType

from readbudget.interpreter.source import Definition, all_nodes, definition_of, own_statements


def outcomes(value: ast.expr | None) -> Iterator[ast.expr]:
    """The expressions whose results are lost if that of `value` is: `f()` and `g()` in `[f(), x and g()]`."""
    match value:
        case ast.BoolOp(values=[*_, last]) | ast.ListComp(elt=last):
            yield from outcomes(last)
        case ast.IfExp(body=one, orelse=other):
            yield from (*outcomes(one), *outcomes(other))
        case ast.Tuple(elts=items) | ast.List(elts=items):
            for item in items:
                yield from outcomes(item)
        case ast.expr():
            yield value


def variables_read(definition: Definition) -> set[str]:
    """Those that the function or one inside it loads, and those that belong to an outer scope."""
    nodes = list(all_nodes(definition))
    outer = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    return outer | {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store)}


def dropped_value(statement: ast.AST, read: set[str]) -> ast.expr | None:
    """The value of a statement that is only an expression, or that sets a variable which is not among those `read`."""
    match statement:
        case ast.Expr(value=value):
            return value
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)) if name not in read:
            return statement.value
    return None


@functools.lru_cache(maxsize=1024)
def discarded_comparison(code: CodeType, filename: str) -> int | None:
    """The line of a statement in the function's own body that compares, and does nothing with the answer.

    `filename` is part of the cache's key, since code objects from different files can be equal.
    """
    definition = None if code.co_name == "<lambda>" else definition_of(code)
    if definition is None:
        return None
    statements, read = list(own_statements(definition)), variables_read(definition) | {"_"}
    # In a `with` or a `try`, a comparison may be made only to see it raise.
    blocks = (each for each in statements if isinstance(each, ast.With) or getattr(each, "handlers", None))
    excused = {inner for each in blocks for inner in own_statements(each)}
    values = (value for each in statements if each not in excused for value in outcomes(dropped_value(each, read)))
    return next((value.lineno for value in values if _compares(value)), None)


@functools.lru_cache(maxsize=1024)
def only_says_yes(code: CodeType, filename: str) -> bool:
    """Whether the function ends in a branch or loop that can do nothing but `return True`, as a search does.

    `filename` is part of the cache's key.
    """
    definition = definition_of(code)
    if definition is None or not isinstance(last := definition.body[-1], ast.If | ast.For):
        return False
    leaves = [each for each in own_statements(last) if not isinstance(each, ast.If | ast.For)]
    leaves += [each for each in own_statements(definition) if isinstance(each, ast.Return) and each.value is None]
    return all(ast.unparse(each) == "return True" for each in leaves)


def _compares(value: ast.expr) -> bool:
    match value:
        case ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp(elt=item) | ast.ListComp(elt=item)]):
            return any(map(_compares, outcomes(item)))
        case ast.Call(func=ast.Attribute(attr="all" | "any", value=array)):
            return _compares(array)
        case ast.Call(func=ast.Name(id="isinstance")):
            return True
    return isinstance(value, ast.Compare) or isinstance(getattr(value, "op", None), ast.Not)


def last_written(tree: ast.Module) -> set[str]:
    """The variables that no statement reads after the last one that fills them. The others lead to those."""
    filled: dict[str, tuple[int, int]] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets):
                pass
            case ast.AugAssign(target) | ast.AnnAssign(target) | ast.Expr(ast.Call(ast.Attribute(target))):
                targets = [target]
            case _:
                continue
        end = node.end_lineno or 0, node.end_col_offset or 0
        for whole in (part for each in targets for part in getattr(each, "elts", [each])):
            while isinstance(whole, ast.Attribute | ast.Subscript | ast.Call):
                whole = whole.func if isinstance(whole, ast.Call) else whole.value
            if isinstance(whole, ast.Name):
                filled[whole.id] = max(filled.get(whole.id, end), end)
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in filled)
    return filled.keys() - {node.id for node in names if (node.lineno, node.col_offset) > filled[node.id]}
