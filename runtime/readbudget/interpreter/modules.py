"""Where the imported modules came from, found without running a module's own `__getattr__`."""

import sys
from types import ModuleType


def file_of(module: object) -> str:
    """It is empty for a module with no file, and for anything else."""
    file = object.__getattribute__(module, "__dict__").get("__file__") if issubclass(type(module), ModuleType) else None
    return file if isinstance(file, str) else ""


def module_files() -> dict[str, str]:
    return {name: file for name, module in sys.modules.copy().items() if (file := file_of(module))}
