"""The pieces that the counting transform builds with: ticks, calls of hooks, and guards."""

import ast
import contextlib
from collections.abc import Iterator
from typing import Literal, TypeVar

from readbudget.interpreter.rewriting.units import Unit
from readbudget.interpreter.source import all_nodes
from readbudget.measurement.counters import CounterName, SourceLine
from readbudget.plain.bills import Bill, bill_at, ticker_in
from readbudget.plain.guards import Check
from readbudget.plain.sampling import Charge

Node = TypeVar("Node", bound=ast.AST)
Due = dict[Charge, int]


def at(node: Node, original: ast.AST) -> Node:
    return ast.copy_location(node, original)


def load(name: ast.Name) -> ast.Name:
    return at(ast.Name(name.id, ast.Load()), name)


class Writer:
    """The state of a rewrite.

    A *stretch* is code that runs whole or not at all, errors aside: a statement, a branch of `a if b else c`, or what
    follows an `and`. The work that its text shows is added up in `due`, and one tick before it pays for it all.
    """

    def __init__(self, root: ast.AST, unit: Unit) -> None:
        self.unit = unit
        self.constant = unit.constant
        self.due: Due = {}
        self.function = ".".join(unit.classes) or "<module>"
        self.scope: Literal["module", "class", "function"] = "class" if unit.classes else "module"
        self.shared_names: set[str] = set()  # declared `global` or `nonlocal`
        self._assigned: set[str] = set()
        self._imported: set[str] = set()
        # A guard takes longer to compile than it could save in an expression that `eval` runs straight through.
        self._behind_guard = isinstance(root, ast.Expression)
        for node in all_nodes(root):
            match node:
                case ast.Name(name, ast.Store()) | ast.arg(name):
                    self._assigned.add(name)
                case ast.Import(names):
                    self._imported.update(each.asname or each.name.partition(".")[0] for each in names)
                case ast.Global(declared) | ast.Nonlocal(declared):
                    self.shared_names.update(declared)
                case ast.comprehension() | ast.Lambda():
                    self._behind_guard = False

    @contextlib.contextmanager
    def inside(self, name: str, scope: Literal["class", "function"]) -> Iterator[None]:
        outer = self.function, self.scope
        joint = {"module": "", "class": f"{self.function}.", "function": f"{self.function}.<locals>."}[self.scope]
        self.function, self.scope = joint + name, scope
        yield
        self.function, self.scope = outer

    def line_of(self, node: ast.AST) -> SourceLine:
        """Each link of a chain, such as `.merge(other)` or `[0]`, is on the line where it joins on."""
        match node:
            case ast.Call(func=before) | ast.Subscript(value=before) | (ast.Attribute() as before) if before.end_lineno:
                line = before.end_lineno
            case _:
                line = node.lineno  # type: ignore[attr-defined]
        return SourceLine(self.unit.filename, line, self.function)

    def charge(self, node: ast.AST, amount: int = 1, counter: CounterName = "accesses") -> None:
        charge = Charge(counter, self.line_of(node))
        self.due[charge] = self.due.get(charge, 0) + amount

    def tick(self, node: ast.AST) -> list[ast.expr]:
        """An expression that pays what is due, and is true. The list is empty if nothing is due."""
        due, self.due = self.due, {}
        if not due:
            return []
        ticker = self.unit.made(ticker_in, self.unit.filename, due)
        end_batch = at(ast.UnaryOp(ast.Invert(), self.constant(ticker)), node)
        return [joined(ast.Or(), [self.call(next, node, self.constant(ticker)), end_batch])]

    def bill(self, node: ast.AST) -> Bill:
        return self.unit.made(bill_at, self.line_of(node))

    def call(self, function: object, node: ast.AST, *args: ast.expr) -> ast.expr:
        return at(ast.Call(self.constant(function), list(args), []), node)

    def hook(self, function: object, node: ast.AST, *args: ast.expr) -> ast.expr:
        return self.call(function, node, self.constant(self.bill(node)), *args)

    def has_type(self, name: ast.Name, kind: type) -> ast.expr:
        return at(ast.Compare(self.call(type, name, load(name)), [ast.Is()], [self.constant(kind)]), name)

    def guard(self, checks: list[Check]) -> ast.expr:
        return joined(ast.And(), [joined(ast.Or(), self._tests(check)) for check in checks])

    def _tests(self, check: Check) -> list[ast.expr]:
        return [self.has_type(check.name, kind) for kind in check.types]

    def is_module(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name) and node.id in self._imported:
            return True
        attributes = ""
        while isinstance(node, ast.Attribute):
            attributes, node = f".{node.attr}{attributes}", node.value
        if not isinstance(node, ast.Name) or node.id in self._assigned:
            return False
        return self.unit.namespace.is_module(node.id + attributes)


def joined(op: ast.boolop, parts: list[ast.expr]) -> ast.expr:
    return parts[0] if len(parts) == 1 else at(ast.BoolOp(op, parts), parts[-1])
