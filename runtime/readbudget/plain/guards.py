"""Guards: tests of a few names' types, which show that an expression costs just what its text says.

`a * b + 1` becomes `a * b + 1 if <a and b are numbers> else <the same, through hooks>`. A guard is there for speed
alone. It is put only on expressions without calls, so that reading the names a little early changes nothing.
"""

import ast
from typing import NamedTuple

from readbudget.plain.operators import SHORT_TEXT
from readbudget.plain.prices import PRICED_ATTRIBUTES

NUMBER = (int, float)
_NOT_BY_VALUE = (ast.In, ast.NotIn, ast.Is, ast.IsNot)


class Check(NamedTuple):
    name: ast.Name
    types: tuple[type, ...]


Checks = list[Check] | None
"""What must hold. None means that no guard will do."""


def checks_for(node: ast.expr) -> Checks:
    match node:
        case ast.Name() | ast.Constant():
            return []
        case ast.Attribute(value, attr):
            return None if attr in PRICED_ATTRIBUTES else checks_for(value)
        case ast.Subscript(ast.Name() as container, ast.Constant(str())):
            return [Check(container, (dict,))]
        case ast.Subscript(ast.Name() as container, key):
            return all_of([Check(container, (list, dict, tuple, str))], _key(key))
        case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.Name() as container]):
            return all_of(checks_for(left), [Check(container, (set, dict))])
        case ast.UnaryOp(ast.Not()):
            return None
        case ast.Compare(left, ops, right) if not any(isinstance(op, _NOT_BY_VALUE) for op in ops):
            match left, right:
                case ast.Name() as name, [text] if is_short_text(text):
                    return [Check(name, (str,))]
            return all_of(*map(as_number, [left, *right]))
    return as_number(node)


def as_number(node: ast.expr) -> Checks:
    match node:
        case ast.Name():
            return [Check(node, NUMBER)]
        case ast.Constant(int() | float() | complex()):
            return []
        case ast.BinOp(left, _, right):
            return all_of(as_number(left), as_number(right))
        case ast.UnaryOp(_, operand):
            return as_number(operand)
    return None


def is_short_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is str and len(node.value) < SHORT_TEXT


def _key(node: ast.expr) -> Checks:
    match node:
        case ast.Name():
            return [Check(node, (int, str))]
        case ast.Constant(value):
            return None if value is ... else []
        case ast.Tuple(parts):
            return all_of(*map(_key, parts))
    return as_number(node)


def shared_checks(parts: list[ast.expr]) -> Checks:
    """One guard for them all, if that spares some tests, as in `row["price"] * row["qty"]`."""
    each = list(map(checks_for, parts))
    together = all_of(*each)
    return together if together and len(together) < sum(len(checks or ()) for checks in each) else None


def all_of(*parts: Checks) -> Checks:
    """Each name is tested once, for the types that suit all its uses."""
    found: dict[str, Check] = {}
    for part in parts:
        if part is None:
            return None
        for name, types in part:
            allowed = found[name.id].types if name.id in found else types
            found[name.id] = Check(name, tuple(each for each in allowed if each in types))
    return list(found.values()) if all(check.types for check in found.values()) else None
