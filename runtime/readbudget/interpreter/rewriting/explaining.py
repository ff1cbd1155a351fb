"""The debugging switch. `READBUDGET_EXPLAIN=total,price` prints those functions as they are rewritten, or why not."""

import ast
import copy
import os
import sys
from collections.abc import Mapping
from types import CodeType

from readbudget.interpreter.authors import OURS, author_of

NAMES = frozenset(os.environ.get("READBUDGET_EXPLAIN", "").replace(",", " ").split())
"""As tracebacks give them, so `<lambda>` is each lambda, and `<module>` the top level of a cell."""

_said: set[str] = set()


def show_rewritten(tree: ast.AST, filename: str, hooks: Mapping[str, object]) -> None:
    """`hooks` has the object that each placeholder in the tree stands for. One is shown as `<its name>`."""
    for node in ast.walk(tree) if NAMES else ():
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.mod):
            name = "<module>" if isinstance(node, ast.mod) else getattr(node, "name", "<lambda>")
            if name in NAMES:
                text = ast.unparse(_HookNames(hooks).visit(copy.deepcopy(node)))
                _say(f"`{name}` at {filename}:{getattr(node, 'lineno', 1)} is rewritten as:\n{text}")


class _HookNames(ast.NodeTransformer):
    def __init__(self, hooks: Mapping[str, object]) -> None:
        self._hooks = hooks

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if type(node.value) is not str or (hook := self._hooks.get(node.value)) is None:
            return node
        return ast.Name(f"<{getattr(hook, '__name__', type(hook).__name__)}>", ast.Load())


def show_not_rewritten(code: CodeType, reason: str) -> None:
    if code.co_name in NAMES and author_of(code.co_filename) != OURS:
        _say(f"`{code.co_name}` at {code.co_filename}:{code.co_firstlineno} is not rewritten: {reason}.")


def _say(text: str) -> None:
    if text not in _said:
        _said.add(text)
        print(f"readbudget: {text}", file=sys.stderr)
