"""After any edits, a host that has followed the page holds what a fresh reading of the UI gives."""

from hypothesis import given
from hypothesis import strategies as st

from readbudget import Readable, bind, cell, computed, h, handler, snapshot
from readbudget.harness.live import LiveRun
from readbudget.harness.options import Options
from readbudget.reactive.ui import gestures
from readbudget.reactive.ui.elements import Element
from readbudget.reactive.ui.tree import GROUP, TEXT
from support import examples


class Follower:
    """The simplest host: it knows only what it has been told."""

    def __init__(self):
        self.looks, self.children = {0: (GROUP, "", {})}, {0: []}

    def created(self, node):
        self.children[node.id] = []
        self.set(node)

    def set(self, node):
        self.looks[node.id] = node.tag, node.text, dict(node.props)

    def spliced(self, parent, after, nodes):
        placed = [node.id for node in nodes]
        rest = [each for each in self.children[parent.id] if each not in placed]
        start = rest.index(after.id) + 1 if after else 0
        self.children[parent.id] = rest[:start] + placed + rest[start:]

    def removed(self, node):
        self.children[node.parent.id].remove(node.id)

    def outline(self, number=0):
        tag, text, props = self.looks[number]
        inside = [part for child in self.children[number] for part in self.outline(child)]
        return [text] if tag == TEXT else inside if tag == GROUP else [(tag, props.get("title"), inside)]


def outline(ui):
    if isinstance(ui, Readable):
        return outline(ui.get())
    if isinstance(ui, list):
        return [part for each in ui for part in outline(each)]
    if isinstance(ui, Element):
        title = ui.props.get("title")
        return [(ui.tag, snapshot(title.get() if isinstance(title, Readable) else title), outline(list(ui.children)))]
    return ["" if ui is None else str(ui)]


def board(rows, mode):
    def row(item):
        if item["kind"] == 0:
            return item["n"]
        if item["kind"] == 1:
            return h("button", "Go", title=bind(item, "n"), on_click=lambda: None)
        return h("li", item["n"], item["tags"], h("button", "Go", on_click=lambda: None))

    mapped = rows.sort_by(lambda item: item["n"] % 3).map(row)
    rebuilt = computed(lambda: [row(item) for item in rows.get()])
    views = [lambda: mapped.get(), lambda: h("p", rebuilt, title=mode), lambda: None, lambda: h("p", rows.map(row))]
    return h("div", computed(lambda: views[mode.get()]()), mapped)


SMALL = st.integers(0, 5)
EDITS = st.tuples(st.sampled_from(["insert", "pop", "n", "kind", "tag", "reverse", "swap", "mode"]), SMALL, SMALL)


def edit(rows, mode, name, a, b):
    items = rows.get()
    if name == "mode":
        mode.set(a % 4)
    elif name == "insert" or not items:
        items.insert(a, {"n": b, "kind": (a + b) % 3, "tags": []})
    elif name == "pop":
        items.pop(a % len(items))
    elif name == "reverse":
        items.reverse()
    elif name == "swap":
        a, b = a % len(items), b % len(items)
        items[a], items[b] = items[b], items[a]
    elif name == "tag":
        items[a % len(items)]["tags"].insert(b, b)
    else:
        items[a % len(items)][name] = b % 3 if name == "kind" else b


@examples(40)
@given(st.lists(st.lists(st.lists(EDITS, min_size=1, max_size=3), min_size=1, max_size=3), max_size=8))
def test_a_host_and_the_index_of_controls_keep_up(interactions):
    made, expected = {}, []

    def pattern():
        rows, mode = cell([]), cell(0)
        made["page"] = board(rows, mode)
        made["edit"] = handler(lambda edits: [edit(rows, mode, *each) for each in edits] and None)
        return made["page"]

    run = LiveRun("model", None, Options(), {})
    run.start(pattern, ())
    page, follower = run.controls.page, Follower()
    page.describe_to(follower)
    page.hosts.append(follower)
    read = handler(lambda: expected.append(outline(made["page"])))
    for events in interactions:  # several commits can pass before the page catches up
        sent = [gestures.Gesture(made["edit"], (edits,)) for edits in events]
        gestures.send(run._engine, [*sent, gestures.Gesture(read)])
        run.poll()
        assert follower.outline() == expected[-1]
        assert set(page.nodes.values()) == set(page.root.walk())
        buttons = [node for node in page.root.walk() if node.tag == "button"]
        for position, button in enumerate(buttons):
            assert run.controls.address(button) == ("Go", position if len(buttons) > 1 else None)
            assert run.controls.find("Go", position) is button
    assert run.report().passed
