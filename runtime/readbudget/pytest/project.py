"""The project under test, when a copy of it has been installed among the libraries, as tox does."""

import configparser
import importlib.metadata
import json
import tomllib
from collections.abc import Iterator
from pathlib import Path

from readbudget.errors import UsageError


def installed_files(root: Path) -> Iterator[str]:
    """The source files of the distribution that the pyproject.toml or setup.cfg in `root` names."""
    name = _name_in(root / "pyproject.toml") or _name_in(root / "setup.cfg")
    for distribution in importlib.metadata.distributions(name=name) if name else ():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if not origin.get("dir_info", {}).get("editable"):  # such an install has only an import hook there
            yield from (str(file.locate()) for file in distribution.files or () if file.suffix == ".py")


def _name_in(path: Path) -> str:
    if not path.is_file():
        return ""
    try:
        text = path.read_text("utf-8-sig", errors="replace")
        if path.suffix == ".toml":
            tables = tomllib.loads(text)
            return str(
                tables.get("project", {}).get("name") or tables.get("tool", {}).get("poetry", {}).get("name", "")
            )
        sections = configparser.ConfigParser(interpolation=None, strict=False)
        sections.read_string(text)
        return sections.get("metadata", "name", fallback="")
    except (OSError, tomllib.TOMLDecodeError, configparser.Error) as error:
        raise UsageError(f"The project's name cannot be read from {path}: {error}") from None
