"""Finding the files in a folder that are meant to hold tests, without running any."""

import ast
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from readbudget.budgets.declare import SPELLINGS
from readbudget.errors import UsageError
from readbudget.harness.slips.unread import binds_budgets

_STEPS = ("action", "assertion", "render", "settle")
_UNREADABLE = (OSError, SyntaxError, ValueError)


def files_in(folder: str) -> list[str]:
    return list(map(str, _test_files(list(_search(folder)))))


def _search(top: str) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"Cannot search {error.filename}: {error.strerror}.")

    for folder, folders, names in os.walk(top, onerror=refuse):
        folders[:] = sorted(name for name in folders if not _is_hidden_or_an_environment(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(".py") and name[0] != ".")


def _is_hidden_or_an_environment(folder: Path) -> bool:
    return folder.name.startswith(".") or (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def _test_files(files: Sequence[Path]) -> list[Path]:
    """Those that use `patterntest`, and those that seem to have lost it, so that running them reports the mistake."""
    tests, undecorated = set(), set()
    for file in files:
        try:
            source = file.read_bytes()
            tree = ast.parse(source) if _is_worth_parsing(source.replace(b"\0", b"")) else None
        except _UNREADABLE:
            tests.add(file)  # running it will say what is wrong, where skipping it would pass
            continue
        if tree and _uses_patterntest(tree):
            tests.add(file)
        elif tree and file.name != "conftest.py" and (binds_budgets(tree) or _makes_steps(tree)):
            undecorated.add(file)
    if undecorated:
        undecorated -= _helpers(files, tests, undecorated)
    return [file for file in files if file in tests or file in undecorated]


def _is_worth_parsing(source: bytes) -> bool:
    named = any(word.encode() in source for word in ("patterntest", *SPELLINGS))
    return named or (b"readbudget" in source and b"step" in source)


def _uses_patterntest(tree: ast.AST) -> bool:
    return any(
        (isinstance(node, ast.Name) and node.id == "patterntest")
        or (isinstance(node, ast.Attribute) and node.attr == "patterntest")
        or (isinstance(node, ast.alias) and node.name == "patterntest" and node.asname)
        for node in ast.walk(tree)
    )


def _makes_steps(tree: ast.AST) -> bool:
    """Whether it uses `step.action` or its kin, under whatever name it imported our `step` by."""
    nodes, names = list(ast.walk(tree)), set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "readbudget":
            names |= {alias.asname or "step" for alias in node.names if alias.name in ("step", "*")}
        elif isinstance(node, ast.Import):
            names |= {f"{alias.asname or alias.name}.step" for alias in node.names if alias.name == "readbudget"}
    owners = (node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr in _STEPS)
    return any(ast.unparse(owner) in names for owner in owners)


def _helpers(files: Sequence[Path], tests: set[Path], undecorated: set[Path]) -> set[Path]:
    """The files that tests and conftests import, directly or not. These may hold shared budgets or steps."""
    by_name: defaultdict[str, list[Path]] = defaultdict(list)
    for file in files:
        parts = Path(os.path.abspath(file.parent if file.stem == "__init__" else file.with_suffix(""))).parts
        for start in range(1, len(parts)):
            by_name[".".join(parts[start:])].append(file)

    @cache
    def imports(file: Path) -> set[Path]:
        def nearness(other: Path) -> tuple[int, int]:
            return len({*file.parents} & {*other.parents}), -len(other.parts)

        return {max(by_name[name], key=nearness) for name in _imported_names(file) if name in by_name} - {file}

    def reached_from(roots: Iterable[Path]) -> set[Path]:
        found: set[Path] = set()
        waiting = list(roots)
        for file in waiting:
            waiting += imports(file) - found
            found |= imports(file)
        return found

    conftests = (file for file in files if file.name == "conftest.py")
    # An undecorated file that nothing imports will be run, so what it imports is a helper too.
    return reached_from([*tests, *conftests, *(undecorated - reached_from(undecorated))])


def _imported_names(file: Path) -> Iterator[str]:
    """Every dotted name that may be a module which `file` imports."""
    try:
        tree = ast.parse(file.read_bytes())
    except _UNREADABLE:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = []
            if isinstance(node, ast.ImportFrom):
                folders = Path(os.path.abspath(file)).parts[1 : -node.level] if node.level else ()
                package = [".".join(filter(None, [*folders, node.module]))]
            for alias in node.names:
                parts = [*package, alias.name]
                yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))
