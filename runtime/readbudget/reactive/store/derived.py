"""The results of operators. They change in place, and reading one first brings its producer up to date.

An operator holds a `DerivedList` or `DerivedDict` and changes it. Running code gets its `view`, which is read-only.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any
from weakref import WeakSet

from readbudget.errors import PatternError
from readbudget.reactive.store.changes import Splice, differs
from readbudget.reactive.store.dicts import DictView
from readbudget.reactive.store.leaves import ABSENT
from readbudget.reactive.store.lists import ListView
from readbudget.reactive.store.nodes import KEYS
from readbudget.reactive.tracking import Meter, Place

Demand = Callable[[], None]
"""Makes the attempt in progress depend on the producer, and brings that up to date."""


class DerivedList:
    def __init__(self, meter: Meter, place: Place, demand: Demand) -> None:
        view = self.view = _DerivedListView._create_([], meter, place)
        view._demand_, view._walks_ = demand, None
        self._splices: list[Splice] = []

    def splice(self, start: int, stop: int, values: list[Any]) -> None:
        view = self.view
        # A loop that edits the rows it is given goes on over the list it began with, as with a comprehension's.
        if view._walks_:
            view._data_, view._walks_ = view._data_.copy(), None
        self._splices.append(Splice(view, start, view._replace_(start, stop, values), values))

    def replace_all(self, values: list[Any]) -> None:
        self.splice(0, len(self.view._data_), values)

    def finish(self) -> bool:
        """Whether the list is any different for the splices since the last call."""
        splices, self._splices = self._splices, []
        return bool(splices) and differs(self.view._data_, splices)


class _DerivedListView(ListView):
    __slots__ = ("_demand_", "_walks_")

    _demand_: Demand
    _walks_: WeakSet[Iterator[Any]] | None  # the loops over it that are under way

    def _read_(self) -> list[Any]:
        self._demand_()
        return self._data_

    def __iter__(self) -> Iterator[Any]:
        return self._walk_(iter(self._read_()))

    def _walk_(self, items: Iterable[Any] | None = None) -> Iterator[Any]:
        walk = super()._walk_(items)
        if self._walks_ is None:
            self._walks_ = WeakSet()
        self._walks_.add(walk)
        return walk


class DerivedDict:
    """`put_in_order` is called before the order of the keys is read, so that other reads need not pay for it."""

    def __init__(self, meter: Meter, place: Place, demand: Demand, put_in_order: Callable[[], object]) -> None:
        self.items: dict[Any, Any] = {}  # in stored form
        view = self.view = _DerivedDictView._create_(self.items, meter, place)
        view._demand_, view._put_in_order_, view._indirect_, view._version_ = demand, put_in_order, True, 0

    def replace_all(self, items: dict[Any, Any]) -> None:
        self.items = self.view._data_ = items

    def stop_loops(self) -> None:
        """It has changed, so a loop over it that is under way cannot go on."""
        self.view._version_ += 1


class _DerivedDictView(DictView):
    __slots__ = ("_demand_", "_put_in_order_", "_version_")

    _demand_: Demand
    _put_in_order_: Callable[[], object]
    _version_: int

    __getitem__, get = DictView._item_, DictView._get_

    def _read_key_(self, key: Hashable) -> dict[Any, Any]:
        self._demand_()
        if key is KEYS:
            self._put_in_order_()
        return self._data_

    def __len__(self) -> int:
        self._demand_()
        return len(self._data_)

    def _walk_keys_(self, keys: Iterable[object], part: str = "keys") -> Iterator[Any]:
        return super()._walk_keys_(self._while_unchanged_(iter(keys), self._version_), part)

    def _while_unchanged_(self, keys: Iterator[Any], version: int) -> Iterator[Any]:
        """Its groups are live, so a loop that moved rows between them would meet those rows again."""
        while True:
            self._demand_()
            if self._version_ != version:
                raise PatternError(
                    f"`{self._place_.label}` changed during a loop over it. Collect the rows first, as in "
                    "`[row for rows in index.get().values() for row in rows]`, and then edit them."
                )
            if (key := next(keys, ABSENT)) is ABSENT:
                return
            yield key
