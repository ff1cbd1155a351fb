"""Guards: tests of a few names' types, which show that an expression costs just what its text says.

`a * b + 1` becomes `a * b + 1 if <a and b are numbers> else <the same, through hooks>`. A guard is there for speed
alone. It is put only on expressions without calls, so that reading the names a little early changes nothing.
"""

import ast
from typing import NamedTuple

from readbudget.plain.operators import SHORT_TEXT
from readbudget.plain.prices import PRICED_ATTRIBUTES

NUMBER = (int, float)
_BUILT_IN = (dict, tuple, str, list)  # none of which can be a frame, whose subscripts have prices
_NOT_BY_VALUE = (ast.In, ast.NotIn, ast.Is, ast.IsNot)


class Check(NamedTuple):
    name: ast.Name
    types: tuple[type, ...]
    bases: tuple[type, ...] = ()  # any class that derives from one of these will do too


Checks = list[Check] | None
"""What must hold. None means that no guard will do."""


def checks_for(node: ast.expr) -> Checks:
    match node:
        case ast.Name() | ast.Constant():
            return []
        case ast.Attribute(value, attr):
            return None if attr in PRICED_ATTRIBUTES else checks_for(value)
        case ast.Subscript(ast.Name() as container, ast.Constant(str())):
            return [Check(container, (dict,), _BUILT_IN)]
        case ast.Subscript(ast.Name() as container, key):
            return all_of([Check(container, (list,), _BUILT_IN)], _key(key))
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


def all_of(*parts: Checks) -> Checks:
    found: dict[tuple[str, tuple[type, ...]], Check] = {}
    for part in parts:
        if part is None:
            return None
        found |= {(check.name.id, check.types): check for check in part}
    return list(found.values())
