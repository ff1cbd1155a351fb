"""The tuner and the demo under real keys and clicks, with a kernel that can be made to wait."""

import contextlib
import json
from random import Random

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from ipy.notebook_samples import SETUP
from readbudget import run
from readbudget_ipy import demo, tune
from samples import CART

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
SOURCE = 'from readbudget import *\nread_budgets = {"steps": {"total": 304}}  # agreed\n' + CART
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
        self[name].click()
        self.keys.press("Control+a")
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


@pytest.fixture(scope="module")
def notebook(lab):
    lab.open("widgets.ipynb", [SETUP + HELD, "", ""])
    lab.run(0)
    return lab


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


def test_the_notebook_keeps_its_shortcuts(tuner):
    for key, word in (("ArrowLeft", "FAILED"), ("ArrowRight", "PASSED")):
        tuner["total slider"].press(key)
        expect(tuner.panel).to_contain_text(word)
    with tuner.lab.page.expect_response(
        lambda answer: answer.request.method == "PUT" and "widgets.ipynb" in answer.url
    ):
        tuner.keys.press("Control+s")


NOTING_INPUT = """page => {
    window.used = [];
    const note = ({ name, type, checked, value, dataset }) => used.push(
        [name, type === "checkbox" ? (checked ? "on" : "") : dataset.stops?.split(" ")[value] ?? value]
    );
    page.addEventListener("input", ({ target }) => target.type === "text" || note(target), true);
    page.addEventListener("click", ({ target }) => target.matches("button[name]") && note(target), true);
}"""


def use(widget, random, names):
    """Use one of the controls. Returns what was asked for, as the names and values that were on screen."""
    name = random.choice([name for name in names if widget[name].count()])
    control, typed = widget[name].nth(random.randrange(widget[name].count())), []
    match control.evaluate("control => control.type"):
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


def test_a_random_walk_over_the_tuner(tuner, file, tmp_path):
    (twin := tmp_path / file.name).write_text(SOURCE)
    names = ["total", "total", "runs", "headroom", "total slider", "per_run slider", "total off", "runs off"]
    names += ["interval", "action", "reach", "fit", "reset", "write", "write"]
    for _ in walk(tuner, tune(run(twin)), 1, 14, names):
        assert file.read_text() == twin.read_text()


def test_a_random_walk_over_the_demo(notebook):
    dashboard, model = Widget(notebook, 2, "demo()"), demo()
    with dashboard.kernel(slow=True):
        dashboard["fix"].first.dblclick()
        dashboard["size"].press("ArrowUp")
    assert "One expensive run, fixed" in dashboard.shown()["text"] and "600 rows" in dashboard.shown()["text"]
    model.act("fix", "1 1")
    model.act("size", 600)
    assert len(list(walk(dashboard, model, 1, 6, ["press", "press", "fix"]))) == 6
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
