"""Hearing each call of some methods of installed packages, however the method is reached."""

import ast
import contextlib
import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FrameType, FunctionType, MethodDescriptorType
from typing import Any, NamedTuple

from readbudget.interpreter.classes import namespace_of
from readbudget.interpreter.rewriting import c_methods
from readbudget.interpreter.rewriting.arming import Layer
from readbudget.interpreter.rewriting.locking import lock
from readbudget.interpreter.rewriting.logs import Reader
from readbudget.interpreter.rewriting.newcomers import BUILT_INS, FUNCTIONS, look
from readbudget.interpreter.rewriting.session import current_plan
from readbudget.interpreter.rewriting.twins import Transform
from readbudget.interpreter.rewriting.units import Unit

Hook = Callable[..., None]
"""It is given the receiver and the first argument. It may be given the other arguments too, or none at all."""


class ClassName(NamedTuple):
    module: str
    name: str

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    def find(self) -> object:
        """The class, if its module has been imported."""
        return getattr(sys.modules.get(self.module), "__dict__", {}).get(self.name)


class Entries(Transform):
    """Calls a hook as each method starts. `hooks` are by class, and then by the name of the method."""

    stage = 2  # after counting, so that the hook is not counted
    searches = False

    def __init__(self, hooks: Mapping[ClassName, Mapping[str, Hook]]) -> None:
        self._hooks = hooks
        self._by_name = {
            (owner.package, f"{owner.name}.{name}"): hook for owner in hooks for name, hook in hooks[owner].items()
        }
        packages = {owner.package for owner in hooks}
        self._wanted = functools.cache(lambda filename: _folder_of(filename) in packages)
        self._classes: set[type] = set()  # those that have been found
        self._in_c: list[c_methods.HookedMethod] = []
        self._must_search = False
        self._saved_methods = Reader(BUILT_INS, c_methods.notice)
        self.layer = Layer(self, self._wanted)
        c_methods.names.update(*hooks.values())

    def _find_classes(self) -> None:
        for owner, hooks in self._hooks.items():
            if isinstance(cls := owner.find(), type) and cls not in self._classes:
                methods = namespace_of(cls)
                in_c = [name for name in hooks if type(methods.get(name)) is MethodDescriptorType]
                self._in_c += [c_methods.HookedMethod(methods[name], hooks[name]) for name in in_c]
                self._must_search |= not in_c
                self._classes.add(cls)

    def functions(self) -> Iterable[FunctionType]:
        """All functions are searched once for each new class, which may hold only a wrapper of its method by now."""
        self._find_classes()
        if self._must_search or self._in_c:
            look()
        return filter(self.accepts, FUNCTIONS.living()) if self._must_search else ()

    def _hook_of(self, filename: str, qualified_name: str) -> Hook | None:
        return self._by_name.get((_folder_of(filename), qualified_name))

    def accepts(self, function: FunctionType) -> bool:
        code = function.__code__
        return self._wanted(code.co_filename) and self._hook_of(code.co_filename, code.co_qualname) is not None

    def rewrite(self, node: Any, unit: Unit) -> None:
        if hook := self._hook_of(unit.filename, ".".join([*unit.classes, getattr(node, "name", "")])):
            parameters = [*node.args.posonlyargs, *node.args.args][:2]
            callee = ast.Attribute(unit.constant(hook), "__call__", ast.Load())
            call = ast.Call(callee, [ast.Name(each.arg, ast.Load()) for each in parameters], [])
            node.body.insert(ast.get_docstring(node) is not None, ast.Expr(call))

    def missed(self, function: FunctionType, reason: str, caller: FrameType | None) -> bool:
        if hook := self._hook_of(function.__code__.co_filename, function.__code__.co_qualname):
            hook()
        return hook is not None

    def rearmed(self) -> None:
        """The methods that are written in Python are done. Those in C follow."""
        with lock:
            self._must_search = False
            applied = any(layer.transform is self for layer in current_plan().layers)
            if self._in_c:
                self._saved_methods.catch_up()
            for method in self._in_c:
                method.set(applied)

    @contextlib.contextmanager
    def importing(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.rearmed()


def _folder_of(filename: str) -> str:
    """Not by `os.path`, since this module may be imported while a test has mocked that."""
    return filename.replace("\\", "/").rpartition("/")[0].rpartition("/")[2]
