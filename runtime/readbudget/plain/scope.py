"""Which code is looked into: always the user's, and the libraries that `libraries=` names."""

import functools
import importlib.util
import os
import re
import sys
from collections.abc import Iterable

from readbudget.errors import UsageError
from readbudget.interpreter.authors import LIBRARY, STANDARD, USER, add_users_files, author_of

Libraries = bool | Iterable[str]

TEST_TOOLS = frozenset({"_pytest", "pytest", "pluggy", "xdist", "execnet", "pytest_cov", "coverage", "debugpy"})
_KERNEL = {"IPython", "ipykernel", "jupyter_client", "jupyter_core", "comm", "traitlets", "zmq"}
TOOLS = TEST_TOOLS | _KERNEL | {"numba", "llvmlite"}
"""What runs the user's code, partly in threads of its own. `True` leaves them out, or a `print` would move a count."""

_KERNELS_LOOP = re.compile(r".*[/\\]tornado[/\\](ioloop|platform|queues|locks|gen|concurrent)\b")
_INSTALLED = re.compile(r".*(?:site|dist)-packages[/\\](\w*)")
_STANDARD = re.compile(re.escape(os.path.dirname(os.__file__) + os.sep) + r"(\w*)")


@functools.lru_cache(maxsize=4096)
def package_of(filename: str) -> str:
    """The name that an installed or standard package is imported by. It is empty for any other file."""
    found = _INSTALLED.match(filename) or _STANDARD.match(filename)
    return found[1] if found and author_of(filename) != USER else ""


def count_as_the_users(filenames: Iterable[str]) -> None:
    """Look into these installed files from now on, as into any code of the user's."""
    add_users_files(filenames)
    package_of.cache_clear()
    _scope_of.cache_clear()


class Scope(dict[str, bool]):
    """Whether each file is looked into, worked out on first use."""

    def __init__(self, libraries: bool | frozenset[str]) -> None:
        self.libraries = libraries
        self.wanted = self.__getitem__

    def __missing__(self, filename: str) -> bool:
        from readbudget.plain.prices import FRAME_PACKAGES, STANDARD_DATA_MODULES

        author, package = author_of(filename), package_of(filename)
        if author == USER or filename == "<string>":  # what `exec` made may be the user's too
            # A priced package is not the user's code, even if `pip install --target` has put it among theirs.
            folders = [each for name in FRAME_PACKAGES for each in getattr(sys.modules.get(name), "__path__", ())]
            wanted = not filename.startswith(tuple(folder + os.sep for folder in folders))
        elif not isinstance(self.libraries, bool):
            wanted = package in self.libraries and author in (LIBRARY, STANDARD)
        elif author == LIBRARY:
            is_tool = package in TOOLS or _KERNELS_LOOP.match(filename) is not None
            wanted = self.libraries and package not in FRAME_PACKAGES and not is_tool
        else:
            wanted = self.libraries and author == STANDARD and package in STANDARD_DATA_MODULES
        self[filename] = wanted
        return wanted

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__


def scope_of(libraries: Libraries) -> Scope:
    if isinstance(libraries, bool):
        return _scope_of(libraries)
    if isinstance(libraries, str) or not isinstance(libraries, Iterable):
        example = [libraries] if isinstance(libraries, str) else ["sqlalchemy"]
        raise UsageError(
            f"`libraries` is True, False or a list of package names, such as {example}, not {libraries!r}."
        )
    return _scope_of(frozenset(map(_checked, libraries)) or False)


_scope_of = functools.cache(Scope)


def _checked(name: object) -> str:
    from readbudget.plain.prices import PRICED_PACKAGES, STANDARD_DATA_MODULES

    if not isinstance(name, str) or not name.isidentifier():
        raise UsageError(f"`libraries` takes the names of whole packages, as `import` spells them, not {name!r}.")
    if name in PRICED_PACKAGES or (name in sys.stdlib_module_names and name not in STANDARD_DATA_MODULES):
        raise UsageError(f"`{name}` is never looked into: its calls have listed prices. Take it out of `libraries`.")
    if name not in sys.modules and importlib.util.find_spec(name) is None:
        raise UsageError(f"`libraries` names `{name}`, which is not installed. Spell it as `import` does.")
    return name
