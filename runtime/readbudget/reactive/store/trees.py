"""Only for speed: copying in a *tree*, which is dicts, lists and leaves, with no container in it twice.

Most data is a tree. Once that is known, which takes a few calls of C for each level, its parts need no further look.
"""

from collections.abc import Collection, Iterator
from itertools import compress
from typing import Any, NamedTuple

from readbudget.interpreter.memory import referents
from readbudget.reactive.store.kinds import builtin_views, view_class
from readbudget.reactive.store.leaves import is_loaded_subclass, is_value
from readbudget.reactive.store.views import View

MANY_PARTS = 8
_BRANCHES: frozenset[type] = frozenset({dict, list})
_MOST_LEVELS = 6  # data that turns out to be no tree is looked at again from each level above the culprit


class Tree(NamedTuple):
    levels: int  # of containers
    ids: set[int]  # theirs


def tree_of(parts: Collection[Any], kinds: set[type], leaves: frozenset[type]) -> Tree | None:
    """None unless `parts`, which are of these `kinds`, make a shallow tree. `leaves` are known to need no work."""
    ids: set[int] = set()
    for level in range(_MOST_LEVELS + 1):
        if not all(map(_is_stored_as_it_is, kinds - leaves - _BRANCHES)):
            break
        if kinds.isdisjoint(_BRANCHES):
            return Tree(level, ids)
        if not kinds <= _BRANCHES:
            parts = list(compress(parts, map(_BRANCHES.__contains__, map(type, parts))))
        size = len(ids) + len(parts)
        ids.update(map(id, parts))
        if len(ids) < size:
            break
        parts = referents(*parts)  # elements and values, and the keys of a dict unless they are all text
        kinds = set(map(type, parts))
    return None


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
            if type(data) is list and len(data) >= MANY_PARTS and set(map(type, data)) == {dict}:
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
