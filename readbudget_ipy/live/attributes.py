"""The tags and attributes that reach a browser. Only listed ones do, so that no data can bring a script with it."""

import re
from collections.abc import Mapping

from readbudget.reactive.ui.page import PageNode

_TAGS = re.compile(
    "a|abbr|article|aside|b|blockquote|br|button|caption|cite|code|dd|del|details|div|dl|dt|em|fieldset|figcaption"
    "|figure|footer|form|h[1-6]|header|hr|i|img|input|ins|kbd|label|legend|li|main|mark|meter|nav|ol|optgroup|option"
    "|p|pre|progress|s|section|select|small|span|strong|sub|summary|sup|table|tbody|td|textarea|tfoot|th|thead|time"
    "|tr|u|ul"
)
_SWITCHES = frozenset({"checked", "disabled", "hidden", "open", "readonly"})
_FREE_TEXT = re.compile(
    "alt|aria-[a-z]+|class|cols|colspan|dir|for|height|id|label|lang|max|maxlength|min|placeholder|role|rows|rowspan"
    "|step|title|value|width"
)
_CHECKED_TEXT = {
    "href": re.compile(r"(?:https?://|mailto:).*|[^:]*", re.IGNORECASE),
    "src": re.compile(r"(?:https?://|data:image/(?:png|jpeg|gif|webp);).*|[^:]*", re.IGNORECASE),
    "style": re.compile(r"(?:(?!url\(|javascript:)[^\\])*", re.IGNORECASE),
    "type": re.compile(
        "button|checkbox|color|date|datetime-local|email|month|number|password|radio|range|search|submit|tel|text|time"
        "|url|week",
        re.IGNORECASE,
    ),
}


def tag_of(node: PageNode) -> str:
    return node.tag.lower() if _TAGS.fullmatch(node.tag.lower()) else "div"


def attributes_of(node: PageNode) -> dict[str, str]:
    """`class_` becomes `class`, and `aria_label` `aria-label`. A switch that is off is left out."""
    attributes = {}
    for prop, value in node.props.items():
        name = prop.rstrip("_").replace("_", "-")
        if name in _SWITCHES:
            attributes.update({name: ""} if value else {})
        elif value is not None and (name in _CHECKED_TEXT or _FREE_TEXT.fullmatch(name)):
            text = _spelled(name, value)
            if name not in _CHECKED_TEXT or _CHECKED_TEXT[name].fullmatch(text):
                attributes[name] = text
    return attributes


def encodable(text: str) -> str:
    """A message to the browser cannot hold a lone surrogate."""
    return text.encode("utf-8", "replace").decode()


def _spelled(name: str, value: object) -> str:
    if name == "style" and isinstance(value, Mapping):
        value = ";".join(f"{str(key).replace('_', '-')}:{each}" for key, each in value.items() if each is not None)
    elif name == "class" and isinstance(value, Mapping | list | tuple):
        chosen = [key for key in value if value[key]] if isinstance(value, Mapping) else filter(None, value)
        value = " ".join(map(str, chosen))
    elif name.startswith("aria-") and isinstance(value, bool):
        value = str(value).lower()
    return encodable(str(value))
