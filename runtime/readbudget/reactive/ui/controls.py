"""Finding a control by the words that a user sees. The index follows the page, so a search reads no stored data."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

from readbudget.errors import PatternError
from readbudget.reactive.engine.graph import Graph
from readbudget.reactive.ui.elements import FIELDS
from readbudget.reactive.ui.page import Page
from readbudget.reactive.ui.renders import mounts_of
from readbudget.reactive.ui.screen import one_per_runtime
from readbudget.reactive.ui.tree import TEXT, PageNode
from readbudget.wording import first_few

_LONGEST_NAME = 200
_MOST_LISTED = 12


def words(text: object) -> str:
    """Text as a user would read it out: without its spacing, and cut at a length that no label has."""
    return " ".join(str(text).split())[:_LONGEST_NAME]


def visible_text(node: PageNode) -> str:
    """The text inside `node`, apart from that of the fields in it."""
    text, pending = "", [iter(node.children)]
    while pending and len(text) < 2 * _LONGEST_NAME:
        child = next(pending[-1], None)
        if child is None:
            pending.pop()
        elif child.tag == TEXT:
            text += child.text
        elif child.tag not in FIELDS:
            pending.append(iter(child.children))
    return words(text)


class Controls:
    """The page's controls by name. It is one of the page's hosts."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._by_name: dict[str, dict[PageNode, None]] = {}
        self._names: dict[PageNode, list[str]] = {}
        # For each name that has been chosen from by `nth`: how many such controls each node is, or holds.
        self._inside: dict[str, dict[PageNode, int]] = {}
        self._changed: set[PageNode] = set()  # what may have changed a name: its own, or that of something around it
        # For `h("label", ..., for_="x")` and `h("input", id="x")`, which need not be near each other.
        self._labels_for: dict[str, dict[PageNode, None]] = {}
        self._with_id: dict[str, dict[PageNode, None]] = {}
        self._relabelled: list[str] = []  # the ids whose labels have changed
        self._links: dict[PageNode, str] = {}
        page.hosts.append(self)

    @staticmethod
    @one_per_runtime
    def of(engine: Graph) -> "Controls":
        return Controls(Page(mounts_of(engine)))

    def created(self, node: PageNode) -> None:
        if node.props or node.kind:  # only for speed: any other node matters only to what it is spliced into
            self._changed.add(node)

    def set(self, node: PageNode) -> None:
        self._changed.add(node)

    def spliced(self, parent: PageNode, after: PageNode | None, nodes: Sequence[PageNode]) -> None:
        self._changed.add(parent)

    def removed(self, node: PageNode) -> None:
        assert node.parent is not None
        self._changed.add(node.parent)
        for each in node.walk():
            if each in self._links:
                self._link(each, "")
            if each in self._names:
                self._name(each, [])

    def catch_up(self) -> None:
        self.page.catch_up()
        affected: dict[PageNode, None] = {}
        changed, self._changed = self._changed, {*()}
        for node in changed:
            each: PageNode | None = node if node.id in self.page.nodes else None
            while each is not None and each not in affected:
                affected[each], each = None, each.parent
        for node in list(affected):
            is_label = node.tag == "label"
            if (link := node.props.get("for_" if is_label else "id", "")) != "" or node in self._links:
                self._link(node, str(link))
            for each in node.walk() if is_label else ():
                if each.tag in FIELDS:
                    affected[each] = None
        for link in dict.fromkeys(self._relabelled):
            affected |= self._with_id.get(link, {})
        self._relabelled.clear()
        for node in affected:
            if node.kind or node in self._names:
                self._name(node, self._names_of(node) if node.kind else [])

    def find(self, target: str, nth: int | None) -> PageNode:
        """The one control called `target`, or the `nth` of them."""
        self.catch_up()
        if not self.page.root.children:
            raise PatternError(f"No UI is mounted, so there is no {target!r}. Call `mount(ui)` before this step.")
        matches = self._by_name.get(words(target), {})
        if len(matches) == 1 and not nth:
            return next(iter(matches))
        if nth is not None and nth < len(matches):
            return self._nth(words(target), nth)
        if not matches:
            trouble = f"No control is called {target!r}. Use its whole text, label, placeholder or aria_label."
        elif nth is None:
            trouble = f"{len(matches):,} controls are called {target!r}. Choose one with nth=, which counts from 0."
        else:
            trouble = f"There is no {target!r} with nth={nth}. The last has nth={len(matches) - 1}."
        raise PatternError(f"{trouble} {self.summary()}")

    def called(self, target: str) -> list[PageNode]:
        """Every control called `target`, in the order of the page."""
        self.catch_up()
        return list(filter(self._by_name.get(words(target), {}).__contains__, self.page.root.walk()))

    def address(self, control: PageNode) -> tuple[str, int | None]:
        """The `target` and `nth` by which `find` gives this control."""
        name = min(self._names[control], key=lambda name: len(self._by_name[name]) > 1)
        matches = self._by_name[name]
        if len(matches) == 1:
            return name, None
        # A match comes first if it holds the control, or is in an earlier branch.
        inside, nth = self._matches_inside(name), -1
        for node in control.ancestors():
            earlier = node.parent.children[: node.parent.children.index(node)] if node.parent else []
            nth += (node in matches) + sum(map(inside.get, earlier, itertools.repeat(0)))
        return name, nth

    def _nth(self, name: str, nth: int) -> PageNode:
        """It goes down from the root, and passes over each earlier branch whole."""
        matches, inside, node = self._by_name[name], self._matches_inside(name), self.page.root
        while nth or node not in matches:
            nth -= node in matches
            totals = itertools.accumulate(map(inside.get, node.children, itertools.repeat(0)))
            passed = list(itertools.takewhile(nth.__ge__, totals))
            node, nth = node.children[len(passed)], nth - (passed[-1] if passed else 0)
        return node

    def _matches_inside(self, name: str) -> dict[PageNode, int]:
        if name not in self._inside:
            self._inside[name] = {}
            for control in self._by_name[name]:
                self._count(name, control, 1)
        return self._inside[name]

    def _count(self, name: str, control: PageNode, change: int) -> None:
        inside = self._inside[name]
        for node in control.ancestors():
            inside[node] = inside.get(node, 0) + change
            if not inside[node]:
                del inside[node]
        if not inside:
            del self._inside[name]

    def summary(self) -> str:
        """A sentence that says what is on the page."""
        counts: Counter[str] = Counter()
        for control in filter(self._names.__contains__, self.page.root.walk()):
            kind = control.kind
            counts[f"{f'{kind} box' if kind in ('text', 'number') else kind} {self._names[control][0]!r}"] += 1
        if not counts:
            return f"The page has no controls, and reads {visible_text(self.page.root)!r}."
        listed = [f"{name} ({count:,} of them)" if count > 1 else name for name, count in counts.items()]
        return f"The page has: {', '.join(first_few(listed, _MOST_LISTED))}."

    def _names_of(self, control: PageNode) -> list[str]:
        props = control.props
        texts = [props.get("aria_label")]
        if control.tag in FIELDS:
            for node in (*control.ancestors(), *self._labels_for.get(self._links.get(control, ""), ())):
                if node.tag == "label":
                    texts.append(visible_text(node))
        texts.append(props.get("placeholder"))
        if control.kind == "button":
            texts.append(props.get("value") if control.tag == "input" else visible_text(control))
        names = []
        for text in texts:
            if text and (name := words(text)) and name not in names:
                names.append(name)
        return names or [control.tag]

    def _link(self, node: PageNode, link: str) -> None:
        old, new = list(filter(None, [self._links.pop(node, "")])), list(filter(None, [link]))
        _refile(self._labels_for if node.tag == "label" else self._with_id, node, old, new)
        if node.tag == "label":
            self._relabelled += old + new
        if link:
            self._links[node] = link

    def _name(self, node: PageNode, names: list[str]) -> None:
        before = self._names.pop(node, [])
        _refile(self._by_name, node, before, names)
        for name in self._inside.keys() & set(before).symmetric_difference(names) if self._inside else ():
            self._count(name, node, 1 if name in names else -1)
        if names:
            self._names[node] = names


def _refile(index: dict[str, dict[PageNode, None]], node: PageNode, old: Iterable[str], new: Iterable[str]) -> None:
    for key in old:
        del index[key][node]
        if not index[key]:
            del index[key]
    for key in new:
        index.setdefault(key, {})[node] = None
