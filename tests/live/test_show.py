import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

from live.browser import Browser, replayed
from live.pages import todo
from readbudget import PatternError, UsageError, cell, computed, edit_with_retry, h, handler, mount
from readbudget_ipy import show, tune
from support import totals


def test_the_source_replays_with_the_same_counts(tmp_path):
    page = show(todo, 1 + 2)
    browser = Browser(page)
    for before, value in [("", '"'), ('"', '"\n')]:
        browser.type("Title", before, value)
    browser.click("Add")
    browser.click("task 1")
    browser.type("View", "all", "open")
    browser.click("Remove", 1)
    browser.click("Remove", 1)
    assert "mount(todo(1 + 2))" in page.source
    report = replayed(page, tmp_path, "from live.pages import todo")
    assert report.passed and report.intervals["total_limit"].notna().all(), report
    columns = ["interval", "label", "total", "max_run"]
    assert report.intervals[columns].equals(page.report.intervals[columns])


def test_a_page_can_be_used_from_code():
    page = show(todo)
    page.fill("Title", "milk")
    page.click("Add")
    page.click("Remove", nth=0)
    assert "milk" in page.saved_html() and "task 0" not in page.saved_html() and "click Remove" in str(page)
    with pytest.raises(PatternError, match="No control is called"):
        page.click("Subtract")


def test_local_variables_are_written_as_their_values():
    size = 4
    assert "mount(todo(4))" in show(todo, size).source


def test_a_click_over_budget_is_marked_and_takes_effect():
    page = show(todo, read_budget={"total": 2})
    earlier = page.report
    assert "OVER BUDGET" in Browser(page).click("task 0")["costs"]
    assert "1 left" in page.saved_html() and "&lt;div" not in page.saved_html()
    assert earlier.passed and len(earlier.intervals) == 1 and not page.report.passed
    tuner = tune(page.report)
    tuner.fit.click()
    assert tuner.report.passed


def test_an_edit_sends_the_same_at_any_size():
    def sizes(rows):
        page = show(todo, rows)
        browser = Browser(page)
        edits = [browser.click("task 1"), browser.click("Add"), browser.click("Remove", 2)]
        sent = [[each["patches"] for each in edits], page.saved_html()]
        return [len(re.sub(r"\d[\d,]*", "0", json.dumps(each))) for each in sent]

    assert sizes(200) == sizes(2000)


def test_a_rerun_keeps_the_nodes_that_it_can():
    def form():
        name = cell("")
        return computed(lambda: h("p", h("input", value=name.get(), on_change=name.set), f"Hello {name.get()}"))

    patches = Browser(show(form)).type("input", "", "a")["patches"]
    assert [patch[0] for patch in patches] == ["set", "set"]


def test_keys_typed_before_the_browser_hears_of_a_change_are_kept():
    page = show(todo, 0)
    browser = Browser(page)
    browser.type("Title", "", "milk")
    browser.click("Add")
    browser.type("Title", "milk", "milke")
    browser.type("Title", "milke", "milkeg")
    assert page.source.endswith('for value in ["e", "eg"]:\n        yield step.fill("Title", value)\n')


def test_after_an_error_nothing_stale_shows_and_the_page_goes_on():
    def shares():
        people = cell(1)
        each = computed(lambda: f"{12 // people.get()} each")
        return [h("input", type="number", value=people), h("p", each)]

    page = show(shares)
    browser = Browser(page)
    assert "ZeroDivisionError" in browser.type("input", "1", "0")["costs"]
    assert "12 each" not in page.saved_html()
    assert "ZeroDivisionError" not in browser.type("input", "0", "4")["costs"]
    assert "3 each" in page.saved_html() and "read_budgets" in page.source


def test_a_click_on_a_control_that_has_gone_does_nothing():
    page = show(todo, 1)
    message = {"do": "click", "id": Browser(page).number("Remove")}
    page.receive(message)
    page.receive(message)
    assert len(page.report.intervals) == 2 and page.report.passed


def slow_counter():
    count = cell(0)

    @handler
    async def add():
        await asyncio.sleep(0.01)
        await edit_with_retry(lambda: count.set(count.get() + 1))

    return h("p", h("button", "Add", on_click=add), "count=", count)


def test_async_work_goes_on_beside_a_running_loop_and_an_overlap_is_said():
    async def kernel():
        page = show(slow_counter)
        browser = Browser(page)
        assert "still working" in browser.click("Add")["costs"]
        browser.click("Add")
        while "count=2" not in page.saved_html():
            await asyncio.sleep(0.01)
        return page

    page = asyncio.run(asyncio.wait_for(kernel(), 60))
    assert sum(totals(page.report)) == 1 + 2 * (1 + 1)  # the first render; each edit's read, and its render
    assert "counts may differ" in page.source


def test_with_no_loop_async_work_is_waited_for():
    page = show(slow_counter)
    Browser(page).click("Add")
    assert "count=1" in page.saved_html() and "may differ" not in page.source


def test_a_pattern_may_mount_its_own_page():
    page = show(lambda: mount(h("p", cell(1))))
    assert totals(page.report) == [1] and page.source.count("mount(") == 1


@pytest.mark.parametrize(
    "ui",
    [
        h("script", "alert(1)"),
        h("p onclick=alert(1)"),
        h("p", "<script>alert(1)</script>", title='"><script>alert(1)</script>'),
        h("img", src="x", onerror="alert(1)", ONLOAD="alert(1)", **{"x onload": "alert(1)"}),
        h("a", href=" Java\tScript:alert(1)"),
        h("a", href="data:text/html,alert(1)"),
        h("iframe", srcdoc="<script>alert(1)</script>"),
        h("form", h("button", formaction="javascript:alert(1)"), action="javascript:alert(1)"),
        h("p", style={"background": "url(javascript:alert(1))"}),
        h("p", style='color: red; background: image-set("https://example.invalid/alert" 1x)'),
        h("p", style=r"background: u\72l(alert)"),
        h("p", style="--a: 1; cursor: -WebKit-Image-Set('alert' 1x), auto"),
        h("button", data_commandlinker_command="alert(1)"),
    ],
)
def test_data_stays_text(ui):
    page = show(lambda: ui)
    for _, _, tag, look in [patch for patch in Browser(page).messages[0]["patches"] if patch[0] == "create"]:
        assert tag in ("#text", "div", "p", "img", "a", "form", "button")
        assert tag == "#text" or all("alert" not in text for name, text in look.items() if name != "title")
    assert "<script" not in page.saved_html()
    assert not re.search(r"(?i)\s(on\w+|href|srcdoc|action)=|javascript", page.saved_html())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("href", "/search?t=12:30"),
        ("href", "#a:b"),
        ("href", "mailto:a@example.invalid"),
        ("src", "data:image/png;base64,AAAA"),
        ("style", "background: linear-gradient(rgb(0 0 0), red); width: calc((1px + 2px) * 2)"),
    ],
)
def test_what_is_harmless_gets_through(name, text):
    patches = Browser(show(lambda: h("a", **{name: text}))).messages[0]["patches"]
    assert patches[1][3] == {name: text}


def saved_rows(ui):
    html = show(lambda: ui).saved_html()
    assert "more item" not in html
    return [re.findall(r">([^<>]+)<", row) for row in re.findall(r"<tr.*?</tr>", html)]


@pytest.mark.parametrize(("height", "width"), [(25, 8), (3, 40), (100, 8)])
def test_the_saved_copy_cuts_a_table_only_after_30_whole_rows(height, width):
    cells = [[f"{row}.{column}" for column in range(width)] for row in range(height)]
    rows = saved_rows(h("table", [h("tr", [h("td", each) for each in row]) for row in cells]))
    assert rows == cells[:30] + ([["… and 70 more rows"]] if height > 30 else [])


def test_a_frame_is_a_table_that_follows_its_data():
    frame = pandas.DataFrame({"name": ["<b>", "b"], "price": [0.1 + 0.2, 1234567.25]}).set_index("name")
    assert saved_rows(h("div", frame)) == [["name", "price"], ["&lt;b&gt;", "0.3"], ["b", "1234567.25"]]

    def prices():
        stored = cell(frame)
        return h("div", stored, h("button", "Cut", on_click=lambda: stored.set(stored.get().head(1))))

    page = show(prices)
    Browser(page).click("Cut")
    assert page.saved_html().count("<tr") == 2
    assert "of 1,000 and 1" in show(lambda: h("p", pandas.Series(range(1000)))).saved_html()


def test_a_closed_page_is_freed():
    """In a process of its own, since other tests freeze objects and start threads."""
    script = """if True:
        import gc, weakref
        from live.test_show import show, todo
        page = show(todo)
        references = [weakref.ref(page), weakref.ref(page._run)]
        page.close()
        del page
        gc.collect()
        assert [each() for each in references] == [None, None]
    """
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], check=True)


def test_mistakes_are_raised_at_the_call():
    with pytest.raises(UsageError, match="without calling it"):
        show(h("p"))
    with pytest.raises(TypeError, match="returns its page"):
        show(lambda: 3)
    with pytest.raises(ZeroDivisionError):
        show(lambda: 1 / 0)
