"""Patching a function that the user's code may call."""

import functools
import sys
from collections.abc import Callable, Iterable
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.patches import Patch


def disguised_patch(owner: object, name: str, replacement: Callable[..., Any]) -> Patch:
    """The replacement takes the original's name and file, so that a call of it keeps its price."""
    patch = Patch(owner, name, replacement)
    functools.update_wrapper(replacement, patch.original)
    filename = patch.original.__code__.co_filename if type(patch.original) is FunctionType else "<frozen built-in>"
    replacement.__code__ = replacement.__code__.replace(co_filename=filename)
    return patch


class Method(NamedTuple):
    module: str
    owner: str  # a class, or a module that it holds
    name: str


class MethodPatches:
    """Disguised patches of methods whose modules may never be imported. `replace` makes each from the original."""

    def __init__(self, methods: Iterable[Method], replace: Callable[[Callable[..., Any]], Callable[..., Any]]) -> None:
        self._methods, self._replace = tuple(methods), replace
        self._patches: dict[Method, Patch] = {}

    def watch(self, on: bool) -> None:
        """It covers the modules that are imported, so call it again after an import. A mock is left alone."""
        for method in self._methods if on else ():
            owner = getattr(sys.modules.get(method.module), method.owner, None)
            found = getattr(owner, method.name, None) if isinstance(owner, type | ModuleType) else None
            patch = self._patches.get(method)
            is_new = patch is None or (found is not patch.original and found is not patch.replacement)
            if is_new and found is not None and _is_genuine(found):
                if patch:
                    patch.set(False)
                self._patches[method] = disguised_patch(owner, method.name, self._replace(found))
        for patch in self._patches.values():
            patch.set(on)


def _is_genuine(method: object) -> bool:
    if type(method) is not FunctionType:
        return hasattr(method, "__name__")
    return method.__code__.co_filename != "<string>" and author_of(method.__code__.co_filename) != USER
