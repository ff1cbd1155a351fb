"""Telling the user's code from ours and from libraries, and finding its text."""

import functools
import importlib.util
import linecache
import os
import re
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from readbudget.measurement.names import safe_name

USER, LIBRARY, STANDARD, OURS = range(4)
"""Who wrote a file: the user, an installed package, Python itself, or this project."""


def _folders_of(package: str) -> list[str]:
    spec = importlib.util.find_spec(package)
    return [folder + os.sep for folder in (spec and spec.submodule_search_locations) or ()]


_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_DEMOS = _PACKAGE + "demos" + os.sep
_OURS = (_PACKAGE, *_folders_of("readbudget_ipy"))
_STANDARD = os.path.dirname(os.__file__) + os.sep
_MOST_LINES = 80


class Site(NamedTuple):
    """A stretch of source."""

    filename: str
    line: int
    last_line: int
    column: int = 0  # where a function's code ends, which tells two lambdas on a line apart

    def text(self) -> str:
        last = min(self.last_line, self.line + _MOST_LINES - 1)
        return "".join(linecache.getlines(self.filename)[self.line - 1 : last]).rstrip() if self.line else ""


NOWHERE = Site("", 0, 0)


@functools.lru_cache(maxsize=4096)
def author_of(filename: str) -> int:
    if filename.startswith(_DEMOS):
        return USER
    if filename.startswith(_OURS):
        return OURS
    if "site-packages" in filename or "dist-packages" in filename:
        return LIBRARY
    # "<string>" is what dataclasses and named tuples generate; attrs names its own.
    generated = filename.startswith(("<frozen ", "<attrs ")) or (filename == "<string>" and sys.argv[:1] != ["-c"])
    return STANDARD if generated or filename.startswith(_STANDARD) else USER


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


def calling_site() -> Site:
    frame = calling_frame()
    line = frame.f_lineno
    return Site(frame.f_code.co_filename, line, line)


def innermost(fn: Any) -> Any:
    """The function behind partials and decorators."""
    while True:
        inner = fn.func if isinstance(fn, functools.partial) else getattr(fn, "__wrapped__", None)
        if inner is None:
            return fn
        fn = inner


def site_of(code: types.CodeType) -> Site:
    return Site(code.co_filename, code.co_firstlineno, *_end_of(code, code.co_linetable))


@functools.lru_cache(maxsize=1024)
def _end_of(code: types.CodeType, linetable: bytes) -> tuple[int, int]:
    """`linetable` is part of the cache's key, since code objects that are laid out differently can be equal."""
    ends = [(line, column or 0) for _, line, _, column in code.co_positions() if line]
    return max(ends, default=(code.co_firstlineno, 0))


@functools.lru_cache(maxsize=4096)
def is_cell(filename: str) -> bool:
    """Whether it is the name that IPython, a Jupyter kernel or Colab gives to a cell."""
    folder, name = os.path.split(filename)
    return name.startswith(("<ipython-", "ipython-input-")) or os.path.basename(folder).startswith("ipykernel_")


def file_label(filename: str, cell: str) -> str:
    """A name that is the same on every machine. It is empty for `cell`, the file name of the cell under test."""
    if filename == cell:
        return ""
    if is_cell(filename):
        # Cells have no lasting names or numbers, so one is known by the last thing that it defines.
        defined = re.findall(r"^(?:async def|def|class) (\w+)", "".join(linecache.getlines(filename)), re.MULTILINE)
        return f"notebook[{defined[-1]}]" if defined else "notebook"
    return safe_name(os.path.basename(filename))
