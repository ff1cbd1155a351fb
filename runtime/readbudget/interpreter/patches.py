"""Replacing an attribute for a while."""

import pkgutil
from collections.abc import Callable
from types import BuiltinFunctionType, ModuleType
from typing import Any, Self


class Patch:
    """`original` stays callable for good, since a reference to the replacement may outlive its use."""

    def __init__(self, owner: object, name: str, replacement: Callable[..., Any]) -> None:
        self._owner, self._name, self.replacement = owner, name, replacement
        self.original: Callable[..., Any] = getattr(owner, name)
        if type(owner) is ModuleType and type(self.original) is BuiltinFunctionType:
            self.replacement = _BuiltIn(replacement)
            vars(self.replacement).update(__module__=owner.__name__, __name__=name, __qualname__=name)

    def set(self, applied: bool) -> None:
        old, new = (self.original, self.replacement) if applied else (self.replacement, self.original)
        if getattr(self._owner, self._name) is old:  # someone else's patch is left alone
            setattr(self._owner, self._name, new)


class _BuiltIn(staticmethod):  # type: ignore[type-arg]
    """Like the built-in function that it replaces, it is no method when put in a class, and is pickled by name."""

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return pkgutil.resolve_name, (f"{self.__module__}:{self.__name__}",)
