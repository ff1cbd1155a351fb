"""The source lines that made a test's accesses, shaded by their share."""

import textwrap
from collections import Counter
from typing import NamedTuple

from readbudget.budgets.verdicts import TestVerdict
from readbudget.measurement.model import Action
from readbudget.wording import one_line, plural

MAX_HOT_LINES = 8
LINES_ABOVE = 2
MAX_WIDTH = 160

_Place = tuple[str, int, str]  # with the text, since two files can have one bare name


class Line(NamedTuple):
    number: int
    text: str
    accesses: int  # 0 for a line that is only context
    heat: float  # its accesses over those of the hottest line
    share: str  # of all the listed intervals' accesses, as `97%`
    after_gap: bool  # lines were left out above it


class Excerpt(NamedTuple):
    heading: str  # empty if every line is in the cell under test
    lines: list[Line]


class SourceListing(NamedTuple):
    heading: str
    excerpts: list[Excerpt]
    footnote: str


def listing_of(test: TestVerdict, verbose: bool = False) -> SourceListing | None:
    """The hottest lines of the intervals that are over budget, or else of the whole test. None without line counts."""
    over = [each for each in test.intervals if any(failure.over_budget for failure in each.failures)]
    counts: Counter[_Place] = Counter()
    readers: dict[_Place, Action] = {}
    for interval in over or test.intervals:
        for share in interval.shares:
            for action, file, line, text, accesses in share.share.lines:
                counts[file, line, text] += accesses
                readers[file, line, text] = test.run.actions[action]
    total = counts.total()
    if not total:
        return None
    hottest = dict(counts.most_common(None if verbose else MAX_HOT_LINES))
    shown: dict[str, set[_Place]] = {}
    for place in hottest:
        shown.setdefault(place[0], set()).update([place, *_context(place, readers[place])])
    most = max(hottest.values())
    unnamed = "this cell" * (len(shown) > 1)
    excerpts = [
        Excerpt(one_line(file) or unnamed, _lines(sorted(places), counts, most, total))
        for file, places in shown.items()
    ]

    scope = "the whole test"
    if over:
        scope = one_line(over[0].title) if len(over) == 1 else f"the {len(over):,} intervals over budget"
    rest = [accesses for place, accesses in counts.items() if place not in shown.get(place[0], ())]
    footnote = f"{plural(sum(rest), 'access', 'accesses')} on {plural(len(rest), 'other line')}" if rest else ""
    return SourceListing(f"Accesses by line in {scope}, {total:,} in all", excerpts, footnote)


def _context(place: _Place, action: Action) -> list[_Place]:
    """The lines just above, if the action's recorded text has them: the file may have changed, or be elsewhere."""
    file, number, text = place
    code = [line.rstrip() for line in action.code.split("\n")]
    offset = number - action.line
    if action.file != file or not 0 <= offset < len(code) or code[offset] != text:
        return []
    return [(file, action.line + at, code[at]) for at in range(max(0, offset - LINES_ABOVE), offset)]


def _lines(places: list[_Place], counts: Counter[_Place], most: int, total: int) -> list[Line]:
    texts = textwrap.dedent("\n".join(text.expandtabs(4) for _, _, text in places)).split("\n")
    lines: list[Line] = []
    for place, text in zip(places, texts, strict=True):
        number, accesses = place[1], counts[place]
        text = one_line(text) if text or not accesses else "(no source)"
        text = text if len(text) <= MAX_WIDTH else text[: MAX_WIDTH - 3] + "..."
        share = "" if not accesses else f"{accesses / total:.0%}" if accesses * 100 >= total else "<1%"
        gap = bool(lines) and number != lines[-1].number + 1
        lines.append(Line(number, text, accesses, accesses / most, share, gap))
    return lines
