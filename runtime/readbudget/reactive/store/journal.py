"""A transaction's writes, taken together: what they changed, and how to take them back."""

from typing import Any

from readbudget.reactive.store.leaves import ABSENT
from readbudget.reactive.store.nodes import Marks
from readbudget.reactive.tracking import Change


def net_changes(changes: list[Change]) -> Marks:
    """The sources that are not as they were before `changes`."""
    if len(changes) == 1:
        marks: Marks = changes[0][0]._net_(changes)
        return marks
    by_node: dict[int, list[Change]] = {}
    for change in changes:
        by_node.setdefault(id(change[0]), []).append(change)
    return [mark for own in by_node.values() for mark in own[0][0]._net_(own)]


def revert(changes: list[Change]) -> None:
    """Undo by inverse writes, which are logged and published like any others."""
    disordered: dict[int, Any] = {}
    for change in reversed(changes):
        node = change[0]
        node._revert_(change)
        if change[3] is ABSENT:
            disordered[id(node)] = node
    for node in disordered.values():
        node._sort_keys_()
