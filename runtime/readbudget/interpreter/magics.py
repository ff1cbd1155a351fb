"""IPython turns each magic into a call, and keeps only that text. This reads such a call."""

import ast
import re

_TEXT = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""  # as `repr` writes it
_SIGNS = {"run_line_magic": "%", "run_cell_magic": "%%", "system": "!", "getoutput": "!"}
_CALL = re.compile(rf"get_ipython\(\)\.({'|'.join(_SIGNS)})\(({_TEXT}(?:, {_TEXT})*)\)$", re.MULTILINE)


def as_typed(line: str) -> str:
    """`%time f()` for `get_ipython().run_line_magic('time', 'f()')`. Of a cell magic, it gives the first line."""
    return _CALL.sub(_typed, line)


def _typed(call: re.Match[str]) -> str:
    words = ast.literal_eval(f"[{call[2]}]")[:2]
    return _SIGNS[call[1]] + " ".join(" ".join(words).splitlines()).rstrip()


def cell_magic_in(cell: str) -> list[str]:
    """The name, line and body of the magic, if `cell` is a translated cell magic."""
    call = _CALL.fullmatch(cell.strip())
    return ast.literal_eval(f"[{call[2]}]") if call and call[1] == "run_cell_magic" else []
