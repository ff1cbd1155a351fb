"""The source lines that made a test's accesses, shaded by their share."""

import textwrap
from collections import Counter
from typing import NamedTuple

from readbudget.budgets.verdicts import TestVerdict
from readbudget.measurement.model import Action
from readbudget.wording import one_line, plural

MAX_HOT_LINES = 8
MAX_FUNCTIONS = 5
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
    heading: str  # their function and file; empty if every line is at the top level of the cell under test
    lines: list[Line]


class SourceListing(NamedTuple):
    heading: str
    excerpts: list[Excerpt]
    footnote: str


def listing_of(test: TestVerdict, verbose: bool = False) -> SourceListing | None:
    """The hottest lines of the intervals that are over budget, or else of the whole test. None without line counts."""
    if not any(share.lines for each in test.run.intervals for share in each.shares):
        return None
    over = [each for each in test.intervals if any(failure.over_budget for failure in each.failures)]
    # Plain code always has line counts, which would crowd the report of every passing step.
    wanted = over or verbose or test.is_call or test.run.lines_asked
    intervals = [each for each in over or test.intervals if wanted or each.interval.kind != "call"]
    counts: Counter[_Place] = Counter()
    readers: dict[_Place, Action] = {}
    functions: dict[_Place, str] = {}
    for each in (line for interval in intervals for share in interval.shares for line in share.share.lines):
        if each.accesses:
            counts[place := (each.file, each.line, each.text)] += each.accesses
            readers[place], functions[place] = test.run.actions[each.action], function_name(each.function)
    total = counts.total()
    if not total:
        return None

    hottest = dict(counts.most_common(None if verbose else MAX_HOT_LINES))
    shown: dict[_Place, str] = {}  # with the function that each is listed under
    for place in hottest:
        for line in (place, *_context(place, readers[place])):
            shown.setdefault(line, functions.get(line, functions[place]))
    groups: dict[tuple[str, str], list[_Place]] = {}
    for place, function in shown.items():
        groups.setdefault((place[0], function), []).append(place)
    excerpts = [
        Excerpt(
            _heading(*group) or ("this cell" if len(groups) > 1 else ""),
            _lines(sorted(places), counts, max(hottest.values()), total),
        )
        for group, places in groups.items()
    ]

    scope = " in the whole test"
    if len(covered := over or test.intervals) == 1:
        scope = f" in {one_line(covered[0].title)}"
    elif over:
        scope = f" in the {len(over):,} intervals over budget"
    rest = [accesses for place, accesses in counts.items() if place not in shown]
    footnote = f"{plural(sum(rest), 'access', 'accesses')} on {plural(len(rest), 'other line')}" if rest else ""
    if sum(rest) * 2 > total:  # the lines that are shown say little
        footnote += _by_function(counts, functions)
    return SourceListing(f"Accesses by line{'' if test.is_call else scope}, {total:,} in all", excerpts, footnote)


def _by_function(counts: Counter[_Place], functions: dict[_Place, str]) -> str:
    sums: Counter[tuple[str, str]] = Counter()
    for place, accesses in counts.items():
        sums[place[0], functions[place]] += accesses
    top = [
        f"\n  {accesses / sums.total():>3.0%}  {_heading(*where)}"
        for where, accesses in sums.most_common(MAX_FUNCTIONS)
        if where[1]
    ]
    return ". The costliest functions:" + "".join(top) if len(sums) > 1 and top else ""


def function_name(qualified: str) -> str:
    """A lambda or a comprehension goes by the function that it is in, and top-level code by no name."""
    return ".".join(part for part in qualified.split(".") if not part.startswith("<"))


def _heading(file: str, function: str) -> str:
    """`unique, in shop.py`. A cell's label names its last function, which may have nothing to do with these lines."""
    place = "a notebook cell" if file.partition("[")[0] == "notebook" else file
    return ", in ".join(map(one_line, filter(None, (function, place))))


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
