"""A report drawn with matplotlib: for each test, its totals beside the largest runs of one interval."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from readbudget.budgets.declare import name_hint
from readbudget.budgets.verdicts import TestVerdict
from readbudget.errors import UsageError
from readbudget.report.diagnostic import headline, summary_line, verdict_word
from readbudget.report.report import Report
from readbudget.wording import one_line, plural
from readbudget_ipy import bars
from readbudget_ipy.bars import Bar, Legend
from readbudget_ipy.figures.figure import TEXT, Chart, new_figure, plain_legend, style_axes
from readbudget_ipy.html.elements import shorten
from readbudget_ipy.palette import ACCENT, FAIL, INK, PAPER, PASS

MOST_TESTS = 4
MOST_BARS = 12
_LABEL: dict[str, Any] = TEXT | {"fontsize": 8}
_EXCEEDED: dict[str, Any] = _LABEL | {"color": FAIL, "fontweight": "bold"}
_BAR_INCHES, _FRAME_INCHES, _OVERVIEW_INCHES = 0.38, 1.7, 1.3


def report_figure(report: Report, test: str | None = None, interval: str | None = None, headed: bool = True) -> Chart:
    """Without `headed`, the verdict is left for the page around the figure to give."""
    measured = bars.measured_tests(report)
    tests = [each for each in measured if test in (None, each.title)]
    if not tests:
        raise UsageError(f"No test is called {test!r}. {name_hint(str(test), (t.title for t in measured), 'tests')}")
    panels = [_Panel(each, interval) for each in sorted(tests, key=lambda each: each.passed)[:MOST_TESTS]]
    heights = [panel.height for panel in panels]
    figure = new_figure(sum(heights), f"Charts of read counts against limits. {summary_line(report.verdict)}")
    areas = figure.subfigures(len(panels), squeeze=False, height_ratios=heights)
    for panel, area in zip(panels, areas[:, 0], strict=True):
        panel.draw(area, headed)
    if hidden := len(tests) - len(panels):
        figure.supxlabel(f"{plural(hidden, 'more test')}: choose one with plot(report, test=NAME)", **TEXT)
    return figure


def _find_interval(test: TestVerdict, name: str) -> int:
    named = [index for index, each in enumerate(test.intervals) if name in (each.interval.name, each.interval.label)]
    if not named:
        names = [text for each in test.intervals for text in (each.interval.name, each.interval.label) if text]
        raise UsageError(f"{test.title} has no interval or label {name!r}. {name_hint(name, names, 'names')}")
    return max(named, key=lambda index: test.intervals[index].max_run)


def _costliest_run(test: TestVerdict) -> int:
    """Where `per_run` was broken worst, if it was."""
    broken = [index for index, each in enumerate(test.intervals) if any(one.kind == "per_run" for one in each.failures)]
    return max(broken, key=lambda index: test.intervals[index].max_run) if broken else bars.most_telling(test)


class _Panel:
    def __init__(self, test: TestVerdict, interval: str | None) -> None:
        chosen = _costliest_run(test) if interval is None else _find_interval(test, interval)
        self.test, self.interval, self.legend = test, test.intervals[chosen], Legend(test)
        self.totals = bars.total_bars(test, self.legend, MOST_BARS, chosen)
        self.ranked, limit = bars.ranked_runs(self.interval), self.interval.limits.per_run
        self.runs = [bars.run_bar(0, each, limit, self.legend) for each in self.ranked[:MOST_BARS]]
        self.rows = max(len(self.totals), len(self.runs))
        self.shown = len({bar.position for bar in self.totals})
        self.long = len(test.intervals) > MOST_BARS
        self.height = _FRAME_INCHES + _BAR_INCHES * self.rows + _OVERVIEW_INCHES * self.long

    def draw(self, area: SubFigure, headed: bool) -> None:
        test = self.test
        area.set_facecolor(PAPER)
        verdict = {"color": PASS if test.passed else FAIL, "fontsize": 11, "fontweight": "bold", "x": 0.013}
        if headed:
            area.suptitle(shorten(f"{verdict_word(test.passed)} {headline(test)}", 90), ha="left", **TEXT | verdict)
        grid = area.add_gridspec(1 + self.long, 2, wspace=0.02, height_ratios=[self.rows, 2][: 1 + self.long])
        title = "Total of each interval" + _part(self.shown, len(test.intervals))
        _draw_bars(area.add_subplot(grid[0, 0]), title, self.totals, self.rows)
        title = f"Largest runs in {shorten(one_line(self.interval.title), 24)}" + _part(
            len(self.runs), len(self.ranked)
        )
        _draw_bars(area.add_subplot(grid[0, 1]), title, self.runs, self.rows)
        if self.long:
            _draw_overview(area.add_subplot(grid[1, :]), test)
        handles = [Patch(color=colour) for colour, _ in self.legend.entries]
        labels = [shorten(name, 32) for _, name in self.legend.entries]
        mark = [Line2D([], [], color=INK, marker="|", markersize=10, markeredgewidth=2, linestyle="")]
        if limited := any(bar.gauge.limit is not None for bar in self.totals + self.runs):
            labels.append("limit")
        if labels:
            columns = max(2, 130 // (max(map(len, labels)) + 6))
            plain_legend(
                area, handles + mark * limited, labels, loc="outside lower left", ncols=columns, handlelength=1
            )


def _part(shown: int, every: int) -> str:
    return f" ({shown} of {every:,})" if shown < every else ""


def _draw_bars(axes: Axes, title: str, drawn: Sequence[Bar], rows: int) -> None:
    scale = bars.scale_of([bar.drawn for bar in drawn])
    style_axes(axes, title, counts="x")
    axes.set(xlim=(0, scale), ylim=(rows - 0.65, -0.75), yticks=[])
    axes.spines["left"].set_visible(False)
    for row, bar in enumerate(drawn):
        shape, exceeded = bar.shape(scale), bar.gauge.exceeded
        for start, length, colour in shape.blocks:
            axes.barh(row, length * scale, 0.34, left=start * scale, color=colour, linewidth=0)
        if shape.excess:
            start, length, colour = shape.excess
            axes.barh(row + 0.23, length * scale, 0.08, left=start * scale, color=colour, linewidth=0)
        if shape.limit is not None:
            marker = {"marker": "|", "markersize": 13, "markeredgewidth": 2} if shape.limit <= 1 else {"marker": ">"}
            axes.plot(min(shape.limit, 1) * scale, row, color=INK, clip_on=False, scalex=False, **marker)
        numbers = "  ".join(filter(None, (bar.remark, bar.gauge.text)))
        name = shorten(bar.name, max(16, 56 - len(numbers) - len(bar.zoom_text))) + bar.zoom_text
        axes.text(0, row - 0.24, name, va="bottom", in_layout=False, **_LABEL)
        axes.text(scale, row - 0.24, numbers, va="bottom", ha="right", **_EXCEEDED if exceeded else _LABEL)


def _draw_overview(axes: Axes, test: TestVerdict) -> None:
    every = bars.step_totals(test)
    gauges = bars.binned(every, 1000)
    edges = [0.5 + index * len(every) / len(gauges) for index in range(len(gauges) + 1)]
    style_axes(axes, "Total of every step", counts="y")
    for colour, over in ((ACCENT, False), (FAIL, True)):
        axes.stairs([each.measured * (each.exceeded == over) for each in gauges], edges, fill=True, color=colour)
    limits = [float("nan") if each.limit is None else each.limit for each in gauges]
    axes.stairs(limits, edges, baseline=None, color=INK, linewidth=1)
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, bars.scale_of(gauges)))
