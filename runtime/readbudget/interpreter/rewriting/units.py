"""What a transform is given with each tree. It notes all that a twin depends on, so that the twin can be saved."""

import ast
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

_PLACEHOLDER = "\0readbudget "


class Globals:
    """Those of the functions that are being rewritten. It notes each question, and the answer."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self.answers: dict[tuple[str, str], bool] = {}  # by the name of the method, and its argument
        self.was_read = False  # a value was handed out, and there is no telling what was made of it

    def __contains__(self, name: str) -> bool:
        return self.answers.setdefault(("__contains__", name), dict.__contains__(self._names, name))

    def is_module(self, path: str) -> bool:
        """Whether a name such as `os.path` leads from module to module."""
        names: Any = self._names
        for name in path.split("."):
            found = None if names is None else dict.get(names, name)
            names = ModuleType.__getattribute__(found, "__dict__") if issubclass(type(found), ModuleType) else None
        return self.answers.setdefault(("is_module", path), names is not None)

    def get(self, name: str) -> Any:
        self.was_read = True
        return self._names.get(name)

    def would_answer(self, answers: dict[tuple[str, str], bool]) -> bool:
        return all(getattr(self, question)(name) == answer for (question, name), answer in answers.items())


class Recipe(NamedTuple):
    made: object
    maker: Callable[..., object]
    args: tuple[object, ...]


class Unit:
    """A piece of source that is being rewritten, and the objects that its hooks refer to."""

    def __init__(self, filename: str, namespace: dict[str, Any]) -> None:
        self.filename = filename
        self.namespace = Globals(namespace)
        self.classes: tuple[str, ...] = ()  # those that the function in hand is defined in, outermost first
        self.constants: dict[str, object] = {}
        self.recipes: dict[int, Recipe] = {}  # by the id of what each has made

    def constant(self, value: object) -> ast.expr:
        """An expression whose value is `value`, which must be hashable. It adds no name to any scope.

        For the twin to be saved, `value` must have a name in some module, or come from `made`.
        """
        placeholder = f"{_PLACEHOLDER}{id(value)}"
        self.constants[placeholder] = value
        return ast.Constant(placeholder)

    def made(self, maker: Callable[..., T], *args: object) -> T:
        """`maker(*args)`. A process that loads the twin makes the same call."""
        made = maker(*args)
        if id(made) not in self.recipes:
            self.recipes[id(made)] = Recipe(made, maker, args)
        return made

    def let_go(self) -> None:
        """The rewriting is done. What is kept of it must not keep the globals alive."""
        del self.namespace, self.recipes


def is_placeholder(node: ast.AST) -> bool:
    """Whether `Unit.constant` made this node, perhaps for an earlier transform."""
    return isinstance(node, ast.Constant) and type(node.value) is str and node.value.startswith(_PLACEHOLDER)
