"""Tells a count which files a new Python runs, if a command of that count has started it, however indirectly.

`readbudget_witness.pth` imports this only in such a process. It is outside the package, which is slow to import.

The process is known by a *mark*: a limit on the size of files that is too high to reach. Every descendant inherits
that, whereas a variable would show in a command's environment, and `env=` would drop it.
"""

import os
import sys
from io import FileIO
from os import O_APPEND, O_WRONLY, getcwd
from os import open as open_file  # the program may mock `os`
from typing import Any

MARKS = range(2**61, 2**62)
PREFIX = "/tmp/readbudget-witness-"  # `TMPDIR` may differ from one process to the next

_is_listening = False


def path_of(mark: int) -> str:
    """The count makes this file, and deletes it."""
    return f"{PREFIX}{mark:x}"


def listen(mark: int) -> None:
    global _is_listening
    has_begun = False  # what `site` runs before the program, such as an editor's plugin, is no work of the command

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal has_begun
        if not has_begun:
            has_begun = event.startswith("cpython.run_")
        elif event == "exec" and not (filename := getattr(arguments[0], "co_filename", "<")).startswith("<"):
            _tell(mark, filename)

    if not _is_listening:  # a virtual environment reads each `.pth` file twice
        _is_listening = True
        sys.addaudithook(hear)


def _tell(mark: int, filename: str, encode: Any = os.fsencode) -> None:
    try:
        with FileIO(open_file(path_of(mark), O_WRONLY | O_APPEND), "w") as file:
            file.write(encode(filename if filename.startswith("/") else f"{getcwd()}/{filename}") + b"\0")
    except Exception:  # the count is over, or the program forbids this
        pass
