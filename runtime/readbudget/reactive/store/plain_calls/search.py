"""Finding the functions, of all that a pattern could call, that may call `type` or read a value whole."""

import gc
import sys
from collections.abc import Iterator, Sized
from functools import partial
from opcode import opmap
from operator import is_not
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakSet

from readbudget.reactive.store.leaves import SCALARS
from readbudget.reactive.store.plain_calls.listed import NAMES, is_users, reads_whole

_HOLDERS = frozenset({"builtins", "collections", "functools", "types"})  # their objects may hold functions
# Functions are kept in small tables, and not in data. Going through data would take as long as storing it.
_LARGEST_HOLDER, _MOST_HOLDERS = 100, 300


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _codes(constant)


def _is_users_module(module: Any) -> bool:
    """A notebook's module has no file, and that of a test file may not be registered."""
    if module is None or module.__name__ == "__main__":
        return True
    filename = vars(module).get("__file__")
    return is_users(filename, module.__name__) if filename else vars(module).get("__spec__") is None


def _held_by(function: FunctionType) -> list[Any]:
    defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    return [*defaults, *gc.get_referents(*function.__closure__ or ())]


def _imports(code: CodeType) -> list[str]:
    if opmap["IMPORT_NAME"] not in code.co_code[::2]:
        return []
    import dis

    return [step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"]


class Reach(NamedTuple):
    """What a function has to hand."""

    values: list[Any]  # by name, in modules too
    needs_hooks: bool
    has_gaps: bool  # it imports a module that is not loaded yet


def reach_of(function: FunctionType) -> Reach:
    codes = list(_codes(function.__code__))
    names = {name for code in codes for name in code.co_names}
    imported = [sys.modules.get(name) for code in codes for name in _imports(code)]
    values, modules = [*_held_by(function), *imported, *map(function.__globals__.get, names)], set()
    for value in values:
        if type(value) is ModuleType and value not in modules:
            modules.add(value)
            values += filter(partial(is_not, None), map(vars(value).get, names))
    gaps = None in imported
    return Reach(values, gaps or "type" in names or not NAMES.isdisjoint(names) or any(map(reads_whole, values)), gaps)


class Search:
    def __init__(self) -> None:
        self.found: WeakSet[FunctionType] = WeakSet()
        self.has_found = False  # what it found may be gone, and have left functions that it made
        self.has_gaps = False  # there may be more than it could find
        self._needs_hooks: dict[CodeType, bool] = {}
        self._classes: set[type] = set()

    def expect(self, *roots: object) -> None:
        """Search from functions that are about to run, and from their arguments."""
        found: list[Any] = list(roots)
        seen, holders = set(), 0
        for value in found:
            kind = type(value)
            if kind in SCALARS or kind is ModuleType or id(value) in seen:
                continue
            seen.add(id(value))
            if kind is FunctionType:
                found += self._inside(value)
            elif issubclass(kind, type):
                if value not in self._classes and _is_users_module(sys.modules.get(value.__module__)):
                    self._classes.add(value)
                    found += [*value.__bases__, *vars(value).values()]
            elif kind.__module__ in _HOLDERS or _is_users_module(sys.modules.get(kind.__module__)):
                found.append(kind)
                small = kind.__module__ not in _HOLDERS or not isinstance(value, Sized) or len(value) <= _LARGEST_HOLDER
                if small and (holders := holders + 1) <= _MOST_HOLDERS:
                    found += gc.get_referents(value)[: 2 * _LARGEST_HOLDER]

    def _inside(self, function: FunctionType) -> list[Any]:
        code, values = function.__code__, _held_by(function)  # a library's decorator holds what it decorates
        if is_users(code.co_filename, function.__globals__.get("__name__")):
            if code not in self._needs_hooks:
                values, self._needs_hooks[code], gaps = reach_of(function)
                self.has_gaps |= gaps
            if self._needs_hooks[code]:
                self.found.add(function)
                self.has_found = True
        return values
