"""What a person does, in real JupyterLab."""

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from ipy.notebook_samples import BUDGETS, SETUP, crowded
from measurements import cart, report
from readbudget_ipy import tune
from readbudget_ipy.html.report import report_html
from samples import CART

TUNED = "%%patterntest --tune --no-raise\n" + BUDGETS + CART


def drag(page, slider, x):
    """Press the slider at its left end, and let go at `x` on the page."""
    slider.hover(position={"x": 8, "y": 9})
    page.mouse.down()
    page.mouse.move(x, slider.bounding_box()["y"] + 9, steps=10)
    page.mouse.up()


def shows(output, *texts):
    """Wait until `texts` can be seen. Text that is hidden does not count."""
    for text in texts:
        expect(output).to_contain_text(text, use_inner_text=True)


def is_a_saved_copy(output, *texts):
    shows(output, "This is a saved copy. Run the cell again", *texts)
    expect(output.locator("button, input, select")).to_have_count(0)
    assert "widget" not in output.inner_text()


def test_tune_a_failure_until_it_passes_in_a_cell(lab):
    lab.open("tuner.ipynb", [SETUP, "%%patterntest --tune\n" + BUDGETS + CART, "print('reached')"])
    lab.command("notebook:run-all-cells")
    tuner = lab.cell(1).locator(".rb-panel")
    verdict, exact = tuner.locator(".rb-verdict"), tuner.get_by_role("textbox", name="total")
    expect(verdict).to_contain_text("FAILED cart: 1 of 4 limits exceeded")
    expect(lab.cell(2).locator(".jp-OutputArea")).not_to_contain_text("reached")

    handle = tuner.get_by_label("total slider")
    drag(lab.page, handle, 1100)
    expect(exact).to_have_value("8000")
    expect(verdict).to_contain_text("PASSED")
    # Back to the mark under the slider, and then one stop either way.
    mark = tuner.locator(".rb-total .rb-measured div[style*='opacity']").last.bounding_box()["x"]
    drag(lab.page, handle, mark)
    expect(exact).to_have_value("304")
    for key, limit, word in (("ArrowLeft", "303", "FAILED"), ("ArrowRight", "304", "PASSED")):
        handle.press(key)
        expect(tuner.locator(".rb-declaration")).to_contain_text(f'"steps": {{"total": {limit}}}')
        expect(verdict).to_contain_text(word)

    tuner.get_by_role("button", name="cart.set_qty").click()
    expect(tuner).to_contain_text("def set_qty(index, qty):")
    tuner.get_by_role("button", name="Copy").click()
    shows(tuner, "Copied")
    declaration = lab.clipboard()
    lab.run(2, f"%%patterntest\n{declaration}\n{CART}")
    expect(lab.cell(2).locator(".jp-OutputArea")).to_contain_text("PASSED cart: 4 limits enforced")
    expect(lab.cell(2).locator(".jp-OutputArea")).to_contain_text("304 / 304")

    # Rerunning the cell closes its old tuner.
    count = "import gc; print(sum(type(x).__name__ == 'Tuner' and bool(x.comm) for x in gc.get_objects()), 'open')"
    lab.run(1, TUNED)
    lab.run(2, count)
    expect(lab.cell(2).locator(".jp-OutputArea")).to_contain_text("1 open")


@pytest.mark.parametrize("held", [0, 400], ids=["a quick click", "a slow click"])
def test_copy_holds_what_was_just_typed(lab, held):
    lab.open(f"typing{held}.ipynb", [SETUP, TUNED])
    lab.command("notebook:run-all-cells")
    tuner = lab.cell(1).locator(".rb-panel")
    exact, copy = tuner.get_by_role("textbox", name="total"), tuner.locator(".rb-copy")
    for typed, limit in (("304", 304), ("1e3", 1000), ("2,500", 2500)):
        exact.clear()
        exact.press_sequentially(typed)
        copy.click(delay=held)
        expect(exact).to_have_value(str(limit))
        expect(copy).to_have_text("Copied")
        shows(tuner, "PASSED", f'"steps": {{"total": {limit}}}')
        assert f'"steps": {{"total": {limit}}}' in lab.clipboard()

    lab.page.evaluate("navigator.clipboard.writeText('untouched')")
    exact.fill("304.9")
    copy.click(delay=held)
    shows(tuner, "total must be a whole number", '"steps": {"total": 2500}')
    expect(exact).to_have_value("2500")
    assert lab.clipboard() == "untouched"


def test_a_saved_notebook_shows_its_last_state(lab):
    lab.open("kept.ipynb", [SETUP, TUNED, "demo()"])
    lab.command("notebook:run-all-cells")
    tuner, dashboard = lab.output(1), lab.output(2)
    tuner.get_by_role("button", name="Fit").click()
    dashboard.get_by_role("button", name="Show the fix").first.click()
    shows(tuner, "PASSED", '"total": 335')
    shows(dashboard, "One expensive run, fixed")
    assert "saved copy" not in tuner.inner_text() + dashboard.inner_text()

    # With the same kernel, a reloaded page is live again, and goes on keeping what is done.
    lab.save()
    lab.reload()
    tuner.get_by_role("textbox", name="total").fill("777")
    lab.page.keyboard.press("Enter")
    last = ("PASSED", "304 / 777", '"steps": {"total": 777, "per_run": 332}')
    shows(tuner, *last)
    expect(tuner.locator(".rb-saved")).to_contain_text("304 / 777")
    saved = lab.save()

    for lose_the_kernel in (lab.restart, lab.reload):
        lose_the_kernel()
        is_a_saved_copy(tuner, *last)
        is_a_saved_copy(dashboard, "One expensive run, fixed")
    lab.run(0)
    lab.run(1)
    expect(tuner.get_by_role("button", name="Fit")).to_be_visible()
    lab.stop_kernel()
    is_a_saved_copy(tuner, "304 / 50")

    exported = lab.page.context.browser.new_page(offline=True)
    exported.set_content(HTMLExporter().from_notebook_node(saved)[0], wait_until="domcontentloaded")
    shows(exported.locator("body"), *last, "One expensive run, fixed")
    exported.close()

    lab.open("from_a_colleague.ipynb", saved.cells[1:])  # another notebook, and so not trusted
    is_a_saved_copy(lab.output(0), *last)
    assert "display:none" not in lab.output(0).inner_text()


def test_work_the_demo_and_let_a_cell_rewrite_itself(lab):
    lab.open("demo.ipynb", [SETUP, "demo()", "%%patterntest --suggest\n" + BUDGETS + CART])
    lab.command("notebook:run-all-cells")
    dashboard = lab.cell(1).locator(".rb-panel")
    cards = dashboard.locator(".rb-card")
    expect(cards).to_contain_text(["PASSED Within budget", "FAILED One expensive run", "FAILED Many cheap runs"])
    drag(lab.page, dashboard.get_by_role("slider"), 1140)
    expect(cards.nth(1)).to_contain_text("6,001 / 100")
    expect(dashboard).to_contain_text("one_expensive.py --param n=2000")
    cards.nth(1).get_by_role("button", name="Add one").click()
    shows(cards.nth(1), "Total: 4002", "Your click number 1", "6,001 / 100")
    cards.nth(1).get_by_role("button", name="Show the fix").click()
    expect(cards.nth(1)).to_contain_text("PASSED")
    expect(dashboard).to_contain_text("lines.sum(lambda")

    expect(lab.cell(2).locator(".jp-Editor")).to_contain_text('"total": 335')
    assert lab.source(2).startswith("%%patterntest\nread_budgets = ") and lab.source(2).endswith(CART)


def test_an_untrusted_notebook_without_widget_state_reads_well(lab):
    tight = {"steps": {"total": 50}}
    hostile = {"text/html": str(report_html(crowded({"steps": {"total": 0}}, 2, 2)))}
    bundles = [{"text/html": str(tune(report(cart(), budgets=tight)).saved_html())}, hostile]
    outputs = [nbformat.v4.new_output("display_data", bundle) for bundle in bundles]
    lab.open("saved.ipynb", [nbformat.v4.new_code_cell("", outputs=[output]) for output in outputs])
    twin = lab.cell(0)
    expect(twin).to_contain_text("FAILED cart: 1 of 2 limits exceeded")
    expect(twin.locator("td div div").last).to_be_visible()
    expect(lab.cell(1)).to_contain_text(r"<img src=x onerror=alert(1)> $\frac$")
    expect(lab.cell(1).locator("img, mjx-container")).to_have_count(0)
