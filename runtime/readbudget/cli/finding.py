"""Finding the files in a folder that are meant to hold tests, without running any."""

import ast
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from readbudget.budgets.declare import SPELLINGS
from readbudget.errors import UsageError
from readbudget.harness.slips.unread import binds_budgets
from readbudget.interpreter.importing import Surroundings
from readbudget.interpreter.source import parsed


def files_in(folder: str) -> dict[str, bool]:
    """Each file that is meant to hold tests, and whether it uses `patterntest`.

    One that does not has budgets or steps all the same. No import statement of a test or a conftest.py leads to it.
    """
    found, files = {}, list(_search(folder))
    for file in files:
        try:
            source = file.read_bytes()
            tree = ast.parse(source) if _is_worth_parsing(source.replace(b"\0", b"")) else None
        except (OSError, SyntaxError, ValueError):
            found[str(file)] = True  # running it will say what is wrong, where skipping it would pass
            continue
        if tree and _uses_patterntest(tree):
            found[str(file)] = True
        elif tree and file.name != "conftest.py" and (binds_budgets(tree) or _uses_step(tree)):
            found[str(file)] = False
    if all(found.values()):
        return found
    helpers = _imported_by(file for file in files if found.get(str(file)) or file.name == "conftest.py")
    return {file: is_sure for file, is_sure in found.items() if is_sure or Path(file).resolve() not in helpers}


def _imported_by(roots: Iterable[Path]) -> set[Path]:
    """The files that their import statements lead to, directly or not, whether or not this run gets to them."""
    waiting = [(root.resolve(), Surroundings(os.path.abspath(root)).folders) for root in roots]
    reached = set()
    for file, folders in waiting:
        if file not in reached:
            reached.add(file)
            waiting += [(each, folders) for each in _named_by(file, folders)]
    return reached


def _named_by(file: Path, folders: list[str]) -> Iterator[Path]:
    """Each package and module on the way to what it imports, as Python would find it in `folders`."""
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(parsed(file.read_bytes())):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                level, module = (node.level, node.module) if isinstance(node, ast.ImportFrom) else (0, None)
                within = list(map(str, file.parents[level - 1 : level])) if level else folders
                for name in ".".join(filter(None, [module, alias.name])).split("."):
                    spec = PathFinder.find_spec(name, within)
                    within = list((spec and spec.submodule_search_locations) or ())
                    if spec and spec.origin:
                        yield Path(spec.origin).resolve()


def _search(top: str) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"Cannot search {error.filename}: {error.strerror}.")

    seen = set(Path(top).resolve().parents)  # a link may lead to a folder twice, or back up
    for folder, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden_or_an_environment(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(".py") and name[0] != ".")


def _is_hidden_or_an_environment(folder: Path) -> bool:
    return folder.name.startswith(".") or (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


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


def _uses_step(tree: ast.AST) -> bool:
    """Whether it uses a function of our `step`, under whatever name it imported that by."""
    nodes, names = list(ast.walk(tree)), set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "readbudget":
            names |= {alias.asname or "step" for alias in node.names if alias.name in ("step", "*")}
        elif isinstance(node, ast.Import):
            names |= {f"{alias.asname or alias.name}.step" for alias in node.names if alias.name == "readbudget"}
    return any(isinstance(node, ast.Attribute) and ast.unparse(node.value) in names for node in nodes)
