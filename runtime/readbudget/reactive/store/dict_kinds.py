"""Views of defaultdict, Counter and OrderedDict."""

import operator
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType
from typing import Any, Self

from readbudget.errors import PatternError
from readbudget.reactive.store.dicts import DictView
from readbudget.reactive.store.intake import store, store_key
from readbudget.reactive.store.keyed import lookup_key
from readbudget.reactive.store.kinds import builtin_view
from readbudget.reactive.store.leaves import ABSENT
from readbudget.reactive.store.nodes import KEYS, is_node
from readbudget.reactive.store.views import define, shallow
from readbudget.reactive.tracking import Meter, Place


@builtin_view
class DefaultDictView(DictView):
    __slots__ = ("_factory_",)

    _plain_ = defaultdict
    _factory_: Callable[[], Any] | None

    @classmethod
    def _from_(cls, plain: Any, meter: Meter, place: Place) -> Self:
        node = super()._from_(plain, meter, place)
        node._factory_ = plain.default_factory
        return node

    @classmethod
    def _witness_(cls, plain: Any) -> list[Any]:
        return [plain.default_factory, *super()._witness_(plain)]

    def _settings_(self) -> object:
        factory: Any = self._factory_
        # Each run makes its `lambda: 0` anew, but one that has captured nothing is still the same factory.
        is_function = type(factory) is FunctionType
        bare = is_function and not (factory.__closure__ or factory.__defaults__ or factory.__kwdefaults__)
        return factory.__code__ if bare else factory

    def _blank_(self) -> Any:
        return defaultdict(self._factory_)

    @property
    def default_factory(self) -> Callable[[], Any] | None:
        return self._factory_

    @default_factory.setter
    def default_factory(self, factory: object) -> None:
        raise PatternError(
            f"The default_factory of `{self._place_.label}` is fixed once it is stored. "
            "Store a new dict in its place: `dict(v)` or `defaultdict(factory, v)`."
        )

    def _missing_(self, key: object) -> Any:
        meter, place = self._meter_, self._place_
        if self._factory_ is None:
            raise KeyError(key)
        if meter.attempt.may_write and place.writable:
            return self._hand_(self._assign_(store_key(meter, place, key), self._factory_()))
        # A reader cannot insert the key. Its default is read-only, or a write to it would be lost.
        nowhere = Place(place.label, writable=False, parent=place).child(key)
        return self._hand_(store(meter, nowhere, self._factory_()))

    def __missing__(self, key: object) -> Any:
        return self._missing_(lookup_key(key))


@builtin_view
class OrderedDictView(DictView):
    __slots__ = ()

    _plain_ = OrderedDict
    _again_ = "..."

    @classmethod
    def _create_(cls, data: Any, meter: Meter, place: Place) -> Self:
        return super()._create_(OrderedDict(data), meter, place)

    def __eq__(self, other: object) -> Any:
        equal = super().__eq__(other)
        if equal is True and self is not other and isinstance(other, OrderedDict):
            return list(self._data_) == list(other._data_ if is_node(other) else other)  # type: ignore[attr-defined]
        return equal

    def pop(self, key: object, default: object = ABSENT) -> Any:
        return super().pop(key, default)

    def setdefault(self, key: object, default: object = None) -> Any:
        return super().setdefault(key, default)

    def popitem(self, last: bool = True) -> tuple[Any, Any]:
        return self._pop_end_(lambda data: next(reversed(data) if last else iter(data)), "dictionary is empty")

    def move_to_end(self, key: object, last: bool = True) -> None:
        self._writing_()
        key = lookup_key(key)
        data = self._read_key_(key)
        value = data[key]
        if next(reversed(data) if last else iter(data)) is not (key := self._ranked_()[key][1]):
            self._put_(key, ABSENT)
        else:
            self._read_key_(KEYS)  # it stays put only because of the order, which another participant may be changing
        self._put_(key, value, front=not last)


@builtin_view
class CounterView(DictView):
    __slots__ = ()

    _plain_ = Counter

    def _fill_(self, blank: Any, parts: Any) -> Any:
        dict.update(blank, parts)
        return blank

    def _missing_(self, key: object) -> Any:
        return 0

    __missing__ = _missing_

    def __delitem__(self, key: object) -> None:
        self._writing_()
        self._put_(lookup_key(key), ABSENT)

    def total(self) -> Any:
        return sum(self.values())

    def most_common(self, n: int | None = None) -> Any:
        return self._shallow_().most_common(n)

    def elements(self) -> Iterator[Any]:
        return Counter.elements(self)  # type: ignore[arg-type]

    def _combine_(self, counts: Any, combine: Callable[[Any, Any], Any]) -> None:
        """Fold `counts` in. The old counts are a dependency, but are handed to no one."""
        self._writing_()
        if counts is None:
            return
        for key, count in counts.items() if isinstance(counts, Mapping) else ((key, 1) for key in self._each_(counts)):
            key = store_key(self._meter_, self._place_, key)
            self._assign_(key, combine(self._read_key_(key).get(key, 0), count))

    def update(self, counts: object = None, /, **named: object) -> None:
        for given in (counts, named):
            if isinstance(given, Mapping) and not self._data_:  # the original copies these, and so keeps their types
                super().update(given)
            else:
                self._combine_(given, operator.add)

    def subtract(self, counts: object = None, /, **named: object) -> None:
        self._combine_(counts, operator.sub)
        self._combine_(named, operator.sub)

    def _keep_positive_(self) -> Self:
        for key in [key for key in self._read_key_(KEYS) if not self._value_(key) > 0]:
            self._put_(key, ABSENT)
        return self

    def __iadd__(self, other: Any) -> Self:
        self._combine_(dict(other.items()), operator.add)
        return self._keep_positive_()

    def __isub__(self, other: Any) -> Self:
        self._combine_(dict(other.items()), operator.sub)
        return self._keep_positive_()

    def __ior__(self, other: Any) -> Self:
        self._combine_(dict(other.items()), max)
        return self._keep_positive_()

    def __iand__(self, other: Any) -> Self:
        self._writing_()
        for key, count in self.items():
            self._assign_(key, min(count, other[key]))
        return self._keep_positive_()

    if hasattr(Counter, "__ixor__"):  # from Python 3.15

        def __ixor__(self, other: Any) -> Self:
            self._combine_(dict(other.items()), operator.sub)
            for key in list(self._read_key_(KEYS)):
                self._assign_(key, abs(self._value_(key)))
            return self._keep_positive_()

    def __pos__(self) -> Any:
        return +self._shallow_()

    def __neg__(self) -> Any:
        return -self._shallow_()


def _between_counters(name: str) -> Callable[[CounterView, Any], Any]:
    operate = getattr(operator, name)
    with_others = getattr(DictView, name) if name in ("__eq__", "__ne__") else lambda self, other: NotImplemented

    def method(self: CounterView, other: Any) -> Any:
        if not isinstance(other, Counter):
            return with_others(self, other)
        if self is other and name not in ("__add__", "__sub__", "__and__", "__xor__"):
            return operate(0, 0)
        return operate(self._shallow_(), shallow(other))

    return method


define(CounterView, [f"__{n}__" for n in ("add", "sub", "and", "eq", "ne", "lt", "le", "gt", "ge")], _between_counters)
define(CounterView, {"__xor__"} & vars(Counter).keys(), _between_counters)
