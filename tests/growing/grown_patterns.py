"""Each pattern test's docstring gives the growth of its last step, or words from the reason that it is unknown."""

import asyncio
from dataclasses import dataclass

from readbudget import cell, computed, edit_with_retry, h, handler, mount, patterntest, shared, step

LINES = [{"id": 1, "qty": 1}, {"id": 2, "qty": 2}]


def scan(rows):
    mount(computed(lambda: sum(row["qty"] for row in rows())))
    return step.action(handler(lambda: rows()[0].update(qty=5)))


@patterntest
def operator():
    """constant"""
    lines = cell(LINES)
    mount(lines.sum(lambda line: line["qty"]))
    yield step.action(handler(lambda: lines.get()[0].update(qty=5)))


@patterntest
def search():
    """linear"""
    lines = cell(LINES)
    yield step.action(handler(lambda: next(line for line in lines.get() if line["id"] == 1).update(qty=5)))


@patterntest
def search_from_the_end():
    """linear"""
    lines = cell(LINES)
    yield step.action(handler(lambda: next(line for line in reversed(lines.get()) if line["id"] == 2).update(qty=5)))


@patterntest
def search_where_every_field_repeats():
    """linear"""
    votes = cell([{"voter": voter, "option": option} for voter in ("ann", "bob") for option in ("tea", "pie")])
    yield step.action(handler(lambda: {"voter": "bob", "option": "tea"} in votes.get()))


@dataclass
class Order:
    at: tuple
    lines: list


@patterntest
def record():
    """linear"""
    state = cell({"owner": "Ada", "order": Order((1, 2), LINES)})
    mount(computed(lambda: complex(*state.get()["order"].at)))
    yield scan(lambda: state.get()["order"].lines)


@patterntest
def stock_and_tags():
    """quadratic"""
    stock, tags = cell({"nut": 1, "bolt": 2}), cell({"new"})
    yield step.action(handler(lambda: [(name, tag) for name in stock.get() for tag in tags.get()]))


@patterntest
def status():
    """linear"""
    tasks = cell([{"id": 1, "status": "open", "qty": 1}, {"id": 2, "status": "done", "qty": 1}])
    yield scan(tasks.filter(lambda task: task["status"] == "open").get)


@patterntest
def only_known_words():
    """linear"""
    sizes = cell(["small", "large"])
    yield step.action(handler(lambda: [{"small": 1, "large": 2}[size] for size in sizes.get()]))


@patterntest
def lazy():
    """linear"""
    lines = cell(LINES)
    total = computed(lambda: sum(line["qty"] for line in lines.get()))
    yield step.assertion(lambda: total.get() == 3)


@patterntest
def only_the_assertion_scans():
    """constant"""
    lines = cell(LINES)
    yield step.action(handler(lambda: lines.get()[0].update(qty=5)))
    yield step.assertion(lambda: [line["qty"] for line in lines.get()] == [5, 2])


@patterntest(participants=["ann", "bob"])
def together(name):
    """linear"""
    lines = shared("lines", LINES)
    mount(computed(lambda: sum(line["qty"] for line in lines.get())))
    yield step.action(handler(lambda: lines.get()[0].update(qty=5)), by="ann")


@patterntest
def waiting():
    """linear"""
    lines = cell(LINES)

    @handler
    async def total():
        await asyncio.sleep(0)
        await edit_with_retry(lambda: sum(line["qty"] for line in lines.get()))

    yield step.action(total)


def clicks(listed):
    items, draft = cell([]), cell("")

    def pick(item):
        if item["title"] != "eggs":
            raise ValueError("This is not the original row.")

    def row(item):
        return h("li", item["title"], h("span", h("button", "Pick", on_click=lambda: pick(item))))

    add = handler(lambda: items.get().append({"title": draft.get()}))
    mount(h("div", h("input", value=draft), h("button", "Add", on_click=add), h("ul", listed(items, row))))
    for title in ("milk", "eggs"):
        yield step.fill("input", title)
        yield step.click("Add")
    yield step.click("Pick", nth=1)


@patterntest
def clicks_on_a_map():
    """constant"""
    yield from clicks(lambda items, row: items.map(row))


@patterntest
def clicks_on_a_loop():
    """constant"""
    yield from clicks(lambda items, row: computed(lambda: [row(item) for item in items.get()]))


@patterntest
def inside_a_row():
    """linear"""
    orders = cell({1: {"open": True, "lines": LINES}})
    yield scan(lambda: orders.get()[1]["lines"])


@patterntest
def a_row_of_fixed_length():
    """linear"""
    points = cell([[1, 2], [3, 4]])
    yield step.action(handler(lambda: [x * y for x, y in points.get()]))


@patterntest
def plain_assert():
    """linear"""
    lines = cell(LINES)
    assert len(lines.get()) == 2
    yield step.action(handler(lambda: None))
    assert lines.get()[-1]["id"] == 2, "the last"
    yield scan(lines.get)


@patterntest
def counter():
    """Nothing could be grown"""
    count = cell({"clicks": 0})
    cell([])
    mount(computed(lambda: len(cell([1], name="inner").get())))
    cell([{"count": count}], name="counters")
    yield step.action(handler(lambda: count.get().update(clicks=1)))


@patterntest
def loaded():
    """took all the new rows away"""
    lines = cell([])
    yield step.action(handler(lambda: lines.set(LINES)))
    yield scan(lines.get)
