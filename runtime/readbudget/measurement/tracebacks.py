"""An exception in the user's own lines: as a short message, or with our frames taken out of its traceback."""

import itertools
import re
import traceback
from collections.abc import Callable

from readbudget.interpreter.frames import users_lines
from readbudget.interpreter.source import line_of
from readbudget.measurement.model import source_label
from readbudget.measurement.names import safe_text
from readbudget.measurement.sites import file_label
from readbudget.wording import cut

_MOST_FRAMES = 6
_MOST_CHARACTERS = 2000
_MOST_LINKED = 3  # causes, or members of a group
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}")


def describe_error(
    error: BaseException,
    cell: str = "",
    preview: Callable[[object], str] = lambda value: f"<{type(value).__name__}>",
    remedy: Callable[[BaseException], str] = lambda error: "",
) -> str:
    """`ValueError: boom`, the frames that led to it, and its cause. `cell` is the file name of the cell under test.

    `preview` shows an argument of an error whose `str` fails, and `remedy` may give a sentence of advice.
    """

    def describe(error: BaseException, depth: int) -> str:
        lines = [_headline(error, cell, preview), *_frames(error, cell), remedy(error)]
        if isinstance(error, BaseExceptionGroup):
            others = [("including", inner) for inner in error.exceptions[:_MOST_LINKED]]
        else:
            others = [("caused by", error.__cause__)] if error.__cause__ else []
        lines += [f"{relation} {describe(other, depth + 1)}" for relation, other in others if depth < _MOST_LINKED]
        return "\n".join(filter(None, lines))

    return safe_text(describe(error, 0))


def _headline(error: BaseException, cell: str, preview: Callable[[object], str]) -> str:
    if isinstance(error, SyntaxError) and error.lineno:
        where = source_label(file_label(error.filename or "", cell), error.lineno)
        return f"{type(error).__name__}: {error.msg}\n  {where}\n    {(error.text or '').strip()}".rstrip()
    try:
        message = "\n".join([str(error), *getattr(error, "__notes__", ())])
    except Exception:  # it may hold a view, which cannot be read now that its attempt is over
        message = ", ".join(map(preview, error.args))
    message = cut(_ADDRESS.sub("", message), _MOST_CHARACTERS)
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def _frames(error: BaseException, cell: str) -> list[str]:
    places = ((frame.f_code, line) for frame, line in users_lines(traceback.walk_tb(error.__traceback__)))
    lines = [
        f"  {source_label(file_label(code.co_filename, cell), line)}, in {code.co_name}\n"
        f"    {line_of(code.co_filename, line).strip()}".rstrip()
        for (code, line), _ in itertools.groupby(places)  # a recursion is shown once
    ]
    if len(lines) > _MOST_FRAMES:
        lines[2:-3] = [f"  ... {len(lines) - 5} more"]
    return lines
