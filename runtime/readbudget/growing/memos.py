"""Keeping one call from living off what another left in a memo, such as a global dict. This runs in the worker."""

import sys
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.classes import fields_of, slots_of, written_in_python
from readbudget.interpreter.contents import enclosed_by
from readbudget.interpreter.modules import file_of

_COLLECTIONS = (dict, defaultdict, OrderedDict, Counter, set, list)


class Memos:
    """The collections that the user's modules, and the `roots`, keep between calls, as they are now."""

    def __init__(self, roots: Iterable[object]) -> None:
        self._roots = list(roots)
        self._remember()

    def _remember(self) -> None:
        self._modules = len(sys.modules)
        self._collections: list[tuple[Any, Any]] = []
        self._variables: list[tuple[dict[str, Any], dict[str, Any]]] = []
        waiting: list[Any] = [*self._roots, *sys.modules.values()]
        seen: dict[int, object] = {}
        while waiting:
            if id(each := waiting.pop()) in seen:
                continue
            seen[id(each)] = each
            if type(each) in _COLLECTIONS:
                self._collections.append((each, each.copy()))
                continue
            held, variables = _held_by(each)
            if variables and id(variables) not in seen:
                seen[id(variables)] = variables
                self._variables.append((variables, variables.copy()))
                held += [value for name, value in variables.items() if not name.startswith("__")]
            waiting += held

    def forget(self) -> None:
        """Put back each that has changed in length, and with it the global variables, which may say what it holds."""
        if len(sys.modules) != self._modules:  # what an import has registered would never be registered again
            self._remember()
        changed = [(each, before) for each, before in self._collections if len(each) != len(before)]
        for each, before in changed:
            each.clear()
            (each.extend if type(each) is list else each.update)(before)
        for variables, before in self._variables if changed else ():
            variables.update(before)


def _held_by(value: Any) -> tuple[list[object], dict[str, Any]]:
    """What something of the user's refers to, and its global variables."""
    kind = type(value)
    if kind is ModuleType:
        return [], vars(value) if _is_users(value) else {}
    if kind is FunctionType and author_of(value.__code__.co_filename) == USER:
        held = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values(), *vars(value).values()]
        return [*held, *enclosed_by(value).values()], value.__globals__
    cls = value if issubclass(kind, type) else kind
    if not written_in_python(cls) or not (cls.__module__ == "__main__" or _is_users(sys.modules.get(cls.__module__))):
        return [], {}
    return list(vars(cls).values()) if cls is value else [cls, *fields_of(value, slots_of(cls)).values()], {}


def _is_users(module: object) -> bool:
    return bool(file := file_of(module)) and author_of(file) == USER
