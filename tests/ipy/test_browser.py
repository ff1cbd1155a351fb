"""What a person does, in real JupyterLab."""

import nbformat
import pytest
from playwright.sync_api import expect

from ipy.jupyter_lab import running_lab
from ipy.notebook_samples import BUDGETS, SETUP, crowded
from measurements import cart, report
from readbudget_ipy import tune
from readbudget_ipy.html.report import report_html
from samples import CART


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab")) as running:
        yield running


def drag(page, handle, distance):
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + distance, box["y"] + box["height"] / 2, steps=10)
    page.mouse.up()


def test_tune_a_failure_until_it_passes_in_a_cell(lab):
    lab.open("tuner.ipynb", [SETUP, "%%patterntest --tune\n" + BUDGETS + CART, "print('reached')"])
    lab.command("notebook:run-all-cells")
    tuner = lab.cell(1).locator(".rb-panel")
    verdict, exact = tuner.locator(".rb-verdict"), tuner.locator(".rb-total input[type=number]")
    expect(verdict).to_contain_text("FAILED cart: 1 of 4 limits exceeded")
    expect(lab.cell(2).locator(".jp-OutputArea")).not_to_contain_text("reached")

    handle = tuner.locator(".rb-total .noUi-handle")
    drag(lab.page, handle, 600)
    expect(exact).to_have_value("8000")
    expect(verdict).to_contain_text("PASSED")
    # Back to the mark under the slider, and then one stop either way.
    mark = tuner.locator(".rb-total .rb-measured div[style*='opacity']").last.bounding_box()["x"]
    box = handle.bounding_box()
    drag(lab.page, handle, mark - box["x"] - box["width"] / 2)
    expect(exact).to_have_value("304")
    for key, limit, word in (("ArrowLeft", "303", "FAILED"), ("ArrowRight", "304", "PASSED")):
        handle.press(key)
        expect(tuner.locator(".rb-declaration")).to_contain_text(f'"steps": {{"total": {limit}}}')
        expect(verdict).to_contain_text(word)

    tuner.get_by_role("button", name="cart.set_qty").click()
    expect(tuner).to_contain_text("def set_qty(index, qty):")
    tuner.get_by_role("button", name="Copy").click()
    declaration = lab.page.evaluate("navigator.clipboard.readText()")
    lab.run(2, f"%%patterntest\n{declaration}\n{CART}")
    expect(lab.cell(2).locator(".jp-OutputArea")).to_contain_text("PASSED cart: 4 limits enforced")
    expect(lab.cell(2).locator(".jp-OutputArea")).to_contain_text("304 / 304")

    # Rerunning the cell closes its old tuner.
    count = "import gc; print(sum(type(x).__name__ == 'Tuner' and bool(x.comm) for x in gc.get_objects()), 'open')"
    lab.run(1, "%%patterntest --tune --no-raise\n" + BUDGETS + CART)
    lab.run(2, count)
    expect(lab.cell(2).locator(".jp-OutputArea")).to_contain_text("1 open")


def test_work_the_demo_and_let_a_cell_rewrite_itself(lab):
    lab.open("demo.ipynb", [SETUP, "demo()", "%%patterntest --suggest\n" + BUDGETS + CART])
    lab.command("notebook:run-all-cells")
    dashboard = lab.cell(1).locator(".rb-panel")
    cards = dashboard.locator(".rb-card")
    expect(cards).to_contain_text(["PASSED Within budget", "FAILED One expensive run", "FAILED Many cheap runs"])
    drag(lab.page, dashboard.locator(".noUi-handle"), 400)
    expect(cards.nth(1)).to_contain_text("6,001 / 100")
    expect(dashboard).to_contain_text("one_expensive.py --param n=2000")
    cards.nth(1).get_by_role("button", name="Show the fix").click()
    expect(cards.nth(1)).to_contain_text("PASSED")
    expect(dashboard).to_contain_text("lines.sum(lambda")

    expect(lab.cell(2).locator(".jp-Editor")).to_contain_text('"total": 335')
    assert lab.source(2).startswith("%%patterntest\nread_budgets = ") and lab.source(2).endswith(CART)


def test_an_untrusted_notebook_without_widget_state_reads_well(lab):
    tight = {"steps": {"total": 50}}
    hostile = {"text/html": str(report_html(crowded({"steps": {"total": 0}}, 2, 2)))}
    bundles = [tune(report(cart(), budgets=tight))._repr_mimebundle_(), hostile]
    outputs = [nbformat.v4.new_output("display_data", bundle) for bundle in bundles]
    lab.open("saved.ipynb", [nbformat.v4.new_code_cell("", outputs=[output]) for output in outputs])
    twin = lab.cell(0)
    expect(twin).to_contain_text("FAILED cart: 1 of 2 limits exceeded")
    expect(twin.locator("img")).to_be_visible()
    expect(twin.locator("td div div").last).to_be_visible()
    expect(lab.cell(1)).to_contain_text(r"<img src=x onerror=alert(1)> $\frac$")
    expect(lab.cell(1).locator("img, mjx-container")).to_have_count(0)
