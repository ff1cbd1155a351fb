"""The call of a page's pattern, as source. It must mean the same when it is copied, whatever has run since."""

import ast
import builtins
import contextlib
import itertools
import symtable
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import NamedTuple

import executing

import readbudget

_LONGEST_SHORT = 60  # a literal that is no longer is written out, even if it has a name
_IMPORTED = ("mount", "patch", "patterntest", "step")  # by the copied test


class Given(NamedTuple):
    """A value, as it was when the page was shown."""

    value: object
    text: str  # its repr, if it may be plain data

    @classmethod
    def of(cls, value: object) -> "Given":
        plain = value is None or type(value) in (bool, int, float, str, bytes, tuple, list, dict, set)
        with contextlib.suppress(Exception):  # such as an element's own `__repr__`
            return cls(value, repr(value) if plain else "")
        return cls(value, "")

    def is_literal(self) -> bool:
        with contextlib.suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            ast.literal_eval(self.text)
            return "..." not in self.text or "Ellipsis" not in ast.dump(ast.parse(self.text))  # as a cycle is shown
        return False

    def is_unchanged(self) -> bool:
        return Given.of(self.value).text == self.text


class Expression(NamedTuple):
    """An argument of `show`, with the values of the names in it."""

    given: Given
    text: str  # empty if it is not known
    names: dict[str, Given]


class PatternCall:
    def __init__(self, caller: FrameType, values: Sequence[object]) -> None:
        """`values` are the pattern and its arguments."""
        self._notebook = caller.f_globals
        self.made_up: dict[str, None] = {}  # the variables that have been added to the notebook
        node = executing.Source.executing(caller).node
        given = node.args if isinstance(node, ast.Call) else []
        known = len(given) == len(values) and not any(isinstance(each, ast.Starred) for each in given)
        scope = vars(builtins) | caller.f_globals | dict(caller.f_locals)
        self._parts = [
            Expression(Given.of(value), text, {name: Given.of(scope.get(name)) for name in _free_names(text)})
            for value, text in zip(values, map(ast.unparse, given) if known else itertools.repeat(""), strict=False)
        ]

    def source(self) -> str:
        pattern, *args = (ast.parse(self._spelled(part), mode="eval").body for part in self._parts)
        return ast.unparse(ast.Call(pattern, args, []))

    def name_for(self, given: Given, preferred: str = "") -> str:
        """Source that gives this value in the notebook as it is now."""
        unchanged = given.is_unchanged()
        if unchanged and self._holds(preferred, given.value):
            return preferred
        names = (name for name in list(self._notebook) if name[0] != "_" and self._holds(name, given.value))
        name = next(names, "") if unchanged else ""
        if (not name or len(given.text) <= _LONGEST_SHORT) and given.is_literal():
            return given.text
        if not name:
            name = next(each for at in itertools.count(1) if (each := f"shown_{at}") not in self._notebook)
            self._notebook[name], self.made_up[name] = given.value, None
        return name

    def _holds(self, name: str, value: object) -> bool:
        found = self._notebook.get(name, vars(builtins).get(name, self))
        return found is value and (name not in _IMPORTED or value is getattr(readbudget, name, None))

    def _spelled(self, part: Expression) -> str:
        given = part.given
        is_short = len(given.text) <= _LONGEST_SHORT and given.is_literal()
        if part.names and is_short:
            return given.text
        if not part.text or not given.is_unchanged():
            return self.name_for(given)
        tree = ast.parse(part.text, mode="eval")
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in part.names]
        inner = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        if inner & part.names.keys() or any(isinstance(node.ctx, ast.Store) for node in names):
            return self.name_for(given)  # a name has two meanings in it
        for node in names:
            spelled = self.name_for(part.names[node.id], node.id)
            node.id = spelled if spelled.isidentifier() or spelled[0] in "[{('\"" else f"({spelled})"
        return ast.unparse(tree)


def _free_names(text: str) -> Iterator[str]:
    tables = [symtable.symtable(f"({text})", "<call>", "eval")] if text else []
    for table in tables:
        yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
        tables += table.get_children()
