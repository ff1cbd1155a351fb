"""The page as static HTML, for a reader with no kernel. Controls are drawn, since a viewer may strip real ones."""

from markupsafe import Markup, escape

from readbudget.reactive.ui.controls import visible_text
from readbudget.reactive.ui.elements import FIELDS
from readbudget.reactive.ui.options import option_with, options_of
from readbudget.reactive.ui.tree import GROUP, TEXT, VALUE_KEY, PageNode, type_of
from readbudget.wording import plural
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.live.attributes import attributes_of, encodable, tag_of
from readbudget_ipy.palette import MUTED, RULE, WASH

# The picture is sent after every interaction, so it must not grow with the data.
_MOST_ROWS = 30
_MOST_NODES = 3000
_MOST_DEPTH = 100
_MOST_CHARACTERS = 2000

_KEPT = ("alt", "colspan", "height", "href", "open", "rowspan", "src", "title", "width")
_CONTROL = f"display:inline-block;margin:2px 4px;padding:2px 10px;border:1px solid {RULE};border-radius:4px"
_STYLES = {"ul": "margin:6px 0;padding-left:20px", "ol": "margin:6px 0;padding-left:24px", "p": "margin:6px 0"}
_STYLES |= {"table": "margin:6px 0;table-layout:auto"} | dict.fromkeys(["td", "th"], "padding:2px 8px;text-align:left")
_HEADINGS = [f"h{level}" for level in range(1, 7)]
_STYLES |= dict.fromkeys(_HEADINGS, "margin:8px 0 4px;font-size:16px;font-weight:bold")
# A viewer would strip these, or take them for parts of the notebook itself.
_STAND_INS = {"label": "span", **dict.fromkeys(["form", "main", "p", *_HEADINGS], "div")}


def picture(root: PageNode) -> Markup:
    drawn = 0

    def inside(node: PageNode, depth: int) -> Markup:
        nonlocal drawn
        parts: list[Markup] = []
        is_row = _holder(node).tag == "tr"  # a table is cut only between its rows
        for child in node.children[: _MOST_NODES if is_row else _MOST_ROWS] if depth < _MOST_DEPTH else ():
            if (drawn := drawn + 1) > _MOST_NODES and parts and not is_row:
                break
            parts.append(draw(child, depth + 1))
        left_out = len(node.children) - len(parts)
        return e.join([*parts, _remark(_holder(node).tag, left_out) if left_out else ""])

    def draw(node: PageNode, depth: int) -> Markup:
        if node.tag == TEXT:
            return escape(encodable(e.shorten(node.text, _MOST_CHARACTERS)))
        if node.tag == GROUP:
            return inside(node, depth)
        name, attributes = tag_of(node), attributes_of(node)
        if "hidden" in attributes or type_of(node.props) == "hidden":
            return e.NOTHING
        style = attributes.get("style", "") + (";opacity:.5" if "disabled" in attributes else "")
        if name in FIELDS or name == "button":
            face, look = (inside(node, depth), "") if name == "button" else _face(node, attributes)
            filled = f";background-color:{WASH}" if node.kind == "button" else ""
            return tag("span", face, style=f"{_CONTROL}{filled};{look};{style}")
        kept = {key: attributes[key] for key in _KEPT if key in attributes}
        if name in ("br", "hr", "img"):
            return Markup(tag(name, style=style, **kept).removesuffix(f"</{name}>"))
        return tag(_STAND_INS.get(name, name), inside(node, depth), style=f"{_STYLES.get(name, '')};{style}", **kept)

    return inside(root, 0)


def _holder(node: PageNode) -> PageNode:
    """The element that the children of `node` are directly in."""
    return next((each for each in node.ancestors() if each.tag != GROUP), node)


def _remark(holder: str, left_out: int) -> Markup:
    """A browser would move anything but a row out of a table, and put it above."""
    if holder in ("table", "thead", "tbody", "tfoot"):
        return tag("tr", tag("td", e.muted(f"… and {plural(left_out, 'more row')}"), style=_STYLES["td"], colspan=99))
    return e.muted(f" … and {plural(left_out, 'more item')}")


def _face(field: PageNode, attributes: dict[str, str]) -> tuple[str, str]:
    """What a field shows, and the style that it takes."""
    kind, value = field.kind, attributes.get("value", visible_text(field))
    if kind in ("checkbox", "radio"):
        box = "width:13px;height:13px;padding:0;line-height:13px;font-size:11px;text-align:center;vertical-align:middle"
        return "✓" if "checked" in attributes else "", f"{box};border-color:{MUTED}"
    if kind == "select":
        options = options_of(field)
        if "value" in field.props:
            chosen = option_with(options, field.props["value"], field.props.get(VALUE_KEY))
        else:
            chosen = next((each for each in reversed(options) if each.props.get("selected")), next(iter(options), None))
        return encodable(f"{visible_text(chosen) if chosen else ''} ▾"), ""
    if type_of(field.props) == "password":
        value = "•" * len(value)
    if not value:
        return attributes.get("placeholder") or "\N{NO-BREAK SPACE}", f"min-width:120px;color:{MUTED}"
    return e.shorten(value, _MOST_CHARACTERS), "min-width:120px;white-space:pre-wrap" if kind == "text" else ""
