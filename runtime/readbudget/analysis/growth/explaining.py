"""Why a series has its class, and which lines are behind it."""

from collections.abc import Iterable

from readbudget.analysis.growth.fit import Counts
from readbudget.analysis.growth.series import Series
from readbudget.analysis.growth.timing import duration
from readbudget.analysis.growth.trails import Line, Trail, trail_text
from readbudget.measurement.model import Action
from readbudget.wording import one_line, plural

_MOST_LINES = 3


def grounds(series: Series, parameter: str) -> str:
    """What decided its class, as sentences, if its totals alone do not show that."""
    if series.fit and series.uncounted_work:
        return f"Its counts hardly grow, but its CPU time does. {time_taken(series)}"
    if series.fit is None or series.fit.evidence is None:
        return ""
    kind, counts = series.fit.evidence
    if kind == "part" and series.action:
        part = "one line" if series.action.kind == "call" else "one action"
        where = ", ".join(filter(None, (one_line(series.action.name), series.action.source)))
        return f"The total does not show it yet, but {part} does ({where}), with counts of {_listed_counts(counts)}."
    if kind == "term":
        return f"Most of the total is linear, and the part that is not comes to {_listed_counts(counts)}."
    sizes = _listed(f"{size:,.12g}" for size in counts)
    return f"That goes by the largest sizes: at {parameter}={sizes}, the counts are {_listed_counts(counts)}."


def time_taken(series: Series) -> str:
    times = _listed(map(duration, series.seconds.values()))
    return f"It took {times}, and reruns agreed." if series.time else f"It took {times} as it was counted."


def lines_behind(series: Series, title: str, verbose: bool) -> str:
    """The text of the lines whose cost grows, or of the one that took the time, with their callers."""
    if series.uncounted_work:
        slowest = series.time.slowest if series.time else ()
        return "\n  ".join([f"Where the time of {title} goes:", *trail_text(slowest)]) if slowest else ""
    growing = [part for part in series.growing if part.kind == "call" and part.code.strip()]
    shown = growing if verbose else growing[:_MOST_LINES]
    text = [f"Where the cost of {title} grows:"]
    for part in shown:
        first, *callers = trail_text(_trail_to(part, series))
        own = {size: count for size, count in series.growing[part].items() if size in series.points}
        text += [first, f"  counts {_listed_counts(own)}", *callers]
    if len(growing) > len(shown):
        text.append(f"and in {plural(len(growing) - len(shown), 'more line')}")
    return "\n  ".join(text) if shown else ""


def _trail_to(part: Action, series: Series) -> Trail:
    return (Line(part.name, part.file, part.line, part.code.splitlines()[0]),)


def _listed_counts(counts: Counts) -> str:
    return _listed(f"{count:,}" for count in counts.values())


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
