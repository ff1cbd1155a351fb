"""Views of dataclasses, attrs classes, namespaces and named tuples. `struct_classes` fits them to a user's class."""

import functools
import inspect
import types
from collections.abc import Callable, Hashable, Iterable
from typing import Any, ClassVar, Self

from readbudget.errors import UnstorableError
from readbudget.interpreter.classes import fields_of
from readbudget.reactive.store.dicts import DictView
from readbudget.reactive.store.keyed import KeyedView
from readbudget.reactive.store.keyed_nodes import Keyed
from readbudget.reactive.store.leaves import ABSENT
from readbudget.reactive.store.lists import TupleView
from readbudget.reactive.store.nodes import Node
from readbudget.reactive.store.scans import UNKNOWN
from readbudget.reactive.store.shapes import is_frozen
from readbudget.reactive.tracking import Meter, Place

_OWN_STATE = frozenset({*Node.__slots__, *Keyed.__slots__, "_failure_", "_original_"})
_set_class = vars(object)["__class__"].__set__
_set_sources = vars(Node)["_sources_"].__set__


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


class _Unfinished(KeyedView):
    """A struct's layout without its `__setattr__`, in which one is made: only for speed."""

    __slots__ = ("__weakref__", "_failure_", "_original_")

    _failure_: AttributeError | None  # what a property has just raised, which Python does not tell `__getattr__`
    _original_: Any  # what it was copied from, if its class compares by identity


class StructView(_Unfinished):
    """Each name that an instance has been seen to hold is a property of its view's class."""

    __slots__ = ()

    _slots_: ClassVar[dict[str, Any]]
    _declared_: ClassVar[frozenset[str]]
    _known_: ClassVar[set[str]]
    _scan_delay_ = 50_000  # `__setattr__` makes a scan's move slower than a source, so only long runs gain

    @classmethod
    def _create_(cls, data: object, meter: Meter, place: Place) -> Self:
        node: Any = _Unfinished._create_(data, meter, place)
        node._failure_ = None
        _set_class(node, cls)
        return node  # type: ignore[no-any-return]

    @classmethod
    def _parts_(cls, plain: object) -> dict[str, Any]:
        fields = fields_of(plain, cls._slots_)
        if not cls._known_.issuperset(fields):
            cls._learn_(fields)
        return fields

    @classmethod
    def _learn_(cls, names: Iterable[str]) -> None:
        for name in names:
            if name in cls._known_ or type(name) is not str or is_dunder(name):
                continue
            if hasattr(StructView, name) or name in StructView.__annotations__ or name == "_plain_":
                raise UnstorableError(f"views keep the name `{name}` for themselves. Rename that field.")
            cls._known_.add(name)
            if name in cls._slots_ or not inspect.isdatadescriptor(cls._inherited_(name)):
                setattr(cls, name, _field(name))

    @classmethod
    def _inherited_(cls, name: str) -> Any:
        return next((vars(base)[name] for base in cls._plain_.__mro__ if name in vars(base)), ABSENT)

    def _path_to_(self, key: object, shown: str) -> str:
        return f".{key}"

    def _blank_(self) -> Any:
        kind = self._plain_
        return (types.SimpleNamespace if issubclass(kind, types.SimpleNamespace) else object).__new__(kind)

    def _fill_(self, blank: Any, parts: Any) -> Any:
        slots = self._slots_
        for name, value in parts.items():
            if name in slots:
                slots[name].__set__(blank, value)
            else:
                vars(blank)[name] = value
        return blank

    def _no_attribute_(self, name: str) -> AttributeError:
        return AttributeError(f"{self._plain_.__name__!r} object has no attribute {name!r}", name=name)

    def __getattr__(self, name: str) -> Any:
        """A name that the instance does not hold, or that has no property yet."""
        if self._failure_ is not None:
            failure, self._failure_ = self._failure_, None
            return self._last_resort_(name, failure)
        if is_dunder(name) and name not in self._data_:  # a library asking after a protocol
            raise self._no_attribute_(name)
        inherited = ABSENT if name in self._slots_ else self._inherited_(name)
        if name in self._read_key_(name) or name in self._declared_ or inherited is ABSENT:
            value = self._lookup_(name)
            if value is not ABSENT:
                return value
        if inherited is ABSENT:
            return self._last_resort_(name, self._no_attribute_(name))
        if isinstance(inherited, functools.cached_property):
            value = inherited.func(self)
            may_keep = self._meter_.attempt.may_write and self._place_.writable  # a reader works it out each time
            return self._hand_(self._assign_(name, value)) if may_keep else value
        return inherited.__get__(self, self._plain_) if hasattr(type(inherited), "__get__") else inherited

    def _last_resort_(self, name: str, failure: AttributeError) -> Any:
        fallback = self._inherited_("__getattr__")
        if fallback is ABSENT:
            raise failure
        return fallback(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in _OWN_STATE:
            return object.__setattr__(self, name, value)
        self._mutator_("__setattr__", name)(name, value)

    def __delattr__(self, name: str) -> None:
        self._mutator_("__delattr__", name)(name)

    def _mutator_(self, method: str, name: str) -> Callable[..., None]:
        kind = self._plain_
        if is_frozen(kind) and method in vars(kind):
            return getattr(self._blank_(), method)  # type: ignore[no-any-return]
        if name not in self._known_:
            if not kind.__dictoffset__ and not inspect.isdatadescriptor(self._inherited_(name)):
                raise self._no_attribute_(name)
            self._learn_([name])
        own = getattr(kind, method)
        return functools.partial(own if isinstance(own, types.FunctionType) else getattr(object, method), self)

    def __dir__(self) -> list[str]:
        return list({*dir(self._plain_), *self._attributes_()} if self._plain_.__dictoffset__ else dir(self._plain_))

    def _attributes_(self) -> Any:
        view = AttributesView._create_(self._data_, self._meter_, self._place_)
        view._struct_ = self
        view._indirect_ = True
        return view


def _field(name: str) -> property:
    def read(self: StructView) -> Any:
        # `_lookup_` written out, only for speed. A miss goes on to `__getattr__`.
        try:
            value = self._data_[name]
        except KeyError:
            raise AttributeError(name) from None
        meter = self._meter_
        source = self._sources_.get(name, UNKNOWN)
        if source.stamp is meter.stamp:
            if source.after is not None:
                _set_sources(self, source.after)
                source.taken += 1
        elif source.after is None:
            meter.reads.append(source)
            source.stamp = meter.stamp
        elif self._place_.stamp is not meter.stamp:
            self._read_key_(name)
        meter.accesses += 1
        return self._hand_(value) if self._indirect_ else value

    def write(self: StructView, value: object) -> None:
        self._writing_()
        self._assign_(name, value)

    def delete(self: StructView) -> None:
        self._writing_()
        try:
            self._delete_(name)
        except KeyError:
            raise self._no_attribute_(name) from None

    return property(read, write, delete)


class IdentityView(StructView):
    """A struct whose class compares by identity, as with `eq=False`. It equals the object that it was copied from."""

    __slots__ = ()

    @classmethod
    def _from_(cls, plain: object, meter: Meter, place: Place) -> Self:
        node = super()._from_(plain, meter, place)
        node._original_ = plain
        return node

    def __eq__(self, other: Any) -> Any:
        original = other._original_ if issubclass(type(other), IdentityView) else other
        return original is self._original_ or NotImplemented

    def __hash__(self) -> int:
        return hash(self._original_)

    def _identity_(self) -> object:
        return self._original_


class AttributesView(DictView):
    """`vars(struct)`: the struct's own fields, as a dict."""

    __slots__ = ("_struct_",)

    _struct_: StructView

    __getitem__, get = DictView._item_, DictView._get_

    def _shareable_(self) -> bool:
        return False  # a replica could not tell that it is part of a struct

    def _read_key_(self, key: Hashable) -> Any:
        return self._struct_._read_key_(key)

    def _put_(self, key: Any, value: Any, *, front: bool = False) -> None:
        self._struct_._learn_([key])
        self._struct_._put_(key, value)


class NamedTupleView(TupleView):
    __slots__ = ()

    _plain_: ClassVar[Any]

    @classmethod
    def _parts_(cls, plain: Any) -> list[Any]:
        if cls._plain_.__dictoffset__ and vars(plain):
            raise UnstorableError(
                f"this {cls._plain_.__name__} has attributes besides its fields. Make them fields, or use a dataclass."
            )
        return list(tuple.__iter__(plain))

    def _path_to_(self, key: object, shown: str) -> str:
        return f".{self._plain_._fields[key]}"
