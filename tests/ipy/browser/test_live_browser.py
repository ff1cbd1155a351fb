"""Live pages under real keys and clicks, with a kernel that is quick and one that lags behind."""

import json
import random
from importlib.resources import files

import nbformat
import pytest
from playwright.sync_api import expect

from ipy.live_apps import APP
from live.browser import Browser
from readbudget import bind, cell, computed, h, handler
from readbudget_ipy import show
from support import DEPTH


@pytest.fixture(scope="module")
def notebook(lab):
    lab.open("controls.ipynb", [APP, "pass", "pass", "pass"])
    lab.run(0)
    return lab


def opened(lab, call):
    """The live page that `call` shows, and the panel of its costs."""
    lab.run(1, call)
    page, costs = (lab.output(1).locator(part) for part in (".rb-page", ".rb-costs"))
    expect(costs).to_contain_text("loading the page")
    return page, costs


class Shown:
    def __init__(self, lab, call):
        self.lab, self.keys, self._syncs = lab, lab.page.keyboard, 0
        self.page, self.costs = opened(lab, call)

    def state(self):
        """The kernel's, once it has caught up."""
        self._syncs += 1
        self.page.get_by_text("Sync").click()
        expect(self.page).to_contain_text(f"Sync {self._syncs}")
        return json.loads((self.lab.folder / "state.json").read_text())

    def retype(self, box, text):
        box.click()
        self.keys.press("Control+a")
        self.keys.type(text)


def test_a_todo_list_is_used_and_its_clicks_become_a_test(notebook):
    page, costs = opened(notebook, 'live = show(todo, read_budget={"total": 8})')
    expect(notebook.output(1).locator(".rb-page")).to_have_count(1)
    page.get_by_placeholder("Title").press_sequentially("milk")
    page.get_by_placeholder("Title").press("Enter")
    expect(page).to_contain_text("3 left")
    expect(costs).to_contain_text("OVER BUDGETclick Add")
    expect(page.get_by_placeholder("Title")).to_have_value("")
    expect(page.get_by_placeholder("Title")).to_be_focused()

    page.get_by_text("milk").click()
    expect(page).to_contain_text("2 left")
    expect(costs).to_contain_text("WITHIN BUDGETclick milk")
    expect(costs).to_contain_text("5 / 8")
    page.get_by_label("View").select_option("Open")
    expect(page.locator("label")).to_have_text(["task 0", "task 1"])
    page.get_by_text("Remove").nth(0).press("Enter")
    expect(page.locator("label")).to_have_text(["task 1"])
    expect(page.get_by_text("Remove")).to_be_focused()  # the keyboard keeps its place

    notebook.output(1).get_by_role("button", name="Copy").click()
    expect(notebook.output(1).get_by_role("button", name="Copied")).to_be_visible()
    notebook.run(2, notebook.clipboard().replace("%%patterntest", "%%patterntest -o replay"))
    expect(notebook.output(2)).to_contain_text("PASSED")
    notebook.run(
        3, 'print("same:", replay.intervals["total"].equals(live.report.intervals["total"]), len(replay.intervals))'
    )
    expect(notebook.output(3)).to_contain_text("same: True 9")  # loading, four keys, and four other interactions


def test_fast_typing_loses_no_character_and_keeps_the_caret(notebook):
    page, _ = opened(notebook, "show(form)")
    box, words = page.locator("input"), "the quick brown fox jumps over a lazy dog"
    box.press_sequentially(words)
    expect(page).to_contain_text(f"[{words.upper()}]")
    expect(box).to_have_value(words.upper())
    for _ in "dog":
        box.press("ArrowLeft")
    for typed in "o", "ol", "old":
        notebook.page.keyboard.type(typed[-1])
        expect(box).to_have_value(f"{words[:-3]}{typed}dog".upper())


def test_async_work_does_not_block_the_kernel_and_an_error_does_not_stop_the_page(notebook):
    page, costs = opened(notebook, "show(waiting)")
    page.get_by_text("Break").click()
    expect(costs).to_contain_text("ZeroDivisionError")
    page.get_by_text("Start").click()
    expect(page).to_contain_text("waiting")
    expect(costs).to_contain_text("still working")
    notebook.run(2, "go_on.set()")
    expect(page).to_contain_text("finished")
    expect(costs).not_to_contain_text("still working")


def test_text_that_an_async_handler_rejects_is_kept_and_alike_options_are_told_apart(notebook):
    page, _ = opened(notebook, "show(choosy)")
    box = page.locator("input")
    box.fill("a")
    expect(box).to_have_attribute("aria-invalid", "true")
    expect(box).to_have_value("a")
    notebook.page.keyboard.type("bcd")
    expect(page).to_contain_text("['abcd', None]")
    for label, value in (("number", "1"), ("text", "'1'")):
        page.locator("select").select_option(label=label)
        expect(page).to_contain_text(f"['abcd', {value}]")
        expect(page.locator("option:checked")).to_have_text(label)


def test_markup_in_data_stays_text(notebook):
    page, costs = opened(notebook, "show(todo, 0)")
    markup = "<img src=x onerror='window.broken=1'><b>$x$</b>"
    page.get_by_placeholder("Title").fill(markup)
    page.get_by_text("Add").click()
    expect(page.locator("label")).to_have_text(markup)
    page.get_by_role("checkbox").click()
    expect(costs).to_contain_text(f"click {markup}")
    expect(notebook.output(1).locator("img")).to_have_count(0)
    assert notebook.page.evaluate("window.broken") is None


COUNT_PAGES = """
import gc
gc.collect()
names = [each._recorder.test.name for each in gc.get_objects() if type(each).__name__ == "LiveRun"]
print("pages:", names.count("using_page"))  # and not those of other tests, which `Out` holds
"""


def test_running_the_cell_again_or_closing_leaves_nothing_behind(notebook):
    page, costs = opened(notebook, "live = show(lambda: todo())")
    for _ in range(2):
        page.get_by_text("task 0").click()
        expect(costs).to_contain_text("click task 0")
        notebook.run(1)
        expect(costs).not_to_contain_text("click task 0")
    notebook.run(2, COUNT_PAGES)
    expect(notebook.output(2)).to_contain_text("pages: 1")
    notebook.run(3, "live.close(); del live" + COUNT_PAGES)
    expect(notebook.output(3)).to_contain_text("pages: 0")
    expect(notebook.output(1).locator(".rb-saved")).to_be_visible()


each_lag = pytest.mark.parametrize("lag", [0, 0.06])


@each_lag
def test_keys_and_clicks_never_reach_another_record(notebook, lag):
    shown = Shown(notebook, f"show(library, {lag})")
    shown.page.locator(".mapped input").first.click()
    shown.keys.type("Arrakis dd ", delay=15)  # its third key takes the book out of this list
    expect(shown.costs).to_contain_text(".map(row)")
    assert [book["title"] for book in shown.state()["books"][:3]] == ["-Arr", "-", "-"]
    expect(notebook.page.locator(".jp-Notebook:visible .jp-Cell")).to_have_count(4)

    shown.page.locator(".rebuilt button").first.evaluate("button => { button.click(); button.click() }")
    assert shown.state()["log"] == ["a"]

    # A double click so slow that the next book has come under the pointer.
    shown.page.locator(".bound button").last.click()
    expect(shown.page.locator(".bound button").last).to_have_attribute("title", "e")
    shown.page.locator(".bound button").last.dispatch_event("click", {"detail": 2})
    assert shown.state()["log"] == ["a", "d"]

    # The focus goes with the record when the rows above it go.
    box = shown.page.locator(".bound input[title=c]").first
    box.click()
    shown.page.locator(".bound button").first.evaluate("button => button.click()")
    shown.keys.type("xy")
    expect(shown.page.locator(".bound input").first).to_be_focused()
    shown.keys.type("z")
    assert [book["title"] for book in shown.state()["books"][:2]] == ["-xyz", "-"]


@each_lag
def test_a_form_submits_what_its_boxes_show(notebook, lag):
    shown = Shown(notebook, f"show(library, {lag})")
    age, copies, size, note = map(shown.page.get_by_label, ["Age", "Copies", "Size", "Note"])
    shown.retype(age, "45")
    shown.retype(copies, "125")
    for _ in range(3):
        shown.keys.press("Backspace")
    size.select_option("L")
    shown.retype(note, "a\n")  # before the button has been enabled
    expect(shown.costs).to_contain_text("saved 45 None L a")
    expect(size).to_have_value("")

    shown.retype(note, "b")
    shown.retype(copies, "7")
    for submit in (lambda: shown.keys.press("Enter"), shown.page.get_by_text("Save").click):
        shown.retype(age, "4")
        expect(age).to_have_attribute("aria-invalid", "true")
        expect(age).to_have_value("4")
        submit()
        expect(shown.costs).to_contain_text("Nothing was submitted")
        assert shown.state()["note"] == "b"
        expect(age).to_have_value("45")
        expect(age).not_to_have_attribute("aria-invalid", "true")
    shown.page.get_by_text("Save").click()
    expect(shown.costs).to_contain_text("saved 45 7 None b")
    expect(copies).to_have_value("")

    notebook.output(1).get_by_role("button", name="Copy").click()
    expect(notebook.output(1).get_by_role("button", name="Copied")).to_be_visible()
    notebook.run(2, notebook.clipboard())  # this notebook has no %load_ext
    expect(notebook.output(2)).to_contain_text("PASSED")


def test_the_page_lives_in_a_notebook(notebook):
    shown = Shown(notebook, "show(oddments)")
    expect(shown.page.locator("input:visible")).to_have_count(1)
    expect(shown.page.locator("select")).to_have_value("two")
    expect(shown.page.locator("textarea")).to_have_value("text")

    shown.page.get_by_text("Hold").click()
    shown.page.get_by_role("checkbox").click()
    expect(notebook.output(1)).to_contain_text("waiting for the kernel: 2")
    (notebook.folder / "go").touch()
    expect(shown.costs).to_contain_text("ZeroDivisionError")
    expect(shown.page.get_by_role("checkbox")).not_to_be_checked()
    expect(notebook.output(1).locator(".rb-waiting")).to_be_hidden()

    shown.retype(shown.page.locator("textarea"), "to\nkeep")
    expect(shown.costs).to_contain_text("keep")
    shown.costs.get_by_text("Dismiss").click()
    expect(shown.costs).not_to_contain_text("ZeroDivisionError")
    shown.page.locator("textarea").press("Control+s")
    notebook.page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
    saved = nbformat.read(notebook.folder / notebook.name, as_version=4)
    assert "to\nkeep" in saved.cells[1].outputs[-1].data["text/html"]


# What a person sees under their finger, noted before the page hears of it.
WATCH = """page => {
    window.deletes = [];
    page.addEventListener("click", ({ target }) => target.textContent === "Delete" && deletes.push(target.title), true);
}"""
ROWS = """rows => rows.map(
    ({ children: [title, done] }) => ({ id: title.title, title: title.value, done: done.checked })
)"""


@pytest.mark.parametrize(("seed", "lag"), [(1, 0), (2, 0.04)])
def test_a_random_walk_leaves_the_screen_as_the_kernel_has_it(notebook, seed, lag):
    shown, chance = Shown(notebook, f"show(library, {lag})"), random.Random(seed)
    page, keys, choose = shown.page, shown.keys, chance.choice
    page.evaluate(WATCH)

    def press(selector, times=1):
        """With the mouse, at where the control is now, whatever is there by the time that it lands."""
        selector = f"{choose(['.mapped', '.bound', '.rebuilt'])} li:nth-child({choose([1, 2])}) {selector}"
        place = page.evaluate("(page, each) => page.querySelector(each).getBoundingClientRect().toJSON()", selector)
        notebook.page.mouse.click(place["x"] + 6, place["y"] + 6, click_count=times)

    def type_in_a_title():
        press("input:first-child")
        letter = page.evaluate("() => document.activeElement.title")
        keys.type(letter * choose([1, 2, 4]), delay=choose([0, 20]))

    def type_in_the_form():
        shown.retype(page.get_by_label(choose(["Age", "Copies", "Note"])), choose(["4", "45", "999", "20\n"]))
        keys.press(choose(["Backspace", "Enter", "End"]))

    moves = [type_in_a_title, type_in_a_title, type_in_the_form, lambda: press("button", choose([1, 2]))]
    moves += [lambda: press("[type=checkbox]"), lambda: page.get_by_label("Size").select_option(choose("SL"))]
    edited = False
    for _ in range(2 * DEPTH):
        for move in chance.sample(moves, len(moves)):
            move()
        state = shown.state()
        books = state["books"]
        short = [book for book in books if len(book["title"]) < 4 and not book["done"]]
        assert page.locator("li").evaluate_all(ROWS) == short[:2] + books[:3] + books[:2]
        for name in ("age", "copies", "size", "note"):
            assert page.get_by_label(name).input_value() == ("" if state[name] is None else str(state[name]))
        assert all(set(book["title"]) <= {"-", book["id"]} for book in books)
        clicked = iter(page.evaluate("() => deletes"))
        assert all(each in clicked for each in state["log"])
        edited |= any(book["title"] != "-" for book in books)
    assert state["log"] and edited
    expect(shown.costs).not_to_contain_text("ERROR")


def shuffling(chance):
    """Controls inside controls, which a click on Shuffle moves among nodes of all shapes."""
    rows, keep = cell([{"n": n, "shape": 0} for n in range(5)]), handler(print)

    def row(item):
        box = h("input", value=bind(item, "n"))
        shapes = [
            h("li", box, h("button", item["n"], on_click=lambda: None)),
            h("li", h("form", box, h("button", "Go"), on_submit=keep), on_click=lambda: None),
            h("li", h("form", item["n"], on_submit=lambda: None), h("p", box), on_click=keep),
        ]
        return shapes[item["shape"]]

    def shuffle():
        items = rows.get()
        item = items.pop(chance.randrange(len(items)))
        item["shape"] = chance.randrange(3)
        items.insert(chance.randrange(5), chance.choice([item, item, {"n": chance.randrange(99), "shape": 1}]))

    return [h("button", "Shuffle", on_click=shuffle), rows.map(row), computed(lambda: list(map(row, rows.get())))]


def outline(node):
    inside = [part for child in node.children for part in outline(child)]
    if node.element is None:
        return [node.text] if node.tag == "#text" else inside
    return [[node.tag, node.identity and node.identity.number, str(node.props.get("value", "")), inside]]


MIRRORING = """([script, batches]) => {
    const root = document.createElement("div");
    const { apply } = new Function(`${script}; return mirror`)()(root, "", () => {});
    const elements = new Map(), owners = new Map();
    const outline = (parent) => [...parent.childNodes].filter((dom) => dom.nodeName !== "#comment").map((dom) => {
        if (dom.nodeName === "#text") return dom.data;
        const id = +dom.dataset.control || null;
        if (id && dom.localName !== "form") {
            if ((elements.get(id) ?? dom) !== dom || (owners.get(dom) ?? id) !== id) throw Error(`${id} changed hands`);
            elements.set(id, dom), owners.set(dom, id);
        }
        return [dom.localName, id, dom.localName === "input" ? dom.value : "", outline(dom)];
    });
    return JSON.stringify(JSON.parse(batches).map((patches) => (apply(patches), outline(root))));
}"""


def test_a_control_keeps_its_element_however_the_page_is_shuffled(notebook, monkeypatch):
    monkeypatch.setattr("readbudget_ipy.live.showing.get_ipython", lambda: None)
    browser, expected = Browser(show(shuffling, random.Random(1))), []
    for _ in range(60):
        expected.append(outline(browser.page._page.root))
        browser.click("Shuffle")
    batches = json.dumps([message["patches"] for message in browser.messages[:-1]])
    script = files("readbudget_ipy.live").joinpath("mirror.js").read_text("utf-8")
    assert json.loads(notebook.page.evaluate(MIRRORING, [script, batches])) == expected


def test_a_saved_notebook_keeps_a_picture_of_the_page(notebook):
    """It comes last, since it stops the kernel."""
    page, costs = opened(notebook, "show(todo)")
    page.get_by_text("Remove").first.click()
    expect(costs).to_contain_text("click Remove")
    saved = notebook.save()
    notebook.stop_kernel()
    expect(notebook.output(1).locator(".rb-saved")).to_be_visible()
    for words in ("1 left", "click Remove"):
        expect(notebook.output(1).locator(".rb-saved")).to_contain_text(words)
        assert words in saved.cells[1].outputs[-1].data["text/html"]
