"""What an object holds, at any depth, found without running any of its code."""

import gc
import sys
from collections.abc import Callable, Iterator
from itertools import compress
from types import CodeType, FrameType, FunctionType, ModuleType

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.classes import bases_of, namespace_of, written_in_python
from readbudget.interpreter.generators import code_of, frame_of
from readbudget.interpreter.rewriting.newcomers import look
from readbudget.interpreter.rewriting.started import GENERATORS, UNKEPT

NO_DATA = (type, ModuleType, FunctionType, FrameType)
_MANY = 1000  # objects

held_by = gc.get_referents


def is_librarys(cls: type) -> bool:
    """Whether a library, or Python's own, has written the class in Python."""
    module = sys.modules.get(namespace_of(cls).get("__module__", "")) if written_in_python(cls) else None
    return author_of(getattr(module, "__dict__", {}).get("__file__") or "") != USER


def _is_wrapper(cls: type) -> bool:
    return is_librarys(cls) and not any("__next__" in namespace_of(base) for base in bases_of(cls))


class Unfinished:
    """The generators and coroutines that are made from now on, and have not ended."""

    def __init__(self) -> None:
        self._edition, self._start = UNKEPT.edition, len(UNKEPT.references)

    def codes(self) -> list[CodeType]:
        """Theirs, and perhaps that of some others."""
        look()
        unkept = UNKEPT.living(self._start if UNKEPT.edition == self._edition else 0)
        return unkept + [code_of(each) for each in GENERATORS.living() if frame_of(each)]


def found_within(value: object, kinds: tuple[type, ...], may_be_any: Callable[[], bool]) -> Iterator[object]:
    """The objects of those classes in `value`. The way to one may lead through only one object of a library's.

    One of those may wrap a generator, as a streamed response does. Two can lead to the whole process.
    An iterator is not held to be one, since it passes on the items of what it holds.
    Before a long search, `may_be_any` is asked once whether it is worth making.
    """
    if not gc.is_tracked(value):
        return
    seen: set[int] = set()
    level, wrappers = [value], list[object]()
    is_worth_it = False
    for _ in "outside", "inside":
        while level:
            if not is_worth_it and len(level) + len(seen) > _MANY and not (is_worth_it := may_be_any()):
                return
            # A result can have millions of rows, so the loops are left to C.
            level = list(filter(gc.is_tracked, level))
            if not seen.isdisjoint(ids := set(map(id, level))) or len(ids) < len(level):
                level = list(map(dict(zip(map(id, level), level, strict=True)).__getitem__, ids.difference(seen)))
            seen |= ids
            classes = list(map(type, level))
            distinct = dict(zip(map(id, classes), classes, strict=True)).values()
            found = {id(cls) for cls in distinct if issubclass(cls, kinds)}
            foreign = {id(cls) for cls in distinct if not issubclass(cls, NO_DATA) and _is_wrapper(cls)}
            data = {id(cls) for cls in distinct if not issubclass(cls, NO_DATA)} - foreign
            yield from _those_of(found, level, classes)
            wrappers += _those_of(foreign, level, classes)
            level = held_by(*(level if len(data) == len(distinct) else _those_of(data, level, classes)))
        level = held_by(*wrappers)


def _those_of(wanted: set[int], objects: list[object], classes: list[type]) -> Iterator[object]:
    return compress(objects, map(wanted.__contains__, map(id, classes)) if wanted else ())
