"""Cutting a cell into the parts that IPython would run, by its setting `ast_node_interactivity`."""

import ast
from typing import Literal, NamedTuple


class Part(NamedTuple):
    tree: ast.mod
    mode: Literal["exec", "single", "eval"]  # `single` displays the value of each expression statement


def parts_of(cell: ast.Module, interactivity: str) -> list[Part]:
    """An expression that ends the cell comes by itself, since its value is the cell's."""
    body = list(cell.body)
    if body and interactivity == "last_expr_or_assign":
        match body[-1]:
            case ast.Assign([name]) | ast.AugAssign(name) | ast.AnnAssign(name) if isinstance(name, ast.Name):
                body.append(ast.Expr(ast.copy_location(ast.Name(name.id, ast.Load()), name)))
    ending = []
    if body and isinstance(last := body[-1], ast.Expr):
        ending = [Part(ast.Expression(last.value), "eval")]
        body.pop()
    elif body and interactivity == "last":
        ending = [Part(ast.Interactive([body.pop()]), "single")]
    if interactivity == "all":
        return [Part(ast.Interactive(body), "single"), *ending] if body else ending
    return [Part(ast.Module(body, []), "exec"), *ending]
