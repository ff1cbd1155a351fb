"""Turn the paths on a command line into test files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from readbudget.cli.selecting import select_tests
from readbudget.errors import UsageError


def find_files(paths: Iterable[str]) -> list[str]:
    """Each file once, in the order given. A folder stands for the files in it that are meant to hold tests."""
    found: dict[str, str] = {}
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist.")
        files = list(map(str, select_tests(list(_search(path))))) if os.path.isdir(path) else [path]
        if not files:
            raise UsageError(f"No Python file in {path} has a @patterntest function.")
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _search(top: str) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"Cannot search {error.filename}: {error.strerror}.")

    for folder, folders, names in os.walk(top, onerror=refuse):
        folders[:] = sorted(name for name in folders if not _is_hidden_or_an_environment(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(".py") and name[0] != ".")


def _is_hidden_or_an_environment(folder: Path) -> bool:
    return folder.name.startswith(".") or (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
