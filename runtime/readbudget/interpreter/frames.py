"""Frames: who is calling, and where a running function stands."""

import sys
import types
from collections.abc import Container, Iterable, Iterator
from types import TracebackType

from readbudget.interpreter.authors import LIBRARY, OURS, STANDARD, USER, author_of


def users_lines(lines: Iterable[tuple[types.FrameType, int]]) -> Iterator[tuple[types.FrameType, int]]:
    """The user's own among the lines of a stack or traceback. If there are none, those of installed packages."""
    installed, found = [], False
    for line in lines:
        author = author_of(line[0].f_code.co_filename)
        if author == USER:
            found = True
            yield line
        elif author == LIBRARY:
            installed.append(line)
    if not found:
        yield from installed


def calling_frame() -> types.FrameType:
    """The frame that called into this package."""
    frame = sys._getframe(2)  # the one before is this function's caller, which is ours
    while frame.f_back is not None and author_of(frame.f_code.co_filename) == OURS:
        frame = frame.f_back
    return frame


def without_our_frames(error: BaseException, keep: Container[int] = (USER, LIBRARY, STANDARD)) -> BaseException:
    """`error`, with only the frames of the authors in `keep` left in its traceback."""
    kept, entry = [], error.__traceback__
    while entry is not None:
        if author_of(entry.tb_frame.f_code.co_filename) in keep:
            kept.append(entry)
        entry = entry.tb_next
    for each in reversed(kept):
        entry = TracebackType(entry, each.tb_frame, each.tb_lasti, each.tb_lineno)
    return error.with_traceback(entry)
