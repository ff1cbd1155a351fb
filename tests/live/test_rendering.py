import itertools

import pytest

from readbudget import PatternError, cell, computed, h, handler, mount, step, text
from support import passing, rows, totals


def renders(report, interval):
    return report[interval].query("kind == 'render'")["accesses"].tolist()


def test_each_live_child_and_prop_is_a_render_of_its_own():
    def test():
        title, colour = cell("a"), cell("red")
        mount(h("div", h("h1", title, "!"), [h("p", title)], style={"color": colour}, onclick=handler(title.set)))
        yield step.action(handler(colour.set), "blue")

    report = passing(test)
    assert rows(report["initialization"].query("kind == 'render'"), "action", "accesses") == [
        ("render title", 1),
        ("render title", 1),
        ("render colour", 1),
    ]
    assert renders(report, "step 1") == [1]


@pytest.mark.parametrize("size", [3, 300])
def test_a_list_renders_only_its_new_rows(size):
    def test():
        items, theme = cell([{"title": n} for n in range(size)]), cell("dark")
        mount(h("ul", items.map(lambda item: h("li", item["title"], theme))))
        yield step.action(handler(lambda: items.get().append({"title": "new"})))
        yield step.action(handler(lambda: items.get().reverse()))
        yield step.action(handler(lambda: items.get().pop(1)))
        yield step.action(handler(theme.set), "light")

    report = passing(test)
    assert renders(report, "initialization") == [1 + size] + [1] * size
    assert [renders(report, f"step {n}") for n in (1, 2, 3, 4)] == [[2, 1], [1], [1], [1] * size]


def test_a_view_in_the_tree_is_live_and_paid_for():
    def test():
        data = cell({"row": {"a": 1, "b": 2}, "tags": ["x"]})
        mount(h("p", data.get()["row"], data.get()["tags"]))
        yield step.action(handler(lambda: data.get()["row"].update(a=5)))

    report = passing(test)
    assert (renders(report, "initialization"), renders(report, "step 1")) == ([2, 1], [2])


def test_a_branch_that_is_no_longer_shown_stops_rendering():
    def test():
        shown, detail = cell(True), cell(0)
        mount(computed(lambda: [h("p", detail)] if shown.get() else "hidden"))
        yield step.action(handler(shown.set), False)
        yield step.action(handler(detail.set), 1)

    assert totals(passing(test))[-1] == 0


def test_text_is_joined_as_it_is_and_counted():
    def test():
        words = cell(["<b>", 2])
        ui = h("p", "a ", None, h("i", words), (n for n in [True]), title=words)
        yield step.assertion(lambda: text(ui) == "a <b>2True")

    assert totals(passing(test)) == [0, 3]


def test_live_parts_inside_a_computed_prop_are_rendered():
    def test():
        numbers = cell([1, 2, 3])
        width = computed(lambda: sum(numbers.get()))
        mount(h("p", style=computed(lambda: {"width": width})))
        return []

    assert totals(passing(test)) == [2 + 1 + 4]


def test_ui_of_any_depth_has_a_text_and_can_be_clicked():
    def test():
        ui = h("button", "Go", on_click=lambda: None)
        for _ in range(5000):
            ui = h("div", [[ui]])
        mount(ui)
        yield step.assertion(lambda: text(ui) == "Go")
        yield step.click("Go")

    passing(test)


def test_children_without_end_are_refused():
    with pytest.raises(PatternError, match="iterator that never ends"):
        h("p", itertools.count())


def test_ui_that_is_never_mounted_is_noted():
    def test():
        title = cell("a")
        mount(h("h1", title))
        h("p", title)
        return []

    note = str(passing(test))
    assert "<p>" in note and "<h1>" not in note


def test_two_unnamed_computeds_on_a_line_each_render_once():
    def test():
        n = cell(0)
        mount(h("p", computed(lambda: n.get() + 1), computed(lambda: n.get() + 2)))
        yield step.action(handler(n.set), 1)

    passing(test, budgets={"steps": {"runs": 1}})
