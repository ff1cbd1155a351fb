"""Edit the text of a dict to hold other limits, keeping its layout, spellings, comments and unchanged expressions."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import libcst as cst
import libcst.matchers as m

from readbudget.budgets.literals import literal_source

_KEPT = object()


class _Comment(NamedTuple):
    text: str
    follows_code: bool  # on its line


def edited(text: str, present: Mapping[str, object] | None, wanted: Mapping[str, object]) -> str:
    """`text` works out to `present`, if that is known."""

    def updated(old: cst.BaseExpression, present: object, wanted: object, indent: str) -> cst.BaseExpression:
        if wanted in (present, _literal(old)):
            return old
        if not isinstance(wanted, dict):
            return _keeping_comments(old, cst.parse_expression(literal_source(wanted)), indent)
        present, inner, entries = present if isinstance(present, dict) else {}, indent + "    ", _as_entries(old)
        fates = _fates(entries, present, wanted)
        inherited = [key for key in present if _KEPT in fates and present[key] == wanted[key]]
        reachable = {key: item for key, item in present.items() if key != "per_run"}  # it may be spelt perRun there
        added = [
            f"{literal_source(key)}: {_code(updated(*_origin(entries, key, reachable), item, inner))}"
            for key, item in wanted.items()
            if key not in fates and key not in inherited
        ]
        staying = [
            each.with_changes(value=updated(each.value, present.get(fate), wanted[fate], inner))
            if isinstance(fate, str)
            else (each if fate is _KEPT else None)
            for fate, each in zip(fates, entries.elements, strict=True)
        ]
        if None not in fates and not added:
            return entries.with_changes(elements=staying)
        if _comments(entries) or any(isinstance(item, dict) for item in wanted.values()):
            return _relaid(entries, staying, added, indent)
        one_line = ", ".join([*map(_entry_text, filter(None, staying)), *added])
        return cst.parse_expression(f"{{{one_line}}}").with_changes(lpar=entries.lpar, rpar=entries.rpar)

    whole = cst.parse_expression(f"({text})").with_changes(lpar=(), rpar=())
    return text if present == wanted else _code(updated(whole, present, wanted, ""))


def _as_entries(old: cst.BaseExpression) -> cst.Dict:
    """A dict as it is, and any other expression, such as `STEPS`, as `{**STEPS}`."""
    if isinstance(old, cst.Dict):
        return old
    if not old.lpar and not isinstance(old, cst.Name | cst.Attribute | cst.Subscript | cst.Call):
        old = old.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
    return cst.Dict([cst.StarredDictElement(old)])


def _origin(old: cst.Dict, key: str, present: Mapping[str, object]) -> tuple[cst.BaseExpression, object]:
    """An expression for a key with no entry, and its value: `BASE["steps"]`, if it can only have come from `**BASE`."""
    match [each for each in old.elements if not isinstance(each, cst.DictElement) or _literal(each.key) in (None, key)]:
        case [cst.StarredDictElement(value=cst.Name() | cst.Attribute() | cst.Subscript() as base)] if key in present:
            return cst.parse_expression(f"{_code(base)}[{literal_source(key)}]"), present[key]
    return cst.Name("None"), None


def _fates(old: cst.Dict, present: Mapping[str, object], wanted: Mapping[str, object]) -> list[object]:
    """For each entry: its key if it is to be updated, `_KEPT` if it stays as it is, or None if it goes.

    An entry such as `**BASE` cannot be read. It stays if it may hold an unchanged limit, and later entries can make
    every change. They cannot take a key away, or change `per_run`, which it may spell `perRun`.
    """
    keys = [_literal(each.key) if isinstance(each, cst.DictElement) else None for each in old.elements]
    keys = ["per_run" if key == "perRun" and "per_run" in wanted else key for key in keys]
    # Nothing overrides the entries from here on.
    sure = max((at + 1 for at, key in enumerate(keys) if key is None), default=0)
    changed = {key for key in present if present[key] != wanted.get(key)}
    may_clash = "per_run" in changed and "per_run" not in keys[sure:]
    keep = present.keys() <= wanted.keys() and present.keys() - changed - set(keys[sure:]) and not may_clash
    above = [_KEPT if keep and key not in changed else None for key in keys[:sure]]
    return above + [key if key in wanted else None for key in keys[sure:]]


def _relaid(
    old: cst.Dict, staying: Sequence[cst.BaseDictElement | None], added: list[str], indent: str
) -> cst.BaseExpression:
    """A dict whose keys have changed, an entry a line. Comments stay with their entries, or in place if those go."""
    inner = indent + "    "
    gaps = [_comments(old.lbrace)]  # the comments after the brace, then after each entry
    gaps += [_comments(each.comma) if isinstance(each.comma, cst.Comma) else [] for each in old.elements]
    gaps[-1] = gaps[-1] + _comments(old.rbrace)
    text = "{" + _comment_lines(gaps[0], inner)
    for element, entry, gap in zip(old.elements, staying, gaps[1:], strict=True):
        if entry is not None:
            text += f"\n{inner}{_entry_text(entry)},{_comment_lines(gap, inner)}"
        else:
            own = _comments(element.with_changes(comma=cst.MaybeSentinel.DEFAULT))
            text += _comment_lines([_Comment(comment, False) for comment, _ in own + gap], inner)
    text += "".join(f"\n{inner}{entry}," for entry in added)
    return cst.parse_expression(f"{text}\n{indent}}}").with_changes(lpar=old.lpar, rpar=old.rpar)


def _entry_text(entry: cst.BaseDictElement) -> str:
    return _code(cst.Dict([entry.with_changes(comma=cst.MaybeSentinel.DEFAULT)]))[1:-1]


def _keeping_comments(old: cst.BaseExpression, fresh: cst.BaseExpression, indent: str) -> cst.BaseExpression:
    """`fresh` in place of `old`, after any comments from inside `old`."""
    if comments := _comments(old.with_changes(lpar=(), rpar=())):
        lines = _comment_lines([_Comment(comment, False) for comment, _ in comments], indent + "    ")
        return cst.parse_expression(f"({lines}\n{indent}    {_code(fresh)}\n{indent})")
    return fresh.with_changes(lpar=old.lpar, rpar=old.rpar)


def _comments(node: cst.CSTNode) -> list[_Comment]:
    found: Sequence[Any] = m.findall(node, m.TrailingWhitespace(comment=m.Comment()) | m.EmptyLine(comment=m.Comment()))
    return [_Comment(each.comment.value, isinstance(each, cst.TrailingWhitespace)) for each in found]


def _comment_lines(comments: Sequence[_Comment], indent: str) -> str:
    gaps = ["  " if trailing and not index else f"\n{indent}" for index, (_, trailing) in enumerate(comments)]
    return "".join(gap + text for gap, (text, _) in zip(gaps, comments, strict=True))


def _code(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def _literal(node: cst.BaseExpression) -> object:
    if isinstance(node, cst.SimpleString | cst.Integer | cst.Float):
        return ast.literal_eval(node.value)
    return None
