"""Putting counting hooks into expressions."""

import ast
from collections.abc import Callable
from typing import Any

from readbudget.interpreter.rewriting.units import is_placeholder
from readbudget.plain import operators, prices
from readbudget.plain.calls import BUILT_IN_METHODS, CallSite, cheap_method
from readbudget.plain.guards import Check, checks_for, is_short_text, shared_checks
from readbudget.plain.prices import operators as syntax
from readbudget.plain.writer import Node, Writer, at, joined, load

# fmt: off
OPERATOR_NAMES: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Div: "truediv", ast.Mod: "mod",
    ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift",
    ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert",
    ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
}
_HOOKS: dict[type, syntax.Hook] = {
    ast.In: syntax.is_in, ast.NotIn: operators.is_not_in,
    ast.Is: operators.is_same, ast.IsNot: operators.is_not_same,
}
# fmt: on

OWNER = ".owner"
"""The temporary that holds `a` during `a[k] += v`."""


class Expressions(Writer):
    """Each method returns the node to use. Operators are built anew, so that a guard can reuse the original."""

    def expression(self, node: ast.expr) -> ast.expr:
        if type(node) in (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript):
            checks = checks_for(node) if type(getattr(node, "ctx", ast.Load())) is ast.Load else None
            if checks is not None and not (checks and self._behind_guard):
                hooked = self.unguarded(node)
                return at(ast.IfExp(self.guard(checks), node, hooked), node) if checks else node
        return self._hooked(node)

    def _hooked(self, node: ast.expr) -> ast.expr:
        hooked: ast.expr = getattr(self, f"_{type(node).__name__}", self._parts)(node)
        return hooked

    def unguarded(self, node: ast.expr) -> ast.expr:
        outer, self._behind_guard = self._behind_guard, True
        hooked = self._hooked(node)
        self._behind_guard = outer
        return hooked

    def stretch(self, node: ast.expr) -> ast.expr:
        """An expression that may not run, or may run many times, and so pays for itself."""
        outer, self.due = self.due, {}
        node = self.expression(node)
        tick, self.due = self.tick(node), outer
        return joined(ast.And(), [*tick, node])

    def kept(self, node: ast.expr) -> ast.expr:
        """An expression whose value is stored or passed on, and so may be a method."""
        hooked = self.expression(node)
        return self.hook(operators.unless_method, node, hooked) if self.is_field(node) else hooked

    def is_field(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) and not self.is_module(node.value)

    def _parts(self, node: Node) -> Node:
        for name, value in ast.iter_fields(node):
            if isinstance(value, ast.expr):
                setattr(node, name, self.expression(value))
            elif isinstance(value, list):
                setattr(node, name, [self.expression(each) if isinstance(each, ast.expr) else each for each in value])
        return node

    def _Attribute(self, node: ast.Attribute) -> ast.expr:
        is_read = isinstance(node.ctx, ast.Load) and self.is_field(node)
        owner = self.expression(node.value)
        if is_read and node.attr in prices.PRICED_ATTRIBUTES:
            return _on_name(self.hook(syntax.attribute, node, owner, ast.Constant(node.attr)), node)
        if is_read:
            self.charge(node)
        return at(ast.Attribute(owner, node.attr, node.ctx), node)

    def _Subscript(self, node: ast.Subscript) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return self._target(node)
        self.charge(node)
        container = self.expression(node.value)
        if isinstance(node.slice, ast.Slice):
            return self.hook(syntax.sliced, node, container, *self._bounds(node.slice))
        return self.hook(syntax.subscript, node, container, self.expression(node.slice))

    def _target(self, node: ast.Subscript) -> ast.expr:
        name, key = node.value, node.slice
        container = self.expression(name)
        one_place: ast.expr = ast.Constant(isinstance(key, ast.Constant | ast.BinOp | ast.UnaryOp))
        if isinstance(key, ast.Name):
            one_place = self.has_type(key, int)
        if isinstance(name, ast.Name):
            is_list = joined(ast.And(), [self.has_type(name, list), one_place])
            kinds = [self.has_type(name, dict), is_list]  # in the order of likelihood
            cheap = joined(ast.Or(), kinds[::-1] if isinstance(key, ast.BinOp | ast.UnaryOp) else kinds)
            held = _let_go(name) if name.id == OWNER else name
            is_at_hand = all(map(_is_simple, key.elts if isinstance(key, ast.Tuple) else [key]))
            known = [ast.Constant(False), ast.Constant(held is not name), *([key] if is_at_hand else [])]
            hooked = self.hook(operators.assigned, node, held, *known)
            container = at(ast.IfExp(cheap, name, hooked), name)
        else:
            container = self.hook(operators.assigned, node, container, one_place)
        return at(ast.Subscript(container, self.expression(key), node.ctx), node)

    def _Slice(self, node: ast.Slice) -> ast.expr:
        return self.call(slice, node, *self._bounds(node))

    def _bounds(self, node: ast.Slice) -> list[ast.expr]:
        return [self.expression(part or ast.Constant(None)) for part in (node.lower, node.upper, node.step)]

    def _BinOp(self, node: ast.BinOp) -> ast.expr:
        return self._operator(node, node.op, node.left, node.right)

    def _operator(self, node: ast.expr, op: ast.operator | ast.cmpop, left: ast.expr, right: ast.expr) -> ast.expr:
        if isinstance(op, ast.NotIn):  # which spares a call
            return at(ast.UnaryOp(ast.Not(), self._operator(node, ast.In(), left, right)), node)
        return self._built(lambda operands: self.hook(_hook_of(op), node, *operands), [left, right])

    def _Tuple(self, node: ast.Tuple) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return self._parts(node)
        return self._built(lambda parts: at(ast.Tuple(parts, node.ctx), node), node.elts)

    def _built(self, build: Callable[[list[ast.expr]], ast.expr], parts: list[ast.expr]) -> ast.expr:
        """What `build` makes of the parts, with their hooks."""
        checks = None if self._behind_guard else shared_checks(parts)
        if not checks:
            return build(list(map(self.expression, parts)))
        hooked = build(list(map(self.unguarded, parts)))
        return at(ast.IfExp(self.guard(checks), build(parts), hooked), hooked)

    def _UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        operand = self.expression(node.operand)
        if isinstance(node.op, ast.Not):
            return at(ast.UnaryOp(node.op, operand), node)
        return self.hook(_hook_of(node.op), node, operand)

    def _Compare(self, node: ast.Compare) -> ast.expr:
        operands = [node.left, *node.comparators]
        if len(node.ops) == 1:
            op, against_set = node.ops[0], isinstance(operands[1], ast.Set)
            is_search = isinstance(op, ast.In | ast.NotIn)
            is_free = isinstance(op, ast.Is | ast.IsNot) or (is_search and is_short_text(operands[1]))
            if is_search and not is_free:
                self.charge(node)
            if is_free or (is_search and against_set):
                return at(ast.Compare(self.expression(operands[0]), [op], [self.expression(operands[1])]), node)
            return self._operator(node, op, *operands)
        if all(map(_is_simple, operands[1:-1])):
            pairs = zip(operands, node.ops, operands[1:], strict=False)
            return self._BoolOp(
                at(ast.BoolOp(ast.And(), [at(ast.Compare(a, [op], [b]), node) for a, op, b in pairs]), node)
            )
        links, due = [], self.due
        for position, (op, operand) in enumerate(zip([ast.Is(), *node.ops], operands, strict=True)):
            self.due = due if position < 2 else {}
            if isinstance(op, ast.In | ast.NotIn):
                self.charge(node)
            link = self.hook(operators.Link, node, self.constant(_hook_of(op)), self.expression(operand))
            links.append(link if position < 2 else joined(ast.And(), [*self.tick(node), link]))
        self.due = due
        return at(ast.Compare(links[0], [ast.Lt() for _ in node.ops], links[1:]), node)

    def _BoolOp(self, node: ast.BoolOp) -> ast.expr:
        node.values = [self.expression(node.values[0]), *map(self.stretch, node.values[1:])]
        return node

    def _IfExp(self, node: ast.IfExp) -> ast.expr:
        node.test, node.body, node.orelse = (
            self.expression(node.test),
            self.stretch(node.body),
            self.stretch(node.orelse),
        )
        return node

    def _Call(self, node: ast.Call) -> ast.expr:
        callee, args = node.func, node.args
        is_spread = any(isinstance(each, ast.Starred) for each in args) or not all(each.arg for each in node.keywords)
        operands = None if is_spread or node.keywords else len(args)
        site = self.constant(self.unit.made(CallSite, self.bill(node), operands))
        match args:
            case [ast.Starred() as only] if node.keywords:
                only.value = self.hook(operators.spread_last, only, self.expression(only.value))
            case _:
                node.args = list(map(self.kept, args))
        self.keywords(node.keywords)

        if isinstance(callee, ast.Attribute):
            if not is_spread and not (isinstance(callee.value, ast.Name) and self.is_module(callee.value)):
                _on_name(node, callee)
            return self._method_call(node, callee, args, site)
        if isinstance(callee, ast.Name):
            is_free = ast.Compare(callee, [ast.Is()], [ast.Attribute(site, "free", ast.Load())])
            is_paid = self._is_builtin(callee, args if operands else []) or is_free
            node.func = at(ast.IfExp(is_paid, callee, _ask(site, "resolve", callee, callee)), callee)
        elif not is_placeholder(callee):
            hooked = self.expression(callee)
            node.func = _ask(site, "resolve", hooked, hooked)
        return node

    def _method_call(self, node: ast.Call, callee: ast.Attribute, args: list[ast.expr], site: ast.expr) -> ast.expr:
        """`args` are the call's own, without hooks."""
        owner, name, is_field = self.expression(callee.value), callee.attr, self.is_field(callee)
        method = at(ast.Attribute(owner, name, callee.ctx), callee)
        if is_field and name == "append":
            stand_in = _on_name(_ask(site, "appended_to", callee, owner), callee)
            if isinstance(owner, ast.Name):
                stand_in = at(ast.IfExp(self.has_type(owner, list), owner, stand_in), owner)
            node.func = at(ast.Attribute(stand_in, name, callee.ctx), callee)
            return node
        if is_field and name in BUILT_IN_METHODS:
            node.func = _on_name(_ask(site, "fetch", callee, owner, ast.Constant(name)), callee)
        else:
            node.func = _ask(site, "resolve", callee, method)
        is_cheap = self._is_cheap(callee)
        if not node.keywords and all(map(_is_simple, args)):
            if guards := [each for each in (is_cheap, self._shortcut(callee, args)) if each]:
                direct = at(ast.Call(method, args, []), node)  # which spares making a bound method
                return at(ast.IfExp(at(joined(ast.Or(), guards), callee), direct, node), node)
        elif is_cheap:
            node.func = at(ast.IfExp(is_cheap, method, node.func), callee)
        return node

    def _is_builtin(self, callee: ast.Name, args: list[ast.expr]) -> ast.expr | None:
        """A guard that pays for a call such as `getattr(a, b)`, if that is the built-in. It is only for speed."""
        if callee.id in prices.FLAT_BUILTINS:
            builtin, cost = prices.FLAT_BUILTINS[callee.id]
            return self._paying(callee, cost, [ast.Compare(callee, [ast.Is()], [self.constant(builtin)])])
        if callee.id in prices.INLINE_BUILTINS and len(args) == 1 and isinstance(args[0], ast.Name):
            builtin, shortcut = prices.INLINE_BUILTINS[callee.id]
            is_builtin = ast.Compare(callee, [ast.Is()], [self.constant(builtin)])
            return at(ast.BoolOp(ast.And(), [is_builtin, self._is_paid(callee, shortcut, args)]), callee)
        return None

    def _is_paid(self, node: ast.expr, shortcut: object, operands: list[ast.expr]) -> ast.expr:
        return _ask(self.constant(self.bill(node)), "add", node, self.call(shortcut, node, *operands))

    def _paying(self, node: ast.expr, cost: int, tests: list[ast.expr]) -> ast.expr:
        """A guard that pays `cost` if its tests hold."""
        outer, self.due = self.due, {}
        if cost:
            self.charge(node, cost)
        tick, self.due = self.tick(node), outer
        return at(joined(ast.And(), tests + tick), node)

    def _is_cheap(self, method: ast.Attribute) -> ast.expr | None:
        """A guard that pays for a call such as `seen.add(x)`, if `seen` turns out to be a set. It is only for speed."""
        owner, cheap = method.value, cheap_method(method.attr)
        if cheap is None or not isinstance(owner, ast.Name):
            return None
        kind, cost = cheap
        tests = [self.has_type(owner, kind)]
        if kind is str:
            tests.append(ast.Compare(self.call(len, owner, owner), [ast.Lt()], [ast.Constant(operators.SHORT_TEXT)]))
        return self._paying(method, cost, tests)

    def _shortcut(self, method: ast.Attribute, args: list[ast.expr]) -> ast.expr | None:
        """Likewise for a call such as `items.pop(0)`, whose price depends on its operands."""
        owner, inline = method.value, prices.INLINE_METHODS.get((method.attr, len(args)))
        if inline is None or not isinstance(owner, ast.Name):
            return None
        is_plain = self.guard([Check(owner, inline.classes)])
        return at(ast.BoolOp(ast.And(), [is_plain, self._is_paid(method, inline.shortcut, [owner, *args])]), method)

    def keywords(self, keywords: list[ast.keyword]) -> None:
        for each in keywords:
            each.value = self.kept(each.value) if each.arg else self._spread_mapping(each.value)

    def _Starred(self, node: ast.Starred) -> ast.expr:
        value = self.expression(node.value)
        node.value = self.hook(syntax.spread, node, value) if isinstance(node.ctx, ast.Load) else value
        return node

    def _spread_mapping(self, node: ast.expr) -> ast.expr:
        return self.hook(syntax.spread_mapping, node, self.expression(node))

    def _Dict(self, node: ast.Dict) -> ast.expr:
        for index, (key, value) in enumerate(zip(node.keys, node.values, strict=True)):
            node.keys[index] = key and self.expression(key)
            node.values[index] = self.expression(value) if key else self._spread_mapping(value)
        return node

    def _JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return self.hook(syntax.built_text, node, self._fields(node))

    def _fields(self, node: ast.JoinedStr) -> ast.JoinedStr:
        for field in node.values:
            if isinstance(field, ast.FormattedValue):
                value = field.value
                # Before 3.12, the parts of an f-string have no positions that can be trusted.
                field.value = self.hook(syntax.formatted, node, self.expression(value))
                if isinstance(value, ast.Name):
                    field.value = at(ast.IfExp(self.guard([Check(value, (str, int))]), load(value), field.value), value)
                if isinstance(field.format_spec, ast.JoinedStr):
                    self._fields(field.format_spec)
        return node

    def _Interpolation(self, node: Any) -> Any:
        node.value = self.expression(node.value)
        if node.format_spec:
            self._fields(node.format_spec)
        return node

    def _YieldFrom(self, node: ast.YieldFrom) -> ast.expr:
        node.value = self.hook(operators.delegated, node, self.expression(node.value))
        return node

    def _Lambda(self, node: ast.Lambda) -> ast.expr:
        self.defaults(node.args)
        self.lambda_body(node)
        return node

    def lambda_body(self, node: ast.Lambda) -> None:
        with self.inside("<lambda>", "function"):
            outer, self.due = self.due, {}
            self.charge(node, counter="calls")
            body = self.kept(node.body)
            node.body, self.due = joined(ast.And(), [*self.tick(body), body]), outer

    def defaults(self, arguments: ast.arguments) -> None:
        arguments.defaults = list(map(self.expression, arguments.defaults))
        arguments.kw_defaults = [each and self.expression(each) for each in arguments.kw_defaults]

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> ast.expr:
        """Each tick is one more `if`, which pays for the turn, or for what stands between it and the next `if`."""
        node.generators[0].iter = self.expression(node.generators[0].iter)
        outer, self.due = self.due, {}
        for clause, following in zip(node.generators, [*node.generators[1:], None], strict=True):
            self.charge(clause.target)
            clause.target = self.expression(clause.target)
            conditions, clause.ifs = clause.ifs, []
            for condition in conditions:
                hooked = self.expression(condition)
                clause.ifs += [*self.tick(condition), hooked]
            if following:
                following.iter = self.expression(following.iter)
            elif not isinstance(node, ast.DictComp):
                node.elt = self.expression(node.elt)
            elif node.value is None:  # {**each for each in mappings}
                node.key = self._spread_mapping(node.key)
            else:
                node.key, node.value = self.expression(node.key), self.expression(node.value)
            clause.ifs += self.tick(clause.target)
        self.due = outer
        return node

    _ListComp = _SetComp = _DictComp = _GeneratorExp = _comprehension


def _hook_of(op: ast.AST) -> syntax.Hook:
    return _HOOKS.get(type(op)) or operators.named_hook("operator", OPERATOR_NAMES[type(op)])


def _is_simple(node: ast.expr) -> bool:
    """Whether it may be evaluated twice."""
    return isinstance(node, ast.Name | ast.Constant)


def _ask(constant: ast.expr, method: str, node: ast.AST, *args: ast.expr) -> ast.expr:
    return at(ast.Call(ast.Attribute(constant, method, ast.Load()), list(args), []), node)


def _let_go(name: ast.Name) -> ast.expr:
    """Its value, which it holds no longer. pandas warns of `df["a"][0] += 1` only if nothing else holds `df["a"]`."""
    cleared = ast.NamedExpr(ast.Name(name.id, ast.Store()), ast.Constant(None))
    return at(ast.Subscript(ast.Tuple([name, cleared], ast.Load()), ast.Constant(0), ast.Load()), name)


def _on_name(node: ast.expr, attribute: ast.Attribute) -> ast.expr:
    """Python puts a fetch or a method call on the line of the name after the dot, and tracebacks show that."""
    if attribute.end_lineno and attribute.end_lineno != node.lineno:
        node.lineno = attribute.end_lineno
        node.col_offset = max(0, (attribute.end_col_offset or 0) - len(attribute.attr))
    return node
