"""The page: a tree of what mounted UI now shows, which tells its hosts of each change to it.

Renders only note that they have run. The page catches up between transactions, from what they kept, so it reads no
stored data and adds to no count. It reuses a node wherever the same tag is in the same place, so that few changes
are told. Which control a node then shows is a matter for `identities.py`.
"""

import itertools
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Protocol

from readbudget.interpreter.memory import fewer_collections
from readbudget.reactive.store import ABSENT, SCALARS, fingerprint, peek
from readbudget.reactive.ui.elements import Element, h, is_live
from readbudget.reactive.ui.frames import is_frame, table_of
from readbudget.reactive.ui.identities import Identities
from readbudget.reactive.ui.renders import Render, RowChange, Shown
from readbudget.reactive.ui.tree import GROUP, NOTHING, TEXT, VALUE_KEY, Identity, PageNode, Renders, kind_of

_ALARM = "padding:0 4px;border-radius:4px;color:#fff;background-color:#cf3339"

_Content = tuple[object, Renders]


class Host(Protocol):
    """Something that follows the page: a browser, or the index in which a test step finds its control."""

    def created(self, node: PageNode) -> None:
        """`node` exists, with its text or props. Its children and its place come later."""

    def set(self, node: PageNode) -> None:
        """Its text or props have changed."""

    def spliced(self, parent: PageNode, after: PageNode | None, nodes: Sequence[PageNode]) -> None:
        """`nodes`, which are new or have moved, now follow `after` in `parent`, or come first."""

    def removed(self, node: PageNode) -> None:
        """It has gone, with all that is inside it."""


class Page:
    def __init__(self, mounts: dict[Shown, None]) -> None:
        self.root = PageNode(0, GROUP, None)
        self.nodes = {0: self.root}
        self.hosts: list[Host] = []
        self.identities = Identities()
        self._mounts = mounts
        self._mounted: list[Shown] = []
        self._numbers = itertools.count(1)
        # The nodes whose renders have run, each with the changes to its rows, or None if all of it must be redone.
        self._stale: dict[PageNode, list[RowChange] | None] = {}
        self._chosen_anew: dict[PageNode, None] = {}  # the selects whose options have been given `selected=` again
        self._unfilled: list[tuple[PageNode, list[_Content]]] = []  # in place of recursion, so that depth has no limit

    @fewer_collections()
    def describe_to(self, host: Host) -> None:
        """Tell a host that comes late what is on the page."""
        nodes = list(self.root.walk())
        for node in nodes[1:]:
            host.created(node)
        for node in nodes:
            if node.children:
                host.spliced(node, None, node.children)

    def catch_up(self) -> None:
        if (mounted := list(self._mounts)) != self._mounted:
            self._mounted = mounted
            self._unfilled.append((self.root, list(map(_content, mounted))))
        while self._unfilled or self._stale:
            if self._unfilled:
                self._fill(*self._unfilled.pop())
                continue
            node, changes = self._stale.popitem()
            if node.element is not None:
                self._set_props(node)
            elif changes is None:
                self._show_render(node)
            else:
                self._splice_rows(node, changes)
        for node in self.identities.match():
            self._set_props(node)
        while self._chosen_anew:
            select, _ = self._chosen_anew.popitem()
            if select.identity and select.identity.entered:
                select.identity.entered.clear()
                self._set_props(select)

    def enter(self, control: Identity, prop: str, value: object) -> Callable[[], None]:
        """Keep what a user typed or chose, where no live value decides what the control shows. Returns the undoing."""
        before, after = control.entered, control.entered | {prop: peek(value)}
        if control.kind == "select":
            after[VALUE_KEY] = key_of(value)
        if not is_live(control.element.props.get(prop)):
            control.entered = after
            self._note(control.node, None)

        def undo() -> None:
            after.clear()  # in place, since a later entry may go back to it
            after.update(before)
            self._note(control.node, None)

        return undo

    def _note(self, node: PageNode, change: RowChange | None) -> None:
        if node.id not in self.nodes:
            return
        if change is None:
            self._stale[node] = None
        elif (changes := self._stale.setdefault(node, [])) is not None:
            changes.append(change)

    def _show_render(self, group: PageNode) -> None:
        assert group.render is not None
        contents = list(map(_content, group.render.contents()))
        if raised := group.render.raised:
            contents = [(h("mark", f"⚠ {raised.__name__}", role="alert", style=_ALARM), NOTHING)]
        self._unfilled.append((group, contents))

    def _fill(self, parent: PageNode, contents: list[_Content]) -> None:
        before = parent.children
        nodes = parent.children = []
        for content in contents:
            nodes.append(self._node_for(content, before[len(nodes)] if len(nodes) < len(before) else None, parent))
        if parent.render is not None:
            parent.rows = dict(zip(parent.render.entries, nodes, strict=False))
        start = len(before)  # of those that are new
        for at, old in enumerate(before):
            if at >= len(nodes) or old is not nodes[at]:
                self._remove(old)
                start = min(start, at)
        self._tell_spliced(parent, start, len(nodes))

    def _splice_rows(self, group: PageNode, changes: list[RowChange]) -> None:
        rows, children = group.rows, group.children
        for left, dropped, stretches in changes:
            leaving = [rows[entry] for entry in left]
            # A row that was built again takes over the nodes of the one that it replaces.
            spare = [rows.pop(entry) for entry in reversed(left) if entry in dropped]
            placed = []
            for start, entries in stretches:
                for entry in entries:
                    if entry not in rows:
                        old = spare.pop() if spare else None
                        rows[entry] = self._node_for(_content(Render.row(entry)), old, group)
                        if old is not None and old is not rows[entry]:
                            self._remove(old)
                placed.append((start, [rows[entry] for entry in entries]))
            while self._unfilled:  # a later change may remove these rows
                self._fill(*self._unfilled.pop())
            for node in spare:
                self._remove(node)
            if len(leaving) == sum(len(nodes) for _, nodes in placed) and all(
                children[start : start + len(nodes)] == nodes for start, nodes in placed
            ):
                continue
            _take_out(children, leaving)
            for start, nodes in placed:
                children[start:start] = nodes
                self._tell_spliced(group, start, start + len(nodes))

    def _node_for(self, content: _Content, old: PageNode | None, parent: PageNode) -> PageNode:
        """The node that shows `content`: `old` brought up to date, if it can be."""
        part, renders = content
        if type(part) is Element:
            tag = part.tag or GROUP
        elif type(part) not in SCALARS and is_live(part):
            tag = GROUP
        elif type(part) not in SCALARS and is_frame(part):
            return self._node_for((table_of(part), renders), old, parent)
        else:
            tag = TEXT
        if old is not None and old.tag == tag:
            node, reused = old, True
            self._stale.pop(node, None)
            if node.render is not None:
                node.render.watcher, node.render, node.rows = None, None, {}
        else:
            node, reused = PageNode(next(self._numbers), tag, parent), False
        self.nodes[node.id] = node
        if type(part) is Element:
            if part.tag:
                node.element = part
                if part.live_props or reused:
                    live = filter(renders.__contains__, map(id, part.live_props))
                    node.watched = {key: [renders[key].pop()] for key in live}
                self._set_props(node, tell=reused)
            if part.children or reused:
                self._unfilled.append((node, [(child, renders) for child in part.children]))
        elif tag == GROUP:
            node.render = renders[id(part)].pop()
            node.render.watcher = partial(self._note, node)
            self._show_render(node)
        elif (text := "" if part is None else str(part)) != node.text:
            node.text = text
            for host in self.hosts if reused else ():
                host.set(node)
        for host in () if reused else self.hosts:
            host.created(node)
        return node

    def _set_props(self, node: PageNode, tell: bool = True) -> None:
        assert node.element is not None
        props = node.element.props
        if node.watched:
            props = {name: self._resolved(value, node.watched, node) for name, value in props.items()}
        if node.tag in ("select", "option") and "value" in props:
            props = props | {VALUE_KEY: key_of(given_value(node))}
        node.props, node.kind = props, kind_of(node.tag, props)
        if node.kind or node.identity:
            self.identities.renew(node)
        if identity := node.identity:
            identity.may_be_empty |= props.get("value", ABSENT) is None
            if identity.entered:
                node.props = props | identity.entered
        elif "selected" in props and (select := node.around("select")):
            self._chosen_anew[select] = None
        for host in self.hosts if tell else ():
            host.set(node)

    def _resolved(self, value: object, renders: Renders, node: PageNode) -> object:
        """A prop with the value of each live part in its place."""
        if type(value) in SCALARS:
            return value
        if type(value) is not Element and is_live(value):
            render = renders[id(value)][0]
            render.watcher = lambda _: self._note(node, None)
            values = [self._resolved(*_content(shown), node) for shown in render.contents()]
            return values if render.shows_rows else values[0] if values else None
        if isinstance(value, dict):
            return {key: self._resolved(each, renders, node) for key, each in value.items()}
        if type(value) is list or type(value) is tuple:
            return type(value)(self._resolved(each, renders, node) for each in value)
        return value

    def _remove(self, node: PageNode) -> None:
        for host in self.hosts:
            host.removed(node)
        for each in node.walk():
            del self.nodes[each.id]
            self._stale.pop(each, None)
            self.identities.release(each)

    def _tell_spliced(self, parent: PageNode, start: int, stop: int) -> None:
        for host in self.hosts if start < stop else ():
            host.spliced(parent, parent.children[start - 1] if start else None, parent.children[start:stop])


def given_value(node: PageNode) -> object:
    """Its `value=`. A stored row is itself, and not the copy that is shown."""
    assert node.element is not None
    given = node.element.props["value"]
    return node.watched[id(given)][0].original if id(given) in node.watched else given


def key_of(value: object) -> Hashable:
    """Text needs none, and is also the value of an option that has no `value=`."""
    return None if type(value) is str else fingerprint(value)


def _content(shown: Shown) -> _Content:
    renders: dict[int, list[Render]] = {}
    for render in shown.renders:
        renders.setdefault(id(render.part), []).append(render)
    return shown.ui, renders


def _take_out(children: list[PageNode], leaving: list[PageNode]) -> None:
    if len(leaving) == 1:  # only for speed
        children.remove(leaving[0])
    elif leaving:
        children[:] = itertools.filterfalse(set(leaving).__contains__, children)
