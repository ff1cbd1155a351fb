"""Telling the user's code from ours, from libraries and from Python's own."""

import functools
import importlib.util
import os
import re
import sys
from collections.abc import Iterable
from os.path import normpath

USER, LIBRARY, STANDARD, OURS = range(4)
"""Who wrote a file: the user, an installed package, Python itself, or this project."""


def _folders_of(package: str) -> list[str]:
    spec = importlib.util.find_spec(package)
    return [folder + os.sep for folder in (spec and spec.submodule_search_locations) or ()]


_INSTALLED = re.compile(r"(?:^|[/\\])(?:site|dist)-packages[/\\]")
PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_DEMOS = PACKAGE + "demos" + os.sep
_OURS = (PACKAGE, PACKAGE.removesuffix(os.sep) + "_witness.py", *_folders_of("readbudget_ipy"))
_STANDARD = os.path.dirname(os.__file__) + os.sep


_users_files: set[str] = set()


def add_users_files(filenames: Iterable[str]) -> None:
    """Take these installed files for the user's own."""
    _users_files.update(map(normpath, filenames))
    author_of.cache_clear()


def is_installed(filename: str) -> bool:
    return _INSTALLED.search(filename) is not None


@functools.lru_cache(maxsize=4096)
def author_of(filename: str) -> int:
    if filename.startswith(_DEMOS):
        return USER
    if filename.startswith(_OURS):
        return OURS
    if _users_files and normpath(filename) in _users_files:
        return USER
    if is_installed(filename):
        return LIBRARY
    # "<string>" is what dataclasses and named tuples generate; attrs names its own.
    generated = filename.startswith(("<frozen ", "<attrs ")) or (filename == "<string>" and sys.argv[:1] != ["-c"])
    return STANDARD if generated or filename.startswith(_STANDARD) else USER
