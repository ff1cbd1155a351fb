"""Which callees cost a call where they are called. A function that is looked into pays for its own start instead."""

import functools
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any

from readbudget.interpreter.authors import LIBRARY, author_of
from readbudget.plain.functions import functions_behind, member
from readbudget.plain.looking import looks_into
from readbudget.plain.prices.kinds import PRICED_PACKAGES, Kind, package_of, package_of_class, top_level


def costs_call(callee: object) -> bool:
    """Whether it runs an installed package's Python code unseen, or belongs to pandas, NumPy or Polars."""
    functions = functions_behind(callee)
    unseen = [each for each in functions if not looks_into(each)]
    if functions and not unseen:
        return False
    return any(author_of(each.__code__.co_filename) == LIBRARY for each in unseen) or is_operation(callee)


@functools.cache
def operator_costs_call(kind: Kind, name: str) -> bool:
    """Whether this special method is an installed package's Python code, and unseen. That holds for one count."""
    cls = kind.forget()
    method = member(cls, name) if cls is not None else None
    return type(method) is FunctionType and costs_call(method)


def is_operation(callee: object) -> bool:
    return _package_behind(callee) in PRICED_PACKAGES


def is_of_any_package(function: object) -> bool:
    """Whether its class is one that the C methods, or the compiled functions, of every package share."""
    return type(function) is MethodDescriptorType or type(function) is MethodWrapperType or _is_compiled(function)


def _package_behind(callee: Any) -> str:
    if type(callee) is MethodType and type(callee.__func__) is FunctionType:
        callee = callee.__func__
    elif issubclass(type(callee), (MethodType, BuiltinFunctionType, MethodWrapperType)):
        callee = callee.__self__
    if type(callee) is ModuleType or _is_compiled(callee):
        return top_level((vars(callee) if type(callee) is ModuleType else callee.__globals__).get("__name__"))
    return package_of_class(callee) if issubclass(type(callee), type) else package_of(callee)


def _is_compiled(function: object) -> bool:
    """Whether it is a function that Cython made."""
    return type(member(type(function), "__globals__")) is GetSetDescriptorType
