"""The notebook cell that set `read_budgets`, for a test that was run from another."""

import ast
import contextlib
from collections.abc import Mapping
from typing import Any

from IPython import get_ipython

from readbudget.budgets.declare import SPELLINGS, parse_declaration
from readbudget.budgets.rewrite import assignment_in

_HARMLESS = {"__builtins__": {each.__name__: each for each in (dict, int, len, max, min, round, sum)}}


def cell_declaring(limits: Mapping[str, object]) -> str:
    """The latest cell whose `read_budgets` works out to `limits` as the notebook is now. Empty if there is none."""
    shell: Any = get_ipython()
    for cell in reversed(shell.history_manager.input_hist_parsed if shell else ()):
        if any(name in cell for name in SPELLINGS):
            with contextlib.suppress(Exception):  # it has no plain assignment, or one that no longer works
                if _value_of(assignment_in(cell), shell.user_ns) == limits:
                    return str(cell)
    return ""


def _value_of(assignment: str, notebook: Mapping[str, object]) -> object:
    """None if it calls a function, since that must not run again."""
    [statement] = ast.parse(assignment).body
    assert isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value is not None
    called = {ast.unparse(node.func) for node in ast.walk(statement) if isinstance(node, ast.Call)}
    if not called <= _HARMLESS["__builtins__"].keys() - notebook.keys():
        return None
    code = compile(ast.Expression(statement.value), "<read_budgets>", "eval")
    return parse_declaration(eval(code, {**notebook, **_HARMLESS})).as_dict()
