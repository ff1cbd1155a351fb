"""Hearing that a function is given code by hand, as by `%autoreload` and some mocks. That code has no hooks.

Python refuses to change `FunctionType`, so this is done in its memory.
"""

import ctypes
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, GetSetDescriptorType
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden

_CLASS, _FLAGS = -1, 19  # fields, counted in words from the end of an object's header
_MAY_BE_A_BASE = 1 << 10
_DESCRIPTOR = vars(FunctionType)["__code__"]

set_code: Callable[[FunctionType, CodeType], None] = vars(GetSetDescriptorType)["__set__"].__get__(_DESCRIPTOR)
"""`function.__code__ = code`, unheard."""


def _field(value: object, place: int, kind: Any = ctypes.c_size_t) -> Any:
    return kind.from_address(id(value) + object.__basicsize__ + place * ctypes.sizeof(ctypes.c_size_t))


def are_classes_as_expected() -> bool:
    return bool(_field(GetSetDescriptorType, _FLAGS, ctypes.c_ulong).value == GetSetDescriptorType.__flags__)


def after_assignments(hear: Callable[[FunctionType], None]) -> None:
    """From now on. The descriptor of `__code__` becomes one of a subclass, so reading it stays in C."""
    assign = _DESCRIPTOR.__set__  # another copy of this package may be listening too
    is_finalizing = sys.is_finalizing  # by then, this module may have lost its globals

    @hidden
    def assign_and_tell(descriptor: object, function: FunctionType, code: CodeType) -> None:
        assign(function, code)
        if not is_finalizing():
            hear(function)

    members = {"__set__": assign_and_tell, "__slots__": (), "__module__": "builtins"}
    flags = _field(GetSetDescriptorType, _FLAGS, ctypes.c_ulong)
    flags.value |= _MAY_BE_A_BASE
    try:
        telling = type("getset_descriptor", (GetSetDescriptorType,), members)
    finally:
        flags.value &= ~_MAY_BE_A_BASE
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(telling))  # an object owns a reference to its class
    _field(_DESCRIPTOR, _CLASS).value = id(telling)
