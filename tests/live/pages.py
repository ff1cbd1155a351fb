"""The todo list that the tests of live pages use, as source, since some of them run it in a notebook."""

TODO = """
from readbudget import bind, cell, computed, h, handler

def todo(n=2):
    items = cell([{"title": f"task {i}", "done": False} for i in range(n)], name="items")
    draft, view = cell("", name="draft"), cell("all", name="view")

    @handler
    def add():
        items.get().append({"title": draft.get(), "done": False})
        draft.set("")

    def row(item):
        tick = h("input", type="checkbox", checked=bind(item, "done"))
        return h("li", h("label", tick, item["title"]), h("button", "Remove", on_click=lambda: items.remove(item)))

    shown = items.filter(lambda item: view.get() == "all" or not item["done"])
    return h(
        "div",
        h("form", h("input", placeholder="Title", value=draft), h("button", "Add"), on_submit=add),
        h("select", h("option", "All", value="all"), h("option", "Open", value="open"), value=view, aria_label="View"),
        h("ul", shown.map(row)),
        h("p", items.count(lambda item: not item["done"]), " left"),
    )
"""

_namespace = {}
exec(TODO, _namespace)
todo = _namespace["todo"]
