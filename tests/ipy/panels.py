"""The tuner or the demo in a notebook, with a kernel that can be made to wait."""

import contextlib
import json
from random import Random

from bs4 import BeautifulSoup
from playwright.sync_api import expect

HELD = """
import json, os, time
from pathlib import Path

def held(widget):
    "While the file `hold` exists, the widget does not answer. What it last drew is in `drawn`."
    receive, send = widget.receive, widget.send

    def slow_receive(message):
        while os.path.exists("hold"):
            time.sleep(0.01)
        receive(message)

    def noting_send(message):
        if "html" in message:
            Path("drawn").write_text(json.dumps(message["html"]))
        send(message)

    widget.receive, widget.send = slow_receive, noting_send
    return widget
"""
ON_SCREEN = """panel => ({
    text: panel.textContent.replaceAll("Copied", "Copy"),
    controls: [...panel.querySelectorAll("input, select")].map(
        (each) => [each.name, each.type === "checkbox" ? each.checked : each.value]
    ),
})"""


def described(html):
    """What ON_SCREEN gives for a browser that shows exactly `html`."""

    def value(control):
        if control.get("type") == "checkbox":
            return control.has_attr("checked")
        return (control.select_one("[selected]") or control).get("value", "")

    page = BeautifulSoup(html, "html.parser", preserve_whitespace_tags={"div"})
    return {"text": page.text, "controls": [[each["name"], value(each)] for each in page.select("input, select")]}


class Widget:
    def __init__(self, lab, cell, source):
        self.lab, self.keys = lab, lab.page.keyboard
        lab.run(cell, f"held({source})")
        self.panel = lab.cell(cell).locator(".rb-panel")
        self.busy = lab.cell(cell).locator(".rb-live[aria-busy=true]")
        expect(self.panel).to_be_visible()

    def __getitem__(self, name):
        return self.panel.locator(f"[name='{name}']")

    def type(self, name, text):
        self[name].press("Control+a")
        self.keys.press("Backspace")
        self.keys.type(text)

    @contextlib.contextmanager
    def kernel(self, slow):
        """A slow kernel answers nothing until the block ends. Then the screen has to show what the kernel drew."""
        hold = self.lab.folder / "hold"
        try:
            if slow:
                hold.touch()
            yield
        finally:
            hold.unlink(missing_ok=True)
        expect(self.busy).to_have_count(0)
        assert self.shown() == described(json.loads((self.lab.folder / "drawn").read_text()))

    def shown(self):
        return self.panel.evaluate(ON_SCREEN)


NOTING_INPUT = """page => {
    window.used = [];
    const note = ({ name, type, checked, value, dataset }) => used.push(
        [name, type === "checkbox" ? (checked ? "on" : "") : dataset.stops?.split(" ")[value] ?? value]
    );
    page.addEventListener("input", ({ target }) => target.type === "text" || note(target), true);
    page.addEventListener("click", ({ target }) => target.matches("button[name]") && note(target), true);
}"""
TYPES = """panel => {
    const types = {};
    for (const { name, type } of panel.querySelectorAll("[name]")) (types[name] ??= []).push(type);
    return types;
}"""


def use(widget, random, names):
    """Use one of the controls. Returns what was asked for, as the names and values that were on screen."""
    types = widget.panel.evaluate(TYPES)
    name = random.choice([name for name in names if name in types])
    control, typed = widget[name].nth(random.randrange(len(types[name]))), []
    match types[name][0]:
        case "text":
            typed = [(name, random.choice(["1", "303", "304", "1e3"]))]
            widget.type(*typed[0])
            widget.keys.press(random.choice(["Enter", "Tab", "End"]))
        case "range" if random.random() < 0.5:
            control.click(position={"x": random.randrange(10, 120), "y": 9})
        case "range" | "select-one":
            control.press(random.choice(["ArrowUp", "ArrowDown"]))
        case _:
            control.click() if random.random() < 0.7 else control.press("Space")
    return typed + widget.lab.page.evaluate("used.splice(0)")


def walk(widget, model, seed, bursts, names):
    """Use the widget in bursts, and do the same to `model`, which no browser or kernel comes between."""
    random = Random(seed)
    widget.panel.evaluate(NOTING_INPUT)
    for _ in range(bursts):
        with widget.kernel(slow := random.random() < 0.6):
            asked = [each for _ in range(4 if slow else 1) for each in use(widget, random, names)]
            widget.panel.evaluate("panel => document.activeElement.blur()")
        for name, value in asked:
            model.act(name, value)
            if "is not a choice" in model.live_html():  # what follows a refusal is dropped
                break
        assert widget.shown() == described(model.live_html()), asked
        yield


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
