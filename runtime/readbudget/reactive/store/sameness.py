"""Whether a computed's new result is the same as its last."""

from collections.abc import Callable
from typing import Any

from readbudget.reactive.store.keyed_nodes import Keyed
from readbudget.reactive.store.leaves import same_leaf
from readbudget.reactive.store.nodes import is_node
from readbudget.reactive.tracking import Place


def same_result(old: Any, new: Any, document: Place, same: Callable[[Any, Any], bool] = same_leaf) -> bool:
    """Containers built in `document` are compared by structure, with order and sharing; links, by identity.

    `same` says when two leaves, keys or links need no further look.
    """
    matched: dict[int, Any] = {}
    taken: set[int] = set()
    pairs = [(old, new)]
    while pairs:
        a, b = pairs.pop()
        if same(a, b):
            continue
        if type(a) is not type(b) or not is_node(a):
            return False
        if id(a) in matched or id(b) in taken:
            if matched.get(id(a)) is not b:
                return False
            continue
        matched[id(a)] = b
        taken.add(id(b))
        if a._place_.document is not document or b._place_.document is not document:
            return False
        if len(a._data_) != len(b._data_) or not same(a._settings_(), b._settings_()):
            return False
        if same is same_leaf and a._identity_() is not b._identity_():  # a looser `same` expects new objects
            return False
        if not issubclass(type(a), Keyed):
            pairs += zip(a._data_, b._data_, strict=True)
        elif not a._ordered_:
            if not all(member in b._data_ and same_leaf(member, b._data_[member]) for member in a._data_):
                return False
        elif all(map(same, a._data_, b._data_)):
            pairs += zip(a._data_.values(), b._data_.values(), strict=True)
        else:
            return False
    return True
