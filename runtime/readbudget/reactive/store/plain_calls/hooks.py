"""The rewriting itself: `json.dumps(v)` becomes `plainly(json.dumps)(v)`."""

import ast
import builtins
import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any, NamedTuple

from readbudget.interpreter.rewriting.arming import Layer
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.interpreter.rewriting.session import arm_new, layered
from readbudget.interpreter.rewriting.twins import Transform
from readbudget.interpreter.rewriting.units import Unit
from readbudget.reactive.store.copying import without_views
from readbudget.reactive.store.dict_parts import DictPart
from readbudget.reactive.store.nodes import Node
from readbudget.reactive.store.plain_calls.choosing import Chooser, is_users_file
from readbudget.reactive.store.plain_calls.listed import FUNCTION_NAMES, NAMES, reads_whole
from readbudget.reactive.store.walks import BulkIterator
from readbudget.reactive.tracking import NO_ATTEMPT, Meter


class _Working(NamedTuple):
    chooser: Chooser
    meters: Sequence[Meter]  # one for each participant


_working: list[_Working] = []
_LAZY = (GeneratorType, BulkIterator, map, filter, zip, enumerate, reversed)
_APPLIERS = {"map": 0, "group_by": 0, "key_by": 0, "groupby": 1}  # with the position of the function that each calls


@contextlib.contextmanager
def plain_calls(chooser: Chooser, meters: Sequence[Meter]) -> Iterator[None]:
    """The block in which a runtime works, and the functions that need hooks have them."""
    runtime = _Working(chooser, meters)
    try:
        _working.append(runtime)
        with layered(_LAYER):
            if len(_working) > 1:  # the hooks were in force already, so no new function has been looked for
                arm_new()
            yield
            _working.remove(runtime)  # only for speed: as the hooks come out, no new function is looked for
    finally:
        _working[:] = [each for each in _working if each is not runtime]


def _original_type(value: object) -> type:
    kind = type(value)
    return value.__class__ if issubclass(kind, (Node, DictPart)) else kind


def plain_type(callee: object) -> object:
    """For what is spelt `type`, where it will be given one argument."""
    return _original_type if callee is type else callee


def plainly(callee: object) -> Any:
    """`callee`, or if it needs plain data, a function that gives it that."""
    # Between attempts no view can be read, and plain code that is being counted must be seen to make its own calls.
    if not reads_whole(callee) or all(meter.attempt is NO_ATTEMPT for each in _working for meter in each.meters):
        return callee
    return _wrapper(callee) if isinstance(callee, type | MethodType | functools.partial) else _lasting_wrapper(callee)


def _wrapper(callee: Any) -> Any:
    return functools.update_wrapper(functools.partial(_call, callee), callee, updated=())


_lasting_wrapper = functools.lru_cache(_wrapper)  # so that a function that is named twice is the same function


@hidden
def _call(callee: object, /, *args: object, **kwargs: object) -> Any:
    callee, args, kwargs = _plain_call(callee, args, kwargs)
    return callee(*args, **kwargs)


def _plain_call(callee: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    if type(callee) is MethodType:  # as in `frame.to_json()`, where the frame was given views to hold
        callee = MethodType(callee.__func__, without_views(callee.__self__))
    return callee, list(map(_plain, args)), {name: _plain(value) for name, value in kwargs.items()}


def _plain(value: Any) -> Any:
    if issubclass(type(value), DictPart):
        return value._holding_(without_views(value))
    return map(without_views, value) if type(value) in _LAZY else without_views(value)


class _PlainCalls(Transform):
    searches = False

    def functions(self) -> list[FunctionType]:
        return _working[-1].chooser.newly_chosen() if _working else []

    def accepts(self, function: FunctionType) -> bool:
        return Chooser().needs_hooks(function)

    def rewrite(self, node: Any, unit: Unit) -> None:
        visit: Callable[[Any], Any] = _Wrapper(unit).visit
        node.body = visit(node.body) if isinstance(node, ast.Lambda) else list(map(visit, node.body))


_LAYER = Layer(_PlainCalls(), is_users_file)


class _Wrapper(ast.NodeTransformer):
    """Wraps a listed function wherever it is named, and a class or a partial only where it is sure to be called."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.imported: set[str] = set()  # by the function itself, so what these names mean is not known yet

    def visit_alias(self, node: ast.alias) -> ast.AST:
        self.imported.add(node.asname or node.name.partition(".")[0])
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = _last_name(node.func)
        if isinstance(node.func, ast.Attribute) and node.keywords and not node.args:
            node.func = self._wrapped(node.func)  # it may be a pydantic model, since those take only keywords
        elif name != "type" or _has_one_argument(node):
            node.func = self._callee(node.func)
        if len(node.args) > (at := _APPLIERS.get(name, len(node.args))):
            node.args[at] = self._callee(node.args[at])
        for keyword in node.keywords:
            if keyword.arg == "key" and _last_name(keyword.value) == "type":
                keyword.value = self._callee(keyword.value)
        return node

    def _callee(self, node: ast.expr) -> ast.expr:
        if _last_name(node) == "type":
            return self._wrapped(node, plain_type)
        return self._wrapped(node) if self._may_be_listed(node) else node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        known = self._global(node)
        listed = (
            reads_whole(known) and not isinstance(known, type | functools.partial) and isinstance(node.ctx, ast.Load)
        )
        return self._wrapped(node) if listed else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        listed = node.attr in FUNCTION_NAMES and isinstance(node.ctx, ast.Load)
        return self._wrapped(node) if listed else node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        """Annotations are left alone, since their text may be kept."""
        kept = {name: vars(node).pop(name) for name in ("annotation", "returns") if vars(node).get(name)}
        super().generic_visit(node)
        vars(node).update(kept)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        """A pattern can hold names, but no calls."""
        node.guard, node.body = node.guard and self.visit(node.guard), list(map(self.visit, node.body))
        return node

    def _may_be_listed(self, node: ast.expr) -> bool:
        name, known = _last_name(node), self._global(node)
        if known is None:
            is_variable = isinstance(node, ast.Name) and name not in vars(builtins)
            is_imported = ast.unparse(node).partition(".")[0] in self.imported
            return is_variable or is_imported or isinstance(node, ast.Subscript) or name in NAMES
        return reads_whole(known)

    def _global(self, node: ast.expr) -> Any:
        """What a name such as `pd.DataFrame` means at the top of its module."""
        if isinstance(node, ast.Attribute):
            owner = self._global(node.value)
            return vars(owner).get(node.attr) if type(owner) is ModuleType else None
        return self.unit.namespace.get(node.id) if isinstance(node, ast.Name) else None

    def _wrapped(self, node: ast.expr, hook: Callable[[Any], object] = plainly) -> ast.expr:
        return ast.copy_location(ast.Call(self.unit.constant(hook), [node], []), node)


def _last_name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _has_one_argument(call: ast.Call) -> bool:
    return len(call.args) == 1 and not call.keywords and not isinstance(call.args[0], ast.Starred)
