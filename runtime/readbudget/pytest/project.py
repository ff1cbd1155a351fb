"""The project under test, when a copy of it has been installed among the libraries, as tox does."""

import ast
import configparser
import importlib.metadata
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from readbudget.errors import UsageError

_NO_PACKAGES = {"setup.py", "conftest.py", "test/__init__.py", "tests/__init__.py"}  # some libraries install theirs


def installed_files(*folders: Path) -> Iterator[str]:
    """The source files of each project that these folders are in. A `tests` folder may be pytest's rootdir."""
    for root in {each for folder in folders for each in (folder, *folder.parents)}:
        yield from _installed_from(root)


def _installed_from(root: Path) -> Iterator[str]:
    """Those of the distribution that the pyproject.toml, setup.cfg or setup.py in `root` names."""
    name = _name_in(root / "pyproject.toml") or _name_in(root / "setup.cfg") or _name_in(root / "setup.py")
    for distribution in importlib.metadata.distributions(name=name) if name else _copies_of(root):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if not origin.get("dir_info", {}).get("editable"):  # such an install has only an import hook there
            yield from (str(file) for file in _files_of(distribution) if file.suffix == ".py")


def _files_of(distribution: importlib.metadata.Distribution) -> Iterator[Path]:
    """Debian's packages and `setup.py install` keep no record of their files, but they name their top levels."""
    if distribution.read_text("RECORD"):
        yield from (Path(file.locate()) for file in distribution.files or ())
    else:
        for name in (distribution.read_text("top_level.txt") or re.sub(r"[-.]", "_", distribution.name)).split():
            top = Path(str(distribution.locate_file(name)))
            yield from [top.with_suffix(".py"), *top.rglob("*")]


def _copies_of(root: Path) -> Iterator[importlib.metadata.Distribution]:
    """If setup.py works its name out, the project is what installed a package or a module that is also in `root`."""
    if (root / "setup.py").is_file():
        sources = [
            path for each in ("*.py", "*/__init__.py") for at in ("", "src/", "lib/") for path in root.glob(at + each)
        ]
        tops = {"/".join(path.parts[-2 if path.name == "__init__.py" else -1 :]) for path in sources} - _NO_PACKAGES
        for distribution in importlib.metadata.distributions():
            installed = (line.partition(",")[0] for line in (distribution.read_text("RECORD") or "").splitlines())
            if not tops.isdisjoint(installed):
                yield distribution


def _name_given_to_setup(text: str) -> str:
    nodes = list(ast.walk(ast.parse(text)))
    values = {ast.unparse(each.targets[0]): each.value for each in nodes if isinstance(each, ast.Assign)}
    calls = (each for each in nodes if isinstance(each, ast.Call) and ast.unparse(each.func).endswith("setup"))
    for name in (each.value for call in calls for each in call.keywords if each.arg == "name"):
        if isinstance(value := values.get(ast.unparse(name), name), ast.Constant):
            return str(value.value)
    return ""


def _name_in(path: Path) -> str:
    if not path.is_file():
        return ""
    try:
        text = path.read_text("utf-8-sig", errors="replace")
        if path.suffix == ".py":
            return _name_given_to_setup(text)
        if path.suffix == ".toml":
            tables = tomllib.loads(text)
            return str(
                tables.get("project", {}).get("name") or tables.get("tool", {}).get("poetry", {}).get("name", "")
            )
        sections = configparser.ConfigParser(interpolation=None, strict=False)
        sections.read_string(text)
        return sections.get("metadata", "name", fallback="")
    except SyntaxError:
        return ""
    except (OSError, tomllib.TOMLDecodeError, configparser.Error) as error:
        raise UsageError(f"The project's name cannot be read from {path}: {error}") from None
