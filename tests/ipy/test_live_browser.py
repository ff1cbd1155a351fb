"""Live pages in a real JupyterLab."""

from playwright.sync_api import expect

from live.pages import TODO

SETUP = "%load_ext readbudget_ipy\nimport asyncio\nfrom readbudget import *\nfrom readbudget_ipy import show\n"


def opened(lab, name, source, *later):
    """The live page that `source` shows, and the panel of its costs."""
    lab.open(name, [SETUP + TODO, source, *later])
    lab.run(0)
    lab.run(1)
    page, costs = (lab.output(1).locator(part) for part in (".rb-page", ".rb-costs"))
    expect(costs).to_contain_text("loading the page")
    return page, costs


def test_a_todo_list_is_used_and_its_clicks_become_a_test(lab):
    page, costs = opened(lab, "todo.ipynb", 'live = show(todo, read_budget={"total": 8})', "pass", "pass")
    expect(lab.output(1).locator(".rb-page")).to_have_count(1)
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

    lab.output(1).get_by_role("button", name="Copy").click()
    expect(lab.output(1).get_by_role("button", name="Copied")).to_be_visible()
    lab.run(2, lab.clipboard().replace("%%patterntest", "%%patterntest -o replay"))
    expect(lab.output(2)).to_contain_text("PASSED")
    lab.run(
        3, 'print("same:", replay.intervals["total"].equals(live.report.intervals["total"]), len(replay.intervals))'
    )
    expect(lab.output(3)).to_contain_text("same: True 9")  # loading, four keys, and four other interactions

    lab.save()
    lab.stop_kernel()
    lab.reload()
    saved = lab.output(1).locator(".rb-saved")
    expect(saved).to_be_visible()
    expect(saved).to_contain_text("1 left")
    expect(saved).to_contain_text("click Remove")


SLOW_FORM = """
import time

def form():
    name = cell("")

    def rename(value):
        time.sleep(0.02)  # so that keys are typed faster than they are answered
        name.set(value.upper())

    # The whole form is built again on each key.
    return computed(lambda: h("div", h("input", value=name.get(), on_change=rename), h("p", f"[{name.get()}]")))

show(form)
"""


def test_fast_typing_loses_no_character_and_keeps_the_caret(lab):
    page, _ = opened(lab, "typing.ipynb", SLOW_FORM)
    box, words = page.locator("input"), "the quick brown fox jumps over a lazy dog"
    box.press_sequentially(words)
    expect(page).to_contain_text(f"[{words.upper()}]")
    expect(box).to_have_value(words.upper())
    for _ in "dog":
        box.press("ArrowLeft")
    for typed in "o", "ol", "old":
        lab.page.keyboard.type(typed[-1])
        expect(box).to_have_value(f"{words[:-3]}{typed}dog".upper())


WAITING = """
import threading
go_on = threading.Event()

def waiting():
    state = cell("idle")

    @handler
    async def start():
        await edit_with_retry(lambda: state.set("waiting"))
        while not go_on.is_set():
            await asyncio.sleep(0.01)
        await edit_with_retry(lambda: state.set("finished"))

    return h("div", h("button", "Start", on_click=start), h("button", "Break", on_click=lambda: 1 / 0), h("p", state))

show(waiting)
"""


def test_async_work_does_not_block_the_kernel_and_an_error_does_not_stop_the_page(lab):
    page, costs = opened(lab, "async.ipynb", WAITING, "go_on.set()")
    page.get_by_text("Break").click()
    expect(costs).to_contain_text("ZeroDivisionError")
    page.get_by_text("Start").click()
    expect(page).to_contain_text("waiting")
    expect(costs).to_contain_text("still working")
    lab.run(2)
    expect(page).to_contain_text("finished")
    expect(costs).not_to_contain_text("still working")


def test_markup_in_data_stays_text(lab):
    page, costs = opened(lab, "markup.ipynb", "show(todo, 0)")
    markup = "<img src=x onerror='window.broken=1'><b>$x$</b>"
    page.get_by_placeholder("Title").fill(markup)
    page.get_by_text("Add").click()
    expect(page.locator("label")).to_have_text(markup)
    page.get_by_role("checkbox").click()
    expect(costs).to_contain_text(f"click {markup}")
    expect(lab.output(1).locator("img")).to_have_count(0)
    assert lab.page.evaluate("window.broken") is None


COUNT_PAGES = """
import gc
gc.collect()
print("pages:", sum(type(each).__name__ == "LiveRun" for each in gc.get_objects()))
"""


def test_running_the_cell_again_or_closing_leaves_nothing_behind(lab):
    page, costs = opened(
        lab, "closing.ipynb", "live = show(todo)", COUNT_PAGES, "live.close(); del live\n" + COUNT_PAGES
    )
    for _ in range(2):
        page.get_by_text("task 0").click()
        expect(costs).to_contain_text("click task 0")
        lab.run(1)
        expect(costs).not_to_contain_text("click task 0")
    lab.run(2)
    expect(lab.output(2)).to_contain_text("pages: 1")
    lab.run(3)
    expect(lab.output(3)).to_contain_text("pages: 0")
    expect(lab.output(1).locator(".rb-saved")).to_be_visible()
