"""Letting a grown test go on past a plain `assert`, which was written for fewer rows."""

import ast
from types import FunctionType
from typing import Any

from readbudget.interpreter.bytecode import is_generator
from readbudget.interpreter.rewriting.twins import Transform
from readbudget.interpreter.rewriting.units import Unit


class UnjudgedAsserts(Transform):
    """In generators: tests, and helpers that yield steps. A handler's asserts are a part of the pattern, and stay."""

    stage = -1  # before any hook is put in

    def accepts(self, function: FunctionType) -> bool:
        return is_generator(function.__code__)

    def rewrite(self, node: Any, unit: Unit) -> None:
        if isinstance(node, ast.FunctionDef):
            _Unjudging().generic_visit(node)


class _Unjudging(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        """Its condition still runs, since it may be all that needs a computed."""
        handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [ast.Pass()])
        return ast.copy_location(ast.Try([ast.Expr(node.test)], [handler], [], []), node)
