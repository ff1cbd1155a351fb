"""The view of a dict."""

from collections.abc import Iterable, Iterator, MutableMapping
from typing import Any, Self

from readbudget.store.intake import store_key, store_written
from readbudget.store.leaves import ABSENT, SCALARS
from readbudget.store.nodes import KEYS, Keyed, check_writable, is_node
from readbudget.store.snapshot import plain_key
from readbudget.store.views import View, shallow


def lookup_key(key: Any) -> Any:
    """`key` as plain data. Views in it pay for being hashed once, however many tables it is then looked up in."""
    if type(key) in SCALARS:
        return key
    hash(key)
    return plain_key(key)


class KeyedView(View, Keyed):
    """What dicts, sets and records share."""

    __slots__ = ()

    def _lookup_(self, key: Any) -> Any:
        """One access: the value that running code gets for `key`, or ABSENT."""
        key = lookup_key(key)
        data = self._read_key_(key)
        self._meter_.accesses += 1
        value = data.get(key, ABSENT)
        return self._hand_(value) if self._indirect_ else value

    def _has_(self, key: Any) -> bool:
        key = lookup_key(key)
        data = self._read_key_(key)
        self._meter_.accesses += 1
        return key in data

    def _walk_keys_(self, keys: Iterable[Any]) -> Iterator[Any]:
        """Hand over `keys`, each charged to the attempt that asks for it."""
        meter = self._meter_
        stamp = None
        for key in keys:
            if meter.stamp is not stamp:
                self._read_key_(KEYS)
                stamp = meter.stamp
            meter.accesses += 1
            yield key
        if meter.stamp is not stamp:
            self._read_key_(KEYS)

    def _value_(self, key: Any) -> Any:
        """The value of a key that has been paid for."""
        value = self._read_key_(key)[key]
        return self._hand_(value) if self._indirect_ else value

    def _take_(self) -> dict[Any, Any]:
        data = self._read_key_(KEYS)
        meter = self._meter_
        meter.accesses += len(data)
        if meter.attempt.tracks or self._indirect_:
            return {key: self._value_(key) for key in data}
        return dict(data)

    def _assign_(self, key: Any, value: Any) -> Any:
        """Write `value`, which is not yet stored, to a key that is. Returns its stored form."""
        if type(value) not in SCALARS:
            value = store_written(self._meter_, self._place_.child(key), value)
        self._put_(key, value)
        return value

    def _clear_(self) -> None:
        check_writable(self._meter_, self._place_)
        for key in list(self._read_key_(KEYS)):
            self._put_(key, ABSENT)


class DictView(KeyedView):
    __slots__ = ()

    __hash__ = None  # type: ignore[assignment]
    _plain_: Any = dict
    _again_ = "{...}"

    @classmethod
    def _parts_(cls, plain: Any) -> dict[Any, Any]:
        return dict(plain)

    def _fill_(self, blank: Any, parts: Any) -> Any:
        blank.update(parts)
        return blank

    # `__getitem__` and `get` are `_lookup_` written out, only for speed.

    def __getitem__(self, key: Any) -> Any:
        if type(key) is not str and type(key) is not int:
            value = self._lookup_(key)
            return self._missing_(key) if value is ABSENT else value
        meter = self._meter_
        source = self._sources_.get(key)
        if source is None:
            source = self._new_source_(key) if meter.attempt.tracks else self._place_
        if source.stamp is not meter.stamp:
            meter.reads.append(source)
            source.stamp = meter.stamp
        meter.accesses += 1
        try:
            return self._hand_(self._data_[key]) if self._indirect_ else self._data_[key]
        except KeyError:
            pass
        return self._missing_(key)

    def get(self, key: Any, default: Any = None, /) -> Any:
        if type(key) is not str and type(key) is not int:
            value = self._lookup_(key)
            return default if value is ABSENT else value
        meter = self._meter_
        source = self._sources_.get(key)
        if source is None:
            source = self._new_source_(key) if meter.attempt.tracks else self._place_
        if source.stamp is not meter.stamp:
            meter.reads.append(source)
            source.stamp = meter.stamp
        meter.accesses += 1
        if self._indirect_ and key in self._data_:
            return self._hand_(self._data_[key])
        return self._data_.get(key, default)

    def _missing_(self, key: Any) -> Any:
        raise KeyError(plain_key(key))

    def __contains__(self, key: object) -> bool:
        return self._has_(key)

    def __len__(self) -> int:
        return len(self._read_key_(KEYS))

    def __iter__(self) -> Iterator[Any]:
        return self._walk_keys_(iter(self._read_key_(KEYS)))

    def __reversed__(self) -> Iterator[Any]:
        return self._walk_keys_(reversed(self._read_key_(KEYS)))

    def keys(self) -> Any:
        return iter(self)

    def values(self) -> Any:
        return map(self._value_, self)

    def items(self) -> Any:
        return ((key, self._value_(key)) for key in self)

    def copy(self) -> Any:
        return self._shallow_()

    @classmethod
    def fromkeys(cls, keys: Iterable[Any], value: Any = None, /) -> Any:
        return cls._plain_.fromkeys(keys, value)

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        if self is other:
            return True
        if len(self) != len(other):
            return False
        for key in self:
            mine, theirs = self._value_(key), other.get(key, ABSENT)
            if theirs is ABSENT or not (mine is theirs or mine == theirs):
                return False
        return True

    def __or__(self, other: Any) -> Any:
        return self._shallow_() | shallow(other) if isinstance(other, dict) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        return other | self._shallow_() if isinstance(other, dict) else NotImplemented

    def __setitem__(self, key: Any, value: Any) -> None:
        check_writable(self._meter_, self._place_)
        self._assign_(store_key(self._meter_, self._place_, key), value)

    def __delitem__(self, key: Any) -> None:
        check_writable(self._meter_, self._place_)
        key = lookup_key(key)
        if key not in self._data_:
            self._read_key_(key)
            raise KeyError(key)
        self._put_(key, ABSENT)

    def pop(self, key: Any, default: Any = ABSENT, /) -> Any:
        check_writable(self._meter_, self._place_)
        key = lookup_key(key)
        value = self._lookup_(key)
        if value is not ABSENT:
            self._put_(key, ABSENT)
            return value
        if default is ABSENT:
            raise KeyError(key)
        return default

    def popitem(self) -> tuple[Any, Any]:
        return self._pop_end_(reversed, "popitem(): dictionary is empty")

    def _pop_end_(self, direction: Any, when_empty: str) -> tuple[Any, Any]:
        check_writable(self._meter_, self._place_)
        for key in direction(self._read_key_(KEYS)):
            return key, self.pop(key)
        self._meter_.accesses += 1
        raise KeyError(when_empty)

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        check_writable(self._meter_, self._place_)
        key = store_key(self._meter_, self._place_, key)
        value = self._lookup_(key)
        return self._hand_(self._assign_(key, default)) if value is ABSENT else value

    def update(self, other: Any = (), /, **fields: Any) -> None:
        check_writable(self._meter_, self._place_)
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

    def clear(self) -> None:
        self._clear_()


MutableMapping.register(DictView)  # this is also what lets `match` treat it as a mapping
