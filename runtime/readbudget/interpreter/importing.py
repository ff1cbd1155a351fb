"""The imports of a test file: its neighbours can be imported, and are read afresh for each load."""

import contextlib
import importlib
import linecache
import os
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import filterfalse
from types import ModuleType

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.source import split_lines

_OUR_MODULES = ("readbudget", "readbudget_ipy", "readbudget_options", "pytest_readbudget")


@contextlib.contextmanager
def importable(module: ModuleType) -> Iterator[None]:
    name = module.__name__
    try:
        sys.modules[name] = module
        yield
    finally:
        sys.modules.pop(name, None)


def put_on_path(folders: Iterable[str]) -> None:
    """For good, and ahead of the others."""
    sys.path[:] = dict.fromkeys([*folders, *sys.path])


@contextlib.contextmanager
def source_pinned(filename: str, source: str, *, for_good: bool) -> Iterator[None]:
    """Whatever reads the file's lines gets `source`, even if the file has changed or there is none."""
    try:
        linecache.cache[filename] = len(source), None, split_lines(source), filename
        yield
    finally:
        if not for_good:
            linecache.cache.pop(filename, None)


class Surroundings:
    """A file's folder, or the one that holds its package, and the modules that were loaded from there."""

    def __init__(self, path: str, more_folders: Iterable[str] = ()) -> None:
        self.root = os.path.dirname(path)
        self.package = ""
        while os.path.isfile(os.path.join(self.root, "__init__.py")) and os.path.basename(self.root).isidentifier():
            self.root, name = os.path.split(self.root)
            self.package = f"{name}.{self.package}".rstrip(".")
        self.folders = [self.root, os.path.dirname(path), os.getcwd(), *more_folders]
        self.modules: dict[str, ModuleType] = {}

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "modules": {}}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Modules imported from these folders leave `sys.modules` afterwards, so that the next load sees any edits."""
        known = sys.modules.copy()
        added = [folder for folder in dict.fromkeys(self.folders) if folder not in sys.path]
        sys.path[:0] = added
        sys.modules.update({name: module for name, module in self.modules.items() if name not in known})
        importlib.invalidate_caches()
        try:
            yield
        finally:
            new = set(filterfalse(known.__contains__, sys.modules.copy()))
            local = {name for name in new if "." not in name and self._is_neighbour(name)}
            # An extension module cannot be loaded a second time.
            local -= {name.partition(".")[0] for name in new if _file_of(name).endswith(tuple(EXTENSION_SUFFIXES))}
            for name in new:
                if name.partition(".")[0] in local:
                    self.modules[name] = sys.modules.pop(name)
            for folder in added:
                with contextlib.suppress(ValueError):
                    sys.path.remove(folder)

    def has_loaded(self, path: str) -> bool:
        return any(vars(module).get("__file__") == path for module in self.modules.values())

    def _is_neighbour(self, name: str) -> bool:
        where = [_file_of(name), *getattr(sys.modules[name], "__dict__", {}).get("__path__", ())]
        return name not in _OUR_MODULES and any(
            os.path.dirname(path) in self.folders and author_of(path) == USER for path in where
        )


def _file_of(name: str) -> str:
    return str(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
