"""Put a declaration into source code, changing nothing else."""

import ast
import contextlib
import hashlib
import itertools
import os
import re
import tokenize
from collections.abc import Mapping, Sequence
from pathlib import Path

from readbudget.budgets.declare import SPELLINGS, Declaration, parse_declaration
from readbudget.budgets.editing import edited
from readbudget.errors import DeclarationError, UsageError
from readbudget.files import write_atomically
from readbudget.interpreter.source import parsed
from readbudget.measurement.model import Measurement

_BY_HAND = "Copy the declaration in by hand."
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def write_declarations(changes: Sequence[tuple[Measurement, Declaration]]) -> bool:
    """Rewrite the declaration in the file that each measurement ran, and return whether any file has changed.

    A file must be as it ran, or as the last call left it: `measurement.digest` moves on with each write. Every file's
    new content is worked out and checked before the first is written.
    """
    before = [measurement.digest for measurement, _ in changes]
    contents = [_new_content(*change) for change in changes]
    for (measurement, declaration), content in zip(changes, contents, strict=True):
        if (digest := hashlib.sha256(content).hexdigest()) != measurement.digest:
            try:
                write_atomically(Path(measurement.absolute_path), content)
            except OSError as error:
                raise UsageError(f"Cannot write {measurement.path}: {error.strerror}.") from None
        measurement.digest, measurement.declared = digest, declaration.as_dict()
    return before != [measurement.digest for measurement, _ in changes]


def _new_content(measurement: Measurement, declaration: Declaration) -> bytes:
    text, encoding = read_as_run(measurement)
    if not os.access(measurement.absolute_path, os.W_OK):
        raise UsageError(f"{measurement.path} is read-only. {_BY_HAND}")
    # What the file's encoding lacks can only be in a new string literal, where an escape means the same.
    return rewrite_source(text, declaration, measurement.declared).encode(encoding, "backslashreplace")


def read_as_run(measurement: Measurement) -> tuple[str, str]:
    """The text and the encoding of the file that `measurement` ran. It is an error if the file has changed."""
    if not measurement.absolute_path:
        raise UsageError(f"This report does not come straight from a file. {_BY_HAND}")
    name = measurement.path
    try:
        content = Path(measurement.absolute_path).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot write {name}: {error.strerror}.") from None
    if hashlib.sha256(content).hexdigest() != measurement.digest:
        raise UsageError(f"{name} has changed since this run, so it was not written. Run the test again first.")
    encoding, _ = tokenize.detect_encoding(iter(content.splitlines(keepends=True)).__next__)
    return content.decode(encoding), encoding


def assignment_in(source: str) -> str:
    """The statement that sets `read_budgets`, with any comment that ends its last line, or else nothing."""
    source = re.sub(r"\r\n?", "\n", source)
    module, lines = _plain_python(source), _LINE.findall(source)
    if _declared_value(module) is None:
        return ""
    start, end = _span(lines, next(filter(_value_assigned, module.body)))
    comment = re.match(r"[ \t]*#.*", source[end:])
    return source[start:end] + (comment[0] if comment else "")


def rewrite_source(
    source: str, budgets: Mapping[str, object] | Declaration, present: Mapping[str, object] | None = None
) -> str:
    """`source` with `budgets` as its declaration. If it has none, one goes in after the imports.

    `present` is what its declaration works out to now. A limit that has not changed from that keeps its text.
    The text is spliced rather than generated again, so the rest of it cannot change by a byte.
    """
    wanted = parse_declaration(budgets)
    module, lines = _plain_python(source), _LINE.findall(source)
    newline = next(iter(re.findall(r"\r\n?|\n", source)), "\n")
    if (old := _declared_value(module)) is None:
        result = _insert(lines, _end_of_preamble(module, lines), wanted.source, newline)
    else:
        start, end = _span(lines, old)
        text = edited(re.sub(r"\r\n?", "\n", source[start:end]), present, wanted.as_dict())
        result = source[:start] + text.replace("\n", newline) + source[end:]
    _check(result, module, wanted)
    return result


def _plain_python(source: str) -> ast.Module:
    try:
        return parsed(source)
    except SyntaxError as error:
        raise UsageError(f"Line {error.lineno} is not plain Python, so nothing was changed. {_BY_HAND}") from None


def _span(lines: list[str], node: ast.expr | ast.stmt) -> list[int]:
    """Where a node starts and ends in the text. The columns of a syntax tree count bytes."""
    ends = (lines[: node.lineno], node.col_offset), (lines[: node.end_lineno], node.end_col_offset)
    return [sum(map(len, above)) + len(own.encode()[:column].decode()) for (*above, own), column in ends]


def _check(result: str, before: ast.Module, wanted: Declaration) -> None:
    """Refuse a result that is not the same program with the new limits."""

    def rest(module: ast.Module) -> list[str]:
        return [ast.dump(statement) for statement in module.body if _value_assigned(statement) is None]

    with contextlib.suppress(SyntaxError, DeclarationError):
        after = parsed(result)
        if (value := _declared_value(after)) is not None and rest(after) == rest(before):
            try:
                literal = ast.literal_eval(value)
            except ValueError:  # it uses names, and only running the file would tell their values
                return
            if parse_declaration(literal) == wanted:
                return
    raise UsageError(f"The new limits could not be put in safely, so nothing was changed. {_BY_HAND}")


def _value_assigned(statement: ast.stmt) -> ast.expr | None:
    """The right-hand side, if this is a plain assignment to `read_budgets`."""
    match statement:
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)) if name in SPELLINGS:
            return statement.value
    return None


def _declared_value(module: ast.Module) -> ast.expr | None:
    """The right-hand side of the module's one assignment. Any other change to the name could undo what is written."""
    found = list(filter(None, map(_value_assigned, module.body)))
    nodes = list(ast.walk(module))
    annotated = {node.target for node in nodes if isinstance(node, ast.AnnAssign) and node.value is None}
    if len(found) > 1 or sum(_name_changed(node) in SPELLINGS for node in nodes if node not in annotated) > len(found):
        raise UsageError(f"read_budgets is not set by one plain assignment, so nothing was changed. {_BY_HAND}")
    return found[0] if found else None


def _name_changed(node: ast.AST) -> str:
    """The variable that `node` binds, deletes or changes a part of, if any."""
    match node:
        case ast.alias():
            return node.asname or node.name
        case (
            ast.Name(ctx=ast.Store() | ast.Del())
            | ast.Subscript(ctx=ast.Store() | ast.Del())
            | ast.Attribute(attr="update" | "pop" | "setdefault" | "clear")
        ):
            while isinstance(node, ast.Subscript | ast.Attribute):
                node = node.value
            return node.id if isinstance(node, ast.Name) else ""
    return ""


def _end_of_preamble(module: ast.Module, lines: list[str]) -> int:
    """The last line of the docstring and imports that a module starts with, or else of its opening comments."""
    end = 0
    for statement in module.body:
        match statement:
            case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant(str())):
                pass
            case _ if statement.lineno > end:  # anything else on the same line has to stay there
                break
        end = statement.end_lineno or end
    if end:
        return end
    # Comments directly above the first statement are that statement's.
    header = list(itertools.takewhile(lambda text: text[:1] in ("", "#"), map(str.strip, lines)))
    fixed = [not text or (row < 2 and bool(re.match(r"#!|#.*coding[:=]", text))) for row, text in enumerate(header)]
    return max((row + 1 for row, stays in enumerate(fixed) if stays), default=0)


def _insert(lines: list[str], position: int, text: str, newline: str) -> str:
    head, tail = "".join(lines[:position]), "".join(lines[position:])
    if head.strip() and not head.endswith(("\n", "\r")):
        head += newline
    if head and lines[position - 1].strip():
        head += newline
    gap = newline if tail and lines[position].strip() else ""
    return head + text.replace("\n", newline) + newline + gap + tail
