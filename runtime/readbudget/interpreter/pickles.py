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

from readbudget.interpreter.classes import bases_of, namespace_of

_START = re.compile(rb"\x80[\x04\x05]\x95....\0\0\0\0", re.DOTALL)  # the protocol, and the length of the first frame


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


def functions_in(data: Any, within: int = sys.maxsize) -> Iterator[object]:
    """A `Copied`, or the callable itself. A pickle inside another is read too. They must start `within` so many bytes.

    An object is data: of its methods, only `__call__` and those that the pickle names are given.
    """
    try:
        starts = [found.start() for found in _START.finditer(data, 0, within)]
    except TypeError:  # it is no buffer, which is for Python to say
        return
    file = io.BytesIO(data if starts else b"")
    for start in starts:
        file.seek(start)
        yield from _Reader(file).functions()


def _imported(module: str, name: str) -> object:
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
        self._names: list[tuple[str, str]] = []
        self._methods = {"__call__"}
        self._copied: list[object] = []

    def functions(self) -> Iterator[object]:
        with contextlib.suppress(Exception):  # the rest of it may be sent later
            self.load()
        self.memo.clear()
        yield from self._copied
        for each in itertools.starmap(_imported, self._names):
            if isinstance(each, type):
                yield from (namespace_of(base).get(name) for base in bases_of(each) for name in sorted(self._methods))
            else:
                yield each

    def find_class(self, module: str, name: str) -> object:
        if module == __name__:
            raise pickle.UnpicklingError("a parcel is not looked into")
        self._names.append((module, name))
        is_telling = name in ("getattr", "methodcaller", "_make_function")
        return functools.partial(self._call, name) if is_telling else _Anything

    def _call(self, name: str, *args: Any) -> _Anything:
        match name, args:
            case ("getattr", [_, str(method)]) | ("methodcaller", [str(method), *_]):
                self._methods.add(method)
            case "_make_function", [_Anything(args=code), dict(namespace), *_]:
                self._note_copy(code[12], code[13], namespace)  # of the arguments of `CodeType`
        return _Anything()

    def _note_copy(self, name: str, line: int, namespace: dict[str, Any]) -> None:
        module = namespace.get("__name__", "")
        if type(function := _imported(module, name)) is FunctionType:  # it knows its cell
            self._copied.append(function)
        elif ("__file__" in namespace or module == "__main__") and not name.startswith("__create_fn__"):
            self._copied.append(Copied(name, namespace.get("__file__") or "", line))
