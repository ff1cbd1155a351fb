"""An event reaches the record that the person saw, or is dropped."""

import asyncio
from functools import partial

import pytest

from live.browser import Browser, replayed
from readbudget import Abort, bind, cell, computed, edit_with_retry, h, handler, snapshot
from readbudget_ipy import show

GO = handler(lambda *_: None)


def through_map(rows, row):
    return rows.map(row)


def through_a_new_map(rows, row):
    return computed(lambda: h("div", len(rows.get()), computed(lambda: rows.get()[:3]).map(row)))


def through_a_comprehension(rows, row):
    return computed(lambda: [row(each) for each in rows.get()[:3]])


def box(**props):
    return h("input", aria_label="Box", **props)


def closure(item):
    return box(value=item["title"], on_change=lambda value: item.update(title=value))


def bound(item):
    return h("p", item["title"], box(value=bind(item, "title"), on_change=lambda value: None))


def nested(item):
    return h("p", computed(lambda: closure(item)))


def shelf(lay_out, row):
    seen = {}

    def pattern():
        rows = cell([{"title": title} for title in "abcd"])
        look = h(
            "button", "Look", on_click=lambda: seen.update(titles=[each["title"] for each in snapshot(rows.get())])
        )
        return h("div", lay_out(rows, row), h("button", "Shift", on_click=lambda: rows.remove(rows.get()[0])), look)

    browser = Browser(show(pattern))
    return browser, lambda: browser.click("Look") and seen["titles"]


@pytest.mark.parametrize("row", [closure, bound, nested])
@pytest.mark.parametrize("lay_out", [through_map, through_a_new_map, through_a_comprehension])
def test_typing_follows_its_record_or_is_dropped(lay_out, row):
    browser, titles = shelf(lay_out, row)
    first, second = browser.number("Box", 0), browser.number("Box", 1)
    browser.type(second, "b", "b1")
    browser.click("Shift")
    assert ".map" in browser.type(first, "a", "a1")["costs"]
    browser.type(second, "b1", "b12")
    is_kept = lay_out is not through_a_comprehension or row is bound
    assert titles() == ["b12" if is_kept else "b1", "c", "d"]


@pytest.mark.parametrize("by", ["value", "index", "partial"])
def test_a_loop_inside_a_row_does_not_pass_a_click_to_the_next_item(by):
    def row(item):
        tags = item["tags"]
        removers = {
            "value": [lambda tag=tag: tags.remove(tag) for tag in tags],
            "index": [lambda at=at: tags.__delitem__(at) for at in range(len(tags))],
            "partial": [partial(tags.remove, tag) for tag in tags],
        }
        return h("p", "".join(tags), [h("button", "x", on_click=each) for each in removers[by]])

    page = show(lambda: cell([{"tags": list("uvw")}]).map(row))
    browser = Browser(page)
    seen = browser.number("x", 0)
    browser.click(seen)
    browser.click(seen)
    assert ">vw<" in page.saved_html()


WINDOWS = {
    "by index": lambda item, shown: [lambda at=at: item["tags"].pop(at) for at in range(len(shown))],
    "by value": lambda item, shown: [lambda tag=tag: item["tags"].remove(tag) for tag in shown],
}


@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize("window", WINDOWS)
def test_nor_does_a_window_that_stays_the_same_size(window, size):
    def row(item):
        removers = WINDOWS[window](item, item["tags"][:size])
        return h("p", "".join(item["tags"]), [h("button", "x", on_click=each) for each in removers])

    browser = Browser(show(lambda: cell([{"tags": list("uvwxy")}]).map(row)))
    seen = browser.number("x", 0)
    browser.click(seen)
    assert "dropped" in browser.click(seen)["costs"] and ">vwxy<" in browser.page.saved_html()


def test_nor_does_the_one_key_of_a_dict_that_is_shown():
    def row(item):
        first = next(iter(item["tags"]))
        return h("p", "".join(item["tags"]), h("button", "x", on_click=lambda: item["tags"].pop(first)))

    browser = Browser(show(lambda: cell([{"tags": dict.fromkeys("uvw")}]).map(row)))
    seen = browser.number("x")
    browser.click(seen)
    assert "dropped" in browser.click(seen)["costs"]


def test_a_rows_own_controls_are_kept_while_no_item_in_it_moves():
    def row(item):
        return [
            h("button", "Like ", item["likes"], aria_label="Like", on_click=lambda: item.update(likes=7)),
            h("button", "Add", on_click=lambda: item["tags"].append("new")),
            h(
                "input",
                aria_label="All",
                value=",".join(item["tags"]),
                on_change=lambda s: item.update(tags=s.split(",")),
            ),
            [box(value=item["tags"][n], on_change=lambda s, n=n: item["tags"].__setitem__(n, s)) for n in (0, 1)],
        ]

    browser = Browser(show(lambda: cell([{"likes": 0, "tags": ["a", "b"]}]).map(row)))
    for use, name, nth, *texts in [
        (browser.click, "Like", None),
        (browser.type, "Box", 1, "b", "bc"),
        (browser.click, "Add", None),
        (browser.type, "All", None, "a,bc,new", "a,bc,new,"),
    ]:
        seen = browser.number(name, nth)
        use(seen, *texts)
        assert browser.number(name, nth) == seen


def test_boxes_from_a_loop_over_a_rows_fields_are_kept():
    def row(item):
        return [box(value=item[key], on_change=lambda text, key=key: item.update({key: text})) for key in "ab"]

    browser = Browser(show(lambda: cell([{"a": "", "b": ""}]).map(row)))
    before = [browser.number("Box", nth) for nth in (0, 1)]
    browser.type(before[1], "", "x")
    assert [browser.number("Box", nth) for nth in (0, 1)] == before


@pytest.mark.parametrize(
    ("control", "is_kept"),
    [
        (lambda text: h("button", "Go", on_click=GO), True),
        (lambda text: h("form", h("button", "Go"), on_submit=GO), True),
        (lambda text: h("input", aria_label="Go", on_change=text.set), True),
        (lambda text: h("input", aria_label="Go", value=text, on_change=lambda value: None), True),
        (lambda text: h("button", "Go", on_click=lambda: None), False),
        (lambda text: h("form", h("button", "Go"), on_submit=lambda: None), False),
    ],
)
def test_outside_a_map_a_control_goes_by_its_cell_or_handler(control, is_kept):
    def pattern():
        count, text = cell(0), cell("")
        moving = computed(lambda: h("div", [h("hr")] * count.get(), control(text)))
        return [moving, h("button", "Rebuild", on_click=lambda: count.set(1))]

    browser = Browser(show(pattern))
    before = browser.number("Go")
    browser.click("Rebuild")
    assert (browser.number("Go") == before) is is_kept


def ages(start=30):
    age, saved = cell(start, validate=lambda value: value is None or value >= 18), cell([])

    def save():
        saved.get().append(f"[{age.get()}]")
        age.set(start)

    field = h("input", type="number", max=120, value=age, aria_label="Age")
    return h("form", field, h("button", "Save"), saved, on_submit=save)


def test_rejected_text_stops_its_form_and_the_copied_test_passes(tmp_path):
    page = show(ages)
    browser = Browser(page)
    editing = [browser.number("Age")]
    for before, value in [("30", "4"), ("4", ""), ("", "450"), ("450", None)]:
        assert browser.type("Age", before, value)["rejected"]
        assert "Nothing was submitted" in browser.click("Save", editing=editing)["costs"]
    browser.type("Age", "", "4")
    assert not browser.type("Age", "4", "45")["rejected"]
    assert "ERROR" not in browser.click("Save", editing=editing)["costs"]
    assert "[45]" in page.saved_html() and "[30]" not in page.saved_html()
    report = replayed(page, tmp_path, "from live.test_events import ages")
    assert report.passed and page.report.passed, report
    assert report.intervals["total"].equals(page.report.intervals["total"])


@pytest.mark.parametrize("by", ["preflight", "abort", "error", "silence"])
def test_text_that_a_handler_turns_down_is_kept_too(by):
    def pattern():
        code = cell("old")

        def change(text):
            if len(text) > 1:
                code.set(text)
            elif by != "silence":
                raise Abort if by == "abort" else ValueError

        check = handler(change, preflight=lambda text: by != "preflight" or len(text) > 1)
        return box(value=computed(code.get), on_change=check)

    browser = Browser(show(pattern))
    assert browser.type("Box", "old", "a")["rejected"]
    answer = browser.type("Box", "a", "ab")
    assert not answer["rejected"] and "ERROR" not in answer["costs"] and ">ab<" in browser.page.saved_html()


def checked_slowly(shape, go_on):
    code = cell("old", validate=lambda text: len(text) > 1)
    in_turn = asyncio.Lock()

    async def change(text):
        async with in_turn:
            while not go_on:
                await asyncio.sleep(0.001)
            await edit_with_retry(lambda: code.set(text))

    field = box(value=computed(code.get) if shape == "live" else "old", on_change=change)
    return h("form", field, h("button", "Go"), h("p", "[", code, "]"), on_submit=GO)


@pytest.mark.parametrize("shape", ["live", "plain"])
def test_text_is_kept_while_an_async_handler_decides_and_after_it_rejects(shape):
    async def kernel():
        browser = Browser(show(checked_slowly, shape, go_on := []))
        number = browser.number("Box")

        async def decided():
            go_on.append(True)
            while browser.page._run.busy:
                await asyncio.sleep(0.005)
            go_on.clear()
            return next(each["held"][number] for each in reversed(browser.messages) if each.get("held"))

        assert browser.type("Box", "old", "a")["held"] == {number: "undecided" if shape == "live" else ""}
        assert await decided() == "rejected"
        assert "Nothing was submitted" in browser.click("Go", editing=[number])["costs"]
        browser.type("Box", "a", "ab")
        browser.type("Box", "ab", "abc")
        assert await decided() == ""
        go_on.append(True)
        return browser.page

    page = asyncio.run(asyncio.wait_for(kernel(), 60))
    assert page.report.passed and ">abc<" in page.saved_html()
    assert 'step.fill("Box", "a", raises=ValueError)' in page.source


@pytest.mark.parametrize("kind", ["plain", "async"])
def test_a_control_that_shows_stored_data_goes_back_if_its_handler_changes_none(kind):
    async def later(value):
        pass

    def row(item):
        change = later if kind == "async" else lambda value: None
        options = [h("option", size, selected=size == item["size"]) for size in "SL"]
        return [box(type="checkbox", checked=item["done"], on_change=change), h("select", options, on_change=change)]

    page = show(lambda: cell([{"done": False, "size": "S"}]).map(row))
    page.click("Box")
    page.fill("select", "L")
    assert "✓" not in page.saved_html() and "S ▾" in page.saved_html()


def alike(kind):
    rows, chosen = cell([{"name": "Ann"}, {"name": "Ann"}]), cell(None)
    values = list(rows.get()) if kind == "rows" else ["1", 1]
    options = [h("option", f"number {at}", value=each) for at, each in enumerate(values)]
    return h("select", options, value=chosen), computed(lambda: f"{[chosen.get() is each for each in values]}")


@pytest.mark.parametrize("kind", ["rows", "scalars"])
def test_options_whose_values_print_alike_are_told_apart(kind):
    browser = Browser(show(alike, kind))
    looks = [patch[3] for patch in browser.messages[0]["patches"] if patch[0] == "create" and patch[2] == "option"]
    for at in (1, 0):
        browser.act("fill", "select", value=looks[at]["value"], key=looks[at]["data-key"])
        assert f"number {at} ▾" in browser.page.saved_html() and f"{[at == 0, at == 1]}" in browser.page.saved_html()
    assert ('[1, "1"]' if kind == "scalars" else '["number 1", "number 0"]') in browser.page.source


def test_a_number_typed_before_the_browser_hears_of_a_reset_starts_afresh():
    page = show(ages, None)
    browser = Browser(page)
    browser.type("Age", "", "20")
    browser.click("Save")
    browser.type("Age", "20", "203")
    browser.type("Age", "203", "2033")
    browser.click("Save")
    browser.type("Age", "", "50")
    browser.type("Age", "50", "")
    browser.click("Save")
    assert "[20][33][None]" in page.saved_html()


def test_a_click_that_ticks_a_box_never_unticks_it():
    def pattern():
        done = cell(False)
        return [box(type="checkbox", checked=done), h("button", "All", on_click=lambda: done.set(True))]

    page = show(pattern)
    browser = Browser(page)
    browser.click("All")
    browser.click("Box", checked=True)
    assert "✓" in page.saved_html()
