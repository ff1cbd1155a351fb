"""The page's changes as messages for page.js, which has a function for each kind."""

from collections.abc import Sequence

from readbudget.reactive.ui.tree import VALUE_KEY, PageNode
from readbudget_ipy.live.attributes import attributes_of, encodable, tag_of

Patch = tuple[object, ...]
"""The name of a function in page.js, and then its arguments."""


class Patches:
    """A host of the page that notes what a browser must do to match it."""

    def __init__(self) -> None:
        self._patches: list[Patch] = []
        self._sent: dict[PageNode, object] = {}  # what each node looks like in the browser
        self._changed: dict[PageNode, None] = {}

    def take(self) -> list[Patch]:
        for node in self._changed:
            if (look := _look(node)) != self._sent[node]:
                self._sent[node] = look
                self._patches.append(("set", node.id, look))
        patches, self._patches, self._changed = self._patches, [], {}
        return patches

    def created(self, node: PageNode) -> None:
        self._sent[node] = look = _look(node)
        self._patches.append(("create", node.id, node.tag if node.element is None else tag_of(node), look))

    def set(self, node: PageNode) -> None:
        self._changed[node] = None

    def spliced(self, parent: PageNode, after: PageNode | None, nodes: Sequence[PageNode]) -> None:
        self._patches.append(("place", parent.id, after and after.id, [node.id for node in nodes]))

    def removed(self, node: PageNode) -> None:
        self._patches.append(("remove", node.id))
        for each in node.walk():
            del self._sent[each]
            self._changed.pop(each, None)


def key_text(node: PageNode) -> str:
    """What tells the value of a select or an option from others that print alike."""
    key = node.props.get(VALUE_KEY)
    return "" if key is None else str(hash(key))


def _look(node: PageNode) -> object:
    if node.element is None:
        return encodable(node.text)
    attributes, kind = attributes_of(node), node.kind
    if node.identity:
        attributes["data-kind"], attributes["data-control"] = kind, str(node.identity.number)
    if VALUE_KEY in node.props:
        attributes["data-key"] = key_text(node)
    if kind in ("button", "checkbox", "radio") or node.props.get("on_click") is not None:
        attributes["data-clicks"] = ""
    if kind == "button" and node.tag not in ("button", "input"):  # so that the keyboard reaches it
        attributes = {"role": "button", "tabindex": "0"} | attributes
    return attributes
