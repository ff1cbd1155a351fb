"""The ways to enlarge a text: some piece of it, or of the code that reads it, many times over."""

import re
import string
from collections.abc import Iterable, Iterator
from itertools import combinations

from readbudget.growing.item_shapes import EACH, Way, template

_TOKEN = re.compile(r"\r\n|[A-Za-z0-9]+|.", re.DOTALL)
_WORD = re.compile(r"([A-Za-z]+|\d{1,18})")
_PAIRS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_MOST_TOKENS, _MOST_MARKS, _LONGEST_SPAN, _LONGEST_CONSTANT = 48, 6, 4, 4
_SPOILER = "\x00"  # few patterns accept it, and one that fails at the very end backtracks the most


def text_ways(value: str | bytes, constants: Iterable[object]) -> Iterator[Way]:
    """The likeliest come first, since a search may not get to them all."""
    is_bytes = isinstance(value, bytes)
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    pieces = [each.decode("latin-1") if isinstance(each, bytes) else each for each in constants]
    short = [each for each in pieces if isinstance(each, str) and 0 < len(each) <= _LONGEST_CONSTANT]
    for way in _ways(text, short):
        yield way._replace(source=f"({way.source}).encode('latin-1')", unit="bytes") if is_bytes else way


def _ways(text: str, constants: list[str]) -> Iterator[Way]:
    cuts = [0, *(token.end() for token in _TOKEN.finditer(text))]
    cuts = sorted({*cuts[: _MOST_TOKENS * 2 // 3], *cuts[-_MOST_TOKENS // 3 :]})
    middle = cuts[len(cuts) // 2]
    for separator in ("", "\n", " ", ",", "\n\n") if text else ():
        yield from _repeated("", text + separator, text)
    for separator in ("\n\n", "\n", ",", ";", "&", "/", ".", " "):
        yield from _fields_repeated(text, separator)
    yield from _nested(text, cuts)
    for length in range(1, _LONGEST_SPAN + 1):
        for start, end in zip(cuts, cuts[length:], strict=False):
            yield from _repeated(text[:start], text[start:end], text[end:])
            if length <= 2:
                yield _run(text[:start], text[start:end], _SPOILER)
    for mark in [each for each in dict.fromkeys(text) if each in string.punctuation][:_MOST_MARKS]:
        for piece in ("a", "0", " ", "\\", "\r\n"):  # what a mark opens is never closed
            yield _run(text[: text.index(mark) + 1], piece, _SPOILER)
    for piece in dict.fromkeys([*constants, *"a0 \n\t", *string.punctuation]):
        yield _run(text[:middle], piece, text[middle:])
        yield _run("", piece, "a")
    for opener, closer in (_PAIRS | {each: each for each in "*_`'\""}).items():
        yield _around("", opener, "a", closer, "")
        yield _run("", f"{opener}a ", "")
        yield _run("", f"a{closer} ", "")


def _joined(*sources: str) -> str:
    return " + ".join(each for each in sources if each != "''")


def _quoted(piece: str) -> str:
    return repr(piece) if len(piece) <= 40 else f"{piece[:37]!r}..."


def _run(before: str, piece: str, after: str) -> Way:
    ending = ", and then one that does not belong" if after == _SPOILER else ""
    source = _joined(repr(before), f"{piece!r} * n", repr(after))
    return Way(f"with {_quoted(piece)} repeated{ending}", source, "characters", len(piece))


def _repeated(before: str, piece: str, after: str) -> Iterator[Way]:
    """As it is, and with new words and numbers each time."""
    yield _run(before, piece, after)
    if len(parts := _WORD.split(piece)) > 1:
        stride = 10 ** max(len(each) if each.isdigit() else 0 for each in parts)
        changed: list[str | list[str]] = []
        for at, part in enumerate(parts):
            changed += [part] if at % 2 == 0 else [[f"{int(part)} + {stride} * i"]] if part.isdigit() else [part, ["i"]]
        source = _joined(repr(before), f"''.join({template(*changed)} {EACH})", repr(after))
        words = f"with {_quoted(piece)} repeated, with new words each time"
        yield Way(words, source, "characters", len(piece) + 3 * (len(parts) // 2))


def _fields_repeated(text: str, separator: str) -> Iterator[Way]:
    """Each stretch that follows a separator, or leads up to the first one."""
    starts = [found.start() for found in re.finditer(re.escape(separator), text)][:8]
    if starts:
        yield from _repeated("", text[: starts[0] + len(separator)], text[starts[0] + len(separator) :])
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        yield from _repeated(text[:start], text[start:end], text[end:])


def _around(before: str, opening: str, inside: str, closing: str, after: str) -> Way:
    source = _joined(repr(before), f"{opening!r} * n", repr(inside), f"{closing!r} * n", repr(after))
    return Way(f"with {_quoted(opening)} and {_quoted(closing)} nested", source, "characters", len(opening + closing))


def _nested(text: str, cuts: list[int]) -> Iterator[Way]:
    """Each pair of brackets, marks or tags inside itself: alone, and with what comes before its last word."""
    pairs = [(found.span(1), found.span(3)) for found in re.finditer(r"(?s)(?=(<(\w+)[^<>]*>).*?(</\2>))", text)][:8]
    is_paired: set[int] = set()
    for start, end in sorted(combinations(cuts[:-1], 2), key=lambda pair: pair[1] - pair[0]):
        closer = _PAIRS.get(text[start], text[start] if text[start] in "*_`'\"~$|" else None)
        if text[end] == closer and not is_paired & {start, end} and (end > start + 1 or text[start] in _PAIRS):
            is_paired |= {start, end}
            pairs.append(((start, start + 1), (end, end + 1)))
    for (start, opened), (closing, end) in pairs:
        before, opener, closer, after = text[:start], text[start:opened], text[closing:end], text[end:]
        inside = text[opened:closing]
        last = max(inside.rfind(" "), inside.rfind(","), inside.rfind(":")) + 1
        yield _around(before, opener, inside, closer, after)
        yield _around(before, opener + inside[:last], inside[last:], closer, after)
        yield _around(before, f"{opener}{inside} ", inside, f" {inside}{closer}", after)
