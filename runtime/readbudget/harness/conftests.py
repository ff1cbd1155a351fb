"""Budgets in a conftest.py. Fixtures reach a test from there, so its author may well think that budgets do too."""

import ast
import contextlib
import os
from collections.abc import Iterator

from readbudget.harness.unread import binds_budgets

_MARKS_OF_A_PROJECT = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py", ".git")


def conftests_with_budgets(test_file: str) -> Iterator[str]:
    """Those that pytest would load for the file, nearest first. They are read, and not run."""
    for folder in _folders_in_project(os.path.dirname(test_file)):
        path = os.path.join(folder, "conftest.py")
        with contextlib.suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
            if path != test_file and binds_budgets(ast.parse(file.read())):
                yield path


def _folders_in_project(folder: str) -> list[str]:
    folders = [folder]
    while not any(os.path.exists(os.path.join(folders[-1], name)) for name in _MARKS_OF_A_PROJECT):
        if os.path.dirname(folders[-1]) == folders[-1]:  # there is no project, so pytest stops where it was started
            return folders[: folders.index(os.getcwd()) + 1 if os.getcwd() in folders else 1]
        folders.append(os.path.dirname(folders[-1]))
    return folders
