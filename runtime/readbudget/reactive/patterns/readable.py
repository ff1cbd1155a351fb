"""What cells and computeds share, and the operators that make one computed from another."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, NoReturn, Self, TypeVar, overload

from readbudget.measurement.sites import calling_site
from readbudget.reactive.engine.graph import Reaction, adopt
from readbudget.reactive.engine.refresh import demand
from readbudget.reactive.engine.state import running_engine
from readbudget.reactive.operators import group_totals, indexes, projections, rankings, totals
from readbudget.reactive.operators.coordinator import Coordinator
from readbudget.reactive.patterns.naming import assigned_name, check_function, checked_name
from readbudget.reactive.store import Handle, list_in, read_rows, store_key
from readbudget.reactive.tracking import Place

T_co = TypeVar("T_co", covariant=True)
R = TypeVar("R")
U = TypeVar("U")
K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Readable(Handle, Generic[T_co]):
    """What a `Cell` and a `Computed` have in common.

    The methods after `get` are operators, for one that holds a list. Each gives a computed that equals the Python shown
    for it, where `rows` is the list, and updates it by looking only at the rows that changed. Operators can be chained.
    `name` is what reports call the result.
    """

    __slots__ = ("name",)

    name: str

    def get(self) -> T_co:
        """The value, for one access. Whatever is reading it is rerun when it changes."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__.lower()} {self.name}>"

    def _not_a_value(self, *_: object) -> NoReturn:
        raise TypeError(f"{self!r} is not a value itself. Read it with `.get()`.")

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _not_a_value
    __len__ = __iter__ = __contains__ = __getitem__ = __setitem__ = __format__ = _not_a_value
    __hash__ = object.__hash__

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} belongs to its runtime and cannot be copied. Copy `snapshot(value.get())`.")

    def map(self: Readable[Sequence[R]], f: Callable[[R], U], *, name: str | None = None) -> Computed[list[U]]:
        """`[f(r) for r in rows]`."""
        return Computed(self._operator(projections.Map, "map", f, name))

    def filter(self: Readable[Sequence[R]], p: Callable[[R], object], *, name: str | None = None) -> Computed[list[R]]:
        """`[r for r in rows if p(r)]`."""
        return Computed(self._operator(projections.Filter, "filter", p, name))

    def flat_map(
        self: Readable[Sequence[R]], f: Callable[[R], Iterable[U]], *, name: str | None = None
    ) -> Computed[list[U]]:
        """`[x for r in rows for x in f(r)]`."""
        return Computed(self._operator(projections.FlatMap, "flat_map", f, name))

    def sort_by(
        self: Readable[Sequence[R]], key: Callable[[R], Any], reverse: bool = False, *, name: str | None = None
    ) -> Computed[list[R]]:
        """`sorted(rows, key=key, reverse=reverse)`."""
        return Computed(self._operator(rankings.SortByDescending if reverse else rankings.SortBy, "sort_by", key, name))

    def group_by(self: Readable[Sequence[R]], key: Callable[[R], K], *, name: str | None = None) -> Groups[K, R]:
        """A dict of lists, each in the order of the source."""
        return Groups(self._operator(indexes.GroupBy, "group_by", key, name))

    def key_by(self: Readable[Sequence[R]], key: Callable[[R], K], *, name: str | None = None) -> Keys[K, R]:
        """`{key(r): r for r in rows}`."""
        return Keys(self._operator(indexes.Index, "key_by", key, name))

    def count(
        self: Readable[Sequence[R]], p: Callable[[R], object] | None = None, *, name: str | None = None
    ) -> Computed[int]:
        """`sum(1 for r in rows if p(r))`, or the length."""
        if p is not None:
            return Computed(self._operator(totals.RowCount, "count", p, name))
        name = self._operator_name("count", name)
        return builtin_computed(lambda: len(read_rows(list_in(self.get(), name))), name)

    @overload
    def sum(self: Readable[Sequence[R]], f: None = None, *, name: str | None = None) -> Computed[R]: ...
    @overload
    def sum(self: Readable[Sequence[R]], f: Callable[[R], U], *, name: str | None = None) -> Computed[U]: ...
    def sum(self, f: object = None, *, name: str | None = None) -> Computed[Any]:
        """`sum(f(r) for r in rows)`, or `math.fsum` of them if any is a float."""
        return Computed(self._operator(totals.Sum, "sum", f, name, optional=True))

    def min(
        self: Readable[Sequence[R]], key: Callable[[R], Any] | None = None, *, name: str | None = None
    ) -> Computed[R | None]:
        """`min(rows, key=key, default=None)`."""
        return Computed(self._operator(rankings.Min, "min", key, name, optional=True))

    def max(
        self: Readable[Sequence[R]], key: Callable[[R], Any] | None = None, *, name: str | None = None
    ) -> Computed[R | None]:
        """`max(rows, key=key, default=None)`."""
        return Computed(self._operator(rankings.Max, "max", key, name, optional=True))

    def _operator_name(self, method: str, name: str | None) -> str:
        return checked_name(name) or assigned_name(f"{self.name}.{method}")

    def _operator(
        self, kind: type[Coordinator], method: str, callback: Any, name: str | None, *, optional: bool = False
    ) -> Reaction:
        engine = running_engine(f"`.{method}()`")
        label, site = self._operator_name(method, name), calling_site()
        if callback is None and optional:
            row_action = engine.actions.at(label, "row", site)
        else:
            check_function(callback, f"`.{method}()`")
            row_action = engine.actions.of(callback, "row", name, site)
        action = engine.actions.at(label, "coordinator", site)
        return start(kind(engine, action, Place(label, writable=False), self.get, callback, row_action))


def start(node: Reaction) -> Reaction:
    """Give a new computed to the attempt that is creating it."""
    adopt(node)
    node.engine.demanded.setdefault(node.action, False)
    return node


def builtin_computed(fn: Callable[[], U], name: str) -> Computed[U]:
    engine = running_engine(f"`{name}`")
    action = engine.actions.at(name, "coordinator", calling_site())
    return Computed(start(Reaction(engine, fn, action, Place(name, writable=False))))


class Computed(Readable[T_co]):
    """A value derived from others. It is worked out only when needed, is remembered, and cannot be set."""

    __slots__ = ("_node",)

    def __init__(self, node: Reaction, name: str = "") -> None:
        self._node = node
        self.name = name or node.document.label

    def get(self) -> T_co:
        node = self._node
        engine = node.engine
        if node.stamp is not engine.stamp:
            engine.reads.append(node)
            node.stamp = engine.stamp
        engine.accesses += 1
        if node.state or engine.unpublished or node.gates:
            demand(node)
        return node.result() if node.indirect else node.value  # type: ignore[no-any-return]

    def allow_undemanded(self) -> Self:
        """Allow a test never to read this computed, without a "Never demanded" note. It returns the computed."""
        self._node.engine.demanded[self._node.action] = True
        return self

    def set(self, value: object) -> NoReturn:
        raise TypeError(f"{self!r} is read-only. Set the cell that it derives from.")


class _Index(Computed[T_co]):
    __slots__ = ()

    def _lookup(self, key: object, name: str | None) -> Computed[Any]:
        index = self._node
        assert isinstance(index, indexes.Index)
        if isinstance(key, Readable):
            return builtin_computed(lambda: self._lookup(key.get(), None).get(), self._operator_name("lookup", name))
        relay = index.lookup(store_key(index.engine, index.document, key))
        return Computed(relay, checked_name(name) or f"{self.name}.lookup")


class Groups(_Index[dict[K, list[V]]]):
    """What `group_by` gives: a computed that holds a dict from each key to the list of its rows."""

    __slots__ = ()

    def lookup(self, key: K | Readable[K], *, name: str | None = None) -> Computed[list[V]]:
        """The rows with this key, or an empty list. Its readers rerun for this key alone."""
        return self._lookup(key, name)

    def count(self, p: Callable[[V], object] | None = None, *, name: str | None = None) -> Totals[K, int]:  # type: ignore[override]
        """For each group, the number of its rows for which `p` is true, or of all."""
        return self._totals(group_totals.GroupCount, "count", p, name)

    def sum(self, f: Callable[[V], Any] | None = None, *, name: str | None = None) -> Totals[K, Any]:  # type: ignore[override]
        """For each group, the sum of `f(row)` over its rows."""
        return self._totals(group_totals.GroupSum, "sum", f, name)

    def min(self, key: Callable[[V], Any] | None = None, *, name: str | None = None) -> Totals[K, V | None]:  # type: ignore[override]
        """For each group, its first row with the least `key`."""
        return self._totals(group_totals.GroupMin, "min", key, name)

    def max(self, key: Callable[[V], Any] | None = None, *, name: str | None = None) -> Totals[K, V | None]:  # type: ignore[override]
        """For each group, its first row with the greatest `key`."""
        return self._totals(group_totals.GroupMax, "max", key, name)

    def _totals(self, kind: type[Coordinator], method: str, callback: object, name: str | None) -> Totals[K, Any]:
        groups: Any = self._node
        totals: Any = self._operator(kind, method, callback, name, optional=True)
        totals.read_source, totals.group_key = groups.read_source, groups.callback
        self.allow_undemanded()  # the totals read the groups' source, and not the groups
        return Totals(totals)


class Totals(_Index[dict[K, V]]):
    """What `count`, `sum`, `min` and `max` of `Groups` give: a computed dict from each key to its total."""

    __slots__ = ()

    def lookup(self, key: K | Readable[K], *, name: str | None = None) -> Computed[V]:
        """This key's total. With no such group it is 0, or None for `min` and `max`. Its readers rerun for it alone."""
        return self._lookup(key, name)


class Keys(_Index[dict[K, V]]):
    """What `key_by` gives: a computed that holds a dict from each key to its row."""

    __slots__ = ()

    def lookup(self, key: K | Readable[K], *, name: str | None = None) -> Computed[V | None]:
        """The last row with this key, or None. Its readers rerun for this key alone."""
        return self._lookup(key, name)
