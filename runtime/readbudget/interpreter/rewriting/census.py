"""Finding every live function of some files, however it is held: by a class, a closure, a C callback or a queue."""

import functools
import gc
import operator
import os
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, compress, repeat
from types import CodeType, FunctionType
from typing import Any

from readbudget.interpreter.generators import PREFIXES, code_of
from readbudget.interpreter.rewriting import explaining

_KINDS = (FunctionType, *PREFIXES)

code_of_function = operator.attrgetter("__code__")


class Census:
    """The functions and generators of the wanted files. It keeps none of them alive."""

    def __init__(self, wanted: Callable[[str], bool]) -> None:
        self._wanted = wanted
        self._functions: defaultdict[str, dict[int, weakref.ref[FunctionType]]] = defaultdict(dict)  # by file name
        self._generators: dict[int, weakref.ref[Any]] = {}
        self._bookmark: object = None

    def update(self) -> list[FunctionType]:
        """Look for new functions and generators. Return the new functions, and perhaps some that were known."""
        # The bookmark is an object made at the last update. The garbage collector sorts objects by age, so the
        # youngest generations that hold the bookmark also hold everything that was made after it.
        bookmark = _new_bookmark()
        found = _scan([0])
        if self._bookmark not in found:
            found = _scan([0, 1])
        if self._bookmark not in found:
            found = _scan_everything()
            for references in self._functions.values():
                _living(references)
        functions, wanted = [], self._wanted
        for each in found:
            if type(each) is not FunctionType:
                if wanted(code_of(each).co_filename):
                    self._generators[id(each)] = weakref.ref(each)
            elif wanted(filename := each.__code__.co_filename):
                # `weakref.ref` reuses a function's reference. Many new ones would set off a collection.
                self._functions[filename][id(each)] = weakref.ref(each)
                functions.append(each)
            elif explaining.NAMES:
                explaining.show_not_rewritten(each.__code__, "its file is not among those that are looked into")
        self._bookmark = bookmark
        return functions

    def add(self, function: FunctionType) -> None:
        self._functions[function.__code__.co_filename][id(function)] = weakref.ref(function)

    def functions(self) -> list[FunctionType]:
        return list(filter(None, map(operator.call, chain.from_iterable(map(dict.values, self._functions.values())))))

    def running(self, code: CodeType) -> list[FunctionType]:
        """The functions whose code this is."""
        return [each for each in _living(self._functions.get(code.co_filename, {})) if each.__code__ is code]

    def generators(self) -> list[Any]:
        """Generators and coroutines, as of the last update."""
        return _living(self._generators)


census_of = functools.cache(Census)


def _new_bookmark() -> object:
    return lambda: None


def _living(references: dict[int, Any]) -> list[Any]:
    found = list(map(operator.call, references.values()))
    for key in list(compress(references, map(operator.not_, found))):
        del references[key]
    return list(filter(None, found))


def _scan(generations: Iterable[int | None]) -> list[Any]:
    # Three lazy passes in one C call, so that no user's code runs, and no other thread finds us holding a tuple that
    # it is still building.
    objects: list[Any] = []
    fill = map(objects.extend, map(gc.get_objects, generations))
    pick = compress(objects, map(issubclass, map(type, objects), repeat(_KINDS)))
    let_go = map(operator.call, [objects.clear])
    return list(filter(None, chain(fill, pick, let_go)))


def _scan_everything() -> list[Any]:
    found = _scan([None])
    if os.walk not in found and type(os.walk) is FunctionType:  # `gc.freeze()` has put the older objects out of sight
        gc.unfreeze()
        found = _scan([None])
        gc.freeze()
    return found
