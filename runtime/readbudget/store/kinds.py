"""Which view stands for which class of container."""

import functools
import sys

from readbudget.store.views import View

# The views store what is written to them, which needs this module; so they are imported on first use.


@functools.cache
def _builtin_views() -> dict[type, type[View]]:
    from readbudget.store.dicts import DictView
    from readbudget.store.lists import ListView, TupleView

    return {view._plain_: view for view in (DictView, ListView, TupleView)}


def view_class(kind: type) -> type[View] | None:
    """The view that acts as a `kind`."""
    return _builtin_views().get(kind)


def is_loaded_subclass(kind: type, module: str, *names: str) -> bool:
    """Without the module there can be no such value, so it is never imported to find out."""
    return module in sys.modules and issubclass(kind, tuple(getattr(sys.modules[module], name) for name in names))
