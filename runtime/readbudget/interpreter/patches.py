"""Replacing an attribute for a while."""

from collections.abc import Callable
from typing import Any


class Patch:
    """`original` stays callable for good, since a reference to the replacement may outlive its use."""

    def __init__(self, owner: object, name: str, replacement: Callable[..., Any]) -> None:
        self._owner, self._name, self.replacement = owner, name, replacement
        self.original: Callable[..., Any] = getattr(owner, name)

    def set(self, applied: bool) -> None:
        old, new = (self.original, self.replacement) if applied else (self.replacement, self.original)
        if getattr(self._owner, self._name) is old:  # someone else's patch is left alone
            setattr(self._owner, self._name, new)
