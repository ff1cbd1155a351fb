"""Taking the values out of a statement, so that none is shown or saved, and statements of one shape are alike."""

import functools
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

_LONGEST = 5000  # characters; a longer statement is not remembered, and a longer result is cut short
_LETTERS = r"(?:[A-Za-z_]++|[^\x00-\x7f])"  # a range up to the last character would take long to compile
_WORD = rf"{_LETTERS}(?:{_LETTERS}|[0-9$])*+"

# Whatever is not closed runs to the end, so that a mistake in a statement shows no value either.
_STRING = r"'(?:[^']++|'')*+'?"
# A setting of PostgreSQL's decides whether a quote after a backslash ends the string, so the rest may be a value.
_AMBIGUOUS = r"'(?:[^'\\]++|''|\\(?!'))*+\\'.*"
_ESCAPED = r"'(?:[^'\\]++|''|\\.)*+'?"
_NUMBER = r"\.?[0-9](?:[eE][+-][0-9]|[\w.])*+"
_PARAMETER = r"%(?:\([^()']*+\))?[sbt]\b|[?$][0-9]++|\?"


def _tokens_of(value: str, name: str) -> re.Pattern[str]:
    return re.compile(
        rf"""(?P<gap>\s++|--[^\n]*+)|(?P<comment>/\*)
        |(?P<value>{value}|{_NUMBER}|{_PARAMETER}|(?i:true|false)(?!{_LETTERS}|[0-9$]))
        |(?P<quoted>"(?:[^"]++|"")*+")|(?P<unclosed>".*)|(?P<name>{name})|(?P<sign>::|.)""",
        re.VERBOSE | re.DOTALL,
    )


_SQLITE = _tokens_of(rf"[xX]?{_STRING}|[:@$]\w++", rf"{_WORD}|`[^`]*+`|\[[^\]']*+\]")
_POSTGRESQL = _tokens_of(
    # A string with escapes goes on, with them, in one that starts on the next line.
    rf"[eE]{_ESCAPED}(?:(?:\s|--[^\n]*+)++{_ESCAPED})*+|(?:[bBnNxX]|[uU]&)?(?:{_AMBIGUOUS}|{_STRING})"
    rf"|(?P<tag>\$(?:{_LETTERS}(?:{_LETTERS}|[0-9])*+)?\$).*?(?:(?P=tag)|\Z)",
    _WORD,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_COMMENT_END = re.compile(r"\*/")

_SEPARATORS = (",", ";")
_BEFORE_A_TABLE = frozenset({"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "EXISTS", "INDEX", "REFERENCES"})
_BEFORE_A_SETTING = {"PRAGMA": ("=", "("), "SET": ("=", "TO")}  # by command; a bare word is a value there
_BEFORE_AN_OPERAND = frozenset({"SELECT", "WHERE", "AND", "OR", "BETWEEN", "WHEN", "THEN", "ELSE", "LIMIT", "OFFSET"})


class _Token(NamedTuple):
    kind: Literal["value", "quoted", "name", "sign"]
    text: str
    space: str  # what stands before it: one space, or none

    @property
    def word(self) -> str:
        return self.text.upper()


_EDGE = _Token("sign", "", "")


def without_values(statement: str, is_sqlite: bool) -> str:
    """Each literal and parameter becomes `?`, a run of like items in a list becomes one, and comments go."""
    return (_stripped if len(statement) > _LONGEST else _remembered)(statement, is_sqlite)


def _stripped(statement: str, is_sqlite: bool) -> str:
    tokens = _with_values_marked(list(_read(statement, is_sqlite)), is_sqlite)
    text = _collapsed(tokens)
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


_remembered = functools.lru_cache(maxsize=1024)(_stripped)


def _read(statement: str, is_sqlite: bool) -> Iterator[_Token]:
    pattern, position, space = _SQLITE if is_sqlite else _POSTGRESQL, 0, ""
    while found := pattern.match(statement, position):
        position = found.end()
        match found.lastgroup:
            case "gap":
                space = " "
                continue
            case "comment":
                position, space = _end_of_comment(statement, position, nests=not is_sqlite), " "
                continue
            case "quoted" | "name" | "sign" as kind:
                yield _Token(kind, found[0], space)
            case _:
                yield _Token("value", "?", space)
        space = ""


def _end_of_comment(statement: str, start: int, nests: bool) -> int:
    depth = 1
    for mark in (_COMMENT_MARK if nests else _COMMENT_END).finditer(statement, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(statement)


def _with_values_marked(tokens: list[_Token], is_sqlite: bool) -> list[_Token]:
    """Find the values that only their place shows to be values."""
    marked, in_columns, command, in_setting = [_EDGE, _EDGE], False, "", False
    for token, following in zip(tokens, [*tokens[1:], _EDGE], strict=False):
        earlier, before = marked[-2:]
        if before.text in ("", ";"):
            command, in_setting = token.word, False
        in_setting = in_setting or before.word in _BEFORE_A_SETTING.get(command, ())
        if token.kind == "sign":
            in_columns = (in_columns and token.text == ",") or (token.text == "(" and earlier.word == "INTO")
        elif token.kind == "value":
            if before.text in ("-", "+") and _comes_before_an_operand(earlier):
                token = token._replace(space=marked.pop().space)
        elif (
            in_setting
            or before.word == "SAVEPOINT"  # an ORM makes up a new name for each
            or (token.word == "NULL" and before.word not in ("IS", "NOT"))
            or (is_sqlite and token.kind == "quoted" and not in_columns and _may_be_text(earlier, before, following))
        ):
            token = _Token("value", "?", token.space)
        marked.append(token)
    return marked[2:]


def _comes_before_an_operand(token: _Token) -> bool:
    return token.text not in ")]" if token.kind == "sign" else token.word in _BEFORE_AN_OPERAND


def _may_be_text(earlier: _Token, before: _Token, following: _Token) -> bool:
    """SQLite takes a word in double quotes for text if no column has that name. In some places it must be a name."""
    is_table = before.word in _BEFORE_A_TABLE and earlier.word != "DISTINCT"
    is_assigned = before.word in ("SET", ",") and following.text == "="
    return not (is_table or is_assigned or before.word in (".", "AS") or following.text == ".")


def _collapsed(tokens: list[_Token]) -> str:
    """The text, without the items that repeat the one before. A list is the pieces between two brackets."""
    lists: list[list[str]] = [[]]
    for token in tokens:
        if token.text in (")", "]") and len(lists) > 1:
            opening, *pieces = lists.pop()
            lists[-1].append(opening + _without_repeats(pieces).strip() + token.text)
        elif token.text in ("(", "["):
            lists.append([token.space + token.text])
        else:
            lists[-1].append(token.text if token.text in _SEPARATORS else token.space + token.text)
    return "".join(map(_without_repeats, lists)).strip("; ")


def _without_repeats(pieces: list[str]) -> str:
    """The first item may have words before it, such as VALUES, and the last may have some after it."""
    kept: list[str] = []
    previous: list[str] = []
    separator = ""
    for is_separator, run in groupby(pieces, _SEPARATORS.__contains__):
        item = list(run)
        if is_separator:
            separator = item[0]
            continue
        bare = [piece.lstrip() for piece in item]
        # A whole item repeats, or else its first piece does, as in `VALUES (?), (?) RETURNING id`.
        repeated = next((n for n in (len(bare), 1) if previous[-n:] == bare[:n] and _repeats(bare, n)), 0)
        kept += item[repeated:] if repeated else [separator, *item]
        previous, separator = bare, ""
    return "".join(kept) + separator


def _repeats(item: list[str], pieces: int) -> bool:
    return any("?" in piece for piece in item[:pieces]) and (pieces == len(item) or item[pieces][0].isalpha())
