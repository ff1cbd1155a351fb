"""Which view stands for which class of container.

Views store what is written to them, and storing makes views. To keep that from being a circle of imports, this module
names no view: each one enters itself here when the package is imported.
"""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from readbudget.reactive.store.nodes import Node
from readbudget.reactive.store.views import View

V = TypeVar("V", bound=type[View])

builtin_views: dict[type, type[View]] = {}
# By the id of a user's class. Its view keeps it alive, and the two go when no instance is stored any more.
_made: WeakValueDictionary[int, type[View]] = WeakValueDictionary()
view_makers: list[Callable[[type], type[View] | None]] = []
"""Each makes the view of any class of its own family, such as the dataclasses."""


def builtin_view(view: V) -> V:
    """Decorates the view of one of Python's own containers."""
    builtin_views[view._plain_] = view
    return view


def view_class(kind: type) -> type[View] | None:
    """The view that acts as a `kind`, which is not itself a view."""
    view = builtin_views.get(kind) or _made.get(id(kind))
    if view is None:
        for make in view_makers:
            if made := make(kind):
                return _made.setdefault(id(kind), made)
    return view


def parts_of(plain: object) -> Any:
    """A new list or dict of what a plain container holds. None for any other value, and so for a view."""
    kind = type(plain)
    view = None if issubclass(kind, Node) else view_class(kind)
    return view and view._parts_(plain)


def with_parts(plain: object, parts: Any) -> Any:
    """A container like `plain` that holds `parts`, which are as `parts_of` gives them."""
    view = view_class(type(plain))
    assert view is not None
    node = view._around_(plain)
    return node._fill_(node._blank_(), parts)
