"""Patching a function that the user's code may call."""

import functools
import sys
from collections.abc import Callable
from itertools import repeat
from operator import is_not
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, cast

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.patches import Patch
from readbudget.interpreter.rewriting.swaps import set_code


def disguised_patch(owner: object, name: str, replacement: Callable[..., Any]) -> Patch:
    """The replacement takes the original's name and file, so that a call of it keeps its price."""
    patch = Patch(owner, name, replacement)
    functools.update_wrapper(replacement, patch.original)
    filename = patch.original.__code__.co_filename if type(patch.original) is FunctionType else "<frozen built-in>"
    set_code(cast(FunctionType, replacement), replacement.__code__.replace(co_filename=filename))
    return patch


class Method(NamedTuple):
    module: str
    owner: str  # a class, or a module that it holds
    name: str


_OWNERS = (type, ModuleType)

Doors = dict[Method, Callable[[Callable[..., Any]], Callable[..., Any]]]
"""For each method, how to make its replacement from the original."""


class MethodPatches:
    """Disguised patches of methods whose modules may never be imported.

    They go in and out with every count, so each is looked at closely only if some method has changed.
    """

    def __init__(self, doors: Doors) -> None:
        self._doors = doors
        self._modules, self._owners, self._names = zip(*doors, strict=True)
        self._patches: dict[Method, Patch] = {}
        self._as_found: list[object] = []  # each method, as it was when all were last looked at

    def watch(self, on: bool) -> None:
        """It covers the modules that are imported, so call it again after an import. A mock is left alone."""
        if on:
            named = map(getattr, map(sys.modules.get, self._modules), self._owners, repeat(None))
            owners = [each if isinstance(each, _OWNERS) else None for each in named]
            found = [*map(getattr, owners, self._names, repeat(None))]
            if not self._as_found or any(map(is_not, found, self._as_found)):
                for each in zip(self._doors, owners, found, strict=True):
                    self._renew(*each)
                self._as_found = found
        for patch in self._patches.values():
            patch.set(on)

    def _renew(self, method: Method, owner: object, found: Any) -> None:
        patch = self._patches.get(method)
        is_new = patch is None or (found is not patch.original and found is not patch.replacement)
        if is_new and owner is not None and found is not None and _is_genuine(found):
            if patch:
                patch.set(False)
            self._patches[method] = disguised_patch(owner, method.name, self._doors[method](found))


def _is_genuine(method: object) -> bool:
    if type(method) is not FunctionType:
        return hasattr(method, "__name__")
    return method.__code__.co_filename != "<string>" and author_of(method.__code__.co_filename) != USER
