"""Retake the pictures in docs/images. From tests/, run `python -m ipy.screenshots`."""

import tempfile
from pathlib import Path

import nbformat
from playwright.sync_api import expect

import front_page
from ipy.jupyter_lab import running_lab
from ipy.notebook_samples import BUDGETS, SETUP
from samples import CART

ROOT = Path(__file__).parents[2]
IMAGES = ROOT / "docs" / "images"
SHOP = """%%patterntest --tune --no-raise
read_budgets = {
    "initialization": {"total": 600},
    "steps": {"total": 400, "per_run": 250},
}

@patterntest
def shop(n=100):
    lines = cell([{"price": 2, "qty": 1} for _ in range(n)], name="lines")

    @computed
    def total():
        return sum(line["price"] * line["qty"] for line in lines.get())

    @computed
    def items():
        return sum(line["qty"] for line in lines.get())

    @handler
    def set_qty(index, qty):
        lines.get()[index]["qty"] = qty

    @handler
    def set_price(index, price):
        lines.get()[index]["price"] = price

    mount(h("p", items, " items: ", total))
    yield step.action(set_qty, 0, 5)
    yield step.action(set_price, 1, 3)
"""


def take_front_page(lab):
    """The README's first two examples, as narrow as its columns are."""
    pattern, growing, *_ = front_page.examples()
    frame = 'report["step 1"][["action", "kind", "accesses", "cause"]]'
    lab.open("tuner.ipynb", [*pattern, frame])
    narrow = lab.page.add_style_tag(content=".jp-Cell { max-width: 800px } .jp-cell-toolbar { display: none }")
    lab.command("notebook:run-all-cells")
    expect(lab.output(2)).to_contain_text("prices")
    expect(lab.cell(1).locator(".rb-panel")).to_contain_text("measured 104")
    top, bottom = lab.cell(1).locator(".rb-panel").bounding_box(), lab.output(2).locator("table").bounding_box()
    height = bottom["y"] + bottom["height"] - top["y"]
    lab.page.screenshot(path=IMAGES / "front-tuner.png", clip=top | {"height": height})

    lab.open("grow.ipynb", growing)
    lab.command("notebook:run-all-cells")
    lab.cell(0).locator(".readbudget", has_text="quadratic").screenshot(path=IMAGES / "front-grow.png")
    narrow.evaluate("style => style.remove()")


def take_apps(lab):
    """The manual's todo list, and the tour's dashboard."""
    todo = front_page.examples(ROOT / "docs" / "live.md")[0][0]
    dashboard = nbformat.read(ROOT / "notebooks" / "04_an_existing_app.ipynb", as_version=4).cells[1].source
    lab.open("apps.ipynb", [todo, f"{dashboard}\npage = Dashboard().page\npage.layout.width = '320px'\npage"])
    lab.command("notebook:run-all-cells")
    lab.output(1).locator(".widget-vbox", has_text="Sales").screenshot(path=IMAGES / "dashboard.png", scale="css")
    page = lab.output(0).locator(".rb-page")
    for title in ("bread", "milk", "apples"):
        if title == "apples":
            page.get_by_text("bread").click()
        page.get_by_placeholder("Title").fill(title)
        page.get_by_role("button", name="Add").click()
        expect(page).to_contain_text(title)
    lab.output(0).locator(".rb-live").screenshot(path=IMAGES / "live.png")


def main():
    with tempfile.TemporaryDirectory() as folder, running_lab(Path(folder), device_scale_factor=1.5) as lab:
        take_front_page(lab)
        take_apps(lab)
        lab.open("pictures.ipynb", [SETUP, "%%patterntest --no-raise\n" + BUDGETS + CART, SHOP, "demo()"])
        lab.command("notebook:run-all-cells")
        expect(lab.cell(3)).to_contain_text("Many cheap runs")
        lab.cell(3).get_by_role("button", name="Add one").click()
        expect(lab.cell(3).locator(".rb-cards")).to_contain_text("Your click")
        lab.cell(1).locator(".readbudget").screenshot(path=IMAGES / "report.png")
        lab.cell(2).locator(".rb-panel").screenshot(path=IMAGES / "tuner.png")
        # The cards only: the commands below them hold the path of this installation.
        lab.cell(3).locator(".rb-cards").screenshot(path=IMAGES / "demo.png")


if __name__ == "__main__":
    main()
