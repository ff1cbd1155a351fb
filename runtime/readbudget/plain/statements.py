"""Putting counting hooks into statements."""

import ast
from collections.abc import Iterator
from itertools import takewhile

from readbudget.plain import operators
from readbudget.plain.expressions import OPERATOR_NAMES, OWNER, Expressions
from readbudget.plain.guards import NUMBER, Check, as_number
from readbudget.plain.prices.operators import delete, store
from readbudget.plain.writer import at, load

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_PYTESTS_OWN = ("@pytest_ar", "@py_format", "@py_builtins")  # the names with which it words a failed assertion


class Statements(Expressions):
    """A method for a statement rewrites its own expressions. It returns statements to use instead, or None."""

    _shows_values = False

    def function_body(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        if isinstance(node, ast.Lambda):
            self.lambda_body(node)
        else:
            with self.inside(node.name, "function"):
                # The start is paid for with the first statement that does anything.
                idle = int(ast.get_docstring(node, clean=False) is not None)
                idle += len(list(takewhile(lambda each: isinstance(each, ast.Global | ast.Nonlocal), node.body[idle:])))
                node.body[idle:] = self.block(node.body[idle:] or [at(ast.Pass(), node.body[-1])], part_of=node)

    def block(self, body: list[ast.stmt], part_of: ast.stmt | None = None) -> list[ast.stmt]:
        """`part_of` is the loop or function whose body this is. Its turn or start is paid with the first statement."""
        outer, self.due = self.due, {}
        done = []
        if part_of:
            self.charge(part_of, counter="accesses" if isinstance(part_of, _LOOPS) else "calls")
        if isinstance(part_of, ast.For | ast.AsyncFor):
            part_of.target = self.expression(part_of.target)
            done = self._copies(part_of.target)
        for statement in body:
            instead = None
            if not self._is_pytests_own(statement):
                instead = getattr(self, f"_{type(statement).__name__}", self._simple)(statement)
            done += [self._effect(tick, statement) for tick in self.tick(statement)]
            done += instead or [statement]
        self.due = outer
        return done

    def interactive(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """At a prompt, the value of an expression statement is shown, so those that we add must have none."""
        self._shows_values = True
        return self.block(body)

    def _effect(self, hook: ast.expr, node: ast.AST) -> ast.stmt:
        return at(ast.If(self.call(id, node, hook), [ast.Pass()], []) if self._shows_values else ast.Expr(hook), node)

    def _is_pytests_own(self, node: ast.stmt) -> bool:
        if "@pytest_ar" not in self.unit.namespace or hasattr(node, "body"):
            return False
        return any(isinstance(each, ast.Name) and each.id.startswith(_PYTESTS_OWN) for each in ast.walk(node))

    def _simple(self, node: ast.stmt) -> None:
        self._parts(node)

    def _TypeAlias(self, node: ast.stmt) -> None:
        """Like an annotation, it is left as it is."""

    def _FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        node.decorator_list = self._decorators(node.decorator_list)
        self.defaults(node.args)
        self.function_body(node)

    _AsyncFunctionDef = _FunctionDef

    def _ClassDef(self, node: ast.ClassDef) -> None:
        node.decorator_list = self._decorators(node.decorator_list)
        node.bases = list(map(self.expression, node.bases))
        self.keywords(node.keywords)
        with self.inside(node.name, "class"):
            node.body = self.block(node.body)

    def _decorators(self, decorators: list[ast.expr]) -> list[ast.expr]:
        return [at(self.expression(each), each) for each in decorators]  # the first gives a function its first line

    def _Return(self, node: ast.Return) -> None:
        node.value = node.value and self.kept(node.value)

    def _Assert(self, node: ast.Assert) -> None:
        node.test = self.stretch(node.test)
        node.msg = node.msg and self.stretch(node.msg)

    def _If(self, node: ast.If) -> None:
        node.test = self.expression(node.test)
        node.body, node.orelse = self.block(node.body), self.block(node.orelse)

    def _While(self, node: ast.While) -> None:
        node.test = self.stretch(node.test)
        node.body, node.orelse = self.block(node.body, part_of=node), self.block(node.orelse)

    def _For(self, node: ast.For | ast.AsyncFor) -> None:
        node.iter = self.expression(node.iter)
        node.body, node.orelse = self.block(node.body, part_of=node), self.block(node.orelse)

    _AsyncFor = _For

    def _With(self, node: ast.With | ast.AsyncWith) -> None:
        for item in node.items:
            self._parts(item)
        node.body = self.block(node.body)

    _AsyncWith = _With

    def _Try(self, node: ast.Try) -> None:
        node.body = self.block(node.body)
        for handler in node.handlers:
            handler.type = handler.type and self.stretch(handler.type)
            handler.body = self.block(handler.body)
        node.orelse, node.finalbody = self.block(node.orelse), self.block(node.finalbody)

    _TryStar = _Try

    def _Match(self, node: ast.Match) -> None:
        node.subject = self.expression(node.subject)
        for case in node.cases:
            case.guard = case.guard and self.stretch(case.guard)
            case.body = self._copies(case.pattern) + self.block(case.body)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value is not None:
            node.value = self.kept(node.value)
            node.target = self.expression(node.target)  # type: ignore[assignment]

    def _Assign(self, node: ast.Assign) -> list[ast.stmt] | None:
        value, first = node.value, node.targets[0]
        match node.targets:
            case [ast.Subscript(ast.Name() as container, ast.Slice() as key)]:  # only for speed
                return [
                    self._effect(self.hook(store, first, self.kept(value), load(container), self._Slice(key)), node)
                ]
        node.targets = list(map(self.expression, node.targets))
        if isinstance(first, ast.Name) and self.is_field(value) and self.scope == "function":
            # The same as `kept`, without a call for each `node = node.next`.
            node.value = self.expression(value)
            refund = ast.Expr(self.hook(operators.unless_method, value, load(first)))
            return [node, at(ast.If(self.call(callable, node, load(first)), [refund], []), node)]
        match node.targets, value:
            case [ast.Name(name)], ast.BinOp(ast.Name(same) as left, ast.Add()) if name == same and self._is_local(
                name
            ):
                node.value = self._extended(value, left)
            case _:
                node.value = self.kept(value)
        return [node, *self._copies(first)]

    def _Delete(self, node: ast.Delete) -> list[ast.stmt]:
        return list(map(self._deletion, _each_target(node.targets)))

    def _deletion(self, target: ast.expr) -> ast.stmt:
        if isinstance(target, ast.Subscript):
            return self._effect(self.hook(delete, target, *map(self.expression, (target.value, target.slice))), target)
        return at(ast.Delete([self.expression(target)]), target)

    def _is_local(self, name: str) -> bool:
        return self.scope == "function" and name not in self.shared_names

    def _extended(self, node: ast.BinOp, name: ast.Name) -> ast.expr:
        """Python extends text in place in `name = name + more`, as in `+=`, but only if no hook does the adding."""
        checks = as_number(node)
        more = self.unguarded(node.right) if checks else self.expression(node.right)
        is_plain = self.guard([Check(name, (str, *NUMBER))])
        left = at(ast.IfExp(is_plain, name, self.hook(operators.Augend, node, name)), name)
        added = at(ast.BinOp(left, node.op, self.hook(operators.addend, node, name, more)), node)
        return at(ast.IfExp(self.guard(checks), node, added), node) if checks else added

    def _copies(self, target: ast.AST) -> list[ast.stmt]:
        """Statements that pay for each `*rest` that an assignment or a pattern has just filled."""
        paid = []
        for node in ast.walk(target):
            match node:
                case (
                    ast.Starred(ast.Name(name), ast.Store())
                    | ast.MatchStar(str(name))
                    | ast.MatchMapping(rest=str(name))
                ):
                    paid.append(self._effect(self.hook(operators.copied, node, ast.Name(name, ast.Load())), node))
        return paid

    def _AugAssign(self, node: ast.AugAssign) -> list[ast.stmt] | None:
        target = node.target
        if isinstance(target, ast.Name):
            self._update(node, target, local=self._is_local(target.id))
            return None
        if self.scope == "class" or any(map(_lists_variables, ast.walk(node))):
            self._update_in_place(node)  # a temporary would show
            return None

        # The price depends on the old value, so `a.b += c` is spelled out. Its temporaries end with the statement.
        body: list[ast.stmt] = []
        names: list[str] = []

        def temporary(name: str, value: ast.expr) -> ast.Name:
            names.append(name)
            body.append(at(ast.Assign([ast.Name(name, ast.Store())], self.expression(value)), value))
            return at(ast.Name(name, ast.Load()), value)

        def same_place(context: ast.expr_context) -> ast.expr:
            if isinstance(target, ast.Attribute):
                return at(ast.Attribute(owner, target.attr, context), target)
            return at(ast.Subscript(owner, key, context), target)

        owner = temporary(OWNER, target.value)
        if isinstance(target, ast.Subscript):
            key = target.slice if isinstance(target.slice, ast.Constant) else temporary(".key", target.slice)
        value = temporary(".value", same_place(ast.Load()))
        node.target = at(ast.Name(value.id, ast.Store()), target)
        self._update(node, value, local=False)
        body += [node, at(ast.Assign([self.expression(same_place(ast.Store()))], value), target)]
        cleared = ast.Assign([ast.Name(name, ast.Store()) for name in names], ast.Constant(None))
        deleted = ast.Delete([ast.Name(name, ast.Del()) for name in names])
        return [at(ast.Try(body, [], [], [cleared, deleted]), node)]

    def _update_in_place(self, node: ast.AugAssign) -> None:
        target, name = node.target, ast.Constant(OPERATOR_NAMES[type(node.op)])
        assert not isinstance(target, ast.Name)
        if isinstance(target, ast.Subscript) or self.is_field(target):
            self.charge(target)
        owner = self.expression(target.value)
        if isinstance(target, ast.Subscript):
            target.slice = self.expression(target.slice)
        target.value = self.hook(operators.AugmentedTarget, target, name, owner)
        node.op, node.value = ast.Add(), self.expression(node.value)

    def _update(self, node: ast.AugAssign, target: ast.Name, local: bool) -> None:
        value = node.value
        checks = as_number(ast.BinOp(load(target), node.op, value))
        hooked = self.unguarded(value) if checks else self.expression(value)
        hook = operators.named_hook("local" if local else "update", OPERATOR_NAMES[type(node.op)])
        node.value = self.hook(hook, node, load(target), hooked)
        if checks:
            node.value = at(ast.IfExp(self.guard(checks), value, node.value), value)


def _each_target(targets: list[ast.expr]) -> Iterator[ast.expr]:
    for target in targets:
        yield from _each_target(target.elts) if isinstance(target, ast.Tuple | ast.List) else [target]


def _lists_variables(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("locals" | "vars" | "dir"), [], []):
            return True
    return False
