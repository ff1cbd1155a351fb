"""The imports of a test file: its neighbours can be imported, and are read afresh for each load."""

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from types import ModuleType


class Surroundings:
    """A file's folder, or the one that holds its package, and the modules that were loaded from there."""

    def __init__(self, path: str) -> None:
        self.root = os.path.dirname(path)
        self.package = ""
        while os.path.isfile(os.path.join(self.root, "__init__.py")) and os.path.basename(self.root).isidentifier():
            self.root, name = os.path.split(self.root)
            self.package = f"{name}.{self.package}".rstrip(".")
        self.folders = [self.root, os.path.dirname(path), os.getcwd()]
        self.modules: dict[str, ModuleType] = {}

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "modules": {}}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """What this imports from its folders is forgotten afterwards, or an edited pattern would run as it was."""
        known = set(sys.modules)
        added = [folder for folder in dict.fromkeys(self.folders) if folder not in sys.path]
        sys.path[:0] = added
        sys.modules.update({name: module for name, module in self.modules.items() if name not in known})
        importlib.invalidate_caches()
        try:
            yield
        finally:
            new = set(sys.modules) - known
            local = {name for name in new if "." not in name and self._holds(name)}
            for name in new:
                if name.partition(".")[0] in local:
                    self.modules[name] = sys.modules.pop(name)
            for folder in added:
                with contextlib.suppress(ValueError):
                    sys.path.remove(folder)

    def _holds(self, name: str) -> bool:
        module = sys.modules.get(name)
        where = [getattr(module, "__file__", None) or "", *getattr(module, "__dict__", {}).get("__path__", ())]
        return not name.startswith("readbudget") and any(os.path.dirname(path) in self.folders for path in where)
