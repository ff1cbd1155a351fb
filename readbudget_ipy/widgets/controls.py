"""A panel's controls, as HTML. panel.js sends the `name` and `value` of the one that is used."""

from collections.abc import Sequence

from markupsafe import Markup

from readbudget.wording import one_line
from readbudget_ipy.bars import Bar
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import ROW_HEIGHT, bars_html
from readbudget_ipy.html.elements import shorten, tag

_OWN_KEYS = {"data_lm_suppress_shortcuts": "true"}  # or JupyterLab would take the arrow keys


def box(name: str, *children: object) -> Markup:
    """A box that panel.css lays out by its class `name`. An empty one is hidden, and holds its neighbours' places."""
    return tag("div", *children, class_=name)


def button(name: str, text: str, value: object = "", **attributes: object) -> Markup:
    return tag("button", text, name_=name, value=value, style="", **attributes)


def field(kind: str, name: str, value: object = "", **attributes: object) -> Markup:
    """An `<input>`. An attribute that is False is left out."""
    given = {key: each for key, each in attributes.items() if each is not False}
    return Markup(tag("input", type=kind, name_=name, value=value, style="", **given).removesuffix("</input>"))


def slider(name: str, value: int, **attributes: object) -> Markup:
    return field("range", name, value, **attributes, **_OWN_KEYS)


def labelled(text: str, control: Markup) -> Markup:
    return tag("label", e.muted(text), control)


def dropdown(name: str, text: str, names: Sequence[str], chosen: int) -> Markup:
    """Its values are positions, since names may repeat."""
    options = (
        tag("option", shorten(one_line(each), 60), value=position, selected="selected" if position == chosen else "")
        for position, each in enumerate(names)
    )
    return labelled(text, tag("select", *options, name_=name, aria_label=text, **_OWN_KEYS))


def toggles(name: str, text: str, names: Sequence[str], chosen: int) -> Markup:
    buttons = (
        button(name, each, position, aria_pressed=str(position == chosen).lower())
        for position, each in enumerate(names)
    )
    return tag("div", e.muted(text), *buttons, class_="rb-line", role="group", aria_label=text)


def clickable_bars(name: str, bars: Sequence[Bar], chosen: int) -> Markup:
    """A chart, with a clear button over each bar."""
    buttons = (
        tag("button", style=f"height:{ROW_HEIGHT}px", name_=name, value=bar.position, title=bar.name) for bar in bars
    )
    return box("rb-bars", box("", bars_html(bars, chosen) or e.note("Nothing ran.")), box("rb-hits", *buttons))


def copyable(title: object, text: str) -> Markup:
    """Text under a title, with a button that copies it."""
    copy = tag("button", "Copy", class_="rb-copy")
    return tag("div", copy, title, e.preformatted(text, style="user-select:all;clear:both"))
