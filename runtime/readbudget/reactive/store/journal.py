"""A transaction's writes, taken together: what they changed, and how to take them back.

Each kind of node, and a cell's root, has the three methods that are used here: `_net_`, `_touched_` and `_revert_`.
"""

from typing import Any

from readbudget.reactive.store.changes import Assignment
from readbudget.reactive.store.leaves import ABSENT
from readbudget.reactive.store.nodes import Marks
from readbudget.reactive.tracking import Change, Source


def net_changes(changes: list[Change]) -> Marks:
    """The sources that are not as they were before `changes`."""
    if len(changes) == 1:
        marks: Marks = changes[0].node._net_(changes)
        return marks
    by_node: dict[int, list[Change]] = {}
    for change in changes:
        by_node.setdefault(id(change.node), []).append(change)
    marks = []
    for own in by_node.values():
        marks += own[0].node._net_(own)
    return marks


def written_sources(changes: list[Change]) -> list[Source]:
    """The sources that `changes` wrote, each once, whether or not they changed them."""
    return list({source: None for change in changes for source in change.node._touched_(change)})


def revert(changes: list[Change]) -> None:
    """Undo by inverse writes, which are logged and published like any others."""
    disordered: dict[int, Any] = {}
    for change in reversed(changes):
        node = change.node
        node._revert_(change)
        if isinstance(change, Assignment) and change.new is ABSENT:
            disordered[id(node)] = node
    for node in disordered.values():
        node._sort_keys_()
