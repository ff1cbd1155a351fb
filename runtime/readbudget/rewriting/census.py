"""Finding every live function of some files, however it is held: by a class, a closure, a C callback or a queue."""

import gc
import operator
import os
import weakref
from collections.abc import Callable, Iterable
from itertools import chain, compress, repeat, tee
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any

PREFIXES: dict[type, str] = {GeneratorType: "gi_", CoroutineType: "cr_", AsyncGeneratorType: "ag_"}
"""The kinds of started function, and how the names of their attributes begin."""

_KINDS = (FunctionType, *PREFIXES)


def code_of(generator: Any) -> CodeType:
    code: CodeType = getattr(generator, PREFIXES[type(generator)] + "code")
    return code


class Census:
    """The functions and generators of the wanted files. It keeps none of them alive."""

    def __init__(self, wanted: Callable[[str], bool]) -> None:
        self._wanted = wanted
        self._functions: dict[int, weakref.ref[FunctionType]] = {}
        self._generators: dict[int, weakref.ref[Any]] = {}
        self._bookmark: object = None

    def update(self) -> list[FunctionType]:
        """Look for new ones, and return all the functions."""
        # While the bookmark is among the garbage collector's young objects, so is everything made after it.
        last, self._bookmark = self._bookmark, lambda: None
        found = _scan([0, 1])
        if last not in found:
            found = _scan_everything()
        wanted = self._wanted
        for each in found:
            if type(each) is FunctionType:
                if wanted(each.__code__.co_filename):
                    self._functions[id(each)] = weakref.ref(each)
            elif wanted(code_of(each).co_filename):
                self._generators[id(each)] = weakref.ref(each)
        return _living(self._functions)

    def generators(self) -> list[Any]:
        """Generators and coroutines, as of the last update."""
        return _living(self._generators)


def _living(references: dict[int, Any]) -> list[Any]:
    found = list(map(operator.call, references.values()))
    for key in list(compress(references, map(operator.not_, found))):
        del references[key]
    return list(filter(None, found))


def _scan(generations: Iterable[int | None]) -> list[Any]:
    # All in one C call: no user's code runs, and no other thread finds us holding a tuple that it is still building.
    objects, again = tee(chain.from_iterable(map(gc.get_objects, generations)))
    return list(compress(objects, map(issubclass, map(type, again), repeat(_KINDS))))


def _scan_everything() -> list[Any]:
    found = _scan([None])
    if os.walk not in found and type(os.walk) is FunctionType:  # `gc.freeze()` has put the older objects out of sight
        gc.unfreeze()
        found = _scan([None])
        gc.freeze()
    return found
