"""The nodes of a page, and what a user can do with each."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from readbudget.reactive.operators.following import RowEntry
from readbudget.reactive.ui.elements import FIELDS, Element
from readbudget.reactive.ui.renders import Render

TEXT, GROUP = "#text", "#group"
"""The tags of the nodes that are not elements. A group holds what one live part shows, and has no look of its own."""

VALUE_KEY = "#key"
"""A prop that the page gives a select and its options, to tell apart values that print alike."""

Renders = Mapping[int, list[Render]]
"""The renders that were started for one piece of UI, by the id of the live part that each reads."""

NOTHING: Mapping[Any, Any] = {}
"""One for all the nodes that have no props or no renders, which are most."""

_KINDS_OF_INPUT = {"checkbox": "checkbox", "radio": "radio", "number": "number", "range": "number"}
_KINDS_OF_INPUT |= {"button": "button", "submit": "button"}


class PageNode:
    __slots__ = (
        *("children", "id", "parent", "tag", "text"),
        *("element", "identity", "kind", "props", "render", "rows", "watched"),
    )

    rows: dict[RowEntry, PageNode]  # a group's, while it shows a list

    def __init__(self, number: int, tag: str, parent: PageNode | None) -> None:
        self.id = number
        self.tag = tag
        self.parent = parent
        self.children: list[PageNode] = []
        self.text = ""
        self.props: Mapping[str, object] = NOTHING  # with the value of each live part in its place
        self.kind = ""  # a control's: see `kind_of`
        self.identity: Identity | None = None  # a control's
        self.element: Element | None = None
        self.watched: Renders = NOTHING  # an element's: the renders of its props
        self.render: Render | None = None  # a group's

    def ancestors(self) -> Iterator[PageNode]:
        """The node itself, and then each that it is inside."""
        node: PageNode | None = self
        while node is not None:
            yield node
            node = node.parent

    def around(self, tag: str) -> PageNode | None:
        """The nearest of `ancestors` that has this tag."""
        for node in self.ancestors():
            if node.tag == tag:
                return node
        return None

    def walk(self) -> Iterator[PageNode]:
        """The node and all that is inside it, in the order of the page."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            if node.children:
                pending += node.children[::-1]


@dataclass(frozen=True, eq=False)
class Items:
    """What a stored list held at one time."""

    prints: tuple[Hashable, ...]


@dataclass(slots=True, eq=False)
class Identity:
    """A control, wherever on the page it is shown: see `identities.py`."""

    number: int
    node: PageNode
    kind: str
    element: Element
    handlers: tuple[object, ...]  # for a click, a change and a submission
    entered: dict[str, object] = field(default_factory=dict)  # what a user put in it, where its value is not live
    may_be_empty: bool = False  # the pattern has given it the value None, and so can be given that back
    # A row's record does not say which of the items inside it a control is for. These two help to tell.
    looks_inside: bool = False  # its row has read a container besides the record
    lists: tuple[Items, ...] = ()  # those that its row has read
    does: Hashable = None  # only for speed: its key, once `identities.py` has worked it out


def kind_of(tag: str, props: Mapping[str, object]) -> str:
    """What a user can do with a node: it is a "button", "checkbox", "radio", "select", "number", "text" or "form"."""
    if tag == "input":
        return _KINDS_OF_INPUT.get(type_of(props), "text")
    if tag in FIELDS:
        return "select" if tag == "select" else "text"
    if tag == "button" or props.get("on_click") is not None:
        return "button"
    return "form" if props.get("on_submit") is not None else ""


def type_of(props: Mapping[str, object]) -> str:
    return str(props.get("type") or "").lower()


def value_text(value: object) -> str:
    """A control's value as a browser has it."""
    return "" if value is None else str(value)


def unusable(control: PageNode) -> str:
    """It is "hidden" or "disabled", itself or through something around it, or else neither."""
    for node in control.ancestors():
        style = node.props.get("style", "")
        style = f"display:{style.get('display')}" if isinstance(style, dict) else str(style)
        if node.props.get("hidden") or type_of(node.props) == "hidden" or re.search(r"display\s*:\s*none", style):
            return "hidden"
        if node.props.get("disabled") and (node is control or node.tag in ("fieldset", "optgroup")):
            return "disabled"
    return ""


def submitted_by(control: PageNode) -> PageNode | None:
    """The form that a click on `control` submits."""
    if control.kind == "form":
        return control
    submits = (control.tag, type_of(control.props)) in (("button", ""), ("button", "submit"), ("input", "submit"))
    return control.around("form") if submits else None
