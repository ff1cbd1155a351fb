"""Hearing which files are run by the Pythons that a command starts. `readbudget_witness` is the other end."""

import contextlib
import os
import sysconfig
from io import FileIO
from typing import cast

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.rewriting.locking import lock
from readbudget_witness import MARKS, TEXT, path_of, posix

HAS_MARKS = os.name == "posix"
if HAS_MARKS:
    from resource import RLIM_INFINITY, RLIMIT_FSIZE, getrlimit, setrlimit

_INSTALLED_COMMANDS = [
    sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("prefix")),
    sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
]


class Testimony:
    """The file to which the witnesses of one mark write."""

    def __init__(self) -> None:
        self._mark = MARKS[int.from_bytes(posix.urandom(7))]
        self._path = path_of(self._mark)
        self._starting = 0  # commands, in all threads
        self._before = RLIM_INFINITY
        posix.close(posix.open(self._path, posix.O_WRONLY | posix.O_CREAT | posix.O_EXCL, 0o600))

    def __enter__(self) -> None:
        """The processes that start in the block will write here. A real limit is left as it is."""
        with lock:
            soft, hard = getrlimit(RLIMIT_FSIZE)
            if not self._starting and (soft == RLIM_INFINITY or soft in MARKS):
                self._before = soft
                setrlimit(RLIMIT_FSIZE, (self._mark, hard))
            self._starting += 1

    def __exit__(self, *error: object) -> None:
        with lock:
            self._starting -= 1
            soft, hard = getrlimit(RLIMIT_FSIZE)
            if not self._starting and soft == self._mark:
                setrlimit(RLIMIT_FSIZE, (self._before, hard))

    def length(self) -> int:
        return status.st_size if (status := _status(self._path)) else 0

    def first_users_file(self, start: int) -> str | None:
        with contextlib.suppress(OSError), FileIO(self._path) as file:
            file.seek(start)
            names = file.read().decode(errors="surrogateescape").split("\0")[:-1]
            return next(filter(_is_users, dict.fromkeys(names)), None)
        return None

    def close(self) -> None:
        with contextlib.suppress(OSError):
            posix.unlink(self._path)


def _is_users(filename: str) -> bool:
    """An installed command is not. It only imports the code that does the work."""
    if author_of(filename) != USER or ".whl/" in filename:  # `ensurepip` runs pip from its wheel
        return False
    if (status := _status(filename)) is None:  # it has been deleted, or a library made the name up
        return filename.endswith(".py") or filename == TEXT
    namesakes = (_status(f"{folder}/{filename.rpartition('/')[2]}") for folder in _INSTALLED_COMMANDS)
    return not any(os.path.samestat(status, each) for each in namesakes if each)


def _status(path: str) -> os.stat_result | None:
    with contextlib.suppress(OSError):
        return cast(os.stat_result, posix.stat(path))
    return None
