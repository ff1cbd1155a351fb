"""Frames: who is calling, and where a running function stands."""

import sys
import threading
import traceback
from collections.abc import Container, Iterable, Iterator
from types import CodeType, FrameType, TracebackType
from typing import Any

from readbudget.interpreter.authors import LIBRARY, OURS, STANDARD, USER, author_of

frame_at = sys._getframe
"""`frame_at(0)` is the frame that asks, and `frame_at(1)` its caller's. Hidden callers are passed over."""


def visible_caller() -> FrameType:
    """For a hidden function to call: the frame that called it."""
    return sys._getframe(1)


def users_lines(lines: Iterable[tuple[FrameType, int]]) -> Iterator[tuple[FrameType, int]]:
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


def calling_frame() -> FrameType:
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


def running_module() -> dict[str, Any]:
    """The globals of the innermost module or cell whose top level is running."""
    frame = sys._getframe()
    while frame.f_code.co_name != "<module>" and frame.f_back is not None:
        frame = frame.f_back
    return frame.f_globals


def frames_of_other_threads() -> dict[int, FrameType]:
    """By thread. A variable that held this thread's own frame would keep every caller's variables alive."""
    frames = sys._current_frames()
    frames.pop(threading.get_ident(), None)
    return frames


def codes_in_other_threads() -> Iterator[CodeType]:
    """The code of each call that another thread is in the middle of."""
    others = frames_of_other_threads().values()
    return (frame.f_code for top in others for frame, _ in traceback.walk_stack(top))


def stack_depth() -> int:
    frames, frame = 0, sys._getframe(1)
    while frame.f_back is not None:
        frames, frame = frames + 1, frame.f_back
    return frames
