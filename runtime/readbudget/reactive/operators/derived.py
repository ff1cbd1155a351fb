"""The views of operators' results. They change in place, and reading one first brings its producer up to date."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any
from weakref import WeakSet

from readbudget.errors import PatternError
from readbudget.reactive.engine.graph import Reaction
from readbudget.reactive.engine.refresh import demand
from readbudget.reactive.store.dicts import DictView
from readbudget.reactive.store.leaves import ABSENT
from readbudget.reactive.store.lists import ListView
from readbudget.reactive.store.nodes import KEYS
from readbudget.reactive.tracking import Place


def bring_up_to_date(producer: Reaction) -> None:
    if producer.state or producer.engine.unpublished:
        demand(producer)
    if producer.error is not None:
        producer.result()


class DerivedList(ListView):
    __slots__ = ("_producer_", "_walks_")

    _producer_: Reaction
    _walks_: WeakSet[Iterator[Any]] | None

    @classmethod
    def _of_(cls, producer: Reaction, place: Place) -> "DerivedList":
        view = cls._create_([], producer.engine, place)
        view._producer_, view._walks_ = producer, None
        return view

    def _read_(self) -> list[Any]:
        self._meter_.note(self._producer_)
        bring_up_to_date(self._producer_)
        return self._data_

    def _walk_(self, items: Iterable[Any]) -> Iterator[Any]:
        walk = super()._walk_(items)
        if self._walks_ is None:
            self._walks_ = WeakSet()
        self._walks_.add(walk)
        return walk

    def _replace_(self, start: int, stop: int, values: list[Any]) -> list[Any]:
        # A loop that edits the rows it is given goes on over the list it began with, as with a comprehension's.
        if self._walks_:
            self._data_, self._walks_ = self._data_.copy(), None
        return super()._replace_(start, stop, values)


class DerivedDict(DictView):
    __slots__ = ("_producer_", "_put_in_order_", "_version_")

    _producer_: Reaction
    _put_in_order_: Callable[[], object]
    _version_: int  # rises with each change

    @classmethod
    def _of_(cls, producer: Reaction, put_in_order: Callable[[], object]) -> "DerivedDict":
        view = cls._create_({}, producer.engine, producer.document)
        view._producer_, view._put_in_order_, view._indirect_ = producer, put_in_order, True
        view._version_ = 0
        return view

    def _read_key_(self, key: Hashable) -> dict[Any, Any]:
        self._meter_.note(self._producer_)
        bring_up_to_date(self._producer_)
        if key is KEYS:
            self._put_in_order_()
        return self._data_

    def __len__(self) -> int:
        return len(self._read_key_(None))  # which needs no order

    def _walk_keys_(self, keys: Iterable[Any]) -> Iterator[Any]:
        return super()._walk_keys_(self._while_unchanged_(iter(keys), self._version_))

    def _while_unchanged_(self, keys: Iterator[Any], version: int) -> Iterator[Any]:
        """Its groups are live, so a loop that moved rows between them would meet those rows again."""
        while True:
            self._read_key_(None)
            if self._version_ != version:
                raise PatternError(
                    f"`{self._place_.label}` changed during a loop over it. Collect the rows first, as in "
                    "`[row for rows in index.get().values() for row in rows]`, and then edit them."
                )
            if (key := next(keys, ABSENT)) is ABSENT:
                return
            yield key

    def __getitem__(self, key: Any) -> Any:
        value = self._lookup_(key)
        return self._missing_(key) if value is ABSENT else value

    def get(self, key: Any, default: Any = None, /) -> Any:
        value = self._lookup_(key)
        return default if value is ABSENT else value
