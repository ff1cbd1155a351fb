"""Finding the functions in the pickles that some bytes hold, without making any object that they describe."""

import contextlib
import functools
import io
import itertools
import pickle
import re
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from readbudget.interpreter.caches import Cache
from readbudget.interpreter.classes import bases_of, namespace_of

_START = re.compile(rb"\x80[\x04\x05]\x95....\0\0\0\0", re.DOTALL)  # the protocol, and the length of the first frame
# The kinds of method, and the attribute in which each holds its function.
_METHODS: dict[type, str] = {
    FunctionType: "",
    Cache: "",
    classmethod: "__func__",
    staticmethod: "__func__",
    property: "fget",
    functools.cached_property: "func",
}
_ANNOTATIONS = ("__annotate__", "__annotate_func__")

_Name = tuple[str, str]  # a module, and a name in it


class Copied(NamedTuple):
    """A function that was pickled whole, as cloudpickle does with one that cannot be imported."""

    name: str
    filename: str  # empty for one from a notebook or a prompt
    line: int


class Parcel:
    """What readbudget sends to a worker of its own, which counts it there. It is unpickled as `value`."""

    has_arrived = False  # in this process

    def __init__(self, value: object) -> None:
        self._value = value

    def __reduce__(self) -> tuple[object, ...]:
        return _unpacked, (self._value,)


def _unpacked(value: object) -> object:
    Parcel.has_arrived = True
    return value


def functions_in(data: Any, within: int = sys.maxsize, is_job: bool = False) -> Iterator[object]:
    """A `Copied`, or the callable itself. A pickle inside another is read too. They must start `within` so many bytes.

    Whatever a job runs may call the methods of its objects. A pickle that carries anything to call is a job. In any
    other, such as one for a cache, the objects are only data.
    """
    try:
        starts = [found.start() for found in _START.finditer(data, 0, within)]
    except TypeError:  # it is no buffer, which is for Python to say
        return
    file = io.BytesIO(data if starts else b"")
    for start in starts:
        file.seek(start)
        yield from _Reader(file).functions(is_job)


def methods_of(cls: type) -> Iterator[object]:
    """All that a job could call on the class or on its objects, properties included."""
    for base in bases_of(cls):
        for name, each in [*namespace_of(base).items()]:
            if name not in _ANNOTATIONS and type(each) in _METHODS:
                yield getattr(each, _METHODS[type(each)]) if _METHODS[type(each)] else each


def _imported(module: str, name: str) -> Any:
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = vars(found).get(part) if issubclass(type(found), type | ModuleType) else None
    return found


class _Anything:
    """Stands in for each class, function and object of a pickle."""

    args: tuple[Any, ...] = ()

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        self.args = args

    def __call__(self, /, *args: object, **kwargs: object) -> "_Anything":
        return _Anything(*args)

    __setstate__ = __setitem__ = extend = add = __call__


class _Reader(pickle.Unpickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, buffers=itertools.repeat(b""))
        self._functions: dict[_Name, object] = {}
        self._classes: list[type] = []
        self._fetched = {"__call__"}  # the attributes that it takes from its objects and classes
        self._called: set[_Name | str] = set()  # those of either that only serve to make an object
        self._copied: list[object] = []

    def functions(self, is_job: bool) -> Iterator[object]:
        with contextlib.suppress(Exception):  # the rest of it may be sent later
            self.load()
        self.memo.clear()
        yield from self._copied
        yield from self._functions.values()
        bases = [base for cls in self._classes if cls is not type for base in bases_of(cls)]
        members = (namespace_of(base).get(name) for base in bases for name in self._fetched - self._called)
        has_method = any(callable(each) or type(each) in _METHODS for each in members)
        if is_job or has_method or self._functions.keys() - self._called:
            for cls in self._classes:
                yield from methods_of(cls)

    def find_class(self, module: str, name: str) -> object:
        if module == __name__:
            raise pickle.UnpicklingError("a parcel is not looked into")
        if issubclass(type(found := _imported(module, name)), type):
            self._classes.append(found)
            return _Anything
        if callable(found):
            self._functions[module, name] = found
        return _Anything if found is None else functools.partial(self._call, (module, name))

    def _call(self, callee: _Name | str, *args: Any) -> object:
        self._called.add(callee)
        match callee, args:
            case [_, "getattr"], [_, str(attribute)]:
                self._fetched.add(attribute)
                return functools.partial(self._call, attribute)
            case [_, "_make_function"], [_Anything(args=code), dict(namespace), *_]:
                self._note_copy(code[12], code[13], namespace)  # of the arguments of `CodeType`
        return _Anything()

    def _note_copy(self, name: str, line: int, namespace: dict[str, Any]) -> None:
        module = namespace.get("__name__", "")
        if type(function := _imported(module, name)) is FunctionType:  # it knows its cell
            self._copied.append(function)
        elif ("__file__" in namespace or module == "__main__") and not name.startswith("__create_fn__"):
            self._copied.append(Copied(name, namespace.get("__file__") or "", line))
