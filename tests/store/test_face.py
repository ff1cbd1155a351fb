"""The store's insides stay inside it."""

import ast
import re
from pathlib import Path
from types import ModuleType

import readbudget
import readbudget_ipy
from readbudget.reactive import store

STORE = Path(store.__file__).parent
PRIVATE = re.compile(r"_[a-z]\w*[a-z]_")


def syntax(paths):
    return ((path, node) for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def outside():
    folders = [Path(package.__file__).parent for package in (readbudget, readbudget_ipy)]
    return syntax(path for folder in folders for path in folder.rglob("*.py") if STORE not in path.parents)


def test_no_other_code_uses_a_private_member_or_an_inner_module():
    members = {node.attr for _, node in syntax(STORE.glob("*.py")) if isinstance(node, ast.Attribute)}
    private = set(filter(PRIVATE.fullmatch, members))
    public = {name for name, value in vars(store).items() if not isinstance(value, ModuleType)}
    assert {"_data_", "_place_", "_splice_"} <= private

    def trespasses(node):
        if isinstance(node, ast.ImportFrom) and node.module == store.__name__:
            return not {alias.name for alias in node.names} <= public
        if isinstance(node, ast.ImportFrom):
            return (node.module or "").startswith(f"{store.__name__}.")
        return isinstance(node, ast.Attribute) and node.attr in private

    assert [f"{path.name}:{node.lineno}" for path, node in outside() if trespasses(node)] == []
