"""What `.keys()`, `.values()` and `.items()` of a stored dict return."""

import types
from collections import OrderedDict
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Set, ValuesView
from typing import Any

from readbudget.reactive.store.leaves import ABSENT
from readbudget.reactive.store.nodes import PartOfDict
from readbudget.reactive.store.set_reads import SetReads
from readbudget.reactive.store.views import define


class DictPart(PartOfDict):
    __slots__ = ()

    def __init__(self, view: object) -> None:
        self._dict_ = view

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._holding_([]))

    def _holding_(self, parts: list[Any]) -> Any:
        """The same part of a plain dict, which yields `parts`."""
        pairs: Any = {"keys": zip(parts, parts, strict=True), "values": enumerate(parts), "items": parts}[self._name_]
        return getattr((OrderedDict if self._dict_._plain_ is OrderedDict else dict)(pairs), self._name_)()

    def __len__(self) -> int:
        return len(self._dict_)

    def __iter__(self) -> Iterator[Any]:
        return self._dict_._keys_(self._name_)  # type: ignore[no-any-return]

    def __reversed__(self) -> Iterator[Any]:
        return self._dict_._keys_(self._name_, reversed)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"{self.__class__.__name__}({list(self)!r})"

    @property
    def mapping(self) -> Any:
        return types.MappingProxyType(self._dict_)


class StoredKeys(DictPart, SetReads):
    __slots__ = ()

    __hash__ = None  # type: ignore[assignment]
    _name_ = "keys"

    def _members_(self) -> Any:
        return self._dict_

    def _accepts_(self, other: object, *, comparing: bool) -> bool:
        return isinstance(other, Set if comparing else Iterable)

    def _as_plain_(self, members: Iterable[object]) -> Any:
        return dict.fromkeys(members).keys()

    def __contains__(self, key: object) -> bool:
        return key in self._dict_


class StoredValues(DictPart):
    __slots__ = ()

    _name_ = "values"


class StoredItems(DictPart):
    __slots__ = ()

    __hash__ = None  # type: ignore[assignment]
    _name_ = "items"

    def __contains__(self, item: object) -> bool:
        if not isinstance(item, tuple) or len(item) != 2:
            return False
        key, wanted = item
        value = self._dict_._lookup_(key)
        return value is not ABSENT and (value is wanted or bool(value == wanted))


def _on_plain_items(name: str) -> Callable[[StoredItems, Any], Any]:
    def method(self: StoredItems, other: Any) -> Any:
        if type(other) is StoredItems:
            other = other._dict_._take_().items()
        elif issubclass(type(other), SetReads):
            other = other._as_plain_(other)
        return getattr(self._dict_._take_().items(), name)(other)

    return method


define(StoredItems, [f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge")] + ["isdisjoint"], _on_plain_items)
define(StoredItems, [f"__{r}{name}__" for r in ("", "r") for name in ("and", "or", "sub", "xor")], _on_plain_items)

KeysView.register(StoredKeys)
ValuesView.register(StoredValues)
ItemsView.register(StoredItems)
