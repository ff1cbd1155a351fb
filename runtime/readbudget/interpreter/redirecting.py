"""Making a process import from a copy of a folder, however an editable install leads to the original.

It is run as a script, and imports nothing of ours, so that it comes before all that the process goes on to import.
"""

import json
import os
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, NamespaceLoader, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import NamedTuple


class Redirection(NamedTuple):
    original: Path
    copy: Path
    kept: Sequence[str]  # what is not redirected, relative to the original

    def moved(self, path: str) -> str:
        """Where `path` is in the copy. One that lies elsewhere stays as it is."""
        real = Path(os.path.realpath(path))
        if not os.path.isabs(path) or not real.is_relative_to(self.original):
            return path
        inside = real.relative_to(self.original)
        return path if any(map(inside.is_relative_to, self.kept)) else str(self.copy / inside)

    def as_original(self, text: str) -> str:
        """With the original's paths in place of the copy's, so that it reads alike for every copy."""
        return text.replace(str(self.copy), str(self.original))

    def command(self, module: str) -> list[str]:
        """What stands for `python -m MODULE`."""
        return [sys.executable, "-P", __file__, json.dumps(self, default=str), module]


def _run_module() -> None:
    original, copy, kept = json.loads(sys.argv.pop(1))
    redirection = Redirection(Path(original), Path(copy), kept)
    sys.path[:] = [os.getcwd(), *map(redirection.moved, sys.path)]
    sys.meta_path.insert(0, _Finder(redirection))
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)


class _Finder:
    """Asks the finders after it, and moves what they find to the copy."""

    def __init__(self, redirection: Redirection) -> None:
        self._moved = redirection.moved

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            return None
        if spec.has_location and spec.origin:
            if (origin := self._moved(spec.origin)) == spec.origin:
                return spec
            if os.path.exists(origin):
                return spec_from_file_location(name, origin)
            # On this side it may be a package in place of a module, or the other way round.
            folder = Path(origin).parents[spec.submodule_search_locations is not None]
            if (other := PathFinder.find_spec(name, [str(folder)])) is None:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            return other
        if spec.loader is None or isinstance(spec.loader, NamespaceLoader):
            folders = list(spec.submodule_search_locations or ())
            if (moved := list(map(self._moved, folders))) != folders:
                spec.submodule_search_locations = moved
        return spec


if __name__ == "__main__":
    _run_module()
