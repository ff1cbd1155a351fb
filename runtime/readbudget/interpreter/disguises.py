"""Patching a function that the user's code may call."""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from readbudget.interpreter.patches import Patch


def disguised_patch(owner: object, name: str, replacement: Callable[..., Any]) -> Patch:
    """The replacement takes the original's name and file, so that a call of it keeps its price."""
    patch = Patch(owner, name, replacement)
    functools.update_wrapper(replacement, patch.original)
    replacement.__code__ = replacement.__code__.replace(co_filename=patch.original.__code__.co_filename)
    return patch


class Method(NamedTuple):
    module: str
    owner: str
    name: str


class MethodPatches:
    """Disguised patches of methods whose modules may never be imported. `replace` makes each from the original."""

    def __init__(self, methods: Iterable[Method], replace: Callable[[Callable[..., Any]], Callable[..., Any]]) -> None:
        self._methods, self._replace = tuple(methods), replace
        self._patches: dict[type, Patch] = {}

    def watch(self, on: bool) -> None:
        """It covers the modules that are imported, so call it again after an import."""
        for module, name, method in self._methods:
            if (owner := getattr(sys.modules.get(module), name, None)) and owner not in self._patches:
                self._patches[owner] = disguised_patch(owner, method, self._replace(getattr(owner, method)))
        for patch in self._patches.values():
            patch.set(on)
