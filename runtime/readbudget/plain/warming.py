"""A warm-up gets the same arguments as the measured call, so it must not use them up."""

import functools
import io
import itertools
import operator
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import (
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    NoneType,
    SimpleNamespace,
)
from typing import Any, NamedTuple, cast

from readbudget.errors import UsageError
from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.classes import fields_of, namespace_of, slots_of, written_in_python
from readbudget.interpreter.contents import enclosed_by, names_in
from readbudget.interpreter.generators import frame_of
from readbudget.interpreter.holdings import held_by, is_librarys
from readbudget.interpreter.rewriting.twins import original_of
from readbudget.plain.functions import member

_CONTAINERS = (list, deque, set, dict, bytearray)
_ATOMS = (int, float, str, bytes, NoneType, CodeType, FrameType)
_NAMESPACES = (FunctionType, MethodType, ModuleType, SimpleNamespace, type)
_MOST_KEYS = 100  # of a dict whose values each have a place of their own
_QUEUES = (("queue", "Queue"), ("queue", "SimpleQueue"), ("asyncio", "Queue"))
_REMEDY = "Leave out `warmup=True`, and call the function once yourself beforehand, with arguments of its own."


class _Place(NamedTuple):
    holder: int  # the number of another place, or -1
    name: str


class _Emptied(NamedTuple):
    place: int
    left: int
    before: int


class Arguments:
    """Those of a call, and all that it holds or names, as they are before its warm-up."""

    def __init__(self, fn: object, args: Iterable[object], kwargs: Mapping[str, object]) -> None:
        self._fn, self._values = fn, dict(_named(fn, args, kwargs))
        self._places: dict[_Place, int] = {}  # each with its number
        self._sizes = self._sizes_now()
        self._emptied: list[_Emptied] = []

    def refuse_iterators(self) -> None:
        for name, value in self._values.items():
            if _can_run_out(value):
                kind = type(value).__name__
                raise UsageError(f"The warm-up would use up {name} ({kind}), which can be read only once. {_REMEDY}")

    def refuse_emptied(self) -> None:
        """Call this after the warm-up. Half is too few for the same work to be done again."""
        now = self._sizes_now()
        self._emptied = [_Emptied(at, now[at], before) for at, before in self._sizes.items() if 2 * now[at] < before]
        places = list(self._places)
        self._refuse(each for each in self._emptied if places[each.place].name in self._values)

    def refuse_if_it_saved(self, work: int) -> None:
        """Inside an object, what was emptied may be only a buffer. It was the input if it saved the call `work`."""
        self._refuse(each for each in self._emptied if each.before - each.left <= work)

    def _refuse(self, emptied: Iterable[_Emptied]) -> None:
        for number, left, before in emptied:
            places, names = list(self._places), list[str]()
            while number >= 0:
                number, name = places[number]
                names.append(name)
            root, *inner = reversed(names)
            name = f"`{''.join(inner).lstrip('.')}`{root and f' in {root}'}" if inner else root
            raise UsageError(f"The warm-up used up {name}: it left {left:,} of {before:,} items. {_REMEDY}")

    def _sizes_now(self) -> Counter[int]:
        """By place and not by object, since `self.jobs = []` empties no list. The rows of a list share a place."""
        sizes: Counter[int] = Counter()
        seen: dict[int, object] = {}
        roots = [*self._values.items(), ("", self._fn)]
        pending = deque((_Place(-1, name), [value], False) for name, value in roots)
        while pending:
            place, values, in_library = pending.popleft()
            for kind, alike in _by_class(values, seen):
                number = self._places.setdefault(place, len(self._places))
                sizes[number] += sum(map(_sizer(kind), alike))
                if not ((is_foreign := is_librarys(kind)) and in_library):  # two of those can lead anywhere
                    parts = _parts_of(kind, alike).items()
                    pending += ((_Place(number, name), part, in_library or is_foreign) for name, part in parts)
        return sizes


def _by_class(values: list[object], seen: dict[int, object]) -> Iterator[tuple[type, list[Any]]]:
    classes = list(map(type, values))
    for key, kind in dict(zip(map(id, classes), classes, strict=True)).items():
        if not issubclass(kind, _ATOMS):
            alike = list(itertools.compress(values, map(key.__eq__, map(id, classes))))
            if new := {id(each): each for each in alike if id(each) not in seen}:
                seen |= new
                yield kind, list(new.values())


def _parts_of(kind: type, alike: list[Any]) -> dict[str, list[object]]:
    parts: defaultdict[str, list[object]] = defaultdict(list)
    if (kind is dict or kind is defaultdict) and len(alike) == 1 and len(alike[0]) <= _MOST_KEYS:
        for key, value in alike[0].items():
            parts[f"[{key!r}]" if type(key) is str else "[...]"].append(value)
    elif issubclass(kind, _CONTAINERS) or not (written_in_python(kind) or issubclass(kind, _NAMESPACES)):
        parts["" if kind is functools.partial else "[...]"] = held_by(*alike)
    else:
        slots = slots_of(kind)
        for each in alike:
            for name, value in _variables_of(each, slots).items():
                parts[f".{name}"].append(value)
        parts[".__class__"].append(kind)
    return parts


def _variables_of(value: Any, slots: Mapping[str, MemberDescriptorType]) -> Mapping[str, object]:
    if type(value) is MethodType:
        return {"self": value.__self__, "__func__": value.__func__}
    if type(value) is FunctionType:
        is_users = author_of(value.__code__.co_filename) == USER
        names = sorted(names_in(original_of(value.__code__)).intersection(value.__globals__)) if is_users else ()
        defaults = value.__defaults__, value.__kwdefaults__
        return {**{name: value.__globals__[name] for name in names}, **enclosed_by(value), "__defaults__": defaults}
    if issubclass(type(value), type):
        return namespace_of(value) if written_in_python(value) and not is_librarys(value) else {}
    fields = fields_of(value, slots)
    return fields if type(value) is not ModuleType or author_of(fields.get("__file__") or "<frozen ") == USER else {}


def _named(fn: object, args: Iterable[object], kwargs: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    if isinstance(fn, functools.partial):
        yield from _named(fn.func, (*fn.args, *args), {**fn.keywords, **kwargs})
    else:
        yield from ((f"argument {position}", value) for position, value in enumerate(args, 1))
        yield from ((f"the argument `{name}`", value) for name, value in kwargs.items())


def _class(module: str, name: str) -> Any:
    """For `issubclass`. If its module is not imported, nothing can be one."""
    return getattr(sys.modules.get(module), name, ())


def _sizer(kind: type) -> Callable[[Any], int]:
    """By the base class, so that none of the user's code runs."""
    for module, name in _QUEUES:
        if issubclass(kind, queue := _class(module, name)):
            return lambda value: int(queue.qsize(value))
    for name in "DataFrame", "Series":
        if issubclass(kind, _class("pandas", name)):
            return cast(Callable[[Any], int], _class("pandas", name).__len__)
    if kind is io.StringIO or kind is io.BytesIO or kind is io.FileIO:
        return _has_more_to_read
    if kind is GeneratorType:
        return lambda generator: frame_of(generator) is not None
    if not written_in_python(kind) and member(kind, "__length_hint__"):
        return operator.length_hint
    return next((base.__len__ for base in _CONTAINERS if issubclass(kind, base)), lambda value: 0)


def _can_run_out(value: Any) -> bool:
    """Whether it is an iterator, other than one that is endless, or is passed for another use than being read."""
    kind = type(value)
    if issubclass(kind, io.IOBase):
        return _has_more_to_read(value)
    if kind in (itertools.count, itertools.cycle) or not (member(kind, "__next__") or member(kind, "__anext__")):
        return False
    if member(kind, "execute"):  # a database cursor, which describes its rows if it holds any
        return getattr(value, "description", None) is not None
    return not issubclass(kind, _class("unittest.mock", "NonCallableMock"))


def _has_more_to_read(file: io.IOBase) -> bool:
    if file.closed or not file.readable():
        return False
    try:
        position = file.tell()
        end = file.seek(0, io.SEEK_END)
        return file.seek(position) != end
    except OSError:  # a pipe, or a text file in the middle of a loop
        return True
