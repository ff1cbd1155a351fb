"""The tuner and the demo under real keys and clicks, with a kernel that can be made to wait."""

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from ipy.notebook_samples import BUDGETS, SETUP, crowded
from ipy.panels import HELD, Widget, drag, is_a_saved_copy, shows, walk
from readbudget import run
from readbudget_ipy import demo, tune
from readbudget_ipy.html.report import report_html
from samples import CART
from support import DEPTH

TUNED = "%%patterntest --tune --no-raise\n" + BUDGETS + CART
SOURCE = 'from readbudget import *\nread_budgets = {"steps": {"total": 304}}  # agreed\n' + CART


@pytest.fixture(scope="module")
def notebook(lab):
    lab.open("widgets.ipynb", [SETUP + HELD, "", ""])
    lab.run(0)
    return lab


def run_all(lab, *sources):
    """Run these as the cells after the first."""
    for index, source in enumerate(sources, 1):
        lab.run(index, source)


@pytest.fixture
def file(notebook):
    (path := notebook.folder / "tuned.py").write_text(SOURCE)
    return path


@pytest.fixture
def tuner(notebook, file):
    return Widget(notebook, 1, "tune(run('tuned.py'))")


@pytest.mark.parametrize("slow", [False, True], ids=["quick", "slow"])
def test_every_button_acts_on_what_the_boxes_show(tuner, file, slow):
    def tried_then_typed(name, trial, text):
        tuner.type(name, trial)
        tuner.keys.press("Enter")
        if not slow:
            expect(tuner.busy).to_have_count(0)
        tuner.keys.press("Control+a")
        tuner.keys.type(text)

    with tuner.kernel(slow):
        tried_then_typed("total", "100000", "304")
        tuner["write"].click()
    assert file.read_text() == SOURCE
    with tuner.kernel(slow):
        tried_then_typed("total", "303", "304")
        tuner.panel.locator(".rb-copy").click(delay=200)
    assert tuner.lab.clipboard() == SOURCE.splitlines()[1]
    with tuner.kernel(slow):
        tried_then_typed("total", "303", "304")
        tuner.keys.press("Tab")
    assert tuner.shown()["text"].startswith("PASSED") and tuner["total"].input_value() == "304"
    with tuner.kernel(slow):
        tried_then_typed("headroom", "900", "10")
        tuner["fit"].click()
    assert tuner["total"].input_value() == "335"
    with tuner.kernel(slow):
        tuner.type("total", "1e9")  # which gives the slider other stops
        tuner["total slider"].click(position={"x": 100, "y": 9})
        picked = tuner["total"].input_value()
        tuner["write"].press("Enter")
    assert f'"steps": {{"total": {picked},' in file.read_text()

    written = file.read_text()
    with tuner.kernel(slow):
        tuner.type("per_run", "7")
        tuner.type("total", "304.9")
        tuner["write"].click(delay=200)
    assert "must be a whole number" in tuner.shown()["text"] and file.read_text() == written


def test_copy_holds_what_was_just_typed(tuner):
    copy = tuner.panel.locator(".rb-copy")
    for typed, limit, held in (("1e3", 1000, 0), ("2,500", 2500, 100), ("304.9", 2500, 0), ("303.9", 2500, 100)):
        tuner.lab.page.evaluate("navigator.clipboard.writeText('untouched')")
        with tuner.kernel(slow=False):
            tuner.type("total", typed)
            copy.click(delay=held)
        assert tuner["total"].input_value() == str(limit)
        if "." in typed:
            assert tuner.lab.clipboard() == "untouched" and "must be a whole number" in tuner.shown()["text"]
        else:
            assert f'"total": {limit}}}' in tuner.lab.clipboard() and copy.text_content() == "Copied"


def test_the_notebook_keeps_its_shortcuts(tuner):
    for key, word in (("ArrowLeft", "FAILED"), ("ArrowRight", "PASSED")):
        tuner["total slider"].press(key)
        expect(tuner.panel).to_contain_text(word)
    with tuner.lab.page.expect_response(
        lambda answer: answer.request.method == "PUT" and "widgets.ipynb" in answer.url
    ):
        tuner.keys.press("Control+s")


def test_a_random_walk_over_the_tuner(tuner, file, tmp_path):
    (twin := tmp_path / file.name).write_text(SOURCE)
    names = ["total", "total", "runs", "headroom", "total slider", "per_run slider", "total off", "runs off"]
    names += ["interval", "action", "reach", "fit", "reset", "write", "write"]
    for _ in walk(tuner, tune(run(twin)), 1, 5 * DEPTH, names):
        assert file.read_text() == twin.read_text()


def test_a_random_walk_over_the_demo(notebook):
    dashboard, model = Widget(notebook, 2, "demo()"), demo()
    with dashboard.kernel(slow=True):
        dashboard["fix"].first.dblclick()
        dashboard["size"].press("ArrowUp")
    assert "One expensive run, fixed" in dashboard.shown()["text"] and "600 rows" in dashboard.shown()["text"]
    model.act("fix", "1 1")
    model.act("size", 600)
    assert len(list(walk(dashboard, model, 1, 2 * DEPTH, ["press", "press", "fix"]))) == 2 * DEPTH
    model.close()


READABILITY = """panel => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    const paint = (colours) => {
        for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
        return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3);
    };
    const light = (rgb) => rgb.map((part) => (part /= 255) <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
    const grey = [];
    for (const element of panel.querySelectorAll("*")) {
        if (![...element.childNodes].some((node) => node.nodeValue?.trim())) continue;
        const under = [];
        for (let each = element; each; each = each.parentElement) under.unshift(getComputedStyle(each).backgroundColor);
        const [paper, ink] = [paint(["white", ...under]), paint([getComputedStyle(element).color])];
        const contrast = Math.max(light(ink) / light(paper), light(paper) / light(ink));
        if (Math.max(...ink) - Math.min(...ink) < 30) grey.push(contrast);
    }
    const cut = [...panel.querySelectorAll(".rb-bar span[title]")].filter((name) => {
        const [own, row] = [name, name.parentNode].map((each) => each.getBoundingClientRect());
        return name.textContent !== name.title || own.right > row.right || own.bottom > row.bottom;
    });
    return { contrast: Math.min(...grey), cut: cut.length, overflows: panel.scrollWidth > panel.clientWidth };
}"""
CROWD = """
read_budgets = {"aggregate": "each", "steps": {"total": 20, "per_run": 4, "runs": 1}}

@patterntest(participants=["alice", "bob", "carol", "dmitri", "evangeline"])
def lunch(me):
    votes = shared("votes", [])
    tally = computed(lambda: len([each for each in votes.get()]), name="tally")
    mount(h("p", tally))
    yield step.action(handler(lambda: votes.get().append(me)), label="one vote", by="alice")
    yield step.action(handler(lambda: votes.get().append(me)), label="everyone votes")
"""


def test_five_participants_can_be_read_at_700_pixels_in_both_themes(notebook, file):
    file.write_text("from readbudget import *" + CROWD)
    tuner, size = Widget(notebook, 1, "tune(run('tuned.py'))"), notebook.page.viewport_size
    notebook.page.set_viewport_size(size | {"width": 700})
    for theme in ("JupyterLab Dark", "JupyterLab Light"):
        notebook.command("apputils:change-theme", theme=theme)
        expect(notebook.page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
        expect(notebook.page.locator("#jupyterlab-splash")).to_have_count(0)
        expect(tuner.panel.locator(".rb-bar", has_text="everyone votes, evangeline")).to_contain_text("runs")
        found = tuner.panel.evaluate(READABILITY)
        assert found["contrast"] >= 4.5 and not found["cut"] and not found["overflows"]
    notebook.page.set_viewport_size(size)


def test_tune_a_failure_until_it_passes_in_a_cell(notebook):
    run_all(
        notebook,
        "%%patterntest --tune\n" + BUDGETS + CART,
        "print('raised', not get_ipython().last_execution_succeeded)",
    )
    tuner = notebook.cell(1).locator(".rb-panel")
    verdict, exact = tuner.locator(".rb-verdict"), tuner.get_by_role("textbox", name="total")
    expect(verdict).to_contain_text("FAILED cart: 1 of 4 limits exceeded")
    expect(notebook.cell(2).locator(".jp-OutputArea")).to_contain_text("raised True")

    handle = tuner.get_by_label("total slider")
    drag(notebook.page, handle, 1100)
    expect(exact).to_have_value("8000")
    expect(verdict).to_contain_text("PASSED")
    # Back to the mark under the slider, and then one stop either way.
    mark = tuner.locator(".rb-total .rb-measured div[style*='opacity']").last.bounding_box()["x"]
    drag(notebook.page, handle, mark)
    expect(exact).to_have_value("304")
    for key, limit, word in (("ArrowLeft", "303", "FAILED"), ("ArrowRight", "304", "PASSED")):
        handle.press(key)
        expect(tuner.locator(".rb-declaration")).to_contain_text(f'"steps": {{"total": {limit}}}')
        expect(verdict).to_contain_text(word)

    tuner.get_by_role("button", name="cart.set_qty").click()
    expect(tuner).to_contain_text("def set_qty(index, qty):")
    tuner.get_by_role("button", name="Copy").click()
    shows(tuner, "Copied")
    declaration = notebook.clipboard()
    notebook.run(2, f"%%patterntest\n{declaration}\n{CART}")
    expect(notebook.cell(2).locator(".jp-OutputArea")).to_contain_text("PASSED cart: 4 limits enforced")
    expect(notebook.cell(2).locator(".jp-OutputArea")).to_contain_text("304 / 304")

    # Rerunning the cell closes its old tuner.
    count = "import gc; print(sum(type(x).__name__ == 'Tuner' and bool(x.comm) for x in gc.get_objects()), 'open')"
    notebook.run(1, TUNED)
    notebook.run(2, count)
    expect(notebook.cell(2).locator(".jp-OutputArea")).to_contain_text("1 open")


def test_work_the_demo_and_let_a_cell_rewrite_itself(notebook):
    run_all(notebook, "demo()", "%%patterntest --suggest\n" + BUDGETS + CART)
    dashboard = notebook.cell(1).locator(".rb-panel")
    cards = dashboard.locator(".rb-card")
    expect(cards).to_contain_text(["PASSED Within budget", "FAILED One expensive run", "FAILED Many cheap runs"])
    drag(notebook.page, dashboard.get_by_role("slider"), 1140)
    expect(cards.nth(1)).to_contain_text("6,001 / 100")
    expect(dashboard).to_contain_text("one_expensive.py --param n=2000")
    cards.nth(1).get_by_role("button", name="Add one").click()
    shows(cards.nth(1), "Total: 4002", "Your click number 1", "6,001 / 100")
    cards.nth(1).get_by_role("button", name="Show the fix").click()
    expect(cards.nth(1)).to_contain_text("PASSED")
    expect(dashboard).to_contain_text("lines.sum(lambda")

    expect(notebook.cell(2).locator(".jp-Editor")).to_contain_text('"total": 335')
    assert notebook.source(2).startswith("%%patterntest\nread_budgets = ") and notebook.source(2).endswith(CART)


def test_a_saved_notebook_shows_its_last_state(notebook):
    """It comes last, since it stops the kernel."""
    run_all(notebook, TUNED, "demo()")
    tuner, dashboard = notebook.output(1), notebook.output(2)
    tuner.get_by_role("button", name="Fit").click()
    dashboard.get_by_role("button", name="Show the fix").first.click()
    shows(tuner, "PASSED", '"total": 335')
    shows(dashboard, "One expensive run, fixed")
    assert "saved copy" not in tuner.inner_text() + dashboard.inner_text()

    # With the same kernel, a reloaded page is live again, and goes on keeping what is done.
    notebook.save()
    notebook.reload()
    tuner.get_by_role("textbox", name="total").fill("777")
    notebook.page.keyboard.press("Enter")
    last = ("PASSED", "304 / 777", '"steps": {"total": 777, "per_run": 332}')
    shows(tuner, *last)
    expect(tuner.locator(".rb-saved")).to_contain_text("304 / 777")
    saved = notebook.save()

    for lose_the_kernel in (notebook.restart, notebook.reload):
        lose_the_kernel()
        is_a_saved_copy(tuner, *last)
        is_a_saved_copy(dashboard, "One expensive run, fixed")
    notebook.run(0)
    notebook.run(1)
    expect(tuner.get_by_role("button", name="Fit")).to_be_visible()
    notebook.stop_kernel()
    is_a_saved_copy(tuner, "304 / 50")

    exported = notebook.page.context.browser.new_page(offline=True)
    exported.set_content(HTMLExporter().from_notebook_node(saved)[0], wait_until="domcontentloaded")
    shows(exported.locator("body"), *last, "One expensive run, fixed")
    exported.close()

    markup = nbformat.v4.new_output(
        "display_data", {"text/html": str(report_html(crowded({"steps": {"total": 0}}, 2, 2)))}
    )
    cells = [saved.cells[1], nbformat.v4.new_code_cell("", outputs=[markup])]
    notebook.open("from_a_colleague.ipynb", cells)  # another notebook, and so not trusted
    is_a_saved_copy(notebook.output(0), *last)
    assert "display:none" not in notebook.output(0).inner_text()
    expect(notebook.cell(0).locator("td div div").last).to_be_visible()
    expect(notebook.cell(1)).to_contain_text(r"<img src=x onerror=alert(1)> $\frac$")
    expect(notebook.cell(1).locator("img, mjx-container")).to_have_count(0)
