"""Put a declaration into source code, changing nothing else."""

import ast
import hashlib
import os
import re
import tokenize
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import libcst as cst
import libcst.matchers as m
from libcst.metadata import MetadataWrapper, PositionProvider

from readbudget.budgets.declare import SPELLINGS, Declaration, parse_declaration
from readbudget.budgets.literals import literal_source
from readbudget.errors import UsageError
from readbudget.files import write_atomically
from readbudget.measurement.model import Measurement

_BY_HAND = "Copy the declaration in by hand."
_PRESENT: Any = m.MatchIfTrue(lambda node: node is not None)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def write_declaration(measurement: Measurement, budgets: Mapping[str, Any] | Declaration) -> str:
    """Rewrite the declaration in the file that `measurement` ran, and return the file's new digest.

    The file must be as it ran, or as the last call left it: `measurement.digest` moves on with each write.
    """
    if not measurement.absolute_path:
        raise UsageError(f"This report does not come straight from a file. {_BY_HAND}")
    path, name = Path(measurement.absolute_path), measurement.path
    try:
        before = path.read_bytes()
        if hashlib.sha256(before).hexdigest() != measurement.digest:
            raise UsageError(f"{name} has changed since this run, so it was not written. Run the test again first.")
        if not os.access(path, os.W_OK):
            raise UsageError(f"{name} is read-only. {_BY_HAND}")
        encoding, _ = tokenize.detect_encoding(iter(before.splitlines(keepends=True)).__next__)
        # What the file's encoding lacks can only be in a new string literal, where an escape means the same.
        after = rewrite_source(before.decode(encoding), budgets).encode(encoding, "backslashreplace")
        if after != before:
            write_atomically(path, after)
    except OSError as error:
        raise UsageError(f"Cannot write {name}: {error.strerror}.") from None
    measurement.digest = hashlib.sha256(after).hexdigest()
    return measurement.digest


def rewrite_source(source: str, budgets: Mapping[str, Any] | Declaration) -> str:
    """`source` with `budgets` as its declaration. If it has none, one goes in after the imports."""
    wanted = parse_declaration(budgets).as_dict()
    try:
        module = cst.parse_module(source)
    except cst.ParserSyntaxError as error:
        raise UsageError(f"Line {error.editor_line} is not plain Python, so nothing was changed. {_BY_HAND}") from None
    positions = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
    # The text is spliced rather than generated again, so the rest of it cannot change by a byte.
    lines: list[str] = _LINE.findall(source)
    old = _declared_value(module)
    if old is None:
        preamble = _preamble(module)
        line = positions[preamble[-1]].end.line if preamble else _last_header_line(module)
        return _insert(lines, line, parse_declaration(wanted).source, module.default_newline)
    start, end = positions[old].start, positions[old].end
    head = "".join(lines[: start.line - 1]) + lines[start.line - 1][: start.column]
    tail = lines[end.line - 1][end.column :] + "".join(lines[end.line :])
    return head + module.code_for_node(_updated(old, wanted, "").with_changes(lpar=(), rpar=())) + tail


def _declared_value(module: cst.Module) -> cst.BaseExpression | None:
    """The right-hand side of the module's one assignment to `read_budgets`."""
    name = m.Name(m.MatchIfTrue(lambda value: value in SPELLINGS))
    assignment = m.Assign(targets=[m.AssignTarget(name)]) | m.AnnAssign(target=name, value=_PRESENT)
    found: list[Any] = [
        statement
        for line in module.body
        if isinstance(line, cst.SimpleStatementLine)
        for statement in line.body
        if m.matches(statement, assignment)
    ]
    # Any other statement that binds or changes it could undo what is written here.
    changed = name | m.Subscript(value=m.MatchIfTrue(lambda value: bool(m.findall(value, name))))
    changes = m.findall(
        module,
        m.AssignTarget(m.MatchIfTrue(lambda target: bool(m.findall(target, name))))
        | m.AnnAssign(target=changed, value=_PRESENT)
        | m.AugAssign(target=changed)
        | m.Del(target=changed)
        | m.Call(func=m.Attribute(value=changed, attr=m.Name("update") | m.Name("pop") | m.Name("setdefault")))
        | m.ImportAlias(name=name, asname=None)
        | m.AsName(name=name),
    )
    if len(found) > 1 or len(changes) > len(found):
        raise UsageError(f"read_budgets is not set by one plain assignment, so nothing was changed. {_BY_HAND}")
    return found[0].value if found else None


def _updated(old: cst.BaseExpression, wanted: object, indent: str) -> cst.BaseExpression:
    """`wanted` as an expression that keeps the layout, spellings and comments of `old` as far as it can."""
    if not isinstance(wanted, dict) and _literal(old) == wanted:
        return old
    fresh = cst.parse_expression(literal_source(wanted, indent))
    if not isinstance(old, cst.Dict) or not isinstance(wanted, dict):
        return _keeping_comments(old, fresh, indent)
    keys = [_literal(each.key) if isinstance(each, cst.DictElement) else None for each in old.elements]
    keys = ["per_run" if key == "perRun" and "per_run" in wanted else key for key in keys]
    inner = indent + "    "
    if len(keys) == len(wanted) and all(key in keys for key in wanted):
        pairs = zip(keys, old.elements, strict=True)
        return old.with_changes(elements=[e.with_changes(value=_updated(e.value, wanted[k], inner)) for k, e in pairs])
    if not wanted or not (any(isinstance(item, dict) for item in wanted.values()) or _comments(old)):
        return _keeping_comments(old, fresh, indent)
    return _relaid(old, keys, wanted, indent)


def _relaid(old: cst.Dict, keys: Sequence[object], wanted: dict[str, Any], indent: str) -> cst.BaseExpression:
    """A dict whose keys have changed, an entry a line. Comments stay with their entries, or in place if those go."""
    inner = indent + "    "
    gaps = [_comments(old.lbrace)]  # the comments after the brace, then after each entry
    gaps += [_comments(each.comma) if isinstance(each.comma, cst.Comma) else [] for each in old.elements]
    gaps[-1] = gaps[-1] + _comments(old.rbrace)
    text, pending = "{" + _comment_lines(gaps[0], inner), dict(wanted)
    for key, element, gap in zip(keys, old.elements, gaps[1:], strict=True):
        stripped = element.with_changes(comma=cst.MaybeSentinel.DEFAULT)
        if isinstance(key, str) and key in pending and isinstance(stripped, cst.DictElement):
            entry = stripped.with_changes(value=_updated(element.value, pending.pop(key), inner))
            text += f"\n{inner}{_code(cst.Dict([entry]))[1:-1]},{_comment_lines(gap, inner)}"
        else:
            text += _comment_lines([(comment, False) for comment, _ in _comments(stripped) + gap], inner)
    text += "".join(f"\n{inner}{literal_source(key)}: {literal_source(item, inner)}," for key, item in pending.items())
    return cst.parse_expression(f"{text}\n{indent}}}").with_changes(lpar=old.lpar, rpar=old.rpar)


def _keeping_comments(old: cst.BaseExpression, fresh: cst.BaseExpression, indent: str) -> cst.BaseExpression:
    """`fresh` in place of `old`, with any comments from inside `old` after its opening bracket."""
    if comments := _comments(old.with_changes(lpar=(), rpar=())):
        lines = _comment_lines([(comment, False) for comment, _ in comments], indent + "    ") + f"\n{indent}    "
        if not isinstance(fresh, cst.Dict):
            return cst.parse_expression(f"({lines}{_code(fresh)}\n{indent})")
        fresh = cst.parse_expression("{" + lines + _code(fresh)[1:].lstrip())
    return fresh.with_changes(lpar=old.lpar, rpar=old.rpar)


def _comments(node: cst.CSTNode) -> list[tuple[str, bool]]:
    """Each comment in `node`, and whether it follows code on its line."""
    found: Sequence[Any] = m.findall(node, m.TrailingWhitespace(comment=m.Comment()) | m.EmptyLine(comment=m.Comment()))
    return [(each.comment.value, isinstance(each, cst.TrailingWhitespace)) for each in found]


def _comment_lines(comments: Sequence[tuple[str, bool]], indent: str) -> str:
    gaps = ["  " if trailing and not index else f"\n{indent}" for index, (_, trailing) in enumerate(comments)]
    return "".join(gap + text for gap, (text, _) in zip(gaps, comments, strict=True))


def _code(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def _literal(node: cst.BaseExpression) -> object:
    if isinstance(node, cst.SimpleString | cst.Integer | cst.Float):
        return ast.literal_eval(node.value)
    return None


def _preamble(module: cst.Module) -> list[cst.CSTNode]:
    """The docstring and the imports that a module starts with."""
    opening = m.SimpleStatementLine(
        [m.AtLeastN(m.Import() | m.ImportFrom() | m.Expr(m.SimpleString() | m.ConcatenatedString()), n=1)]
    )
    count = next((index for index, line in enumerate(module.body) if not m.matches(line, opening)), len(module.body))
    return list(module.body[:count])


def _last_header_line(module: cst.Module) -> int:
    """Where the opening comments end. Those directly above the first statement are that statement's."""
    comments = [line.comment.value if line.comment else "" for line in module.header]
    fixed = [not text or (row < 2 and bool(re.match(r"#!|#.*coding[:=]", text))) for row, text in enumerate(comments)]
    return max((row + 1 for row, stays in enumerate(fixed) if stays), default=0)


def _insert(lines: list[str], position: int, text: str, newline: str) -> str:
    head, tail = "".join(lines[:position]), "".join(lines[position:])
    if head.strip():
        head += newline * (not head.endswith(("\n", "\r"))) + newline * bool(lines[position - 1].strip())
    gap = newline if tail and lines[position].strip() else ""
    return head + text.replace("\n", newline) + newline + gap + tail
