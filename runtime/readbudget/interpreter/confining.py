"""Keeping a worker process from changing anything outside itself. This guards against accidents, and is no sandbox.

Nothing here is undone, so it is only for a process that was started for the purpose.
"""

import ctypes
import functools
import os
import re
import sqlite3
import struct
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import readbudget_witness

refusals: list[str] = []
"""Each call that was refused. The code that made it may have swallowed the error."""

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# Audit events that change files, with the positions of each path and of the folder that it is relative to.
_CHANGES: dict[str, dict[int, int | None]] = {
    "os.remove": {0: 1},
    "os.rmdir": {0: 1},
    "os.mkdir": {0: 2},
    "os.chmod": {0: 2},
    "os.chown": {0: 3},
    "os.utime": {0: 3},
    "os.rename": {0: 2, 1: 3},
    "os.link": {0: 2, 1: 3},
    "os.symlink": {1: 2},
    **{f"os.{name}": {0: None} for name in ("truncate", "chflags", "setxattr", "removexattr")},
}
_OUTWARD = re.compile(
    r"socket\.(bind|connect|send\w+|getaddrinfo|gethostby\w+|getnameinfo|sethostname)|subprocess\.Popen|syslog\.syslog"
    r"|os\.(exec|fork|forkpty|kill|killpg|posix_spawn|spawn|startfile|system)|_winapi\.Create(Process|File|Junction)"
    r"|winreg\.(Create|Delete|Save|Set)\w+"
)
# What works in C, and raises no audit event. A module's functions, or those of some classes, by a pattern of names.
_CONNECTORS = {
    "_posixsubprocess": "fork_exec",
    "os": "mkfifo|mknod",
    **dict.fromkeys(["_dbm", "_gdbm"], "open"),
    **dict.fromkeys(["psycopg2", "psycopg", "MySQLdb", "mariadb", "pyodbc", "pymssql", "oracledb"], "[Cc]onnect"),
    "psycopg.connection.Connection": "connect",
    "psycopg.connection_async.AsyncConnection": "connect",
}
_WRITERS = {
    "pandas.core.frame.DataFrame": "to_(parquet|feather|orc|hdf)",
    "pandas.core.series.Series": "to_hdf",
    "pyarrow.parquet": "write_table|write_to_dataset",
    "polars.dataframe.frame.DataFrame": r"write_\w+|serialize",
    "polars.lazyframe.frame.LazyFrame": r"sink_\w+|serialize",
    "duckdb": "connect",
}
_DESTINATIONS = {"file", "path", "path_or_buf", "where", "root_path", "target", "workbook", "table_name", "database"}


def confine(folder: str, module_files: Mapping[str, str]) -> None:
    """From now on only `folder` can be written to. `module_files` finds modules that are not on the path."""
    if not _forbid_through_landlock(folder):
        os.chdir(folder)
    warden = _Warden(Path(folder).resolve())
    sqlite3.connect = sqlite3.dbapi2.connect = functools.partial(warden.connect_to_sqlite, sqlite3.connect)
    sys.meta_path.insert(0, _Finder(warden, module_files))
    for module in list(sys.modules.values()):
        warden.disarm(module)
    sys.addaudithook(warden.audit)


def _refuse(name: str, *args: object, **kwargs: object) -> NoReturn:
    shown = (repr(each) for each in args if isinstance(each, str | bytes | Path | tuple | list))
    refusals.append(f"{name}({next(shown, '...')[:200]})")
    raise PermissionError(f"A grown call may not make the call {refusals[-1]}.")


class _Warden:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _is_scratch(self, path: Any, inside: int | None = None) -> bool:
        if isinstance(path, int):
            path = f"/proc/self/fd/{path}"
        elif inside is not None and inside >= 0:
            path = os.path.join(f"/proc/self/fd/{inside}", os.fsdecode(path))
        real = Path(os.path.realpath(os.fsdecode(path)))
        return real.is_relative_to(self._folder) or real == Path(os.devnull)

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            if type(args[0]) is str and args[0].startswith(readbudget_witness.PREFIX):
                raise PermissionError  # it is our own doing, so the user is not told of it
            if args[2] & _WRITING and not isinstance(args[0], int) and not self._is_scratch(args[0]):
                _refuse("open", os.fsdecode(args[0]))
        elif event in _CHANGES:
            if not all(self._is_scratch(args[at], inside and args[inside]) for at, inside in _CHANGES[event].items()):
                _refuse(event, *args)
        elif event == "sqlite3.connect":
            if not self._is_harmless_database(os.fsdecode(args[0])):
                _refuse(event, *args)
        elif _is_outward(event):
            _refuse(event, *args)

    def _is_harmless_database(self, name: str) -> bool:
        if name.startswith("file:"):
            return re.search(r"^file::memory:|[?&]mode=(ro|memory)\b", name) is not None
        return name in ("", ":memory:") or self._is_scratch(name)

    def connect_to_sqlite(self, connect: Callable[..., Any], database: Any, *args: Any, **kwargs: Any) -> Any:
        """A database in a file of the user's can be read, and not written."""
        name = os.fsdecode(database)
        is_users = not self._is_harmless_database(name) and os.path.isfile(name)
        if is_users:
            database, kwargs["uri"] = f"{Path(name).resolve().as_uri()}?mode=ro", True

        def authorize(action: int, subject: str | None, *_: object) -> int:
            changes = is_users and action in (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
            if changes or (action == sqlite3.SQLITE_ATTACH and subject not in ("", ":memory:")):
                _refuse("a write through sqlite3.connect", name)
            return sqlite3.SQLITE_OK

        connection = connect(database, *args, **kwargs)
        connection.set_authorizer(authorize)
        return connection

    def disarm(self, module: ModuleType) -> None:
        for owner_name, pattern in (_CONNECTORS | _WRITERS).items():
            home, _, kind = owner_name.rpartition(".")
            home, kind = (home, kind) if kind[0].isupper() and home else (owner_name, "")
            if home == getattr(module, "__name__", None):
                owner = getattr(module, kind) if kind else module
                for name in filter(re.compile(pattern).fullmatch, dir(owner)):
                    label = f"{kind or home}.{name}"
                    if owner_name in _WRITERS:
                        setattr(owner, name, self._without_destination(label, getattr(owner, name)))
                    else:
                        setattr(owner, name, functools.partial(_refuse, label))

    def _without_destination(self, label: str, write: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(write)
        def checked(*args: object, **kwargs: object) -> object:
            for each in (*args[:2], *(kwargs[name] for name in _DESTINATIONS & kwargs.keys())):
                is_path = isinstance(each, str | os.PathLike) and each != ":memory:"
                if is_path and ("://" in str(each) or label.endswith("database") or not self._is_scratch(each)):
                    _refuse(label, str(each))
            return write(*args, **kwargs)

        return checked


@functools.cache
def _is_outward(event: str) -> bool:
    return _OUTWARD.fullmatch(event) is not None


class _Finder:
    """Asks the finders after it, and has the warden disarm what they load."""

    def __init__(self, warden: _Warden, module_files: Mapping[str, str]) -> None:
        self._warden, self._files = warden, module_files

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in self._files:
            return spec_from_file_location(name, self._files[name])
        is_disarmed = any(name in (each, each.rpartition(".")[0]) for each in _CONNECTORS | _WRITERS)
        is_package = any(each.startswith(f"{name}.") for each in self._files)
        if not is_disarmed and not is_package:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None:
            return ModuleSpec(name, None, is_package=True) if is_package else None
        if is_disarmed and spec.loader is not None and not isinstance(spec.loader, type):
            run = spec.loader.exec_module
            spec.loader.exec_module = lambda module: run(module) or self._warden.disarm(module)  # type: ignore
        return spec


_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every processor
_NO_NEW_PRIVILEGES = 38
_WRITE_FILE, _REMOVE_AND_MAKE, _MOVE, _TRUNCATE, _TCP = 1 << 1, 0x1FF0, 1 << 13, 1 << 14, 0b11


def _forbid_through_landlock(folder: str) -> bool:
    """Have Linux refuse C code too its writes and, since 6.7, its TCP connections. Returns whether it will."""
    if sys.platform != "linux":
        return False
    libc = ctypes.CDLL(None)

    def call(*args: int | bytes) -> int:
        return int(libc.syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in args)))

    version = call(_CREATE_RULESET, 0, 0, 1)
    writes = _WRITE_FILE | _REMOVE_AND_MAKE | (_MOVE if version >= 2 else 0) | (_TRUNCATE if version >= 3 else 0)
    handled = struct.pack("=QQ", writes, _TCP if version >= 4 else 0)
    if version < 1 or (ruleset := call(_CREATE_RULESET, handled, len(handled), 0)) < 0:
        return False
    for path, allowed in {folder: writes, os.devnull: _WRITE_FILE}.items():
        call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, os.open(path, os.O_PATH)), 0)
    libc.prctl(*map(ctypes.c_ulong, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
    return call(_RESTRICT_SELF, ruleset, 0) == 0
