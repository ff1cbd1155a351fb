"""What every view shares: it passes for the original, and it can be taken apart and rebuilt as plain data."""

from collections.abc import Callable, Iterable
from threading import get_ident
from typing import Any, ClassVar, Self, SupportsIndex, cast

from readbudget.reactive.store.foreign import check_not_for_json, check_not_for_percent
from readbudget.reactive.store.nodes import Node
from readbudget.reactive.tracking import Meter, Place

_NOWHERE = Place("", writable=False)
_showing: set[tuple[int, int]] = set()


class ViewType(type):
    """Code that reports `type(v).__name__` gets the original's name. Messages from C code still give the view's."""

    @property
    def __name__(cls) -> str:  # type: ignore[override]
        plain = getattr(cls, "_plain_", None)
        return plain.__name__ if plain else cls.__qualname__


class View(Node, metaclass=ViewType):
    """A node as running code sees it. It is no subclass of its original, which C code would read uncounted."""

    __slots__ = ()

    _plain_: ClassVar[Any]  # the class of the original
    _whole_: ClassVar[bool] = False  # the original cannot be made first and filled later
    _again_: ClassVar[str] = "..."  # how it shows inside itself

    def __new__(cls, *args: object, **kwargs: object) -> Any:
        """`type(v)(...)` makes what it would for the original. Nodes are made by `_create_`."""
        return cls._plain_(*args, **kwargs)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._plain_

    @classmethod
    def _parts_(cls, plain: object) -> Any:
        """A new list or dict of what `plain` holds."""
        raise NotImplementedError

    @classmethod
    def _from_(cls, plain: object, meter: Meter, place: Place) -> Self:
        """A node for `plain`, whose parts are not yet stored."""
        return cls._create_(cls._parts_(plain), meter, place)

    @classmethod
    def _around_(cls, plain: object) -> Self:
        """A node that belongs to no runtime, for taking `plain` apart."""
        return cls._from_(plain, cast(Meter, None), _NOWHERE)

    @classmethod
    def _witness_(cls, plain: object) -> list[Any]:
        """Values that stay the same for as long as `plain` itself does."""
        parts = cls._parts_(plain)
        return parts if isinstance(parts, list) else [*parts, *parts.values()]

    def _path_to_(self, key: object, shown: str) -> str:
        """How a path goes from this container to one of its parts."""
        return f"[{shown}]"

    def _blank_(self) -> Any:
        """An empty original for `_fill_`."""
        return self._plain_()

    def _fill_(self, blank: object, parts: object) -> Any:
        """The original that holds `parts`: `blank` itself, unless it must be made whole."""
        raise NotImplementedError

    def _take_(self) -> Any:
        """Hand over all of the parts in a new list or dict, for one access each."""
        raise NotImplementedError

    def _shallow_(self) -> Any:
        """A plain copy, one level deep."""
        return self._fill_(self._blank_(), self._take_())

    def _show_(self) -> str:
        return repr(self._shallow_())

    def __repr__(self) -> str:
        if issubclass(self._plain_, (dict, list, tuple)):
            check_not_for_json(self)
        if issubclass(self._plain_, tuple):
            check_not_for_percent(self)
        key = id(self), get_ident()
        if key in _showing:
            return self._again_
        _showing.add(key)
        try:
            return self._show_()
        finally:
            _showing.discard(key)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """Serves `copy`, `deepcopy` and `pickle`. Before protocol 2, the builtins could not reduce themselves."""
        return self._shallow_().__reduce_ex__(max(int(protocol), 2))

    def __reduce__(self) -> Any:
        return self.__reduce_ex__(2)


def shallow(value: Any) -> Any:
    """`value` itself, or a plain copy of one level if it is a view."""
    return value._shallow_() if issubclass(type(value), View) else value


def define(cls: type, names: Iterable[str], make: Callable[[str], Any]) -> None:
    """Give `cls` a family of methods that differ only by name."""
    for name in names:
        method = make(name)
        method.__name__, method.__qualname__ = name, f"{cls.__qualname__}.{name}"
        setattr(cls, name, method)
