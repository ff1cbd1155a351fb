"""Patching a function that the user's code may call."""

import functools
from collections.abc import Callable
from typing import Any

from readbudget.interpreter.patches import Patch


def disguised_patch(owner: object, name: str, replacement: Callable[..., Any]) -> Patch:
    """The replacement takes the original's name and file, so that a call of it keeps its price."""
    patch = Patch(owner, name, replacement)
    functools.update_wrapper(replacement, patch.original)
    replacement.__code__ = replacement.__code__.replace(co_filename=patch.original.__code__.co_filename)
    return patch
