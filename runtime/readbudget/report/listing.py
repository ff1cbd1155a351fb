"""The source lines that one counter was charged to, shaded by their share, and the way that led there."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict
from readbudget.measurement.counters import COUNTERS, CounterName, Counts
from readbudget.measurement.grouping import grouped, summed
from readbudget.measurement.model import Action, Share, source_label
from readbudget.report.ways import Stop, WayLine, tree_of, way_of, without_cell_name
from readbudget.wording import counted, cut, function_name, one_line, percentage, plural, short_statement, some_of

MAX_HOT_LINES = 8
MAX_FUNCTIONS = 5
LINES_ABOVE = 2
MAX_STATEMENTS = 5
MAX_WIDTH = 160
STATEMENTS_HEADING = "Queries by statement"


class _Place(NamedTuple):
    file: str
    line: int
    text: str  # since two files can have one bare name


class Line(NamedTuple):
    number: int
    text: str
    accesses: int  # or the listing's other counter; 0 for a line that is only context
    heat: float  # its count over that of the hottest line
    share: str  # of all the listed intervals' count, as `97%`
    after_gap: bool  # lines were left out above it


class Excerpt(NamedTuple):
    heading: str  # their function and file; empty if every line is at the top level of the cell under test
    lines: list[Line]


class SourceListing(NamedTuple):
    heading: str
    excerpts: list[Excerpt]
    footnote: str
    counter: CounterName
    total: int
    statements: list[str]  # of queries, as in `50 × SELECT ...`
    tree: list[WayLine]
    way: list[Stop]  # empty unless the test failed, or its lines were asked for


def telling_counters(counts: Counts) -> list[CounterName]:
    """The counters that are worth a mention without a limit: any queries, and calls if they outnumber accesses."""
    tells = {"accesses": True, "calls": counts.calls > max(counts.accesses, 1), "queries": counts.queries > 0}
    return [counter for counter in COUNTERS if tells[counter]]


def listings_of(test: TestVerdict, verbose: bool = False) -> list[SourceListing]:
    """One for each counter that is over a limit. With none, one for each that is worth a mention."""
    counters = [each for each in COUNTERS if _over(test, each)]
    if verbose or not counters:
        telling = {name for share in test.shares for name in telling_counters(share.costs.counts)}
        counters = [each for each in COUNTERS if each in telling or each in counters]
    return list(filter(None, (listing_of(test, verbose, counter) for counter in counters)))


def _over(test: TestVerdict, counter: CounterName) -> list[IntervalVerdict]:
    """The intervals with an exceeded limit whose cause is to be looked for in that counter."""
    kinds = ("total", "per_run", "runs") if counter == "accesses" else (counter,)
    return [each for each in test.intervals if each.failures and any(one.kind in kinds for one in each.failures)]


def listing_of(
    test: TestVerdict, verbose: bool = False, counter: CounterName = "accesses", *, traced: bool = False
) -> SourceListing | None:
    """The hottest lines of the intervals that are over budget, or else of the whole test. None without line counts.

    `traced` asks for the way to the cost even if no limit is exceeded.
    """
    if not any(share.lines for each in test.run.intervals for share in each.shares):
        return None
    over = _over(test, counter)
    traced = bool(traced or over or verbose or test.run.lines_asked)
    # Plain code always has line counts, which would crowd the report of every passing step.
    intervals = [each for each in over or test.intervals if traced or test.is_call or each.interval.kind != "call"]
    shares = [share.share for interval in intervals for share in interval.shares]
    counts: Counter[_Place] = Counter()
    readers: dict[_Place, Action] = {}
    functions: dict[_Place, str] = {}
    for each in (line for share in shares for line in share.lines):
        if count := each.of(counter):
            counts[place := _Place(each.file, each.line, each.text)] += count
            readers[place], functions[place] = test.run.actions[each.action], function_name(each.function)
    total = counts.total()
    if not total:
        return None

    hottest = dict(counts.most_common(None if verbose else MAX_HOT_LINES))
    shown: dict[_Place, str] = {}  # with the function that each is listed under
    for place in hottest:
        for line in (place, *_context(place, readers[place])):
            shown.setdefault(line, functions.get(line, functions[place]))
    groups = grouped(shown, lambda place: (place.file, shown[place]))
    excerpts, most = [], max(hottest.values())
    for (file, function), places in groups.items():
        where = _heading(file, function) or ("this cell" if len(groups) > 1 else "")
        excerpts.append(Excerpt(where, _lines(sorted(places), counts, most, total)))

    scope = " in the whole test"
    if len(covered := over or test.intervals) == 1:
        scope = f" in {one_line(covered[0].title)}"
    elif over:
        scope = f" in the {len(over):,} intervals over budget"
    rest = [accesses for place, accesses in counts.items() if place not in shown]
    footnote = f"{counted(sum(rest), counter)} on {plural(len(rest), 'other line')}" if rest else ""
    if sum(rest) * 2 > total:  # the lines that are shown say little
        footnote += _by_function(counts, functions)
    heading = f"{counter.title()} by line{'' if test.is_call else scope}, {total:,} in all"
    statements = _statements(shares, verbose) if counter == "queries" else []
    tree = tree_of((share.tree for share in shares if share.plain_attempts), counter)
    way = way_of(tree, total, verbose) if traced else []
    return SourceListing(heading, excerpts, footnote, counter, total, statements, tree, way)


def _statements(shares: Sequence[Share], verbose: bool) -> list[str]:
    counts: Counter[str] = Counter()
    sources: dict[str, dict[str, None]] = {}
    for each in (each for share in shares for each in share.statements):
        counts[each.text] += each.queries
        sources.setdefault(each.text, {})[one_line(source_label(without_cell_name(each.file), each.line))] = None
    shown = counts.most_common(None if verbose else MAX_STATEMENTS)
    width = max((len(f"{count:,}") for _, count in shown), default=0)
    lines = [
        f"{count:>{width},} × {one_line(text) if verbose else short_statement(text)}  ({some_of(list(sources[text]))})"
        for text, count in shown
    ]
    if others := len(counts) - len(shown):
        lines.append(f"and {plural(others, 'other statement')}")
    return lines


def _by_function(counts: Counter[_Place], functions: dict[_Place, str]) -> str:
    sums = summed(((place.file, functions[place]), accesses) for place, accesses in counts.items())
    top = [
        f"\n  {accesses / sums.total():>3.0%}  {_heading(*where)}"
        for where, accesses in sums.most_common(MAX_FUNCTIONS)
        if where[1]
    ]
    return ". The costliest functions:" + "".join(top) if len(sums) > 1 and top else ""


def _heading(file: str, function: str) -> str:
    """`unique, in shop.py`."""
    place = "a notebook cell" if without_cell_name(file) == "notebook" else file
    return ", in ".join(map(one_line, filter(None, (function, place))))


def _context(place: _Place, action: Action) -> list[_Place]:
    """The lines just above, if the action's recorded text has them: the file may have changed, or be elsewhere."""
    file, number, text = place
    code = [line.rstrip() for line in action.code.split("\n")]
    offset = number - action.line
    if action.file != file or not 0 <= offset < len(code) or code[offset] != text:
        return []
    return [_Place(file, action.line + at, code[at]) for at in range(max(0, offset - LINES_ABOVE), offset)]


def _lines(places: list[_Place], counts: Counter[_Place], most: int, total: int) -> list[Line]:
    texts = textwrap.dedent("\n".join(text.expandtabs(4) for _, _, text in places)).split("\n")
    lines: list[Line] = []
    for place, text in zip(places, texts, strict=True):
        number, accesses = place.line, counts[place]
        text = cut(one_line(text), MAX_WIDTH) if text or not accesses else "(no source)"
        share = "" if not accesses else percentage(accesses, total)
        gap = bool(lines) and number != lines[-1].number + 1
        lines.append(Line(number, text, accesses, accesses / most, share, gap))
    return lines
