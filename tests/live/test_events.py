"""An event reaches the record that the person saw, or is dropped."""

from functools import partial

import pytest

from live.browser import Browser, replayed
from readbudget import Abort, bind, cell, computed, h, handler, snapshot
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


@pytest.mark.parametrize("by", ["preflight", "abort", "error"])
def test_text_that_a_handler_turns_down_is_kept_too(by):
    def pattern():
        code = cell("old")

        def change(text):
            if len(text) < 2:
                raise Abort if by == "abort" else ValueError
            code.set(text)

        check = handler(change, preflight=lambda text: by != "preflight" or len(text) > 1)
        return box(value=computed(code.get), on_change=check)

    browser = Browser(show(pattern))
    assert browser.type("Box", "old", "a")["rejected"]
    answer = browser.type("Box", "a", "ab")
    assert not answer["rejected"] and "ERROR" not in answer["costs"] and ">ab<" in browser.page.saved_html()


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
