"""A line of source with the lines that led to it, and how that is shown."""

import linecache
from collections.abc import Iterable
from typing import NamedTuple

from readbudget.interpreter.authors import USER, author_of
from readbudget.measurement.model import source_label
from readbudget.measurement.sites import file_label
from readbudget.wording import one_line

_MOST_CALLERS = 4
_LONGEST_TEXT = 100


class Line(NamedTuple):
    function: str
    file: str
    line: int
    text: str
    is_users: bool = True

    @property
    def place(self) -> str:
        return ", ".join(filter(None, (one_line(self.function), source_label(self.file, self.line))))

    @property
    def code(self) -> str:
        text = one_line(self.text.strip().expandtabs(1))
        return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 3]}..."


Trail = tuple[Line, ...]
"""The outermost caller first."""


def trail_of(path: Iterable[tuple[str, int, str]], cell: str = "") -> Trail:
    """From the file name, number and function of each line. `cell` is the file name of the cell under test."""
    return tuple(
        Line(
            function.replace(".<locals>", ""),
            file_label(filename, cell),
            line,
            linecache.getline(filename, line).rstrip(),
            author_of(filename) == USER,
        )
        for filename, line, function in path
    )


def line_to_change(trail: Trail) -> Line:
    """The innermost of the user's own, if there is one."""
    return next((line for line in reversed(trail) if line.is_users), trail[-1])


def trail_text(trail: Trail) -> list[str]:
    """The last line, and then its nearest callers. The user's own line is never left out."""
    last, *callers = {(each.file, each.line): each for each in reversed(trail)}.values()
    shown = callers[:_MOST_CALLERS]
    if callers and (own := line_to_change(tuple(reversed(callers)))) not in shown and own.is_users:
        shown[-1] = own
    return [f"{last.place}: {last.code}", *(f"  under {each.place}: {each.code}" for each in shown)]
