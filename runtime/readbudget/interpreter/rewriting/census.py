"""Finding every live function of some files, however it is held: by a class, a closure, a C callback or a queue."""

import functools
import operator
import weakref
from collections import defaultdict
from collections.abc import Callable
from itertools import chain, compress
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.generators import code_of
from readbudget.interpreter.rewriting import c_methods, explaining
from readbudget.interpreter.rewriting.newcomers import Newcomers
from readbudget.interpreter.rewriting.twins import origin_of

_place = operator.attrgetter("co_filename", "co_firstlineno")
code_of_function = operator.attrgetter("__code__")


class Census:
    """The functions and generators of the wanted files. It keeps none of them alive."""

    def __init__(self, wanted: Callable[[str], bool]) -> None:
        self._wanted = wanted
        # By file name and first line.
        self._functions: defaultdict[tuple[str, int], dict[int, weakref.ref[FunctionType]]] = defaultdict(dict)
        self._generators: dict[int, weakref.ref[Any]] = {}
        self._unfound: set[tuple[str, int]] = set()  # the places of generators that were seen and could not be kept
        self._newcomers = Newcomers()

    def update(self, everything: bool = False) -> list[FunctionType]:
        """Look for new functions and generators. Return the new functions, and perhaps some that were known."""
        functions, wanted = [], self._wanted
        for each in self._newcomers.take(everything):
            if type(each) is CodeType:
                if self._is_users(each) and origin_of(each) is None:
                    self._unfound.add(_place(each))
            elif isinstance(each, BuiltinFunctionType):
                c_methods.notice(each)
            elif type(each) is not FunctionType:
                if self._is_users(code_of(each)):
                    self._generators[id(each)] = weakref.ref(each)
            elif wanted(each.__code__.co_filename):
                self.add(each)
                functions.append(each)
            elif explaining.NAMES:
                explaining.show_not_rewritten(each.__code__, "its file is not among those that are looked into")
        return functions

    def _is_users(self, code: CodeType) -> bool:
        return self._wanted(code.co_filename) and author_of(code.co_filename) == USER

    def add(self, function: FunctionType) -> None:
        self._functions[_place(function.__code__)][id(function)] = weakref.ref(function)

    def functions(self) -> list[FunctionType]:
        found = list(map(operator.call, chain.from_iterable(map(dict.values, self._functions.values()))))
        living = list(filter(None, found))
        if len(found) > 2 * len(living):
            self._functions = defaultdict(
                dict, {place: each for place, each in self._functions.items() if _living(each)}
            )
        return living

    def running(self, code: CodeType) -> list[FunctionType]:
        """The functions whose code this is."""
        return [each for each in _living(self._functions.get(_place(code), {})) if each.__code__ is code]

    def generators(self) -> list[Any]:
        """The user's generators and coroutines, as of the last update. Those with hooks may be left out."""
        # A generator keeps its function alive.
        if any(_living(self._functions.get(place, {})) for place in self._unfound):
            self.update(everything=True)
        self._unfound.clear()
        return _living(self._generators)


census_of = functools.cache(Census)


def _living(references: dict[int, Any]) -> list[Any]:
    found = list(map(operator.call, references.values()))
    for key in list(compress(references, map(operator.not_, found))):
        del references[key]
    return list(filter(None, found))
