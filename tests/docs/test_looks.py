"""The built site in a browser: on a phone, and in the dark theme."""

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}

# Tables are fitted in the frame after the one in which their size is known.
SETTLE = "async () => { for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame) }"
# The text of each cell that reaches past the screen, or past a box that scrolls.
CUT_CELLS = """() => [...document.querySelectorAll("article :is(td, th)")].filter(cell => {
    const right = cell.getBoundingClientRect().right - 1;
    for (let box = cell.parentElement; box; box = box.parentElement)
        if (getComputedStyle(box).overflowX !== "visible" && right > box.getBoundingClientRect().right) return true;
    return right > innerWidth;
}).map(cell => cell.textContent)"""


def test_no_table_is_cut_off_on_a_phone(site, tab):
    tab.set_viewport_size(PHONE)
    pages = [*site.glob("docs/*.html"), *site.glob("notebooks/*.html")]
    assert pages
    for page in pages:
        tab.goto(page.as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach(folded => folded.open = true)")
        tab.evaluate(SETTLE)
        assert tab.evaluate(CUT_CELLS) == [], page.name
        assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.name


def test_a_table_is_stacked_only_while_it_is_too_wide_and_keeps_its_headings(site, tab):
    tab.set_viewport_size(PHONE)
    tab.goto((site / "docs/prices.html").as_uri())
    table = tab.locator("table.stacked").first
    headings = [text.strip() for text in table.locator("thead th").all_text_contents()]
    cells = table.locator("tbody tr").first.locator("td")
    assert cells.evaluate_all("cells => cells.map(cell => cell.dataset.label)") == headings

    tab.set_viewport_size(DESKTOP)
    tab.wait_for_function("!document.querySelector('table.stacked')")


def test_a_magic_is_not_red_in_the_dark_theme(site, tab):
    tab.emulate_media(color_scheme="dark")
    tab.goto((site / "docs/magic.html").as_uri())
    line = tab.locator(".highlight span", has_text="%%patterntest").first
    red, _, blue = line.evaluate("line => getComputedStyle(line).color.match(/\\d+/g).map(Number)")
    assert red < blue
