"""Turn the paths on a command line into test files."""

import ast
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from readbudget.errors import UsageError


def find_files(paths: Iterable[str]) -> list[str]:
    """Each file once, in the order given. A folder stands for the files in it that use `patterntest`."""
    found: dict[str, str] = {}
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist.")
        files = list(_search(path)) if os.path.isdir(path) else [path]
        if not files:
            raise UsageError(f"No Python file in {path} has a @patterntest function.")
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _search(top: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"Cannot search {error.filename}: {error.strerror}.")

    for folder, folders, names in os.walk(top, onerror=refuse):
        folders[:] = sorted(name for name in folders if not _is_hidden_or_an_environment(Path(folder, name)))
        files = (Path(folder, name) for name in sorted(names) if name.lower().endswith(".py") and name[0] != ".")
        yield from (str(file) for file in files if _uses_patterntest(file))


def _is_hidden_or_an_environment(folder: Path) -> bool:
    return folder.name.startswith(".") or (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def _uses_patterntest(file: Path) -> bool:
    try:
        source = file.read_bytes()
        nodes = ast.walk(ast.parse(source)) if b"patterntest" in source.replace(b"\0", b"") else ()
    except (OSError, SyntaxError, ValueError):
        return True  # running it will say what is wrong, where skipping it would pass
    return any(
        (isinstance(node, ast.Name) and node.id == "patterntest")
        or (isinstance(node, ast.Attribute) and node.attr == "patterntest")
        or (isinstance(node, ast.alias) and node.name == "patterntest" and node.asname)
        for node in nodes
    )
