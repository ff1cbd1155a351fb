"""The table of a test's actions, so that a record can name its action by a number."""

import types
from collections.abc import Hashable

from readbudget.interpreter.authors import OURS, author_of
from readbudget.measurement.model import Action, Kind
from readbudget.measurement.names import safe_name
from readbudget.measurement.sites import NOWHERE, Site, file_label, innermost, site_of


def function_name(fn: object) -> str:
    fn = innermost(fn)
    if isinstance(fn, types.MethodType) and user_code(fn) is None:  # such as `rows.set`
        return f"{getattr(fn.__self__, 'name', type(fn.__self__).__name__)}.{fn.__name__}"
    return str(getattr(fn, "__qualname__", type(fn).__name__)).replace(".<locals>", "")


def user_code(fn: object) -> types.CodeType | None:
    """The code of `fn`, unless it is built in or ours."""
    code: types.CodeType | None = getattr(innermost(fn), "__code__", None)
    return None if code is None or author_of(code.co_filename) == OURS else code


class Actions:
    def __init__(self, cell: str = "") -> None:
        self.cell = cell  # the file name of the cell under test, if there is one
        self.names: list[str] = []
        self.kinds: list[Kind] = []
        self.sites: list[Site] = []
        self._by_site: dict[Hashable, int] = {}
        # Only for speed. It holds each code object, so that its id stays its own.
        self._by_code: dict[Hashable, tuple[int, types.CodeType]] = {}

    def at(self, name: str, kind: Kind, site: Site) -> int:
        action = self._by_site.setdefault((name, kind, site.filename, site.line, site.column), len(self.names))
        if action == len(self.names):
            self.names.append(safe_name(name))
            self.kinds.append(kind)
            self.sites.append(site)
        return action

    def of(self, fn: object, kind: Kind, name: str | None = None, fallback: Site = NOWHERE) -> int:
        """The action that runs `fn`. It is placed at `fallback` if it has no source of its own."""
        known = self._by_code.get((id(getattr(fn, "__code__", None)), kind, name))
        if known is not None:
            return known[0]
        code = user_code(fn)
        action = self.at(name or function_name(fn), kind, site_of(code) if code else fallback)
        if code is not None and innermost(fn) is fn:
            self._by_code[id(code), kind, name] = action, code
        return action

    def subject(self, action: int) -> str:
        """How a sentence about it starts."""
        return f"The {self.kinds[action]} `{self.names[action]}`"

    def described(self, action: int) -> Action:
        site = self.sites[action]
        file = file_label(site.filename, self.cell)
        return Action(self.names[action], self.kinds[action], file, site.line, site.text(), site.column)
