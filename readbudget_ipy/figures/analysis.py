"""Sweeps and comparisons as matplotlib figures."""

from matplotlib.ticker import NullLocator

from readbudget.analysis.compare.comparison import Comparison
from readbudget.analysis.growth.sweep import Sweep
from readbudget_ipy.figures.figure import GRID, TEXT, Chart, new_figure, plain_legend, style_axes
from readbudget_ipy.html.analysis import CHANGE_COLOURS
from readbudget_ipy.html.elements import shorten
from readbudget_ipy.palette import ACCENT, INK, MUTED, OTHER, SERIES

_MARKERS = "osD^vP"  # so that colour alone does not tell the lines apart
_MOST_SIZE_TICKS = 6


def sweep_figure(sweep: Sweep) -> Chart:
    """Each interval's total against the size, log-log. The fastest growing are named, and the others are grey."""
    shown = sweep.overview()
    figure = new_figure(3.8, shown.headline)
    axes = figure.subplots()
    style_axes(axes)
    figure.suptitle(shorten(shown.headline, 100), x=0.01, ha="left", **TEXT | {"fontsize": 10, "fontweight": "bold"})
    sizes = [size for size in sweep.reports if size > 0]
    rows = sorted(shown.rows, key=lambda row: row.series.urgency, reverse=True)
    handles, labels, totals = [], [], [0]
    for at, row in enumerate(rows):
        points = {size: point.costs.total for size, point in row.series.points.items() if size > 0}
        named = at < len(SERIES)
        [line] = axes.plot(
            list(points),
            list(points.values()),
            color=SERIES[at] if named else OTHER,
            marker=_MARKERS[at] if named else "",
            markersize=4 + 2 * at,  # hollow and ever larger, so that equal counts do not hide each other
            fillstyle="none" if at else "full",
            linewidth=1.8 if named else 0.8,
            linestyle="-" if row.series.fit else ":",
            zorder=len(rows) + 2 - at,
            clip_on=False,
        )
        totals += points.values()
        if named:
            handles.append(line)
            labels.append(f"{shorten(row.title, 36)}: {row.growth}")
    if len(rows) > len(SERIES):
        handles.append(line)
        labels.append(f"{len(rows) - len(SERIES):,} others")

    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=1, linscale=0.4)  # a total of 0 has no logarithm
    axes.set_ylim(0, max(10, 2 * max(totals)))
    if sizes:
        axes.set_xlim(sizes[0] / 1.15, sizes[-1] * 1.15)
        axes.set_xticks(sizes if len(sizes) <= _MOST_SIZE_TICKS else [sizes[0], sizes[len(sizes) // 3], sizes[-1]])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.12g}")
        axis.set_minor_locator(NullLocator())
    axes.grid(True, color=GRID)
    axes.set_xlabel(sweep.parameter, **TEXT)
    axes.set_ylabel("accesses", **TEXT)
    if handles:
        plain_legend(axes, handles, labels, loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure


def comparison_figure(comparison: Comparison) -> Chart:
    """Each changed interval's total, before and after."""
    shown = comparison.overview()
    figure = new_figure(1.1 + 0.42 * len(shown.rows), shown.headline)
    figure.suptitle(shown.headline, x=0.01, ha="left", **TEXT | {"fontsize": 10, "fontweight": "bold"})
    if not shown.rows:
        return figure
    axes = figure.subplots()
    style_axes(axes, counts="x")
    longest = 1
    for at, row in enumerate(shown.rows):
        before, after, what, _ = row.cells
        colour = CHANGE_COLOURS.get(row.interval.change, ACCENT)
        texts = (f"before {before}" if before != "-" else "", f"after {after}, {what}" if after != "-" else what)
        for costs, offset, fill, text in zip(row.interval.costs, (-0.19, 0.19), (OTHER, colour), texts, strict=True):
            total = costs.total if costs else 0
            longest = max(longest, total)
            bars = axes.barh(at + offset, total, height=0.36, color=fill)
            [label] = axes.bar_label(bars, [text], padding=4, **TEXT)
            label.set(fontsize=8, color=MUTED if offset < 0 else INK)
    axes.set_yticks(range(len(shown.rows)), [shorten(row.title, 40) for row in shown.rows], **TEXT)
    axes.set_ylim(len(shown.rows) - 0.5, -0.5)
    axes.set_xlim(0, 1.5 * longest)
    axes.set_xlabel("accesses" + f". {shown.footnote}" * bool(shown.footnote), **TEXT)
    return figure
