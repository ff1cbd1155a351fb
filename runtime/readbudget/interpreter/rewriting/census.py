"""Finding every live function of some files, however it is held: by a class, a closure, a C callback or a queue."""

import functools
import operator
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import compress
from types import CodeType, FunctionType
from typing import Any

from readbudget.interpreter.generators import code_of
from readbudget.interpreter.rewriting import explaining
from readbudget.interpreter.rewriting.locking import lock
from readbudget.interpreter.rewriting.logs import Reader
from readbudget.interpreter.rewriting.newcomers import FUNCTIONS, look
from readbudget.interpreter.rewriting.started import unhooked_generators

_place = operator.attrgetter("co_filename", "co_firstlineno")
_filename = operator.attrgetter("__code__.co_filename")

# The functions of every census, by file name and first line, and then by id.
_by_place: defaultdict[tuple[str, int], dict[int, weakref.ref[FunctionType]]] = defaultdict(dict)


class Census:
    """The functions and generators of the wanted files. It keeps none of them alive."""

    def __init__(self, wanted: Callable[[str], bool]) -> None:
        self._wanted = wanted
        self._functions: dict[int, weakref.ref[FunctionType]] = {}
        self._new: list[FunctionType] = []
        self._reader = Reader(FUNCTIONS, self._hear)

    def update(self) -> list[FunctionType]:
        """Look for new functions and generators. Return the new functions, and perhaps some that were known."""
        look()
        self._reader.catch_up()
        new, self._new = self._new, []
        return new

    def _hear(self, functions: list[FunctionType]) -> None:
        new = list(compress(functions, map(self._wanted, map(_filename, functions))))
        for function in new:
            self.add(function)
        self._new += new
        for function in set(functions).difference(new) if explaining.NAMES else ():
            explaining.show_not_rewritten(function.__code__, "its file is not among those that are looked into")

    def add(self, function: FunctionType) -> None:
        key = id(function)
        self._functions[key] = _by_place[_place(function.__code__)][key] = weakref.ref(function)

    def forget(self, functions: Iterable[FunctionType]) -> None:
        """They need no hooks, and so need not be visited each time that hooks go in and out."""
        for function in functions:
            self._functions.pop(id(function), None)

    def functions(self) -> list[FunctionType]:
        living = list(filter(None, map(operator.call, self._functions.values())))
        if len(self._functions) > 2 * len(living) + len(_by_place) // 8:
            _living(self._functions)
            for place in [place for place, functions in _by_place.items() if not _living(functions)]:
                del _by_place[place]
        return living

    def generators(self) -> list[Any]:
        """The user's generators and coroutines that have no hooks, as of the last look."""
        with lock:
            found = unhooked_generators(self._has_function)
        return [each for each in found if self._wanted(code_of(each).co_filename)]

    def _has_function(self, code: CodeType) -> bool:
        """A generator keeps its function alive."""
        functions = _living(_by_place.get(_place(code), {}))
        return self._reader.is_behind or any(each.__code__.co_qualname == code.co_qualname for each in functions)


census_of = functools.cache(Census)


def running(code: CodeType) -> list[FunctionType]:
    """The functions whose code this is, among those that any census has."""
    return [each for each in _living(_by_place.get(_place(code), {})) if each.__code__ is code]


def _living(references: dict[int, Any]) -> list[Any]:
    found = list(map(operator.call, references.values()))
    for key in list(compress(references, map(operator.not_, found))):
        del references[key]
    return list(filter(None, found))
