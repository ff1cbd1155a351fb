"""A declaration's dicts as Python source."""

import json
from collections.abc import Mapping


def literal_source(value: object, indent: str = "") -> str:
    """A part of a declaration as Python source. A dict of limits takes one line, and any other a line for each key."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)
    if not isinstance(value, Mapping):
        return repr(value)
    inner = indent + "    "
    entries = [f"{literal_source(key)}: {literal_source(item, inner)}" for key, item in value.items()]
    if not any(isinstance(item, Mapping) for item in value.values()):
        return "{" + ", ".join(entries) + "}"
    return "{\n" + "".join(f"{inner}{entry},\n" for entry in entries) + indent + "}"
