"""A name for a cell, computed or operator that was given none: the variable that it is being assigned to."""

import ast
from types import CodeType, FrameType

from readbudget.interpreter.bytecode import ends_in, offset_of
from readbudget.interpreter.frames import calling_frame
from readbudget.interpreter.source import all_statements, per_file
from readbudget.measurement.names import safe_name
from readbudget.reactive.store import Handle

_MOST_REMEMBERED = 4096
# The names in each code object, by offset. It holds the code object, so that its id stays its own.
_known: dict[int, tuple[CodeType, dict[int, str]]] = {}


def assigned_name(default: str, frame: FrameType | None = None) -> str:
    """`frame` is the caller's, where that is known."""
    frame = frame or calling_frame()
    code = frame.f_code
    if (known := _known.get(id(code))) is None:
        if len(_known) > _MOST_REMEMBERED:
            _known.clear()
        names = _names_by_end(code.co_filename)
        known = _known[id(code)] = code, {offset: names[end] for offset, end in ends_in(code) if end in names}
    return known[1].get(offset_of(frame), default)


@per_file
def _names_by_end(tree: ast.Module) -> dict[tuple[int | None, int | None], str]:
    """For each call that is assigned to a variable, where it ends and that variable."""
    names = {}
    for statement in all_statements(tree):
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            pairs = zip(getattr(target, "elts", ()), getattr(statement.value, "elts", ()), strict=False)
            for variable, value in [(target, statement.value), *pairs]:
                if isinstance(variable, ast.Name) and isinstance(value, ast.Call):
                    names[value.end_lineno, value.end_col_offset] = variable.id
    return names


def checked_name(name: object) -> str | None:
    if name is not None and (not isinstance(name, str) or not name):
        raise TypeError(f"name must be text, not {name!r}.")
    return name and safe_name(name)


def check_function(fn: object, what: str) -> None:
    if not callable(fn):
        remedy = "`lambda: value.get()`" if isinstance(fn, Handle) else "a `def` or a `lambda`, without calling it"
        raise TypeError(f"{what} takes a function, not {fn.__class__.__name__}. Pass {remedy}.")
