"""What Python code a call will run, found without running any of the user's."""

from types import FunctionType, MethodType
from typing import Any

from readbudget.interpreter.classes import bases_of, namespace_of


def functions_behind(callee: Any) -> list[FunctionType]:
    """The function itself, a method's function, a class's constructors, or an object's `__call__`."""
    kind = type(callee)
    if kind is FunctionType:
        return [callee]
    if kind is MethodType or issubclass(kind, staticmethod):
        return functions_behind(callee.__func__)
    found = [member(kind, "__call__")]
    if issubclass(kind, type):
        found += member(callee, "__new__"), member(callee, "__init__")
    found = [each.__func__ if type(each) is staticmethod else each for each in found]
    return [each for each in found if type(each) is FunctionType]


def member(kind: type, name: str) -> Any:
    for base in bases_of(kind) or ():  # None while a metaclass is working it out
        if name in (namespace := namespace_of(base)):
            return namespace[name]
    return None


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
