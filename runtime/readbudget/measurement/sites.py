"""Where a piece of the user's code is, and what to call its file."""

import functools
import os
import re
import types
from typing import Any, NamedTuple

from readbudget.interpreter.bytecode import end_of
from readbudget.interpreter.frames import calling_frame
from readbudget.interpreter.source import lines_of
from readbudget.measurement.names import safe_name

_MOST_LINES = 80


class Site(NamedTuple):
    """A stretch of source."""

    filename: str
    line: int
    last_line: int
    column: int = 0  # where a function's code ends, which tells two lambdas on a line apart

    def text(self) -> str:
        last = min(self.last_line, self.line + _MOST_LINES - 1)
        return "".join(lines_of(self.filename)[self.line - 1 : last]).rstrip() if self.line else ""


NOWHERE = Site("", 0, 0)


def calling_site() -> Site:
    frame = calling_frame()
    return _site_of_line(frame.f_code.co_filename, frame.f_lineno)


@functools.lru_cache(maxsize=1024)  # only for speed: each row of a page keeps several
def _site_of_line(filename: str, line: int) -> Site:
    return Site(filename, line, line)


def innermost(fn: object) -> Any:
    """The function behind partials and decorators."""
    while True:
        inner = fn.func if isinstance(fn, functools.partial) else getattr(fn, "__wrapped__", None)
        if inner is None:
            return fn
        fn = inner


def site_of(code: types.CodeType) -> Site:
    return Site(code.co_filename, code.co_firstlineno, *end_of(code))


@functools.lru_cache(maxsize=4096)
def is_cell(filename: str) -> bool:
    """Whether it is the name that IPython, a Jupyter kernel or Colab gives to a cell."""
    folder, name = ["", *_parts(filename)][-2:]
    return name.startswith(("<ipython-", "ipython-input-")) or folder.startswith("ipykernel_")


def _parts(filename: str) -> list[str]:
    """Without the functions of `os.path`, which a test may have mocked."""
    return filename.replace(os.sep, "/").split("/")


def file_label(filename: str, cell: str) -> str:
    """A name that is the same on every machine. It is empty for `cell`, the file name of the cell under test."""
    if filename == cell:
        return ""
    if is_cell(filename):
        # Cells have no lasting names or numbers, so one is known by the last thing that it defines.
        defined = re.findall(r"^(?:async def|def|class) (\w+)", "".join(lines_of(filename)), re.MULTILINE)
        return f"notebook[{defined[-1]}]" if defined else "notebook"
    return safe_name(_parts(filename)[-1])
