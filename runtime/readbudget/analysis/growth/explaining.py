"""Why a series has its class, and which lines are behind it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from operator import eq

from readbudget.analysis.growth.fit import BySize
from readbudget.analysis.growth.series import Series
from readbudget.analysis.growth.shapes import LINEAR
from readbudget.analysis.growth.timing import Trail, duration
from readbudget.measurement.counters import Counts
from readbudget.measurement.model import Action, Branch, LineCount
from readbudget.report.text import way_lines
from readbudget.report.ways import MAX_RUN, Stop, callers_of, place_of, tree_of, way_of
from readbudget.wording import aligned, function_name, one_line, plural, source_text

_MOST_LINES = 3
_TELLING_SHARE = 0.25


def _place(action: Action) -> str:
    name = function_name(action.name) if action.kind == "call" else action.name
    return ", ".join(filter(None, (one_line(name), action.source)))


def mostly_in(series: Series) -> str:
    if series.uncounted_work:
        return place_of(series.time.slowest[-1]) if series.time and series.time.slowest else ""
    if series.action is None or series.fit is None:
        return ""
    if _is_spread(series):
        return "no one line" if series.action.kind == "call" else "no one action"
    is_small = series.fit.evidence is not None and series.fit.evidence.kind == "part"
    return f"(set by {_place(series.action)})" if is_small else _place(series.action)


def _is_spread(series: Series) -> bool:
    """Whether many parts share a linear cost. Above that, the part that curves matters however small it is."""
    if series.action is None or series.fit is None or series.fit.rank > LINEAR:
        return False
    own, totals, (*_, before, last) = series.growing[series.action], series.totals, series.points
    return own[last] - own[before] < _TELLING_SHARE * (totals[last] - totals[before])


def grounds(series: Series, parameter: str) -> str:
    """What decided its class, as sentences, if its totals alone do not show that."""
    if series.fit and series.uncounted_work:
        return f"Its counts hardly grow, but its CPU time does{slowest_line(series)}. {time_taken(series)}"
    if series.fit is None or series.fit.evidence is None:
        return ""
    kind, counts = series.fit.evidence
    if kind == "part" and series.action:
        part = "one line" if series.action.kind == "call" else "one action"
        where = _place(series.action)
        return f"The total does not show it yet, but {part} does ({where}), with counts of {_listed_counts(counts)}."
    if kind == "term":
        return f"Most of the total is linear, and the part that is not comes to {_listed_counts(counts)}."
    sizes = _listed(f"{size:,.12g}" for size in counts)
    return f"That goes by the largest sizes: at {parameter}={sizes}, the counts are {_listed_counts(counts)}."


def time_taken(series: Series) -> str:
    times = _listed(map(duration, series.seconds.values()))
    return f"It took {times}, and reruns agreed." if series.time else f"It took {times} as it was counted."


def slowest_line(series: Series) -> str:
    """A clause that quotes the line that took the time, or the last line of the user's on the way to it."""
    if not (trail := series.time.slowest if series.time else ()):
        return ""
    line = next((each for each in reversed(trail) if not each.library), trail[-1])
    return f", in `{source_text(line.text)}` ({place_of(line)})"


def lines_behind(series: Series, title: str, sizes: Sequence[float], verbose: bool) -> str:
    """The text of the lines whose cost grows, or of the one that took the time, under their callers."""
    if series.uncounted_work:
        trail = series.time.slowest if series.time else ()
        return "\n  ".join([f"The way to the slowest line of {title}:", *trail_text(trail)]) if trail[1:] else ""
    if _is_spread(series):
        size = max(series.points)
        way = way_of(tree_of([series.points[size].share.tree], series.counter), series.totals[size], verbose)
        return "\n  ".join([f"The way to the cost of {title}, with estimated shares:", *way_lines(way)]) if way else ""
    growing = [part for part in series.growing if part.kind == "call" and part.code.strip()]
    most = _MOST_LINES if series.fit and series.fit.rank > LINEAR else 1
    if not (shown := growing if verbose else growing[:most]):
        return ""
    counts = [[f"{series.growing[part].get(size, 0):,}" for size in sizes] for part in shown]
    stops: list[Stop] = []
    before: list[Stop] = []
    for part, own in zip(shown, aligned(counts, range(len(sizes)), "  "), strict=True):
        *callers, last = _indented(_trail_to(part, series))
        shared = len(list(takewhile(bool, map(eq, callers, before))))  # with the line above, so they are shown already
        stops += [*callers[shared:], last._replace(share=own)]
        before = callers
    more = [f"and {plural(len(growing) - len(shown), 'more line')}"] if len(growing) > len(shown) else []
    return "\n  ".join([f"The lines that grow in {title}, with their counts:", *way_lines(stops), *more])


def trail_text(trail: Trail) -> list[str]:
    return way_lines(_indented(trail))


def _trail_to(part: Action, series: Series) -> Trail:
    tree = series.points[max(series.points)].share.tree
    line = LineCount(0, part.file, part.line, part.code, 0)
    library = next((each.library for each in tree if each.file == part.file), "")
    last = Branch(0, part.file, part.line, part.code, part.name, library, Counts())
    return (*callers_of(line, tree_of([tree], series.counter)), last)


def _indented(trail: Trail) -> list[Stop]:
    return [stop._replace(indent=depth) for depth, stop in enumerate(_stops(trail))]


def _stops(trail: Trail) -> Iterator[Stop]:
    """A long stretch of callers, in a library or not, is cut down to its end."""
    lines = {(each.file, each.line): each for each in trail}  # a comprehension can be a caller of its own line
    for library, group in groupby(lines.values(), lambda each: each.library):
        run = list(group)
        kept = 2 if library else MAX_RUN
        if len(run) > kept + 1:
            yield Stop(0, "", f"... {len(run) - kept:,} calls in {one_line(library) or 'your code'}", "", False)
            del run[:-kept]
        yield from (Stop(0, "", place_of(each), source_text(each.text), not library) for each in run)


def queries_remark(series: Series, title: str) -> str:
    return f"{title} is {series.growth_in_words}, with {_listed_counts(series.totals)} queries."


def _listed_counts(counts: BySize) -> str:
    return _listed(f"{count:,}" for count in counts.values())


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
