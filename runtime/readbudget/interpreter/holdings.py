"""What an object holds, at any depth, found without running any of its code."""

import gc
import sys
from collections.abc import Iterator
from itertools import compress
from types import FrameType, FunctionType, ModuleType

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.classes import namespace_of, written_in_python

NO_DATA = (type, ModuleType, FunctionType, FrameType)

held_by = gc.get_referents


def is_librarys(cls: type) -> bool:
    """Whether a library, or Python's own, has written the class in Python."""
    module = sys.modules.get(namespace_of(cls).get("__module__", "")) if written_in_python(cls) else None
    return author_of(getattr(module, "__dict__", {}).get("__file__") or "") != USER


def found_within(value: object, kinds: tuple[type, ...]) -> Iterator[object]:
    """The objects of those classes in `value`. The way to one may lead through only one object of a library's.

    One of those may wrap a generator, as a streamed response does. Two can lead to the whole process.
    """
    seen: set[int] = set()
    level, wrappers = [value], list[object]()
    for _ in "outside", "inside":
        while level:
            # A result can have millions of rows, so the loops are left to C.
            level = list(filter(gc.is_tracked, level))
            if not seen.isdisjoint(ids := set(map(id, level))) or len(ids) < len(level):
                level = list(map(dict(zip(map(id, level), level, strict=True)).__getitem__, ids.difference(seen)))
            seen |= ids
            classes = list(map(type, level))
            distinct = dict(zip(map(id, classes), classes, strict=True)).values()
            found = {id(cls) for cls in distinct if issubclass(cls, kinds)}
            foreign = {id(cls) for cls in distinct if not issubclass(cls, NO_DATA) and is_librarys(cls)}
            data = {id(cls) for cls in distinct if not issubclass(cls, NO_DATA)} - foreign
            yield from _those_of(found, level, classes)
            wrappers += _those_of(foreign, level, classes)
            level = held_by(*(level if len(data) == len(distinct) else _those_of(data, level, classes)))
        level = held_by(*wrappers)


def _those_of(wanted: set[int], objects: list[object], classes: list[type]) -> Iterator[object]:
    return compress(objects, map(wanted.__contains__, map(id, classes)) if wanted else ())
