"""Budgets in a conftest.py. Fixtures reach a test from there, so its author may well think that budgets do too."""

import ast
import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import PurePath

from readbudget.harness.slips.unread import binds_budgets

_MARKS_OF_A_PROJECT = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py", ".git")


def conftests_with_budgets(test_file: str) -> Iterator[str]:
    """Those that pytest would load for the file, nearest first. They are read, and not run."""
    folders = list(map(str, PurePath(test_file).parents))
    for height, folder in enumerate(folders):
        path = os.path.join(folder, "conftest.py")
        if path != test_file and os.access(path, os.F_OK) and height <= _height_of_project(folders):
            with contextlib.suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
                if _declares(file.read()):
                    yield path


@functools.lru_cache(maxsize=8)  # it is asked again for each file of tests
def _declares(source: bytes) -> bool:
    return binds_budgets(ast.parse(source))


def _height_of_project(folders: list[str]) -> int:
    """The position of the project's root, among a folder and those above it."""
    for height, folder in enumerate(folders):
        if any(os.access(os.path.join(folder, name), os.F_OK) for name in _MARKS_OF_A_PROJECT):
            return height
    # There is no project, so pytest stops where it was started.
    return folders.index(os.getcwd()) if os.getcwd() in folders else 0
