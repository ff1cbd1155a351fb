"""Cells: the state of a pattern."""

from collections.abc import Callable, MutableSequence
from functools import partial
from typing import TypeVar

from readbudget.reactive.engine.state import running_engine
from readbudget.reactive.engine.validators import Validator
from readbudget.reactive.patterns.naming import assigned_name, check_function, checked_name
from readbudget.reactive.patterns.readable import Readable
from readbudget.reactive.store import SCALARS, Root, check_writable, hand, list_in, new_root, remove_row, store_written
from readbudget.reactive.tracking import Place

T = TypeVar("T")
R = TypeVar("R")


class Cell(Readable[T]):
    """Stored state, which handlers change."""

    __slots__ = ("_root",)

    def __init__(self, root: Root) -> None:
        self._root = root
        self.name = root.document.label

    def get(self) -> T:
        root = self._root
        meter = root.meter
        if root.stamp is not meter.stamp:
            meter.reads.append(root)
            root.stamp = meter.stamp
        meter.accesses += 1
        return hand(meter, root.document, root.value) if root.indirect else root.value  # type: ignore[no-any-return]

    def set(self, value: T) -> None:
        """Replace the value. Plain data is copied in. Data that is already stored is linked to, and not copied."""
        root = self._root
        check_writable(root.meter, root.document)
        root.put(value if type(value) in SCALARS else store_written(root.meter, root.document, value))

    def remove(self: Readable[MutableSequence[R]], row: R) -> None:
        """Take this very row out of the list, for one access. For a number or text, the first equal one goes."""
        rows = list_in(self.get(), f"{self.name}.remove")
        if not hasattr(rows, "remove"):
            raise TypeError(f"`{self.name}` holds a tuple, which cannot change. Store a list.")
        if not remove_row(rows, row):
            raise ValueError(
                f"That row is not in `{self.name}`. Rows are matched by identity, so pass one that was read from it; "
                f"to remove by equality, use `{self.name}.get().remove(row)`."
            )


def cell(value: T, name: str | None = None, validate: Callable[[T], object] | None = None) -> Cell[T]:
    """Store a copy of `value`, so that every read of it is counted.

    `name` is what reports call it. If `validate(value)` raises or returns `False` after a write, the write is undone.
    """
    engine = running_engine("`cell()`")
    document = Place(checked_name(name) or assigned_name("cell"), writable=True)
    if make_root := engine.cluster.make_root:
        root = make_root(engine, document.label, value, partial(new_root, engine, document))
    else:
        root = new_root(engine, document, value)
    engine.created += 1
    if validate is not None:
        check_function(validate, "`validate=`")
        Validator(engine, root, validate)
    return Cell(root)


def shared(name: str, initial: T) -> Cell[T]:
    """Get this participant's copy of the cell `name`, which all participants share. It can hold only data."""
    engine = running_engine("`shared()`")
    if not isinstance(name, str) or not name:
        raise TypeError('`shared()` takes a name first, as in `shared("votes", [])`.')
    engine.created += 1
    store = partial(engine.cluster.replicas.root, engine, name)
    make_root = engine.cluster.make_root
    return Cell(make_root(engine, name, initial, store) if make_root else store(initial))
