"""Saving the twins of the user's modules beside their `.pyc` files, so that the next process need not compile them.

A *shelf* is a file of entries, each added with one write, so that processes can share it. An entry's checksum also
covers all that its twins came from: the module's text and path, this package's files, and the build of Python. So a
stale entry looks like a damaged one, and the shelf is cut off there.
"""

import contextlib
import functools
import marshal
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from importlib.util import source_hash
from io import BytesIO, FileIO
from os import open as open_descriptor
from os import stat
from pickle import Pickler, PicklingError, Unpickler
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from readbudget.interpreter.authors import PACKAGE, USER, author_of, is_installed
from readbudget.interpreter.rewriting.units import Unit
from readbudget.interpreter.source import bytes_of, lines_of

_LENGTH, _HEADER = 4, 12  # bytes: an entry starts with its length, and then its checksum
_MOST_ENTRIES_PER_LINE = 4  # processes that run side by side add the same twins


def _files_in(folder: str) -> Iterator[tuple[str, int, int]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                yield entry.path, entry.stat().st_size, entry.stat().st_mtime_ns
            elif entry.name != "__pycache__" and entry.is_dir():
                yield from _files_in(entry.path)


try:  # now, since the package may be upgraded while this process runs
    _BUILD = source_hash(ascii([sys.version, *sorted(_files_in(PACKAGE))]).encode())
except OSError:  # it is in a zip file
    _BUILD = b""


class _Entry(NamedTuple):
    twins: dict[CodeType, CodeType]  # by original, with placeholders
    answers: dict[tuple[str, str], bool]  # those that the module's globals gave
    constants: bytes  # pickled


class Shelf:
    """The saved twins of one module, under one transform."""

    def __init__(self, path: str, filename: str, lines: list[str]) -> None:
        self._path, self._filename, self.lines = path, filename, lines
        self._key = source_hash(_BUILD + f"{filename}\0{''.join(lines)}".encode(errors="surrogatepass"))
        self._entries: dict[CodeType, list[_Entry]] = {}  # by each original
        with contextlib.suppress(OSError):
            self._read(bytes_of(path))

    def _read(self, data: bytes) -> None:
        start = 0
        for _ in range(_MOST_ENTRIES_PER_LINE * len(self.lines)):
            end = start + _HEADER + int.from_bytes(data[start : start + _LENGTH])
            if data[start : start + _HEADER] != self._header(body := data[start + _HEADER : end]):
                break
            entry, start = _Entry(*marshal.loads(body)), end
            for original in entry.twins:
                self._entries.setdefault(original, []).append(entry)
        if start < len(data) and not sys.dont_write_bytecode:
            with FileIO(self._path, "r+") as file:
                file.truncate(start)

    def _header(self, body: bytes) -> bytes:
        return len(body).to_bytes(_LENGTH) + source_hash(self._key + body)

    def find(self, code: CodeType, namespace: dict[str, Any]) -> tuple[dict[CodeType, CodeType], Unit] | None:
        """The twin of `code`, with those that were compiled along with it, and their unit."""
        for entry in self._entries.get(code, ()):
            if (unit := Unit(self._filename, namespace)).namespace.would_answer(entry.answers):
                with contextlib.suppress(KeyError):  # it names a module that is not loaded
                    unit.constants = _Loader(BytesIO(entry.constants)).load()
                    return entry.twins, unit
        return None

    def add(self, twins: dict[CodeType, CodeType], unit: Unit) -> None:
        """It does nothing if the twins cannot be saved, or if Python has made no folder for the module's `.pyc`."""
        if sys.dont_write_bytecode or unit.namespace.was_read or lines_of(self._filename) is not self.lines:
            return
        with contextlib.suppress(OSError, ValueError, TypeError, AttributeError, PicklingError):
            _Saver(constants := BytesIO(), unit).dump(unit.constants)
            body = marshal.dumps((twins, unit.namespace.answers, constants.getvalue()))
            mode = stat(self._filename).st_mode & 0o666 | 0o200  # as private as the source is
            with FileIO(self._path, "a", opener=lambda path, flags: open_descriptor(path, flags, mode)) as file:
                file.write(self._header(body) + body)


class _Saver(Pickler):
    """It takes only what is sure to come back the same: plain data, what has a name, and what has a recipe."""

    def __init__(self, file: BytesIO, unit: Unit) -> None:
        super().__init__(file)
        self._recipes = unit.recipes

    def reducer_override(self, value: Any) -> Any:
        if recipe := self._recipes.get(id(value)):
            return recipe.maker, recipe.args
        if isinstance(value, FunctionType | type | tuple) or isinstance(value.__reduce__(), str):
            return NotImplemented
        raise PicklingError(f"{value!r} has neither a name nor a recipe.")


class _Loader(Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Without `__import__`, which a test may have mocked."""
        return functools.reduce(getattr, name.split("."), sys.modules[module])


_shelves: dict[str, Shelf] = {}  # by path


def shelf_of(filename: str, namespace: dict[str, Any], label: str) -> Shelf | None:
    """Only the user's own imported modules have one. A file left in an installed package would outlast its removal."""
    spec = dict.get(namespace, "__spec__")
    if not (_BUILD and type(spec) is ModuleSpec and spec.origin == filename and filename.endswith(".py")):
        return None
    if not spec.cached or author_of(filename) != USER or is_installed(filename):
        return None
    path, lines = f"{spec.cached.removesuffix('.pyc')}-readbudget-{label}.pyc", lines_of(filename, namespace)
    if path not in _shelves or _shelves[path].lines is not lines:
        _shelves[path] = Shelf(path, filename, lines)
    return _shelves[path]
