"""The source lines that made a test's accesses, shaded by their share. The text and the HTML lay out one `Listing`."""

import math
import textwrap
from collections import Counter
from typing import NamedTuple

from readbudget.budgets.verdicts import TestVerdict
from readbudget.measurement.model import Action
from readbudget.report.why import one_line, plural

MAX_HOT_LINES = 8
LINES_ABOVE = 2
MAX_WIDTH = 160
BAR_WIDTH = 8

_Place = tuple[str, int, str]  # with the text, since two files can have one bare name


class Line(NamedTuple):
    number: int
    text: str
    accesses: int  # 0 for a line that is only context
    heat: float  # its accesses over those of the hottest line
    share: str  # of all the listed intervals' accesses, as `97%`
    after_gap: bool  # lines were left out above it


class Excerpt(NamedTuple):
    file: str  # empty for the cell under test
    lines: list[Line]


class Listing(NamedTuple):
    heading: str
    excerpts: list[Excerpt]
    footnote: str


def listing_of(test: TestVerdict, verbose: bool = False) -> Listing | None:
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
    excerpts = [Excerpt(one_line(file), _lines(sorted(places), counts, most, total)) for file, places in shown.items()]

    scope = "the whole test"
    if over:
        scope = one_line(over[0].title) if len(over) == 1 else f"the {len(over):,} intervals over budget"
    rest = [accesses for place, accesses in counts.items() if place not in shown.get(place[0], ())]
    footnote = f"{plural(sum(rest), 'access', 'accesses')} on {plural(len(rest), 'other line')}" if rest else ""
    return Listing(f"Accesses by line in {scope}, {total:,} in all", excerpts, footnote)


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


def listing_text(test: TestVerdict, verbose: bool = False) -> str:
    """The listing for a terminal, or nothing if the test ran without `lines=True`."""
    listing = listing_of(test, verbose)
    if listing is None:
        return ""
    every = [line for excerpt in listing.excerpts for line in excerpt.lines]
    counts, numbers = max(len(f"{line.accesses:,}") for line in every), max(len(str(line.number)) for line in every)

    def row(count: str = "", share: str = "", bar: str = "", number: object = "", text: str = "") -> str:
        return f"  {count:>{counts}} {share:>4} {bar:<{BAR_WIDTH}} {number:>{numbers}} │ {text}".rstrip()

    rows = [f"{listing.heading}:"]
    for file, lines in listing.excerpts:
        if file or len(listing.excerpts) > 1:
            rows.append(f"  {file or 'this cell'}")
        for line in lines:
            rows += [row(text="...")] * line.after_gap
            bar = "█" * math.floor(line.heat * BAR_WIDTH) or "░" * bool(line.accesses)
            rows.append(
                row(f"{line.accesses:,}" if line.accesses else "", line.share, bar, line.number or "", line.text)
            )
    return "\n".join(rows + [f"  {listing.footnote}"] * bool(listing.footnote))
