"""From a callee, or an operator's operand, to its rule. `table.py` supplies the rules."""

import re
from dataclasses import replace
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any, cast

from readbudget.interpreter.classes import bases_of, namespace_of
from readbudget.plain.functions import member
from readbudget.plain.prices.kinds import (
    FRAME,
    KINDS,
    PRICED_PACKAGES,
    is_c_method,
    kind_of,
    members,
    name_of,
    package_of,
    package_of_class,
    size,
    top_level,
)
from readbudget.plain.prices.pricers import Price, Rule
from readbudget.plain.prices.records import fields, is_generated
from readbudget.plain.prices.rules import flat, given
from readbudget.plain.prices.templates import pricer_from

ANY_NAME, ANY_FUNCTION = "*", "*()"
GENERATED = "<generated>"  # stands for a package: the methods that dataclasses, attrs and namedtuple write
WRAPPERS = "<wrappers>"  # likewise: the methods of groupbys, windows and accessors
VECTORIZED = " (vectorized)"  # ends the name of each ufunc that `np.frompyfunc` makes
_BUILTIN_METHOD = type(re.compile("").sub)

BY_ID: dict[int, Rule] = {}
BY_PACKAGE: dict[str, dict[str, Rule]] = {}
UNLISTED = replace(flat(1))  # a copy, since it is known by identity
"""For a special method that a class does have, and that the price list does not name."""


def price_of(callee: Any) -> Price | None:
    """The listed price of calling `callee`, if it has one."""
    cls = type(callee)
    if (rule := BY_ID.get(id(callee))) is not None:
        return _direct(rule)
    if cls is BuiltinFunctionType or cls is _BUILTIN_METHOD or cls is MethodWrapperType:
        rule = _rule_of_builtin(callee)
    elif cls is MethodType:
        rule = _rule_of(callee.__func__)
        if kind_of(callee.__self__).is_wrapper and package_of(callee.__func__) in PRICED_PACKAGES:
            rule = _in_package(WRAPPERS, _name(callee.__func__), callee.__func__)
        elif rule is None and type(callee.__func__) is not FunctionType:  # compiled by Cython
            rule = _in_package(kind_of(callee.__self__).package, _name(callee.__func__))
    else:
        rule = _rule_of_class(callee) if issubclass(cls, type) else _rule_of(callee)
        return None if rule is None else _direct(rule)
    if rule is None or rule is UNLISTED:
        return None
    accesses = rule.of_receiver(callee.__self__) if rule.of_receiver else rule.accesses
    return rule.bound if accesses is None else accesses


def lasting_price_of(method: BuiltinFunctionType) -> Price:
    """The price of a bound C method, which holds for any receiver of the same class."""
    rule = _rule_of_builtin(method)
    if rule is None or rule is UNLISTED:
        return unlisted
    return rule.bound if rule.accesses is None else rule.accesses


def _direct(rule: Rule) -> Price:
    return rule.direct if rule.accesses is None else rule.accesses


_UNLISTED = """
    accesses = given({given})
    bill.add(1 + (accesses - receiver_size(fn, {given}) if accesses else 0))
    return fn({given})"""


def _receiver_size(fn: object, /, *args: object, **_: object) -> int:
    return size(args[0]) if args and is_c_method(fn) else 0


unlisted = pricer_from(_UNLISTED, False, given=given, receiver_size=_receiver_size)
"""The price of any other C function, and of a library that is not looked into. A receiver is not given to it."""


def special(value: object, name: str) -> Rule | None:
    """The rule for the special method that Python would call on `value`, or None if it has no such method."""
    specials = (KINDS.get(id(type(value))) or kind_of(value)).specials
    if name not in specials:
        method = member(type(value), name)
        if method is None:
            specials[name] = None
        elif kind_of(value).family == FRAME and package_of(method) in PRICED_PACKAGES:
            specials[name] = _in_package(WRAPPERS if kind_of(value).is_wrapper else package_of(method), name)
        elif is_generated(method):
            specials[name] = _in_package(GENERATED, name) or UNLISTED
        else:
            specials[name] = BY_ID.get(id(method), UNLISTED)
    return specials[name]


def _rule_of(callee: object) -> Rule | None:
    if rule := BY_ID.get(id(callee)):
        return rule
    if type(callee) is not FunctionType and (rule := special(callee, "__call__")) is not UNLISTED and rule is not None:
        return rule  # an `itemgetter`, or a cached function
    package = GENERATED if is_generated(callee) else package_of(callee)
    return _in_package(package, _name(callee), callee) if package in BY_PACKAGE else None


def _rule_of_builtin(callee: BuiltinFunctionType) -> Rule | None:
    """For a C function, which is bound to its module, to a class or to a receiver."""
    receiver, name = callee.__self__, callee.__name__
    if rule := kind_of(receiver).builtins.get(name):
        return rule
    if receiver is None or type(receiver) is ModuleType:
        rule = _in_package(top_level(getattr(callee, "__module__", None)), name)
        return rule and _unbound(rule)
    if issubclass(type(receiver), type) and (rule := BY_ID.get(id(member(cast(type, receiver), name)))):
        return _unbound(rule)  # a class method
    method = next(filter(is_c_method, members(type(receiver), name)), None)
    rule = _rule_of(method) if method else _in_package(kind_of(receiver).package, name)
    kind_of(receiver).builtins[name] = rule or UNLISTED
    return rule


def _unbound(rule: Rule) -> Rule:
    return Rule(rule.direct, rule.direct, accesses=rule.accesses)


def _rule_of_class(cls: type) -> Rule | None:
    """Making an instance costs what the constructor does, wherever the class has inherited it from."""
    if rule := _in_package(package_of_class(cls), name_of(cls)):
        return rule
    if type(member(type(cls), "__call__")) is FunctionType:
        return _rule_of(member(type(cls), "__call__"))
    for base in bases_of(cls):
        if rule := BY_ID.get(id(base)):
            return rule
        namespace = namespace_of(base)
        if (constructor := namespace.get("__init__") or namespace.get("__new__")) is not None:
            if type(constructor) is staticmethod:
                constructor = constructor.__func__
            if is_generated(constructor):
                return _in_package(GENERATED, "__init__")
            if not issubclass(base, BaseException) or type(constructor) is FunctionType:
                return _in_package(package_of_class(base), name_of(base))
    return None


def _in_package(package: str, name: str, callee: object = None) -> Rule | None:
    names = BY_PACKAGE.get(package, {})
    return names.get(name) or (type(callee) is FunctionType and names.get(ANY_FUNCTION)) or names.get(ANY_NAME)


def _name(callee: object) -> str:
    """A function's name. An object goes by its class, since `np.vectorize(size)` takes the name that it is given."""
    if type(member(type(callee), "__call__")) is FunctionType:
        return f"{name_of(type(callee))}.__call__"
    reader = member(type(callee), "__name__")
    is_stored = type(reader) is GetSetDescriptorType or type(reader) is MemberDescriptorType
    name = reader.__get__(callee) if is_stored else fields(callee).get("__name__")
    return "" if type(name) is not str else "vectorize.__call__" if name.endswith(VECTORIZED) else name
