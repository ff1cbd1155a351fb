"""Counts and users' names, as they go into a sentence or a table."""

import re
from collections.abc import Callable, Container, Sequence
from typing import Any

MAX_NAMES = 5
MAX_SOURCE = 100  # characters of a source line that is quoted
MAX_STATEMENT = 160  # and of a query
MORE_WITH_V = "and {:,} more, which -v lists"


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def one_line(name: str) -> str:
    """A user's name or label, with its line breaks and terminal escapes spelled out."""
    return name if name.isprintable() else repr(name)[1:-1]


def counted(count: int, counter: str) -> str:
    """`1 access`, or `50 queries`."""
    return plural(count, {"accesses": "access", "calls": "call", "queries": "query"}[counter], counter)


def percentage(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if part * 100 >= whole else "<1%"


def function_name(qualified: str) -> str:
    """A lambda or a comprehension goes by the function that it is in, and top-level code by no name."""
    return ".".join(part for part in qualified.split(".") if not part.startswith("<"))


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def source_text(line: str, most: int = MAX_SOURCE) -> str:
    return cut(one_line(line.strip()), most)


def short_statement(text: str) -> str:
    """A long list of columns gives way, since the table and the condition say more."""
    if len(text) > MAX_SOURCE:
        text = re.sub(r"(?i)^(SELECT)\b.*? (FROM)\b", r"\1 … \2", text)
    return source_text(text, MAX_STATEMENT)


def first_few(lines: Sequence[str], most: int, rest: str = "and {:,} more", verbose: bool = False) -> list[str]:
    """The first of `lines`, and then `rest` with how many more there are. With `verbose`, all of them."""
    return list(lines) if verbose or len(lines) <= most else [*lines[:most], rest.format(len(lines) - most)]


def some_of(names: Sequence[str], verbose: bool = False, most: int = MAX_NAMES) -> str:
    """The first few of `names`, and how many more there are. With `verbose`, all of them."""
    if verbose or len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = (), gap: str = "   ") -> list[str]:
    """A line for each row. The columns whose positions are in `right` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'>' if at in right else '<'}{width}" for at, width in enumerate(widths)]
    return [gap.join(map(format, row, formats)).rstrip() for row in rows]


class Printable:
    """A result whose `str`, and whose plain display in IPython, is its `text`."""

    text: Callable[..., str]

    def __init_subclass__(cls) -> None:
        # IPython would take a class's own `__repr__` before an inherited `_repr_pretty_`.
        cls._repr_pretty_ = Printable._repr_pretty_  # type: ignore[method-assign]

    def __str__(self) -> str:
        return self.text()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.text())
