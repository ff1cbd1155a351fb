"""What a value is and how large, found out without running any of the user's code.

`isinstance`, `len`, `getattr` and hashing can all reach a user's method, even on a class. So a value is known only by
`type(value)`, a class by its `id`, and a size comes from the built-in base class.
"""

import builtins
import math
import weakref
from array import array
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from types import FunctionType, MappingProxyType, MethodDescriptorType, WrapperDescriptorType
from typing import Any, TypeVar

from readbudget.interpreter.authors import LIBRARY, author_of
from readbudget.interpreter.classes import bases_of, namespace_of, written_in_python
from readbudget.interpreter.memory import referents
from readbudget.plain.functions import is_special, member
from readbudget.plain.prices.pricers import Pricer, Rule

Fact = TypeVar("Fact")

PRICED_PACKAGES = frozenset({"numpy", "pandas", "polars"})
FRAME_PACKAGES = PRICED_PACKAGES | {"bottleneck", "numexpr", "pyarrow"}
"""With those that pandas uses if they are installed. To look into them would make a count depend on that."""
BLOCK = 64
"""The characters of text, or the values in a wide row, that cost one access."""

# The families of values.
SCALAR, TEXT, SEQUENCE, SET, DICT = "scalar", "text", "sequence", "set", "dict"
FRAME = "frame"  # a DataFrame, Series, index or array, or what stands for one, such as `df.loc` or a groupby
ITERATOR = "iterator"  # one of Python's own, which can do nothing but give its next item
STORED = "stored"  # readbudget's own objects, which count their own reads and must be left alone
OTHER = "other"
CONTAINERS = frozenset({TEXT, SEQUENCE, SET, DICT})

_EMPTY: dict[object, object] = {}
KEYS, VALUES, ITEMS = type(_EMPTY.keys()), type(_EMPTY.values()), type(_EMPTY.items())
FROZEN_DICTS: tuple[type, ...] = (vars(builtins)["frozendict"],) if "frozendict" in vars(builtins) else ()
DICT_BASES = (dict, *FROZEN_DICTS)
_FAMILIES = {
    id(cls): family
    for family, classes in {
        SCALAR: (int, float, complex, bool, type(None)),
        TEXT: (str, bytes, bytearray, memoryview),
        SEQUENCE: (list, tuple, deque, array, range, VALUES),
        SET: (set, frozenset, KEYS, ITEMS),
        DICT: (dict, MappingProxyType, *FROZEN_DICTS),
    }.items()
    for cls in classes
}
_ITERATOR_PACKAGES = frozenset({"builtins", "itertools", "collections", "_collections"})
# A *wrapper* is a groupby, window or accessor. These are their classes, and the attribute that holds their rows.
_WRAPPERS = {
    **dict.fromkeys(("BaseGroupBy", "BaseWindow"), "obj"),
    "GroupByNthSelector": "groupby_object",
    "StringMethods": "_orig",
    **dict.fromkeys(("GroupBy", "RollingGroupBy", "DynamicGroupBy"), "df"),
    **{f"{each}NameSpace": "_s" for each in ("Array", "Binary", "Cat", "DateTime", "List", "Map", "String", "Struct")},
}
_STAND_INS = _WRAPPERS | {"NDFrameIndexerBase": "obj"}

name_of: Callable[[type], str] = type.__dict__["__name__"].__get__
_module_of = type.__dict__["__module__"].__get__


class Kind:
    """What is known of one class. It does not keep the class alive."""

    def __init__(self, cls: type) -> None:
        self.package = package_of_class(cls)
        self.family = OTHER
        self.base: Any = object  # the built-in container that the class derives from
        self.length: Callable[[object], int] = _nothing
        self.shape: Callable[[object], tuple[int, ...]] | None = None
        bases = bases_of(cls)
        theirs = [each for each in bases if package_of_class(each) in PRICED_PACKAGES]
        self.roles = {name_of(each): each for each in theirs}  # its bases in pandas, NumPy or Polars
        self.is_array = "ndarray" in self.roles
        self.memory_of: Callable[[object], object] | None = None  # an array's `base`
        if self.is_array:
            self.memory_of = vars(self.roles["ndarray"])["base"].__get__
            ARRAYS.add(self.roles["ndarray"])
        self.is_wrapper = not _WRAPPERS.keys().isdisjoint(self.roles)
        self.from_libraries = {name for each in bases if written_in_python(each) for name in _library_specials(each)}
        # Filled in by name, as they are met:
        self.specials: dict[str, Rule | None] = {}  # the rules of its special methods
        self.operators: dict[str, Pricer | None] = {}  # the prices of those that are not flat
        self.builtins: dict[str, Rule] = {}  # the rules of its C methods
        self.facts: dict[object, Any] = {}  # see `per_class`
        self.forget = weakref.ref(cls, partial(KINDS.pop, id(cls)))

        known = [each for each in bases if id(each) in _FAMILIES]
        if "readbudget" in map(package_of_class, bases):
            self.family = STORED
        elif known:
            self.base = known[0]
            self.family = _FAMILIES[id(self.base)]
            if self.family != SCALAR:
                self.length = _LENGTHS.get(id(self.base), self.base.__len__)
            elif cls is not self.base:
                self.family = OTHER
        elif shape := _shape_reader(theirs):
            self.family, self.shape, self.length, self.package = FRAME, shape, _rows, package_of_class(theirs[0])
        elif self.package in _ITERATOR_PACKAGES and type(member(cls, "__next__")) is WrapperDescriptorType:
            self.family = ITERATOR
        if self.family in (SCALAR, OTHER) and type(cls) is type and not written_in_python(cls):
            FREE_OPERANDS.add(cls)
        self.prices_subscripts = self.family == FRAME or "__getitem__" in self.from_libraries  # even by one key


KINDS: dict[int, Kind] = {}
ARRAYS: set[type] = set()  # `numpy.ndarray`, once it has been met
FREE_OPERANDS: set[type] = {int, float}
"""C classes among which every operator is free, such as dates and NumPy's numbers. Their metaclass is `type`."""


def kind_of(value: object) -> Kind:
    return KINDS.get(id(type(value))) or KINDS.setdefault(id(type(value)), Kind(type(value)))


def per_class(find: Callable[..., Fact]) -> Callable[..., Fact]:
    """Turn `find(cls, *names)` into a function of an instance, which works it out once for each class."""

    def recall(value: object, *names: str) -> Fact:
        facts, key = (KINDS.get(id(type(value))) or kind_of(value)).facts, (find, names)
        fact: Fact = facts[key] if key in facts else facts.setdefault(key, find(type(value), *names))
        return fact

    return recall


def length(value: object) -> int:
    """The elements of a container, the characters of a text or the rows of a frame. Anything else has none."""
    if type(value) is list or type(value) is str or type(value) is tuple:
        return len(value)
    return (KINDS.get(id(type(value))) or kind_of(value)).length(value)


def size(value: object) -> int:
    """What it costs to read the top level of a value once."""
    if type(value) is str:
        return len(value) // BLOCK
    if type(value) is list or type(value) is dict:
        return len(value)
    kind = KINDS.get(id(type(value))) or kind_of(value)
    if kind.length is _nothing:
        return 0
    if kind.family == FRAME:
        shape = kind.shape(value) if kind.is_array and kind.shape else shape_of(value)
        return shape[0] if len(shape) == 1 else max(shape[0], math.prod(shape) // BLOCK) if shape else 0
    return kind.length(value) // BLOCK if kind.family == TEXT else kind.length(value)


def shape_of(value: object) -> tuple[int, ...]:
    read = (KINDS.get(id(type(value))) or kind_of(value)).shape
    try:
        return read(value) if read else ()
    except AttributeError:  # a subclass's `__init__` has not yet reached its base's
        return ()


def number(value: Any, otherwise: int) -> int:
    """An index or a count as a plain int, unless only the user's `__index__` could say."""
    if type(value) is int:
        return value
    if value is None:
        return otherwise
    if issubclass(type(value), int):
        return int.__index__(value)
    kind = kind_of(value)
    return int(value) if kind.package == "numpy" and "integer" in kind.roles else otherwise


def span(total: int, start: object = None, stop: object = None, step: object = None) -> range:
    """The positions that a slice picks out of `total`."""
    if start is None and stop is None and step is None:
        return range(total)
    stride = number(step, 1) or 1
    first, last = (0, total) if stride > 0 else (total, -total - 1)
    return range(total)[number(start, first) : number(stop, last) : stride]


def members(cls: type, name: str) -> Iterator[object]:
    """Each definition of `name` in a class and its bases, nearest first."""
    return (namespace[name] for namespace in map(namespace_of, bases_of(cls)) if name in namespace)


def package_of_class(cls: type) -> str:
    try:
        return top_level(_module_of(cls))
    except AttributeError:
        return ""


def package_of(function: Any) -> str:
    """Where a function's code is from. Its `__module__` would name the function that a decorator wraps."""
    if type(function) is FunctionType:
        return top_level(dict.get(function.__globals__, "__name__"))
    return package_of_class(function.__objclass__) if is_c_method(function) else kind_of(function).package


def is_c_method(function: object) -> bool:
    return type(function) is MethodDescriptorType or type(function) is WrapperDescriptorType


def top_level(module: object) -> str:
    return module.partition(".")[0] if type(module) is str else ""


def _shape_reader(theirs: list[type]) -> Callable[[object], tuple[int, ...]] | None:
    """The library's own `shape`, whatever a subclass has put in its place."""
    if not theirs:
        return None
    for each in reversed(theirs):
        if (attribute := _STAND_INS.get(name_of(each))) == "_s":  # the inside of a Polars Series
            return lambda value: (object.__getattribute__(value, "_s").len(),)
        if attribute:
            return lambda value: shape_of(object.__getattribute__(value, attribute))
    shape = member(theirs[0], "shape")
    return getattr(shape, "__get__", None) if member(theirs[0], "__len__") else None


def _library_specials(cls: type) -> Iterator[str]:
    """The special methods that an installed package has written for it, in Python."""
    for name, method in [*namespace_of(cls).items()]:
        is_python = type(method) is FunctionType and type(name) is str and is_special(name)
        if is_python and author_of(method.__code__.co_filename) == LIBRARY:
            yield name


def _rows(value: object) -> int:
    return (shape_of(value) or (0,))[0]


def _nothing(value: object) -> int:
    return 0


def _length_if_any(value: Any) -> int:
    try:
        return len(value)
    except (OverflowError, TypeError, ValueError):  # a vast range, or a memoryview that is released
        return 0


_LENGTHS: dict[int, Callable[[Any], int]] = {
    id(range): _length_if_any,
    id(memoryview): _length_if_any,
    id(MappingProxyType): lambda proxy: length(referents(proxy)[0]),
}
