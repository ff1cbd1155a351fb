"""Finding the functions, of all that a pattern could call, that may call `type` or read a value whole."""

import gc
import itertools
import sys
from collections import deque
from functools import lru_cache
from opcode import opmap
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakSet

from readbudget.reactive.store.leaves import SCALARS
from readbudget.reactive.store.plain_calls.listed import NAMES, is_users, reads_whole

_HOLDERS = frozenset({"builtins", "collections", "functools", "types"})  # their objects may hold functions
# Going through data would take as long as storing it, so a large container is judged by its first few items.
_LARGEST_HOLDER, _MOST_HOLDERS, _SAMPLE = 100, 300, 4


def _is_users_module(module: Any) -> bool:
    """A notebook's module has no file, and that of a test file may not be registered."""
    if module is None or module.__name__ == "__main__":
        return True
    filename = vars(module).get("__file__")
    return is_users(filename, module.__name__) if filename else vars(module).get("__spec__") is None


def _inside_holder(value: Any) -> list[Any]:
    for kind in (dict, list, tuple, set, frozenset, deque):
        if issubclass(type(value), kind) and kind.__len__(value) > _LARGEST_HOLDER:
            items = iter(dict.values(value)) if kind is dict else kind.__iter__(value)
            sample = list(itertools.islice(items, _SAMPLE))
            return [*sample, *items] if callable(sample[0]) else sample
    return gc.get_referents(value)


def _held_by(function: FunctionType) -> list[Any]:
    defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    return [*defaults, *gc.get_referents(*function.__closure__ or ())]


@lru_cache(maxsize=1024)
def _names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals and attributes that `code` and its nested functions use, and the modules that they import."""
    names, imports = set(code.co_names), set()
    if opmap["IMPORT_NAME"] in code.co_code[::2]:
        import dis

        imports = {step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"}
    for constant in code.co_consts:
        if type(constant) is CodeType:
            more_names, more_imports = _names_in(constant)
            names, imports = names | more_names, imports | more_imports
    return frozenset(names), frozenset(imports)


class Reach(NamedTuple):
    """What a function has to hand."""

    values: list[Any]  # by name, in modules too
    needs_hooks: bool
    has_gaps: bool  # it imports a module that is not loaded yet


def reach_of(function: FunctionType) -> Reach:
    names, imports = _names_in(function.__code__)
    namespace, gaps, modules = function.__globals__, not imports <= sys.modules.keys(), set()
    values = [*_held_by(function), *map(sys.modules.get, imports), *map(namespace.get, namespace.keys() & names)]
    if "globals" in names:
        values += namespace.values()
    for value in values:
        if type(value) is ModuleType and value not in modules:
            modules.add(value)
            any_name = "getattr" in names and _is_users_module(value)
            values += vars(value).values() if any_name else map(vars(value).get, vars(value).keys() & names)
    named = "type" in names or not NAMES.isdisjoint(names)
    held = [item for value in values if type(value) in (dict, list, tuple) for item in _inside_holder(value)]
    callees = filter(callable, [*values, *held])
    return Reach(values, gaps or named or any(map(reads_whole, callees)), gaps)


class Search:
    def __init__(self) -> None:
        self.found: WeakSet[FunctionType] = WeakSet()
        self.has_found = False  # what it found may be gone, and have left functions that it made
        self.has_gaps = False  # there may be more than it could find
        self._needs_hooks: dict[tuple[CodeType, int], bool] = {}  # with the id of its globals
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
                if (holders := holders + 1) <= _MOST_HOLDERS:
                    found += _inside_holder(value)

    def _inside(self, function: FunctionType) -> list[Any]:
        code, values = function.__code__, _held_by(function)  # a library's decorator holds what it decorates
        if is_users(code.co_filename, function.__globals__.get("__name__")):
            key = code, id(function.__globals__)
            if key not in self._needs_hooks:
                values, self._needs_hooks[key], gaps = reach_of(function)
                self.has_gaps |= gaps
            if self._needs_hooks[key]:
                self.found.add(function)
                self.has_found = True
        return values
