"""Making the user's names safe to keep and to show: short, with no escape codes and no lone surrogates."""

import re
import zlib

MOST_CHARACTERS = 120

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")  # a terminal obeys the first two, and JSON refuses the last


def safe_name(name: str) -> str:
    """`name` on one line. A long one is cut, and ends in a checksum that keeps it apart from others."""
    if name.isprintable() and len(name) <= MOST_CHARACTERS:
        return name
    name = _UNSAFE.sub(lambda found: repr(found[0])[1:-1], name)
    if len(name) <= MOST_CHARACTERS:
        return name
    tail = f"...{zlib.crc32(name.encode()):08x}"
    return name[: MOST_CHARACTERS - len(tail)] + tail


def safe_text(text: str) -> str:
    """A message or some source. It keeps its length, line breaks and tabs."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in "\n\t" else repr(found[0])[1:-1], text)
