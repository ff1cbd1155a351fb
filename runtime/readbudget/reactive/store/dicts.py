"""The view of a dict."""

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import Any, ClassVar, Self

from readbudget.reactive.store.copying import plain_key
from readbudget.reactive.store.dict_parts import StoredItems, StoredKeys, StoredValues
from readbudget.reactive.store.foreign import as_array_element, check_not_for_json
from readbudget.reactive.store.intake import store_key
from readbudget.reactive.store.keyed import KeyedView, lookup_key
from readbudget.reactive.store.kinds import builtin_view
from readbudget.reactive.store.leaves import ABSENT
from readbudget.reactive.store.nodes import KEYS, is_node
from readbudget.reactive.store.scans import UNKNOWN
from readbudget.reactive.store.views import shallow
from readbudget.reactive.store.walks import LONG, may_walk_in_bulk, walk_in_bulk


@builtin_view
class DictView(KeyedView):
    __slots__ = ()

    __hash__ = None  # type: ignore[assignment]
    _plain_: ClassVar[Any] = dict
    _again_ = "{...}"
    __array_struct__ = property(as_array_element)
    __contains__, clear, copy = KeyedView._has_, KeyedView._clear_, KeyedView._shallow_

    @classmethod
    def _parts_(cls, plain: Any) -> dict[Any, Any]:
        return dict(plain)

    # `__getitem__` and `get` are `_item_` and `_get_` written out, only for speed.

    def __getitem__(self, key: object) -> Any:
        meter = self._meter_
        source = self._sources_.get(key, UNKNOWN)
        if source.stamp is meter.stamp:
            if source.after is None:
                meter.accesses += 1
            else:
                self._sources_ = source.after
                source.paid += 1
        elif source.after is None:
            meter.reads.append(source)
            source.stamp = meter.stamp
            meter.accesses += 1
        else:
            if type(key) is not str and type(key) is not int:
                key = plain_key(key)  # a view in it has paid for being hashed, above
            if self._place_.stamp is not meter.stamp:
                self._read_key_(key)
            meter.accesses += 1
        try:
            return self._hand_(self._data_[key]) if self._indirect_ else self._data_[key]
        except KeyError:
            pass
        return self._missing_(key)

    def get(self, key: object, default: object = None, /) -> Any:
        meter = self._meter_
        source = self._sources_.get(key, UNKNOWN)
        if source.stamp is meter.stamp:
            if source.after is None:
                meter.accesses += 1
            else:
                self._sources_ = source.after
                source.paid += 1
        elif source.after is None:
            meter.reads.append(source)
            source.stamp = meter.stamp
            meter.accesses += 1
        else:
            if type(key) is not str and type(key) is not int:
                key = plain_key(key)  # a view in it has paid for being hashed, above
            if self._place_.stamp is not meter.stamp:
                self._read_key_(key)
            meter.accesses += 1
        if self._indirect_ and key in self._data_:
            return self._hand_(self._data_[key])
        return self._data_.get(key, default)

    def _item_(self, key: object) -> Any:
        value = self._lookup_(key)
        return self._missing_(plain_key(key)) if value is ABSENT else value

    def _get_(self, key: object, default: object = None, /) -> Any:
        value = self._lookup_(key)
        return default if value is ABSENT else value

    def _missing_(self, key: object) -> Any:
        raise KeyError(key)

    def __len__(self) -> int:
        return len(self._read_key_(KEYS))

    def __iter__(self) -> Iterator[Any]:
        check_not_for_json(self)
        return self._keys_()

    def _keys_(self, part: str = "keys", order: Callable[[Any], Any] = iter) -> Iterator[Any]:
        data = self._read_key_(KEYS)
        if len(data) >= LONG and order is iter and may_walk_in_bulk(self):
            return walk_in_bulk(self, part)
        return self._walk_keys_(order(data), part)

    def __reversed__(self) -> Iterator[Any]:
        return self._keys_(order=reversed)

    def keys(self) -> StoredKeys:
        return StoredKeys(self)

    def values(self) -> StoredValues:
        return StoredValues(self)

    def items(self) -> StoredItems:
        return StoredItems(self)

    @classmethod
    def fromkeys(cls, keys: Iterable[object], value: object = None, /) -> Any:
        return cls._plain_.fromkeys(keys, value)

    def __eq__(self, other: object) -> Any:
        if self is other:
            return True
        if not isinstance(other, dict):
            return NotImplemented
        if len(self) != len(other):
            return False
        for key in self._keys_():
            mine, theirs = self._value_(key), other.get(key, ABSENT)
            if theirs is ABSENT or not (mine is theirs or mine == theirs):
                return False
        return True

    def __or__(self, other: Any) -> Any:
        return self._shallow_() | shallow(other) if isinstance(other, dict) else NotImplemented

    def __ror__(self, other: object) -> Any:
        return other | self._shallow_() if isinstance(other, dict) else NotImplemented

    def __setitem__(self, key: object, value: object) -> None:
        self._writing_()
        self._assign_(store_key(self._meter_, self._place_, key), value)

    def __delitem__(self, key: object) -> None:
        self._writing_()
        self._delete_(key)

    def pop(self, key: object, default: object = ABSENT, /) -> Any:
        self._writing_()
        key = lookup_key(key)
        value = self._lookup_(key)
        if value is not ABSENT:
            self._put_(key, ABSENT)
            return value
        if default is ABSENT:
            raise KeyError(key)
        return default

    def popitem(self) -> tuple[Any, Any]:
        return self._pop_end_(_last_key, "popitem(): dictionary is empty")

    def _pop_end_(self, end: Callable[[Any], object], when_empty: str) -> tuple[Any, Any]:
        self._writing_()
        if data := self._read_key_(KEYS):
            key = end(data)
            return key, self.pop(key)
        self._meter_.accesses += 1
        raise KeyError(when_empty)

    def setdefault(self, key: object, default: object = None, /) -> Any:
        self._writing_()
        key = store_key(self._meter_, self._place_, key)
        value = self._lookup_(key)
        return self._hand_(self._assign_(key, default)) if value is ABSENT else value

    def update(self, other: Any = (), /, **fields: Any) -> None:
        self._writing_()
        if is_node(other) and isinstance(other, dict):
            other = other._take_()  # type: ignore[attr-defined]
        pairs = ((key, other[key]) for key in other.keys()) if hasattr(other, "keys") else other  # noqa: SIM118
        for key, value in other.items() if type(other) is dict else pairs:
            self[key] = value
        for key, value in fields.items():
            self[key] = value

    def __ior__(self, other: Any) -> Self:
        self.update(other)
        return self


def _last_key(data: dict[Any, Any]) -> Any:
    # `reversed` would step over every entry deleted so far, which makes emptying a dict quadratic.
    key, value = data.popitem()
    data[key] = value
    return key


MutableMapping.register(DictView)  # this is also what lets `match` treat it as a mapping
