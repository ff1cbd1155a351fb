"""Code that is in no file: what the user's code gave to `compile`, `eval` or `exec` while functions had hooks."""

import ast
import zlib
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from types import CodeType
from typing import Any, NamedTuple

from readbudget.interpreter.bytecode import all_codes
from readbudget.interpreter.source import lines_of, split_lines, texts

Text = str | bytes | ast.mod


class Reading(NamedTuple):
    """One way in which some code may have been compiled. Each call gives a new tree."""

    tree: Callable[[], ast.mod]
    proof: Callable[[], ast.mod] | None = None  # what was really compiled, if its lines were not the file's
    filename: str = ""  # what reports call the source, if it is in no file


# By code and file name: the text, and the mode that it was compiled in.
_given: dict[tuple[CodeType, str], tuple[Text, str]] = {}


def remember(code: CodeType, text: Text, mode: str) -> None:
    if not is_remembered(code):
        given = _copy(text), mode
        _given.update(((each, each.co_filename), given) for each in all_codes(code))


def is_remembered(code: CodeType) -> bool:
    return (code, code.co_filename) in _given


def remembered(code: CodeType) -> Iterator[Reading]:
    if is_remembered(code):
        yield reading_of(*_given[code, code.co_filename], code.co_filename)


def reading_of(text: Text, mode: str, filename: str) -> Reading:
    def tree() -> Any:
        return _copy(text) if isinstance(text, ast.mod) else ast.parse(text, mode=mode)

    if lines_of(filename):
        return Reading(tree)
    # Many texts are called `<string>`, so a checksum tells them apart.
    shown = _as_text(text)
    name = f"<{filename.strip('<>')} {zlib.crc32(shown.encode(errors='replace')):08x}>"
    texts[name] = split_lines(shown)
    return Reading(tree, filename=name)


def _as_text(text: Text) -> str:
    """Of a tree, that is the head of each statement, on its own line."""
    if not isinstance(text, ast.mod):
        return text if isinstance(text, str) else decode_source(text)
    parts = [text.body] if isinstance(text, ast.Expression) else ast.walk(text)
    heads: dict[int, str] = {}
    for part in parts:
        if isinstance(part, ast.stmt) or (isinstance(text, ast.Expression) and isinstance(part, ast.expr)):
            head = next((line for line in ast.unparse(part).split("\n") if line[:1] not in "@"), "")
            before = heads.get(part.lineno, "")
            joint = " " * part.col_offset if not before else " " if before.endswith(":") else "; "
            heads[part.lineno] = before + joint + head
    return "\n".join(heads.get(line, "") for line in range(1, max(heads, default=0) + 1))


def _copy(value: Any) -> Any:
    """`deepcopy` would follow whatever a tool has added to the nodes, such as their parents."""
    if type(value) is list:
        return list(map(_copy, value))
    if not isinstance(value, ast.AST):
        return value
    names = (*value._fields, *value._attributes)
    return type(value)(**{name: _copy(getattr(value, name)) for name in names if hasattr(value, name)})
