"""Short descriptions of values, for messages. They cost no accesses, and need no transaction."""

from itertools import islice
from typing import Any

from readbudget.reactive.store.keyed_nodes import Keyed
from readbudget.reactive.store.kinds import view_class
from readbudget.reactive.store.leaves import ABSENT, Box, Opaque, is_value
from readbudget.reactive.store.nodes import KEYS, is_node
from readbudget.reactive.store.tables import is_table
from readbudget.reactive.tracking import Source
from readbudget.wording import cut

_MOST_ITEMS = 6
_MOST_CHARACTERS = 160


def preview(value: object) -> str:
    """A short repr: quick at any size, and without addresses."""
    return cut(_preview(value, 3), _MOST_CHARACTERS)


def preview_part(source: Source) -> str:
    """`rows[*]['qty'] = 3`: the part of a container that `source` stands for, and its value now."""
    node = source.node
    if issubclass(type(node), Keyed):
        key = next(key for key, known in node._sources_.items() if known is source)
        if key is not KEYS and type(key) is not tuple:
            value = node._data_.get(key, ABSENT)
            state = "is absent" if value is ABSENT else f"= {preview(value)}"
            return f"{node._place_.label}{node._path_to_(key, preview(key))} {state}"
    return f"{node._place_.label} = {preview(node)}"


def _preview(value: Any, depth: int) -> str:
    kind: Any = type(value)
    if kind is Opaque:
        return f"<opaque {type(value.content).__name__}>"
    if issubclass(kind, Box) or is_table(kind):
        table = value.content if issubclass(kind, Box) else value
        return f"<{type(table).__name__} of shape {table.shape}>"
    if kind is str or kind is bytes:
        return repr(value[:60]) + ("..." if len(value) > 60 else "")
    if kind is int and value.bit_length() > 512:
        return f"<int of {value.bit_length()} bits>"
    if is_value(kind):
        return repr(value)
    if not is_node(value):
        cls = view_class(kind)
        if cls is None:
            name = getattr(value, "__name__", None) if callable(value) else None
            return f"<{kind.__name__} {name}>" if isinstance(name, str) else f"<{kind.__name__}>"
        value = cls._around_(value)
    plain, data = value._plain_, value._data_
    most = _MOST_ITEMS if depth else 0
    is_set = issubclass(plain, set | frozenset)
    names = getattr(plain, "_fields", None) if issubclass(plain, tuple) else None
    if issubclass(plain, dict):
        shown = [f"{_preview(k, depth - 1)}: {_preview(v, depth - 1)}" for k, v in islice(data.items(), most)]
    elif names or (isinstance(data, dict) and not is_set):
        fields = zip(names, data, strict=True) if names else data.items()
        data = [(name, field) for name, field in fields if not str(name).startswith("__")]
        shown = [f"{name}={_preview(field, depth - 1)}" for name, field in data[:most]]
    else:
        shown = [_preview(item, depth - 1) for item in islice(value._in_order_() if is_set else data, most)]
    if len(data) > most:
        shown.append(f"... {len(data) - most} more" if most else "...")
    inside = ", ".join(shown)
    if plain is list:
        return f"[{inside}]"
    if plain is tuple:
        return f"({inside},)" if len(data) == 1 else f"({inside})"
    if plain is dict or (plain is set and data):
        return f"{{{inside}}}"
    return f"{plain.__name__}({inside})"
