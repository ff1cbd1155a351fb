"""The text of a statement that may be bytes, a template string, or made of psycopg's `sql` objects.

None of their methods is called: that would run the user's adapters twice, and add to the counts.
"""

from collections.abc import Iterable
from typing import Any

from readbudget.interpreter.classes import bases_of, fields_of

_CONTENTS = {"psycopg.sql": "_obj", "psycopg2.sql": "_wrapped"}  # by module, where its objects keep what they hold


def text_of(statement: Any) -> str | None:
    """None if it is no kind of statement. A part that stands for a value becomes `?`."""
    kind = type(statement)
    if issubclass(kind, str):
        return str.__str__(statement)
    if issubclass(kind, bytes):
        return str(statement, errors="replace")
    for base in bases_of(kind):
        if (base.__module__, base.__name__) == ("string.templatelib", "Template"):
            return "".join(part if type(part) is str else _interpolated(part) for part in statement)
        if base.__module__ in _CONTENTS:
            return _composed(base.__name__, fields_of(statement, {}).get(_CONTENTS[base.__module__]))
    return None


def _composed(kind: str, contents: Any) -> str | None:
    match kind:
        case "SQL":
            return text_of(contents)
        case "Composed":
            return "".join(text_of(part) or "" for part in contents)
        case "Identifier":
            return _quoted(contents)
    return "?"


def _interpolated(part: Any) -> str:
    """In psycopg, the format `i` marks a name, and `q` a piece of SQL."""
    if part.format_spec == "i" and type(part.value) is str:
        return _quoted([part.value])
    return (text_of(part.value) or "") if part.format_spec in ("i", "q") else "?"


def _quoted(names: Iterable[str]) -> str:
    return ".".join('"' + str.replace(name, '"', '""') + '"' for name in names)
