"""The pieces that every display is made of.

Styles are inline, because an untrusted notebook drops `<style>`. Text takes its colour from the page, so it follows
any theme. A `str` is always escaped, and only `Markup` passes as HTML.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import starmap

from markupsafe import Markup, escape

from readbudget_ipy.palette import MUTED, RULE, TRACK, WASH

MONO = "font-family:Menlo,Consolas,monospace;font-size:12px;"
ONE_LINE = "white-space:nowrap;overflow:hidden;text-overflow:ellipsis;"
NOTHING = Markup()

_BADGES = {True: "#1f8450", False: "#cf3339"}  # darker than PASS and FAIL, to carry white text
_AMBER_BADGES = dict.fromkeys(["EXPECTED FAILURE", "WITHIN TOLERANCE"], "#9a6200")
_CELL = f"padding:4px 8px 4px 0;border:0;border-bottom:1px solid {TRACK};vertical-align:middle;max-width:none;"
_ALIGNMENTS = {
    "l": "text-align:left;word-wrap:break-word;",
    "r": "text-align:right;white-space:normal;word-wrap:normal;word-break:normal;",
    "n": "text-align:left;white-space:nowrap;",
    "w": "text-align:left;width:28%;min-width:24px;",
}


def tag(name: str, *children: object, style: str = "", **attributes: object) -> Markup:
    """An element. An empty attribute is left out, and `class_` is `class`."""
    opening = _style(style) + "".join(starmap(_attribute, attributes.items()))
    inside = "".join([child if type(child) is Markup else escape(child) for child in children])
    return Markup(f"<{name}{opening}>{inside}</{name}>")


def _attribute(key: str, value: object) -> str:
    return f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"' if value != "" else ""


_style = lru_cache(maxsize=256, typed=True)(partial(_attribute, "style"))  # a few styles serve most elements


def join(children: Iterable[object]) -> Markup:
    return NOTHING.join(children)  # type: ignore[arg-type]


def page(*children: object) -> Markup:
    """The root of a display. Its classes keep MathJax from reading dollar signs in users' text."""
    style = "font-size:13px;line-height:1.5;max-width:860px;text-align:left"
    return tag("div", *children, style=style, class_="readbudget tex2jax_ignore mathjax_ignore")


def card(*children: object, colour: str = RULE) -> Markup:
    edges = f"border:1px solid {RULE};border-left:4px solid {colour};border-radius:6px"
    return tag("div", *children, style=f"{edges};padding:10px 14px;margin:4px 0 8px;word-wrap:break-word")


def badge(word: str, passed: bool) -> Markup:
    shape = "display:inline-block;padding:1px 8px;margin-right:6px;border-radius:4px;font-size:12px;font-weight:bold"
    return tag("span", word, style=f"{shape};color:#fff;background-color:{_AMBER_BADGES.get(word, _BADGES[passed])}")


def heading(word: str, passed: bool, text: str) -> Markup:
    """A verdict, in words as well as colour."""
    return tag("div", badge(word, passed), " ", tag("b", text, style="font-size:14px"), style="word-wrap:break-word")


def muted(*children: object) -> Markup:
    return tag("span", *children, style=f"color:{MUTED}")


def note(*children: object) -> Markup:
    return tag("div", *children, style=f"color:{MUTED};margin-top:6px;word-wrap:break-word;white-space:pre-line")


def ink(colour: str) -> str:
    """The style of coloured text. Some of the page's own text colour is mixed in, for a contrast of 4.5:1 in any theme.

    The plain colour comes first, for a notebook that is not trusted, where Jupyter drops the mixture.
    """
    return f"color:{colour};color:color-mix(in srgb,{colour} 65%,currentColor)"


def coloured(text: object, colour: str) -> Markup:
    return tag("b", text, style=ink(colour))


def code(text: object) -> Markup:
    return tag("span", text, style=MONO)


def preformatted(*children: object, style: str = "") -> Markup:
    box = f"margin:6px 0 0;padding:8px 10px;border:0;border-radius:4px;background-color:{WASH};color:inherit"
    flow = "line-height:1.45;white-space:pre-wrap;word-break:normal;word-wrap:break-word;max-height:300px;overflow:auto"
    return tag("pre", *children, style=f"{MONO}{box};{flow};{style}")


def titled(title: str, lines: Iterable[str], style: str) -> Markup:
    return tag("div", tag("b", title), preformatted("\n".join(lines)), style=style)


def folded(summary: object, *children: object) -> Markup:
    return tag("details", tag("summary", summary, style="cursor:pointer"), *children, style="margin-top:6px")


def shorten(text: str, most: int = 48) -> str:
    """Both ends of a long name are kept, since either may be what tells it from its neighbours."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[len(text) - tail :]}"


def short_name(text: str, most: int = 48) -> Markup:
    """`text` shortened, with all of it in a tooltip."""
    return tag("span", shorten(text, most), title=text) if len(text) > most else escape(text)


def table(headers: Sequence[object], rows: Iterable[Sequence[object]], align: str) -> Markup:
    """`align` has a letter for each column: `l`eft, `r`ight, left with `n`o wrapping, or `w`ide, for a bar."""
    styles = [
        _CELL + _ALIGNMENTS[letter] + ("padding-left:16px;" if before == "r" and letter != "r" else "")
        for before, letter in zip(" " + align, align, strict=False)
    ]

    def line(name: str, cells: Sequence[object], extra: str = "") -> Markup:
        made = (tag(name, cell, style=style + extra) for cell, style in zip(cells, styles, strict=True))
        return tag("tr", *made, style="background-color:transparent;border:0")

    quiet = f"color:{MUTED};font-weight:normal;font-size:12px;background-color:transparent;white-space:normal"
    head = tag("thead", line("th", headers, quiet), style="border:0") if headers else NOTHING
    body = tag("tbody", *(line("td", row) for row in rows))
    style = "width:100%;margin:6px 0 0;border:0;border-collapse:collapse;table-layout:auto;font-size:13px;color:inherit"
    return tag("div", tag("table", head, body, style=style), style="overflow:auto")


def block(start: float, width: float, colour: str, style: str = "") -> str:
    """A stretch of a `track`, in fractions of its length. It shows however small it is, unless it is nothing."""
    if width <= 0:
        return ""
    place = f"position:absolute;top:0;bottom:0;left:{start:.2%};width:{width:.2%};min-width:2px"
    return f'<div style="{place};background-color:{colour};{style}"></div>'


def track(blocks: Iterable[str], height: int = 10) -> Markup:
    style = f"position:relative;height:{height}px;border-radius:2px;background-color:{TRACK}"
    return tag("div", Markup("".join(blocks)), style=style)
