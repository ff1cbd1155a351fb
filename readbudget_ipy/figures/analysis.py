"""Sweeps and comparisons as matplotlib figures."""

import math
from collections.abc import Sequence

from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import NullLocator

from readbudget.analysis.compare.comparison import Comparison
from readbudget.analysis.growth.sweep import Sweep
from readbudget_ipy.figures.figure import INNER_WIDTH, LINE, Chart, Sheet, fitted, our_style, width_of
from readbudget_ipy.html.analysis import CHANGE_COLOURS
from readbudget_ipy.html.elements import shorten
from readbudget_ipy.palette import ACCENT, INK, OTHER, SERIES

_MARKERS = "osD^vP"  # so that colour alone does not tell the lines apart
_PADDING = 1.15  # the sizes' axis reaches this many times beyond them
_CHANGE_ROW = 0.44  # inches


@our_style()
def sweep_figure(sweep: Sweep) -> Chart:
    """Each interval's total against the size, log-log. The fastest growing are named, and the others are grey."""
    shown = sweep.overview()
    sizes = sorted(size for size in sweep.reports if size > 0)
    rows = sorted(shown.rows, key=lambda row: row.series.urgency, reverse=True)
    curves = [{size: total for size, total in row.series.totals.items() if size > 0} for row in rows]
    totals = [total for curve in curves for total in curve.values()] or [0]
    lowest = len(str(min(totals) // 2)) - 1  # the axis starts at this power of ten, or steep growth would look flat
    bottom, top = 10**lowest if lowest else 0, max(10 ** (lowest + 1), 2 * max(totals))
    sheet = Sheet()
    sheet.text(shown.headline, bold=True)
    sheet.text(" or ".join(sorted({row.series.counter for row in rows})) or "accesses")
    left = width_of(f"{top:,}") + 0.12
    right = width_of(f"{max(sizes, default=0):,}") / 2
    sheet.skip(LINE / 2)
    axes = sheet.axes(2.3, left, right)
    handles, labels = [], []
    for at, (row, curve) in enumerate(zip(rows, curves, strict=True)):
        named = at < len(SERIES)
        [line] = axes.plot(
            list(curve),
            list(curve.values()),
            color=SERIES[at] if named else OTHER,
            marker=_MARKERS[at] if named else "",
            markersize=4 + 1.5 * at,  # hollow and ever larger, so that equal counts do not hide each other
            fillstyle="none" if at else "full",
            linewidth=1.8 if named else 0.8,
            linestyle="-" if row.series.fit else ":",
            zorder=len(rows) + 2 - at,
            clip_on=False,
        )
        if at <= len(SERIES):
            handles.append(line)
            labels.append(f"{shorten(row.title, 36)}: {row.series.growth}" if named else f"{len(rows) - at:,} others")
            counts = f"{' then '.join(row.totals)} {row.series.counter}"
            sheet.words.append(f"{labels[-1]}, with {counts}" if named else labels[-1])

    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=1, linscale=0.4)  # a total of 0 has no logarithm
    axes.set_ylim(bottom, top)
    powers = range(lowest, len(str(top)))
    axes.set_yticks([bottom, *(10**power for power in powers[1 :: math.ceil(len(powers) / 7)])])
    if sizes:
        axes.set_xlim(sizes[0] / _PADDING, sizes[-1] * _PADDING)
    axes.set_xticks(_apart(sizes, INNER_WIDTH - left - right))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.12g}")
        axis.set_minor_locator(NullLocator())
    axes.tick_params(length=0, pad=6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(True)
    axes.set_xlabel(fitted(sweep.parameter, INNER_WIDTH / 2))
    sheet.skip(2.2 * LINE)
    sheet.legend(handles, labels)
    return sheet.finish()


def _apart(sizes: Sequence[float], width: float) -> list[float]:
    """The sizes whose labels do not touch on a logarithmic axis `width` inches long, counted from the largest."""
    kept = list(sizes[-1:])
    for size in reversed(sizes[:-1]):
        gap = width * math.log(kept[-1] / size) / math.log(sizes[-1] / sizes[0] * _PADDING**2)
        if gap > width_of(f"{size:,.12g}     {kept[-1]:,.12g}") / 2:
            kept.append(size)
    return kept[::-1]


@our_style()
def comparison_figure(comparison: Comparison) -> Chart:
    """Each changed interval's total, before and after."""
    shown = comparison.overview()
    sheet = Sheet()
    sheet.text(shown.headline, bold=True)
    if not shown.rows:
        return sheet.finish()
    axes = sheet.axes(_CHANGE_ROW * len(shown.rows))
    axes.set_axis_off()
    longest = max([1, *(costs.total for row in shown.rows for costs in row.interval.costs if costs)])
    axes.set(xlim=(0, longest), ylim=(len(shown.rows), 0))
    for at, row in enumerate(shown.rows):
        colour = CHANGE_COLOURS.get(row.interval.change, ACCENT)
        for costs, top, fill in zip(row.interval.costs, (0.58, 0.79), (OTHER, colour), strict=True):
            axes.add_artist(
                Rectangle((0, at + top), costs.total if costs else 0, 0.17, color=fill, lw=0.5 if costs else 0)
            )
        old, new = row.interval.costs
        alone = f"{row.what}, {row.before if old else row.after}"
        numbers = fitted(f"{row.before} → {row.after}, {row.what}" if old and new else alone, INNER_WIDTH * 0.7)
        axes.text(0, at + 0.46, fitted(row.title, INNER_WIDTH - width_of(f"   {numbers}")))
        axes.text(longest, at + 0.46, numbers, ha="right", color=CHANGE_COLOURS.get(row.interval.change, INK))
        sheet.words.append(f"{shorten(row.title)}: {numbers}")
    sheet.legend([Patch(color=OTHER)], ["accesses before; the bar under it is after"])
    if shown.footnote:
        sheet.text(shown.footnote)
    return sheet.finish()
