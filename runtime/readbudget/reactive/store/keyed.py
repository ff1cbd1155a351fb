"""The reads and writes that views of dicts, sets and structs share."""

from collections.abc import Iterable, Iterator
from typing import Any

from readbudget.reactive.store.copying import plain_key
from readbudget.reactive.store.intake import store_written
from readbudget.reactive.store.keyed_nodes import Keyed
from readbudget.reactive.store.leaves import ABSENT, SCALARS
from readbudget.reactive.store.nodes import KEYS
from readbudget.reactive.store.views import View


def lookup_key(key: object) -> Any:
    """`key` as plain data. Views in it pay for being hashed once, however many tables it is then looked up in."""
    if type(key) in SCALARS:
        return key
    hash(key)
    return plain_key(key)


class KeyedView(View, Keyed):
    __slots__ = ()

    def _fill_(self, blank: Any, parts: Any) -> Any:
        blank.update(parts)
        return blank

    def _lookup_(self, key: object) -> Any:
        """One access: the value that running code gets for `key`, or ABSENT."""
        key = lookup_key(key)
        data = self._read_key_(key)
        self._meter_.accesses += 1
        value = data.get(key, ABSENT)
        return self._hand_(value) if self._indirect_ else value

    def _has_(self, key: object) -> bool:
        key = lookup_key(key)
        data = self._read_key_(key)
        self._meter_.accesses += 1
        return key in data

    def _walk_keys_(self, keys: Iterable[object], part: str = "keys") -> Iterator[Any]:
        """Hand over `keys`, or their "values" or "items", each charged to the attempt that asks for it."""
        meter = self._meter_
        stamp = None
        view: Any = self
        only_keys, both = part == "keys", part == "items"
        for key in keys:
            if meter.stamp is not stamp:
                self._read_key_(KEYS)
                stamp = meter.stamp
            if only_keys:
                meter.accesses += 1
                yield key
            else:
                yield (key, view[key]) if both else view[key]
        if meter.stamp is not stamp:
            self._read_key_(KEYS)

    def _value_(self, key: object) -> Any:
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

    def _assign_(self, key: object, value: object) -> Any:
        """Write `value`, which is not yet stored, to a key that is. Returns its stored form."""
        if type(value) not in SCALARS:
            value = store_written(self._meter_, self._place_.child(key), value)
        self._put_(key, value)
        return value

    def _delete_(self, key: object) -> None:
        key = lookup_key(key)
        if key not in self._data_:
            self._read_key_(key)  # the caller has learnt that it is absent
            raise KeyError(key)
        self._put_(key, ABSENT)

    def _clear_(self) -> None:
        self._writing_()
        for key in list(self._read_key_(KEYS)):
            self._put_(key, ABSENT)
