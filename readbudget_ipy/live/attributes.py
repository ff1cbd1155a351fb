"""The tags and attributes that reach a browser. Only listed ones do, so that no data can bring a script with it."""

import functools
import re
from collections.abc import Mapping

import nh3
from markupsafe import escape

from readbudget.reactive.ui.tree import PageNode, value_text

_TAG_NAMES = """
    a abbr article aside b blockquote br button caption cite code dd del details div dl dt em fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hr i img input ins kbd label legend li main mark meter nav ol optgroup option p
    pre progress s section select small span strong sub summary sup table tbody td textarea tfoot th thead time tr u ul
"""
_TAGS = frozenset(_TAG_NAMES.split())
_SWITCHES = frozenset({"checked", "disabled", "hidden", "open", "readonly", "selected"})
_FREE_TEXT = re.compile(
    "alt|aria-[a-z]+|class|cols|colspan|dir|for|height|id|label|lang|max|maxlength|min|placeholder|role|rows|rowspan"
    "|step|title|value|width"
)
_TYPES = re.compile(
    "button|checkbox|color|date|datetime-local|email|hidden|month|number|password|radio|range|search|submit|tel|text"
    "|time|url|week",
    re.IGNORECASE,
)
_ADDRESSES = {
    name: nh3.Cleaner(tags={"a"}, attributes={"a": {"href"}}, url_schemes={"http", "https", scheme}, link_rel=None)
    for name, scheme in (("href", "mailto"), ("src", "data"))
}
# A style can load something only through a function. nh3 goes by a property's name, and would ban every `background`.
_STYLE_FUNCTIONS = re.compile(
    r"|calc|min|max|clamp|var|rgba?|hsla?|hwb|(ok)?l(ab|ch)|color(-mix)?|light-dark|(repeating-)?\w+-gradient|repeat"
    r"|minmax|fit-content|(translate|scale|rotate|skew|matrix)([xyz]|3d)?|cubic-bezier|steps|blur|brightness|contrast"
    r"|drop-shadow|grayscale|hue-rotate|invert|opacity|saturate|sepia|circle|ellipse|inset|polygon|rect",
    re.IGNORECASE,
)


def tag_of(node: PageNode) -> str:
    return name if (name := node.tag.lower()) in _TAGS else "div"


def attributes_of(node: PageNode) -> dict[str, str]:
    """`class_` becomes `class`, and `aria_label` `aria-label`. A switch that is off is left out."""
    attributes = {}
    for prop, value in node.props.items():
        if not (name := _attribute_for(prop)):
            continue
        if name in _SWITCHES:
            if value:
                attributes[name] = ""
        elif name == "value" and (node.kind or node.tag == "option"):  # None empties it
            attributes[name] = encodable(value_text(value))
        elif value is not None and (text := _cleaned(name, _spelled(name, value))) is not None:
            attributes[name] = text
    return attributes


@functools.lru_cache(maxsize=256)  # only for speed
def _attribute_for(prop: str) -> str:
    name = prop.rstrip("_").replace("_", "-")
    return name if name in (*_SWITCHES, *_ADDRESSES, "style", "type") or _FREE_TEXT.fullmatch(name) else ""


def _cleaned(name: str, text: str) -> str | None:
    if name == "style":
        return ";".join(filter(_loads_nothing, text.split(";")))
    if name in _ADDRESSES:
        return text if _ADDRESSES[name].clean(f'<a href="{escape(text)}"></a>') != "<a></a>" else None
    return None if name == "type" and not _TYPES.fullmatch(text) else text


def _loads_nothing(declaration: str) -> bool:
    """A backslash could spell a function's name in another way."""
    called = re.findall(r"(?<![\w-])([\w-]*)\(", declaration)
    return "\\" not in declaration and all(map(_STYLE_FUNCTIONS.fullmatch, called))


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
