"""The built site in a browser: on a phone, and in both themes."""

import pytest

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}

# Tables are fitted in the frame after the one in which their size is known.
SETTLE = "async () => { for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame) }"
# The text of each cell of a table with headings that reaches past the screen, or past a box that scrolls.
CUT_CELLS = """() => [...document.querySelectorAll("article table:has(> thead) :is(td, th)")].filter(cell => {
    const right = cell.getBoundingClientRect().right - 1;
    for (let box = cell.parentElement; box; box = box.parentElement)
        if (getComputedStyle(box).overflowX !== "visible" && right > box.getBoundingClientRect().right) return true;
    return right > innerWidth;
}).map(cell => cell.textContent)"""
# The text of each block of code, table in text or line of a listing whose spaces or line ends may not be as written.
RESHAPED = """() => [...document.querySelectorAll("article .highlight pre, .readbudget table:not(:has(> thead)) td")]
    .filter(each => getComputedStyle(each).whiteSpace !== "pre").map(each => each.textContent)"""
# Each text whose contrast is under 4.5:1 in a theme. A canvas lays the translucent colours over each other.
FAINT = """theme => {
    document.body.dataset.theme = theme;
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const known = new Map();
    const luminance = colours => {
        if (known.has(`${colours}`)) return known.get(`${colours}`);
        for (canvas.fillStyle of ["white", ...colours]) canvas.fillRect(0, 0, 1, 1);
        const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data]
            .map(byte => byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
        return known.set(`${colours}`, 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05).get(`${colours}`);
    };
    const behind = box => box ? [...behind(box.parentElement), getComputedStyle(box).backgroundColor] : [];
    const hasText = box => [...box.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim());
    const faint = {};
    for (const box of document.querySelectorAll("body *")) {
        if (!hasText(box) || !box.checkVisibility({ visibilityProperty: true }) || box.offsetWidth < 2) continue;
        const [layers, colour] = [behind(box), getComputedStyle(box).color];
        const ratio = luminance([...layers, colour]) / luminance(layers);
        if (Math.max(ratio, 1 / ratio) < 4.5) faint[`${colour}, ${ratio.toFixed(2)}`] = box.outerHTML.slice(0, 150);
    }
    return faint;
}"""


def test_each_page_can_be_read_on_a_phone_in_both_themes(site, tab):
    tab.set_viewport_size(PHONE)
    tab.goto((site / "search.html").as_uri())  # only a file may show another
    tab.set_content('<iframe style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>')
    [frame] = tab.main_frame.child_frames  # it loads a page with half the work that a tab does
    pages = [*site.glob("docs/*.html"), *site.glob("notebooks/*.html")]
    assert pages and frame.evaluate("innerWidth") == PHONE["width"]
    faint = {}
    for page in pages:
        frame.goto(page.as_uri())
        frame.add_style_tag(content="* { transition: none !important }")
        frame.evaluate("document.querySelectorAll('details').forEach(folded => folded.open = true)")
        frame.evaluate(SETTLE)
        assert frame.evaluate(CUT_CELLS) == [], page.name
        assert frame.evaluate(RESHAPED) == [], page.name
        assert frame.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.name
        for theme in ("light", "dark"):
            faint |= {f"{theme}: {key}": (page.name, text) for key, text in frame.evaluate(FAINT, theme).items()}
    assert not faint, "\n".join(map(str, faint.items()))


def test_a_table_is_stacked_only_while_it_is_too_wide_and_keeps_its_headings(site, tab):
    tab.set_viewport_size(PHONE)
    tab.goto((site / "docs/prices.html").as_uri())
    table = tab.locator("table.stacked").first
    headings = [text.strip() for text in table.locator("thead th").all_text_contents()]
    cells = table.locator("tbody tr").first.locator("td")
    assert cells.evaluate_all("cells => cells.map(cell => cell.dataset.label)") == headings

    tab.set_viewport_size(DESKTOP)
    tab.wait_for_function("!document.querySelector('table.stacked')")


@pytest.mark.parametrize("link", ["cli.html#term-at-most", "pytest.html#term-readbudget-baseline", "cli.html#sweep"])
def test_a_link_lands_on_its_target_on_a_phone(site, tab, link):
    tab.set_viewport_size(PHONE)
    tab.goto(f"{(site / 'docs').as_uri()}/{link}")
    place = None
    while place != (place := tab.evaluate("scrollY")):  # the theme scrolls smoothly
        tab.evaluate(SETTLE)
    header = tab.locator(".mobile-header").bounding_box()["height"]
    assert header <= tab.locator(":target").bounding_box()["y"] < header + 100


def test_a_magic_is_not_red_in_the_dark_theme(site, tab):
    tab.emulate_media(color_scheme="dark")
    tab.goto((site / "docs/magic.html").as_uri())
    line = tab.locator(".highlight span", has_text="%%patterntest").first
    red, _, blue = line.evaluate("line => getComputedStyle(line).color.match(/\\d+/g).map(Number)")
    assert red < blue
