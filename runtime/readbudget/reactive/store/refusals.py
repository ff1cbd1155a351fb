"""What cannot be stored, and what to tell whoever tried."""

from collections.abc import ItemsView, Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from typing import TypeAlias

from readbudget.errors import UnstorableError
from readbudget.reactive.store.leaves import Opaque
from readbudget.reactive.store.previews import preview
from readbudget.reactive.store.views import View
from readbudget.reactive.tracking import Place

Trail: TypeAlias = "tuple[Trail, View, object] | None"
"""How a value was reached: the trail of its container, that container's node, and its key there."""

_MOST_PARTS = 16
_OPAQUE = "wrap it in `opaque(obj)` to store it as one value whose insides are not counted"


def path(place: Place, trail: Trail) -> str:
    """`jobs[0]['buffer']`, from the place where the whole value is going."""
    parts = []
    while trail is not None:
        trail, node, key = trail
        parts.append(node._path_to_(key, preview(key)))
    parts.reverse()
    if len(parts) > _MOST_PARTS:
        parts[_MOST_PARTS // 2 : -_MOST_PARTS // 2] = ["..."]
    return place.label + "".join(parts)


def unstorable(value: object, where: str) -> UnstorableError:
    return UnstorableError(
        f"`{where}` is of type {type(value).__name__}, which cannot be stored: reads of it could not be counted. "
        f"{_conversion(value)}, or {_OPAQUE}."
    )


def _conversion(value: object) -> str:
    kind = type(value)
    if issubclass(kind, bytearray | memoryview):
        return "Store `bytes(obj)`"
    if issubclass(kind, Mapping):
        return "Store `dict(obj)`"
    if issubclass(kind, Iterator | Sequence | KeysView | ValuesView | ItemsView):
        return "Store `list(obj)`"
    if issubclass(kind, Set):
        return "Store `set(obj)`"
    return "Make it a dict or a dataclass"


def unstorable_key(key: object, where: str) -> UnstorableError:
    name = "opaque object" if type(key) is Opaque else type(key).__name__
    return UnstorableError(
        f"`{where}` has a key or member of type {name}, which cannot be stored. Use immutable values, or tuples, "
        "frozensets and frozen dataclasses of them that compare by value: the object's id or name, say. "
        f"Or take the whole container and {_OPAQUE}."
    )


def unshareable(what: str, where: str, remedy: str) -> UnstorableError:
    return UnstorableError(f"`{where}` is {what}, but a shared cell holds only data that can be replicated. {remedy}.")
