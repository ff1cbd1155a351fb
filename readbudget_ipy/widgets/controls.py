"""A panel's controls, as HTML. panel.js sends the `name` and `value` of the one that is used."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from readbudget.wording import one_line
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import shorten, tag


def box(name: str, *children: object) -> Markup:
    """A box that panel.css lays out by its class `name`. An empty one is hidden, and holds its neighbours' places."""
    return tag("div", *children, class_=name)


def button(name: str, text: str, value: object = "", **attributes: object) -> Markup:
    return tag("button", text, name_=name, value=value, style="", **attributes)


def field(kind: str, name: str, value: object = "", **attributes: object) -> Markup:
    """An `<input>`. An attribute that is False is left out."""
    given = {key: each for key, each in attributes.items() if each is not False}
    return Markup(tag("input", type=kind, name_=name, value=value, style="", **given).removesuffix("</input>"))


def slider(name: str, position: int, stops: Sequence[int], **attributes: object) -> Markup:
    """It sends the stop that it is at, since a position may mean another stop by the time the kernel gets it."""
    return field("range", name, position, max=len(stops) - 1, data_stops=" ".join(map(str, stops)), **attributes)


def labelled(text: str, control: Markup) -> Markup:
    return tag("label", e.muted(text), control)


def dropdown(name: str, text: str, options: Mapping[str, str], chosen: str) -> Markup:
    """`options` has the text of each value."""
    tags = (
        tag("option", shorten(one_line(each), 60), value=value, selected="selected" if value == chosen else "")
        for value, each in options.items()
    )
    return labelled(text, tag("select", *tags, name_=name, aria_label=text))


def toggles(name: str, text: str, options: Mapping[str, str], chosen: str) -> Markup:
    """`options` has the text of each value."""
    buttons = (button(name, each, value, aria_pressed=str(value == chosen).lower()) for value, each in options.items())
    return tag("div", e.muted(text), *buttons, class_="rb-line", role="group", aria_label=text)


def copyable(title: object, text: str, identity: int) -> Markup:
    """Text under a title, with a button that copies it. `identity` tells it from others, wherever it moves to."""
    copy = tag("button", "Copy", class_="rb-copy", value=identity)
    return box("rb-copyable", copy, title, e.preformatted(text, style="user-select:all;clear:both"))
