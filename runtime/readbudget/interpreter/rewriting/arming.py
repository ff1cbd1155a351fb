"""Which code each function runs while some transforms are in use.

A function is first armed with a stub, which costs next to nothing to make. Its first call compiles the twin.
"""

import contextlib
import linecache
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dis import opname
from inspect import CO_OPTIMIZED
from itertools import compress, repeat
from operator import is_, is_not
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from readbudget.interpreter.rewriting.census import census_of, code_of_function
from readbudget.interpreter.rewriting.forwarding import forwarding, function_of
from readbudget.interpreter.rewriting.twins import NoTwin, Origin, Transform, marked, original_of, twin_of

lock = threading.RLock()
"""Held while any function's code is changed. Hooks use it for their own state, so that no two locks can deadlock."""


class _Thread(threading.local):
    busy = False  # it is compiling or importing, and stubs let its calls through as they are
    depth = 0  # how many stubs are making a function to call, one inside another


thread = _Thread()
_DEEPEST = 2  # a finalizer, and a signal's handler inside that, may also run while a function is being made


class Layer(NamedTuple):
    transform: Transform
    wanted: Callable[[str], bool]  # by file name


class Plan:
    """The code that functions run under some layers. A plan outlives its use, so that the next use finds it ready."""

    def __init__(self, layers: tuple[Layer, ...]) -> None:
        self.layers = layers
        self.active = False
        self._replacements: dict[int, CodeType] = {}  # by the id of each code that a function has been found with
        self._found: list[CodeType] = []  # those codes, so that their ids stay their own

    def arm(self, functions: list[FunctionType]) -> None:
        """Give each function the code that this plan has for it, which may be its own."""
        # Thousands of functions change at every measurement, so the loops are left to C.
        current = list(map(code_of_function, functions))
        planned = list(map(self._replacements.get, map(id, current)))
        for index in compress(range(len(planned)), map(is_, planned, repeat(None))):
            planned[index] = self._replacement(current[index], functions[index])
        changes = list(map(is_not, planned, current))
        deque(map(setattr, compress(functions, changes), repeat("__code__"), compress(planned, changes)), maxlen=0)

    def _replacement(self, current: CodeType, function: FunctionType) -> CodeType:
        if id(current) not in self._replacements:
            original = original_of(current)
            if original is not current:
                planned = self._replacement(original, function)
            else:
                transforms = tuple(each for each in self.transforms_for(current.co_filename) if each.accepts(function))
                planned = _Stub(self, current, transforms).code if transforms and _is_ordinary(current) else current
            self.remember(current, planned)
        return self._replacements[id(current)]

    def remember(self, code: CodeType, replacement: CodeType) -> None:
        self._found.append(code)
        self._replacements[id(code)] = replacement

    def for_exec(self, code: CodeType, namespace: dict[str, Any], caller: FrameType) -> CodeType:
        """Top-level code with hooks in it. Failing that, code whose functions are born armed."""
        if (
            not (transforms := self.transforms_for(code.co_filename))
            or original_of(code) is not code
            or code.co_freevars
        ):
            return code
        try:
            return _compile(code, namespace, transforms)
        except NoTwin as refusal:
            if not linecache.getlines(code.co_filename) and _loops(code):
                for each in transforms:
                    each.missed(FunctionType(code, namespace), str(refusal), caller)
            return _with_stubs(code, lambda nested: marked(forwarding(nested, _Newborn(self, nested)), Origin(nested)))

    def transforms_for(self, filename: str) -> tuple[Transform, ...]:
        return tuple(layer.transform for layer in self.layers if layer.wanted(filename))


class _Stub:
    """Stands in for one code object until it is first called."""

    __slots__ = ("audits", "code", "original", "plan", "reason", "transforms", "twin")

    def __init__(self, plan: Plan, original: CodeType, transforms: tuple[Transform, ...]) -> None:
        self.plan, self.original, self.transforms = plan, original, transforms
        self.reason = ""  # why there is no twin
        self.audits = False  # it is an audit hook, or one always calls it
        self.twin: CodeType | None = None
        self.code = marked(forwarding(original, self), Origin(original))

    def __call__(self, probe: FunctionType) -> Callable[..., Any]:
        """The function to run for this call."""
        if not self.plan.active or thread.busy:
            return self._as_it_is(probe)
        if self.twin is None and not self.reason:
            try:
                self.twin = _compile(self.original, probe.__globals__, self.transforms)
                self.plan.remember(self.original, self.twin)
            except NoTwin as refusal:
                self.reason = str(refusal)
        if self.audits:  # its hooks would set it off again, without end
            with _busy():
                self.plan.remember(self.original, self.original)
                return self._hand_over(self.original, probe)
        if self.twin is not None:
            return self._hand_over(self.twin, probe)
        function, caller = function_of(self.original, probe), sys._getframe().f_back
        if sum(each.missed(function, self.reason, caller) for each in self.transforms):
            return function
        return self._hand_over(self.original, probe)

    def _as_it_is(self, probe: FunctionType) -> Callable[..., Any]:
        """Making a function is an audit event, so the stub of an audit hook calls itself. That is how one is found."""
        if thread.depth > _DEEPEST:
            self.audits = True
            return lambda *args, **kwargs: None  # the event is our own
        thread.depth += 1
        try:
            return function_of(self.original, probe)
        finally:
            thread.depth -= 1

    def _hand_over(self, code: CodeType, probe: FunctionType) -> FunctionType:
        called = None
        with lock:
            for layer in self.plan.layers if self.plan.active else ():
                for function in census_of(layer.wanted).running(self.code):
                    function.__code__ = code
                    called = function if _made(function, probe) else called
        return called or function_of(code, probe)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Stub, (Plan(()), self.original, ())  # cloudpickle sent the function elsewhere, to run as it is


class _Newborn:
    """Stands in for a function that `exec` has just made, until it is called and can be looked for."""

    def __init__(self, plan: Plan, original: CodeType) -> None:
        self.plan, self.original = plan, original

    def __call__(self, probe: FunctionType) -> FunctionType:
        function = function_of(self.original, probe)
        with lock:
            for layer in self.plan.layers if self.plan.active and not thread.busy else ():
                if layer.wanted(self.original.co_filename):
                    found = census_of(layer.wanted).update()
                    same = (each for each in found if original_of(each.__code__) is self.original)
                    function = next((each for each in same if _made(each, probe)), function)
                    self.plan.arm([function, *found])
        return function

    def __reduce__(self) -> tuple[Any, ...]:
        return _Newborn, (Plan(()), self.original)


def _made(function: FunctionType, probe: FunctionType) -> bool:
    cells = zip(function.__closure__ or (), probe.__closure__ or (), strict=True)
    return function.__globals__ is probe.__globals__ and all(ours is theirs for ours, theirs in cells)


def _loops(code: CodeType) -> bool:
    """Whether top-level code has a loop or a comprehension of its own."""
    inner = (each for each in code.co_consts if type(each) is CodeType and not _is_ordinary(each))
    return any("BACKWARD" in opname[each] for each in code.co_code[::2]) or any(map(_loops, inner))


def _compile(code: CodeType, namespace: dict[str, Any], transforms: tuple[Transform, ...]) -> CodeType:
    with _busy():
        return twin_of(code, namespace, transforms)


@contextlib.contextmanager
def _busy() -> Iterator[None]:
    with lock:
        thread.busy = True
        try:
            yield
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
