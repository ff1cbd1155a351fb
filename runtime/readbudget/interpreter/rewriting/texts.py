"""Code that is in no file: what the user's code gave to `compile`, `eval` or `exec` while functions had hooks."""

import ast
import functools
import weakref
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from os.path import basename
from types import CodeType, FrameType
from typing import Any, NamedTuple

from readbudget.interpreter.bytecode import all_codes
from readbudget.interpreter.source import lines_of, split_lines, texts

Text = str | bytes | ast.mod


class Reading(NamedTuple):
    """One way in which some code may have been compiled. Each call gives a new tree."""

    tree: Callable[[], ast.mod]
    proof: Callable[[], ast.mod] | None = None  # what was really compiled, if its lines were not the file's
    filename: str = ""  # what reports call the source, if it is in no file


class _Given(NamedTuple):
    text: Text
    mode: str
    shared_name: str = ""  # what reports call it, if it is one of too many to list


_KEPT = 100  # texts for each line that compiles them

_kept: dict[tuple[CodeType, str], _Given] = {}  # by code and file name
_kept_by_line: Counter[tuple[str, int]] = Counter()
_passing: dict[int, tuple[_Given, weakref.ref[CodeType]]] = {}  # by the id of a code, for as long as it lives


def remember(code: CodeType, text: Text, mode: str, caller: FrameType | None = None) -> None:
    """A line may make texts without end. After its first few, each is *passing*: it goes when its code does."""
    if (code, code.co_filename) in _kept:
        return
    line = (caller.f_code.co_filename, caller.f_lineno) if caller else (code.co_filename, 0)
    if _kept_by_line[line] < _KEPT:
        _kept_by_line[line] += 1
        given = _Given(_copy(text), mode)
        _kept.update(((each, each.co_filename), given) for each in all_codes(code))
    else:
        given = _Given(_copy(text), mode, f"<more texts from {basename(line[0])} {line[1]}>")
        for each in all_codes(code):
            _passing[id(each)] = given, weakref.ref(each, functools.partial(_passing.pop, id(each)))


def is_passing(code: CodeType) -> bool:
    return id(code) in _passing


def is_remembered(code: CodeType) -> bool:
    return is_passing(code) or (code, code.co_filename) in _kept


def remembered(code: CodeType) -> Iterator[Reading]:
    if given := _passing[id(code)][0] if is_passing(code) else _kept.get((code, code.co_filename)):
        yield reading_of(given.text, given.mode, code.co_filename, given.shared_name)


def reading_of(text: Text, mode: str, filename: str, shared_name: str = "") -> Reading:
    def tree() -> Any:
        return _copy(text) if isinstance(text, ast.mod) else ast.parse(text, mode=mode)

    if filename != "<string>" and lines_of(filename):  # on 3.13, the lines of `<string>` are those of `python -c`
        return Reading(tree)
    if shared_name:
        return Reading(tree, filename=shared_name)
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
