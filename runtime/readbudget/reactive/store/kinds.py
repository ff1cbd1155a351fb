"""Which view stands for which class of container."""

import importlib
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from weakref import WeakValueDictionary

from readbudget.reactive.store.shapes import is_named_tuple, is_record
from readbudget.reactive.store.views import View

# Views store what is written to them, which needs this module; so each is imported on first use.
_BUILTINS: dict[type, tuple[str, str]] = {
    dict: ("dicts", "DictView"),
    list: ("lists", "ListView"),
    tuple: ("lists", "TupleView"),
    set: ("sets", "SetView"),
    frozenset: ("sets", "FrozenSetView"),
    deque: ("deques", "DequeView"),
    defaultdict: ("dict_kinds", "DefaultDictView"),
    Counter: ("dict_kinds", "CounterView"),
    OrderedDict: ("dict_kinds", "OrderedDictView"),
}
_fixed: dict[type, type[View]] = {}
# By the id of a user's class. Its view keeps it alive, and the two go when no record is left.
_made: WeakValueDictionary[int, type[View]] = WeakValueDictionary()


def _load(module: str, name: str) -> type[View]:
    view: type[View] = getattr(importlib.import_module(f"readbudget.reactive.store.{module}"), name)
    return view


def view_class(kind: type) -> type[View] | None:
    """The view that acts as a `kind`, which is not itself a view."""
    view = _fixed.get(kind) or _made.get(id(kind))
    if view is not None:
        return view
    if kind in _BUILTINS:
        view = _fixed[kind] = _load(*_BUILTINS[kind])
    elif is_record(kind) or is_named_tuple(kind):
        from readbudget.reactive.store.record_classes import make_view_class

        view = _made.setdefault(id(kind), make_view_class(kind))
    return view


def table_class(kind: type) -> type[View] | None:
    """The view of the list that a DataFrame, Series or array is stored as."""
    if is_loaded_subclass(kind, "pandas", "DataFrame"):
        return _load("tables", "TableView")
    if (
        is_loaded_subclass(kind, "numpy", "ndarray")
        or is_loaded_subclass(kind, "pandas", "Series", "Index")
        or is_loaded_subclass(kind, "pandas.api.extensions", "ExtensionArray")
    ):
        return _load("tables", "ArrayView")
    return None


def is_loaded_subclass(kind: type, module: str, *names: str) -> bool:
    """Without the module there can be no such value, so it is never imported to find out."""
    return issubclass(kind, tuple(getattr(sys.modules.get(module), name, ()) for name in names))
