"""Reading a function's own statements, to find results that it throws away."""

import ast
import functools
import linecache
import opcode
import re
from collections.abc import Iterator
from types import CodeType, FrameType

_POP_TOP = opcode.opmap["POP_TOP"]
_FILLERS = {opcode.opmap["CACHE"], opcode.opmap["RESUME"]}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)

Definition = ast.FunctionDef | ast.AsyncFunctionDef


def result_is_dropped(frame: FrameType) -> bool:
    """Whether the call or `yield` at which `frame` stands is a statement of its own."""
    code, offset = frame.f_code.co_code, frame.f_lasti + 2
    while code[offset] in _FILLERS:
        offset += 2
    return code[offset] == _POP_TOP


def definition_of(code: CodeType) -> Definition | None:
    """The `def` that `code` was compiled from, if its source can be read."""
    return _definitions("".join(linecache.getlines(code.co_filename))).get((code.co_name, code.co_firstlineno))


def own_statements(node: ast.AST) -> Iterator[ast.AST]:
    """The statements inside `node` at any depth, with their clauses, but not the bodies of functions and classes."""
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for statement in getattr(node, field, ()):
            yield statement
            if not isinstance(statement, _SCOPES):
                yield from own_statements(statement)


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


@functools.lru_cache(maxsize=1024)
def discarded_comparison(code: CodeType, filename: str) -> int | None:
    """The line of a statement in the function's own body that compares, and does nothing with the answer.

    `filename` is part of the cache's key, since code objects from different files can be equal.
    """
    definition = None if code.co_name == "<lambda>" else definition_of(code)
    statements = list(own_statements(definition)) if definition else []
    # A comparison may be made only to see it raise.
    excused = {inner for each in statements if _expects_an_error(each) for inner in own_statements(each)}
    for each in statements:
        if isinstance(each, ast.Expr) and each not in excused and any(map(_compares, outcomes(each.value))):
            return each.lineno
    return None


def _compares(value: ast.expr) -> bool:
    match value:
        case ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp(elt=item) | ast.ListComp(elt=item)]):
            return any(map(_compares, outcomes(item)))
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Call(func=ast.Name(id="isinstance")):
            return True
    return False


def _expects_an_error(statement: ast.AST) -> bool:
    if isinstance(statement, ast.With):
        return any(re.search("raises|warns|suppress", ast.unparse(item), re.IGNORECASE) for item in statement.items)
    return bool(getattr(statement, "handlers", None))


@functools.lru_cache(maxsize=16)
def _definitions(source: str) -> dict[tuple[str, int], Definition]:
    try:
        scopes: list[ast.AST] = [compile(source, "", "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)]
    except (SyntaxError, ValueError):  # a notebook cell with magics in it
        return {}
    for scope in scopes:
        scopes += [statement for statement in own_statements(scope) if isinstance(statement, _SCOPES)]
    functions = [each for each in scopes if isinstance(each, Definition)]
    return {(each.name, min(part.lineno for part in (each, *each.decorator_list))): each for each in functions}
