"""An exception as a short message, in the user's own lines."""

import itertools
import linecache
import re
import traceback
import types

from readbudget.measurement.model import source_label
from readbudget.measurement.sites import LIBRARY, OURS, USER, author_of, file_label
from readbudget.reactive.store.foreign import view_remedy
from readbudget.reactive.store.snapshot import preview

_MOST_FRAMES = 6
_MOST_CHARACTERS = 2000
_MOST_LINKED = 3
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a terminal would obey these
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}")


def describe(error: BaseException, cell: str, linked: int = _MOST_LINKED) -> str:
    """`ValueError: boom`, the frames that led to it, and its cause. `cell` is the file name of the cell under test."""
    lines = [_headline(error, cell), *_frames(error, cell)]
    if remedy := view_remedy(error):
        lines.append(remedy)
    if isinstance(error, BaseExceptionGroup):
        others = [("including", inner) for inner in error.exceptions[:_MOST_LINKED]]
    else:
        others = [("caused by", error.__cause__)] if error.__cause__ else []
    lines += [f"{relation} {describe(other, cell, linked - 1)}" for relation, other in others if linked]
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], "\n".join(lines))


def with_users_frames(error: BaseException) -> BaseException:
    """`error`, with our frames taken out of its traceback."""
    entries, entry = [], error.__traceback__
    while entry is not None:
        if author_of(entry.tb_frame.f_code.co_filename) != OURS:
            entries.append(entry)
        entry = entry.tb_next
    for each in reversed(entries):
        entry = types.TracebackType(entry, each.tb_frame, each.tb_lasti, each.tb_lineno)
    return error.with_traceback(entry)


def _headline(error: BaseException, cell: str) -> str:
    if isinstance(error, SyntaxError) and error.lineno:
        where = source_label(file_label(error.filename or "", cell), error.lineno)
        return f"{type(error).__name__}: {error.msg}\n  {where}\n    {(error.text or '').strip()}".rstrip()
    try:
        message = "\n".join([str(error), *getattr(error, "__notes__", ())])
    except Exception:  # it holds a view, which cannot be read now that its transaction is over
        message = ", ".join(map(preview, error.args))
    message = _ADDRESS.sub("", message)
    if len(message) > _MOST_CHARACTERS:
        message = message[:_MOST_CHARACTERS] + "..."
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def _frames(error: BaseException, cell: str) -> list[str]:
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    by_author = [[frame for frame in frames if author_of(frame[0].co_filename) == who] for who in (USER, LIBRARY)]
    shown = [frame for frame, _ in itertools.groupby(by_author[0] or by_author[1])]
    lines = [
        f"  {source_label(file_label(code.co_filename, cell), line)}, in {code.co_name}\n"
        f"    {linecache.getline(code.co_filename, line).strip()}".rstrip()
        for code, line in shown
    ]
    if len(lines) > _MOST_FRAMES:
        lines[2:-3] = [f"  ... {len(lines) - 5} more"]
    return lines
