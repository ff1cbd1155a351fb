"""Sweeps and comparisons as HTML. The sentences, and the choice of what to leave out, are the terminal's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from markupsafe import Markup

from readbudget.analysis.compare.comparison import Comparison
from readbudget.analysis.compare.overview import ChangeRow
from readbudget.report.text import way_lines
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import ACCENT, FAIL, MUTED, PASS, WARN

if TYPE_CHECKING:
    from readbudget.analysis.growth.sweep import Sweep

CHANGE_COLOURS = {"increased": FAIL, "decreased": PASS, "unknown": WARN}

_GROWTH_COLOURS = {"constant": PASS, "logarithmic": PASS, "quadratic": FAIL, "worse": FAIL, "unknown": WARN}
_WORD_COLOURS = {"INCREASED": FAIL, "NOT COMPARABLE": WARN, "LOOSENED": WARN, "WITHIN TOLERANCE": WARN}


def sweep_html(sweep: Sweep) -> Markup:
    shown = sweep.overview()
    rows = []
    for row in shown.rows:
        growth = e.coloured(row.growth, _GROWTH_COLOURS.get(row.series.growth, ACCENT))
        action = e.muted(e.short_name(row.action))
        rows.append([e.short_name(row.title), growth, row.exponent, *row.totals, row.time, action])
    parts = [
        tag("b", shown.headline, style="font-size:14px"),
        e.table(shown.headings, rows, "ln" + "r" * (len(shown.headings) - 3) + "l") if rows else "",
        *map(e.note, shown.footnotes),
        *map(e.preformatted, shown.problems + shown.lines),
        *map(e.note, shown.remarks),
    ]
    return e.page(e.card(*parts, colour=WARN if shown.problems else ACCENT))


def comparison_html(comparison: Comparison) -> Markup:
    shown = comparison.overview()
    colour, columns = _WORD_COLOURS.get(shown.word, PASS), len(shown.headings)
    rows = [_change_row(row)[:columns] for row in shown.rows]
    flags = (tag("div", tag("b", subject), f" {text}.", style="margin-top:6px") for subject, text in shown.flags)
    parts = [
        e.heading(shown.word, colour == PASS, shown.summary),
        e.table(shown.headings, rows, "lrrrr"[:columns]) if rows else "",
        e.note(shown.footnote) if shown.footnote else "",
        e.titled(shown.way.heading, way_lines(shown.way.stops), "margin-top:10px") if shown.way else "",
        *flags,
    ]
    return e.page(e.card(*parts, colour=colour))


def _change_row(row: ChangeRow) -> list[object]:
    quiet = f"color:{MUTED};font-size:12px;padding-left:12px"
    actions = (tag("div", tag("b", difference), " ", text, style=quiet) for difference, text in row.actions)
    change = e.coloured(row.what, CHANGE_COLOURS.get(row.interval.change, MUTED))
    title = e.join([e.short_name(row.title, 64), *actions])
    return [title, row.before, row.after, change, row.largest.replace("->", "→")]
