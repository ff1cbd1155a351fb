"""A report drawn with matplotlib: for each test, its totals above the largest runs of one interval."""

from collections.abc import Sequence

from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from readbudget.budgets.declare import name_hint
from readbudget.budgets.verdicts import TestVerdict, named
from readbudget.errors import UsageError
from readbudget.report.diagnostic import headline, word_of
from readbudget.report.listing import listing_of
from readbudget.report.report import Report
from readbudget.wording import one_line, plural
from readbudget_ipy import bars
from readbudget_ipy.bars import Bar, Legend
from readbudget_ipy.figures.figure import INNER_WIDTH, LINE, Chart, Sheet, fitted, our_style, weight, width_of
from readbudget_ipy.html.elements import shorten
from readbudget_ipy.palette import ACCENT, FAIL, INK, PASS, WARN

MOST_TESTS = 4
MOST_TOTALS = 12
MOST_RUNS = 5
ROW = 0.38  # inches for a bar and the text above it
_STRIP = 0.7
_TRACK = INK + "24"


def report_figure(report: Report, test: str | None = None, interval: str | None = None) -> Chart:
    measured = bars.measured_tests(report)
    tests = [each for each in measured if test in (None, each.title)]
    if not tests:
        raise UsageError(f"No test is called {test!r}. {name_hint(str(test), (t.title for t in measured), 'tests')}")
    with our_style():
        sheet = Sheet()
        for position, each in enumerate(sorted(tests, key=lambda each: each.passed)[:MOST_TESTS]):
            sheet.skip(LINE * bool(position))
            _draw_test(sheet, each, _chosen(each, interval))
        if (hidden := len(tests) - MOST_TESTS) > 0:
            sheet.text(f"{plural(hidden, 'more test')}: choose one with plot(report, test=NAME)")
        return sheet.finish()


def _chosen(test: TestVerdict, name: str | None) -> int:
    """The interval whose runs are drawn: the one named, or else one whose runs broke a limit."""
    if name is not None:
        wanted = named(name, test.intervals, UsageError)
    else:
        wanted = [any(one.kind in ("per_run", "runs") for one in each.failures) for each in test.intervals]
    positions = [position for position, is_wanted in enumerate(wanted) if is_wanted]
    return max(positions, key=lambda position: test.intervals[position].max_run, default=bars.most_telling(test))


def _draw_test(sheet: Sheet, test: TestVerdict, chosen: int) -> None:
    interval, legend = test.intervals[chosen], Legend(test)
    alarm = WARN if test.failed_as_expected else FAIL
    text = headline(test._replace(title=shorten(test.title, 32)))
    sheet.text(f"{word_of(test)} {text}", alarm if test.failures else PASS, bold=True)

    totals = bars.total_bars(test, legend, MOST_TOTALS, chosen)
    if test.is_call:  # which has no steps to number
        totals = [bar._replace(name=one_line(test.title)) for bar in totals if bar.position == chosen]
    shown = len({bar.position for bar in totals})
    title = "Total" if test.is_call else f"Total of each interval{_part(shown, len(test.intervals))}"
    draw_bars(sheet, title, totals, alarm)
    if shown < len(test.intervals) and not test.is_call:
        _draw_strip(sheet, test, alarm)

    where = "" if test.is_call else f" in {shorten(one_line(interval.title), 28)}"
    ranked = bars.ranked_runs(interval)
    runs = [bars.run_bar(0, each, interval.limits.per_run, legend) for each in ranked[:MOST_RUNS]]
    one_run = test.is_call and len(ranked) < 2 and interval.limits.per_run is None  # which the total has shown
    if not one_run:
        draw_bars(sheet, f"Largest runs{where}{_part(len(runs), len(ranked))}", runs, alarm)
    if interval.limits.runs is not None:
        often = bars.frequency_bars(interval, legend)
        draw_bars(sheet, f"Most runs{where}{_part(MOST_RUNS, len(often))}", often[:MOST_RUNS], alarm)

    entries = [] if one_run else legend.entries
    keys: dict[str, Line2D | Patch] = {name: Patch(color=colour) for colour, name in entries}
    if test.enforced:
        keys["limit"] = Line2D([], [], color=INK, marker="|", markeredgewidth=2.5)
    sheet.legend(list(keys.values()), list(keys))
    if test.is_call and (listing := listing_of(test)):
        draw_bars(sheet, "Costliest lines", bars.line_bars(listing)[:MOST_RUNS])


def _part(shown: int, every: int) -> str:
    return f" ({shown} of {every:,})" if shown < every else ""


def draw_bars(sheet: Sheet, title: str, drawn: Sequence[Bar], alarm: str = FAIL) -> None:
    """Each bar has its numbers written above it, so there is no axis to read."""
    if not drawn:
        return
    sheet.skip(LINE / 3)
    sheet.text(title, bold=True, most_lines=1)
    scale = bars.scale_of([bar.drawn for bar in drawn])
    axes = sheet.axes(ROW * len(drawn))
    axes.set_axis_off()
    axes.set(xlim=(0, scale), ylim=(len(drawn) - 0.75, -0.75))

    def block(start: float, length: float, colour: str, middle: float, height: float) -> None:
        axes.add_artist(Rectangle((start * scale, middle - height / 2), length * scale, height, fc=colour, lw=0))

    for row, bar in enumerate(drawn):
        shape = bar.shape(scale)
        track = Line2D([0, scale], [row, row], color=_TRACK, linewidth=ROW * 0.28 * 72, solid_capstyle="butt", zorder=0)
        axes.add_artist(track)
        for each in shape.blocks:
            block(*each, row, 0.28)
        if shape.excess:
            block(*shape.excess[:2], alarm, row + 0.19, 0.08)
        if shape.limit is not None:
            marker, size = ("|", 13) if shape.limit <= 1 else (">", 5)
            axes.plot(min(shape.limit, 1) * scale, row, marker, color=INK, ms=size, mew=2.5, clip_on=False)
        numbers = f"{bar.gauge.text} ({bar.remark})" if bar.remark else bar.gauge.text
        alarming = bar.failing and bool(bar.remark)
        space = INNER_WIDTH - width_of(f"{bar.zoom_text}   {numbers}", alarming)
        axes.text(0, row - 0.3, fitted(bar.name, space) + bar.zoom_text)
        axes.text(scale, row - 0.3, numbers, ha="right", color=alarm if alarming else INK, fontweight=weight(alarming))
        sheet.words.append(f"{shorten(bar.name)}: {numbers}")


def _draw_strip(sheet: Sheet, test: TestVerdict, alarm: str) -> None:
    every = bars.step_totals(test)
    columns = bars.binned(every, 250)
    edges = [0.5 + index * len(every) / len(columns) for index in range(len(columns) + 1)]
    scale = bars.scale_of([each[:2] for each in columns])
    sheet.skip(LINE / 3)
    sheet.text(bars.strip_caption(test), bold=True)
    axes = sheet.axes(_STRIP)
    axes.set_axis_off()
    axes.stairs([each.measured * (not each.exceeded) for each in columns], edges, fill=True, color=ACCENT)
    # A step can break `runs` with no access at all, and it must still show.
    axes.stairs([max(each.measured, scale / 15) * each.exceeded for each in columns], edges, fill=True, color=alarm)
    limits = [float("nan") if each.limit is None else each.limit for each in columns]
    axes.stairs(limits, edges, baseline=None, color=INK, linewidth=1.2, linestyle="--")
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, scale))
    sheet.text(f"Totals, from left to right; the highest is {max(each.measured for each in every):,}")
