"""Which code each function runs while some transforms are in use.

A function is first armed with a stub, which costs next to nothing to make. Its first call compiles the twin.
"""

import sys
import threading
import weakref
from collections.abc import Callable
from inspect import CO_OPTIMIZED
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from readbudget.rewriting.forwarding import forwarding, function_of
from readbudget.rewriting.twins import NoTwin, Origin, Transform, marked, original_of, twin_of

lock = threading.RLock()
"""Held while any function's code is changed."""


class _Thread(threading.local):
    busy = False  # it is compiling or importing, and stubs let its calls through as they are


thread = _Thread()


class Layer(NamedTuple):
    transform: Transform
    wanted: Callable[[str], bool]  # by file name


class Plan:
    """The stubs for one set of layers. A plan outlives its use, so that the next use finds them ready."""

    def __init__(self, layers: tuple[Layer, ...]) -> None:
        self.layers = layers
        self.active = False
        self._stubs: dict[int, _Stub] = {}  # by the id of the original code, which the stub keeps alive

    def arm(self, function: FunctionType) -> None:
        """Give a function the code that this plan has for it, which may be its own."""
        current = function.__code__
        code = original_of(current)
        stub = self._stubs.get(id(code)) or self._new_stub(code, function)
        if stub.twin is None:
            stub.waiting[id(function)] = weakref.ref(function)
        if (code := stub.twin or stub.code) is not current:
            function.__code__ = code

    def for_exec(self, code: CodeType, namespace: dict[str, Any]) -> CodeType:
        """Top-level code with hooks in it. Failing that, code whose functions are born armed."""
        if not (transforms := self.transforms_for(code.co_filename)) or original_of(code) is not code:
            return code
        try:
            return _compile(code, namespace, transforms)
        except NoTwin:
            return _with_stubs(code, lambda nested: _Stub(self, nested, transforms).code)

    def transforms_for(self, filename: str) -> tuple[Transform, ...]:
        return tuple(layer.transform for layer in self.layers if layer.wanted(filename))

    def _new_stub(self, code: CodeType, function: FunctionType) -> "_Stub":
        transforms = tuple(each for each in self.transforms_for(code.co_filename) if each.accepts(function))
        stub = self._stubs[id(code)] = _Stub(self, code, transforms)
        return stub


def disarm(function: FunctionType) -> None:
    current = function.__code__
    if (code := original_of(current)) is not current:
        function.__code__ = code


class _Stub:
    """Stands in for one code object until it is first called."""

    __slots__ = ("code", "original", "plan", "reason", "transforms", "twin", "waiting")

    def __init__(self, plan: Plan, original: CodeType, transforms: tuple[Transform, ...]) -> None:
        self.plan, self.original, self.transforms = plan, original, transforms
        self.waiting: dict[int, weakref.ref[FunctionType]] = {}
        self.reason = ""  # why there is no twin
        self.twin: CodeType | None = None
        if transforms and _is_ordinary(original):
            self.code = marked(forwarding(original, self), Origin(original))
        else:
            self.code = self.twin = original

    def __call__(self, probe: FunctionType) -> FunctionType:
        """The function to run for this call."""
        if not self.plan.active or thread.busy:
            return function_of(self.original, probe)
        if self.twin is None and not self.reason:
            try:
                self.twin = _compile(self.original, probe.__globals__, self.transforms)
            except NoTwin as refusal:
                self.reason = str(refusal)
        if self.twin is not None:
            return self._hand_over(self.twin, probe)
        function, caller = function_of(self.original, probe), sys._getframe().f_back
        if sum(each.missed(function, self.reason, caller) for each in self.transforms):
            return function
        return self._hand_over(self.original, probe)

    def _hand_over(self, code: CodeType, probe: FunctionType) -> FunctionType:
        called, cells = None, list(map(id, probe.__closure__ or ()))
        with lock:
            waiting, self.waiting = self.waiting, {}
            for reference in waiting.values():
                if (function := reference()) is not None and function.__code__ is self.code:
                    function.__code__ = code
                    if function.__globals__ is probe.__globals__ and list(map(id, function.__closure__ or ())) == cells:
                        called = function
        return called or function_of(code, probe)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Stub, (Plan(()), self.original, ())  # cloudpickle sent the function elsewhere, to run as it is


def _compile(code: CodeType, namespace: dict[str, Any], transforms: tuple[Transform, ...]) -> CodeType:
    with lock:
        thread.busy = True
        try:
            return twin_of(code, namespace, transforms)
        finally:
            thread.busy = False


def _is_ordinary(code: CodeType) -> bool:
    """A `def` or `lambda`, and not what the compiler makes of a class, a comprehension, an annotation or an alias."""
    name = code.co_name
    special = name == "__annotate__" or (name.startswith("<") and name != "<lambda>") or ".format" in code.co_varnames
    return bool(code.co_flags & CO_OPTIMIZED) and not special


def _with_stubs(code: CodeType, stub: Callable[[CodeType], CodeType]) -> CodeType:
    def armed(each: object) -> object:
        if type(each) is not CodeType:
            return each
        return stub(each) if _is_ordinary(each) else _with_stubs(each, stub)

    return code.replace(co_consts=tuple(map(armed, code.co_consts)))
