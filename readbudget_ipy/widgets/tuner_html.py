"""The parts of the tuner that are only read."""

import dataclasses
import os
import textwrap
from collections.abc import Callable, Sequence

from markupsafe import Markup

from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict
from readbudget.report.contributors import describe
from readbudget.report.diagnostic import headline, word_of
from readbudget.report.listing import listing_of
from readbudget.report.report import Report
from readbudget.report.why import cost_shape
from readbudget.wording import one_line, plural
from readbudget_ipy import bars
from readbudget_ipy.bars import Bar, Legend, step_totals
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import bars_html, columns_html, legend_html, swatch
from readbudget_ipy.html.elements import tag
from readbudget_ipy.html.listing import listing_html
from readbudget_ipy.palette import FAIL, MUTED
from readbudget_ipy.widgets.tuning import Tuning

MOST_BARS = 10
_FEW_STEPS = 8


def file_name(report: Report) -> str:
    return os.path.basename(report.measurement.path)


def verdict(tuning: Tuning) -> Markup:
    """The chosen test's verdict, and that of the rest."""
    test = tuning.test
    word, text = word_of(test), headline(test._replace(title=e.shorten(test.title, 24)))
    line = e.heading(word, test.passed, text)
    verdicts = [report.verdict for report, _ in tuning.sources]
    tests = [each for whole in verdicts for each in whole.tests]
    if len(tests) > 1:
        passing = f"{sum(each.passed for each in tests):,} of {plural(len(tests), 'test')} pass"
        line += e.note(passing if all(each.passed for each in tests) else e.coloured(passing, FAIL))
    # A failure that belongs to no interval, such as a misspelt label, has no bar to click for its message.
    problems = [each for whole in verdicts for each in whole.problems]
    problems += [each for each in test.failures if not each.interval]
    return line + e.join(e.note(e.coloured(each.message, FAIL)) for each in problems)


def declarations(tuning: Tuning) -> list[Markup]:
    sources = tuning.sources
    return [e.join([e.note(file_name(each)) if sources[1:] else "", e.preformatted(text)]) for each, text in sources]


def charts(tuning: Tuning, draw: Callable[[str, Sequence[Bar], int], Markup]) -> Markup:
    """The totals beside the chosen interval's runs. `draw` is given a control's name, its bars and the chosen one."""
    test, interval, legend = tuning.test, tuning.interval, tuning.legend
    totals = bars.total_bars(test, legend, MOST_BARS, tuning.chosen)
    if _is_one_call(tuning):
        return tag("div", bars_html([bar._replace(name="total") for bar in totals]), style="margin-top:4px")
    positions = list(range(min(len(tuning.ranked), MOST_BARS)))
    if tuning.action >= MOST_BARS:
        positions[-1] = tuning.action
    runs = [bars.run_bar(each, tuning.ranked[each], interval.limits.per_run, legend) for each in positions]
    key = _overview(test, legend, len({bar.position for bar in totals}))
    columns = [
        _column("Total of each interval", draw("interval", totals, tuning.chosen), key),
        _column(f"Largest run of each action in {one_line(interval.title)}", draw("action", runs, tuning.action)),
    ]
    if interval.limits.runs is not None:
        columns.append(
            _column("How often each action ran", bars_html(bars.frequency_bars(interval, legend)[:MOST_BARS]))
        )
    return tag("div", *columns, style="display:flex;flex-wrap:wrap;margin:4px -6px 0")


def _is_one_call(tuning: Tuning) -> bool:
    """Plain code with no callbacks has one interval and one action, so there is nothing to choose among."""
    return tuning.test.is_call and len(tuning.ranked) == 1


def _column(title: str, *children: Markup) -> Markup:
    heading = tag("div", tag("b", title), style=f"{e.ONE_LINE}padding:0 8px 2px", title=title)
    return tag("div", heading, *children, style="flex:1 1 250px;min-width:0;margin:0 6px 4px")


def remark(interval: IntervalVerdict) -> Markup:
    """Why the chosen interval does not answer to the sliders, if it does not."""
    if interval.key is None:
        return e.muted("This step has its own read_budget=, which only its code can change.")
    if interval.interval.skipped or interval.interval.incomplete:
        return e.muted(f"No limit is enforced on an interval that is {interval.status}.")
    return e.NOTHING


def _overview(test: TestVerdict, legend: Legend, shown: int) -> Markup:
    """The key to the colours, and every step at a glance if only some of them have bars."""
    if shown == len(test.intervals):
        return legend_html(legend)
    totals = step_totals(test)
    if len(totals) < _FEW_STEPS:
        hidden = e.note(f"{plural(len(test.intervals) - shown, 'more interval')} in the list above")
        return legend_html(legend) + tag("div", hidden, style="padding:0 8px")
    caption = e.note(bars.strip_caption(test))
    return legend_html(legend) + tag("div", caption, columns_html(totals, 36), style="padding:0 8px")


def detail(tuning: Tuning) -> Markup:
    """What went wrong besides limits, then the chosen action: its runs, their cause and its source."""
    interval, legend = tuning.interval, tuning.legend
    problems = [e.preformatted(each.message) for each in interval.failures if not each.over_budget][:1]
    if _is_one_call(tuning):
        return e.page(*problems, _lines_html(tuning))
    every = interval.contributors
    shape = f"{e.shorten(one_line(interval.title))}: {cost_shape(every).lower()}."
    if not tuning.ranked:
        return e.page(*problems, e.muted(shape))
    contributor = tuning.ranked[tuning.action]
    action = contributor.action
    item = describe(contributor, named=bool(contributor.participant))
    whole = plural(sum(each.accesses for each in every), "access", "accesses")
    share = f"This {action.kind} made {contributor.accesses:,} of {whole}"
    return e.page(
        *problems,
        tag("div", swatch(legend.colour(action)), item.before, tag("b", item.name), item.after),
        tag("div", e.muted(f"{share} in {shape}")),
        _lines_html(tuning) or source_html(action.code, action.line),
    )


def _lines_html(tuning: Tuning) -> Markup:
    """The costliest lines of the chosen interval, if lines were counted, as they always are for plain code."""
    run = dataclasses.replace(tuning.test.run, lines_asked=True)
    return listing_html(listing_of(tuning.test._replace(run=run, intervals=(tuning.interval,))))


def source_html(code: str, first_line: int) -> Markup:
    lines = textwrap.dedent(code).splitlines()
    if not lines:
        return e.NOTHING
    width = len(str(first_line + len(lines)))
    numbered = (
        tag("span", f"{number:>{width}}  ", style=f"color:{MUTED};user-select:none") + f"{line}\n"
        for number, line in enumerate(lines, first_line)
    )
    return e.preformatted(*numbered, style="white-space:pre;max-height:160px")
