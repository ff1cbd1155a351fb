"""Only for speed: copying in a *tree*, which is dicts, lists and leaves, with no container in it twice.

Most data is a tree. Once that is known, which takes a few calls of C for each level, its parts need no further look.
"""

from collections.abc import Callable, Collection, Iterator
from itertools import compress
from typing import Any

from readbudget.reactive.store.copying import held_in
from readbudget.reactive.store.kinds import builtin_views, view_class
from readbudget.reactive.store.leaves import is_loaded_subclass, is_value
from readbudget.reactive.store.views import View

MANY_ELEMENTS, MANY_KEYS = 8, 32  # with fewer, as in one record, looking takes longer than it saves
_BRANCHES: frozenset[type] = frozenset({dict, list})
_MOST_LEVELS = 6  # data that turns out to be no tree is looked at again from each level above the culprit


def levels_of_tree(
    parts: Collection[Any], kinds: set[type], leaves: frozenset[type], any_stored: Callable[[set[int]], bool]
) -> int:
    """How many levels of containers there are in `parts`, which are of these `kinds`. 0 unless it is a shallow tree.

    `leaves` are known to need no work. `any_stored` is asked of the ids of each level, before that is looked into.
    """
    seen: set[int] = set()
    for level in range(_MOST_LEVELS + 1):
        if not all(map(_is_stored_as_it_is, kinds - leaves - _BRANCHES)):
            break
        if kinds.isdisjoint(_BRANCHES):
            return level
        if not kinds <= _BRANCHES:
            parts = list(compress(parts, map(_BRANCHES.__contains__, map(type, parts))))
        ids = set(map(id, parts))
        if len(ids) < len(parts) or not ids.isdisjoint(seen) or any_stored(ids):
            break
        seen = seen | ids if seen else ids
        parts = held_in(parts)
        kinds = set(map(type, parts))
    return 0


def _is_stored_as_it_is(kind: type) -> bool:
    return is_value(kind) and not view_class(kind) and not is_loaded_subclass(kind, "numpy", "generic")


def fill_tree(top: View, levels: int) -> Iterator[tuple[list[Any], list[View]]]:
    """Replace the containers under a new node by nodes. Gives the originals of each level, and their nodes."""
    meter, nodes = top._meter_, [top]
    dict_view: Any = builtin_views[dict]
    for _ in range(levels):
        holders, originals, nodes = nodes, [], []
        for holder in holders:
            data, place = holder._data_, holder._place_
            if type(data) is list and len(data) >= MANY_ELEMENTS and set(map(type, data)) == {dict}:
                originals += data
                data[:] = dict_view._create_all_(map(dict.copy, data), meter, place.child())
                nodes += data
                continue
            for key, part in data.items() if isinstance(data, dict) else enumerate(data):
                if type(part) in _BRANCHES:
                    data[key] = node = builtin_views[type(part)]._create_(part.copy(), meter, place.child(key))
                    originals.append(part)
                    nodes.append(node)
        yield originals, nodes
