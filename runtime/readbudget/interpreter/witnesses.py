"""Hearing which files are run by the Pythons that a command starts. `readbudget_witness` is the other end."""

import contextlib
import os
import sysconfig
from collections.abc import Iterator
from io import FileIO
from os import O_CREAT, O_EXCL, O_WRONLY, close, fsdecode, stat, unlink, urandom  # a test may mock `os`
from os import open as open_file

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.rewriting.locking import lock
from readbudget_witness import MARKS, path_of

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
        self._mark = MARKS[int.from_bytes(urandom(7))]
        self._path = path_of(self._mark)
        self._starting = 0  # commands, in all threads
        self._before = RLIM_INFINITY
        close(open_file(self._path, O_WRONLY | O_CREAT | O_EXCL, 0o600))

    def mark(self) -> None:
        """The processes that this one starts from now on will write here. A real limit is left as it is."""
        soft, hard = getrlimit(RLIMIT_FSIZE)
        if soft == RLIM_INFINITY or soft in MARKS:
            self._before = soft
            setrlimit(RLIMIT_FSIZE, (self._mark, hard))

    @contextlib.contextmanager
    def marking(self) -> Iterator[None]:
        with lock:
            if not self._starting:
                self.mark()
            self._starting += 1
        try:
            yield
        finally:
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
            return next(filter(_is_users, dict.fromkeys(fsdecode(file.read()).split("\0")[:-1])), None)
        return None

    def close(self) -> None:
        with contextlib.suppress(OSError):
            unlink(self._path)


def _is_users(filename: str) -> bool:
    """An installed command is not. It only imports the code that does the work."""
    if author_of(filename) != USER:
        return False
    if (status := _status(filename)) is None:  # it has been deleted, or a library made the name up
        return filename.endswith(".py")
    namesakes = (_status(f"{folder}/{filename.rpartition('/')[2]}") for folder in _INSTALLED_COMMANDS)
    return not any(os.path.samestat(status, each) for each in namesakes if each)


def _status(path: str) -> os.stat_result | None:
    with contextlib.suppress(OSError):
        return stat(path)
    return None
