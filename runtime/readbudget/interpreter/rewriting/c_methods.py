"""Hooks in methods that are written in C, such as `sqlite3.Cursor.execute`.

Such a method has no code to rewrite, and its class cannot be changed. Nor would a change to the class reach a method
that was already saved in a variable or a `partial`. So the method objects themselves are changed, in place.
"""

import ctypes
import functools
import operator
import weakref
from collections import deque
from collections.abc import Callable
from types import BuiltinFunctionType, MethodDescriptorType, MethodType
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden

# The fields of an object are counted in words, from the one that points to its type.
_TYPE_OFFSET = object.__basicsize__ - ctypes.sizeof(ctypes.c_size_t)
_Words = ctypes.c_size_t * 6
_KIND_AND_OWNER = slice(0, 2)  # of a descriptor; of an `instancemethod`, its kind and its function
_DESCRIPTORS_DEFINITION = 4
_DEFINITION, _RECEIVER, _VECTORCALL = 1, 2, 5  # of a bound method

_TAKES_ANYTHING = 0x3  # METH_VARARGS | METH_KEYWORDS


class _Definition(ctypes.Structure):
    """`PyMethodDef`."""

    _fields_ = (
        ("name", ctypes.c_void_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_void_p),
    )


def _api(name: str, *parameters: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(ctypes.py_object, *parameters)((name, ctypes.pythonapi))


_new_descriptor = _api("PyDescr_NewMethod", ctypes.py_object, ctypes.c_void_p)
_new_builtin = _api("PyCFunction_NewEx", ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
_new_instance_method = _api("PyInstanceMethod_New", ctypes.py_object)
_CALL_THE_RECEIVER = ctypes.cast(ctypes.pythonapi.PyObject_Call, ctypes.c_void_p)


def _words(value: object) -> Any:
    return _Words.from_address(id(value) + _TYPE_OFFSET)


def is_laid_out_as_expected() -> bool:
    receiver: list[object] = []
    bound = receiver.append
    descriptor, method = _words(list.append), _words(bound)
    return (
        descriptor[_KIND_AND_OWNER] == [id(MethodDescriptorType), id(list)]
        and method[_DEFINITION] == descriptor[_DESCRIPTORS_DEFINITION]
        and method[_RECEIVER] == id(receiver)
        and BuiltinFunctionType.__basicsize__ == _TYPE_OFFSET + ctypes.sizeof(_Words)
    )


class HookedMethod:
    """One method of one class. While it is set, `hook` is called before it, with the same arguments."""

    def __init__(self, descriptor: MethodDescriptorType, hook: Callable[..., None]) -> None:
        self._descriptor, self._fields = descriptor, _words(descriptor)
        self._own_definition = self._fields[_DESCRIPTORS_DEFINITION]
        self._original = original = _new_descriptor(descriptor.__objclass__, self._own_definition)

        @hidden
        def hooked(*args: object, **kwargs: object) -> object:
            hook(*args, **kwargs)
            return original(*args, **kwargs)

        # What stands in is built in too, with the same name and doc, so that it has the same price.
        own = _Definition.from_address(self._own_definition)
        self._definition = _Definition(own.name, _CALL_THE_RECEIVER, _TAKES_ANYTHING, own.doc)
        self._stand_in = self._builtin(hooked)
        self._as_it_is = self._fields[_KIND_AND_OWNER]
        self._as_hooked = [id(type(_new_instance_method(hooked))), id(self._stand_in)]
        _for_good.append(self)

    def _builtin(self, function: Callable[..., object]) -> Any:
        return _new_builtin(ctypes.addressof(self._definition), function, None)

    def set(self, applied: bool) -> None:
        """The descriptor becomes an `instancemethod`, which is smaller, and binds the stand-in to whatever asks."""
        self._fields[_KIND_AND_OWNER] = self._as_hooked if applied else self._as_it_is
        if applied:
            _applied[self._own_definition] = self
        else:
            _applied.pop(self._own_definition, None)
        for method in filter(None, map(operator.call, list(_saved.values()))):
            self._set_saved(method, applied)

    def _set_saved(self, method: Any, applied: bool) -> None:
        definition = _words(method)[_DEFINITION]
        if applied and definition == self._own_definition:
            _exchange(method, self._builtin(MethodType(self._stand_in, method.__self__)))
        elif not applied and definition == ctypes.addressof(self._definition):
            _exchange(method, self._original.__get__(method.__self__.__self__))


_for_good: list[HookedMethod] = []  # a stand-in may outlive its use, and points into one of these
_applied: dict[int, HookedMethod] = {}  # by the address of the method's own definition
_saved: dict[int, weakref.ref[BuiltinFunctionType]] = {}  # by id

names: set[str] = set()
"""Those of the methods that may ever be hooked."""


def notice(methods: list[BuiltinFunctionType]) -> None:
    """Hear of live built-in functions. One may be such a method, bound while it had no hook."""
    for method in methods:
        if method.__name__ in names and not any(method is each._stand_in for each in _for_good):
            _saved[id(method)] = weakref.ref(method, functools.partial(_saved.pop, id(method)))
            if hooked := _applied.get(_words(method)[_DEFINITION]):
                hooked._set_saved(method, True)


def _exchange(one: BuiltinFunctionType, other: BuiltinFunctionType) -> None:
    """Each takes over what the other does. It is one call into C, so no thread or interrupt sees half of it."""
    ours, theirs, fields = _words(one), _words(other), (_DEFINITION, _RECEIVER, _VECTORCALL)
    values = [words[field] for words in (theirs, ours) for field in fields]
    deque(map(operator.setitem, [ours] * 3 + [theirs] * 3, fields * 2, values), maxlen=0)
