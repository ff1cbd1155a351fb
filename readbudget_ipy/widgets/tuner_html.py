"""The parts of the tuner that are only read."""

import os
import textwrap

from markupsafe import Markup

from readbudget.budgets.costs import Contributor
from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict
from readbudget.report.contributors import describe
from readbudget.report.diagnostic import headline, verdict_word
from readbudget.report.report import Report
from readbudget.report.why import cost_shape
from readbudget.wording import one_line, plural
from readbudget_ipy.bars import Legend, step_totals
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import columns_html, legend_html, swatch
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import FAIL, MUTED
from readbudget_ipy.widgets.tuning import Tuning

_FEW_STEPS = 8


def file_name(report: Report) -> str:
    return os.path.basename(report.measurement.path)


def verdict(tuning: Tuning) -> Markup:
    """The chosen test's verdict, and that of the rest. Its height is fixed, so that it cannot move a held slider."""
    test = tuning.test
    word, text = verdict_word(test.passed), headline(test._replace(title=e.shorten(test.title, 24)))
    line = tag(
        "div",
        e.badge(word, test.passed),
        " ",
        tag("b", text),
        style=f"{e.ONE_LINE}font-size:15px",
        title=text,
    )
    verdicts = [report.verdict for report in tuning.reports]
    tests = [each for whole in verdicts for each in whole.tests]
    if len(tests) > 1:
        passing = f"{sum(each.passed for each in tests):,} of {plural(len(tests), 'test')} pass"
        line += e.note(passing if all(each.passed for each in tests) else e.coloured(passing, FAIL))
    return line + e.join(e.note(e.coloured(each.message, FAIL)) for whole in verdicts for each in whole.problems)


def remark(interval: IntervalVerdict) -> Markup:
    """Why the chosen interval does not answer to the sliders, if it does not."""
    if interval.key is None:
        return e.page(e.muted("This step has its own read_budget=, which only its code can change."))
    if interval.interval.skipped or interval.interval.incomplete:
        return e.page(e.muted(f"No limit is enforced on an interval that is {interval.status}."))
    return e.NOTHING


def overview(test: TestVerdict, legend: Legend, shown: int) -> Markup:
    """The key to the colours, and every step at a glance if only some of them have bars."""
    if shown == len(test.intervals):
        return e.page(legend_html(legend))
    totals = step_totals(test)
    if len(totals) < _FEW_STEPS:
        hidden = e.note(f"{plural(len(test.intervals) - shown, 'more interval')} in the list above")
        return e.page(legend_html(legend), tag("div", hidden, style="padding:0 8px"))
    over = sum(each.exceeded for each in totals)
    caption = e.note(f"All {plural(len(totals), 'step')}: {over:,} over total")
    return e.page(legend_html(legend), tag("div", caption, columns_html(totals, 36), style="padding:0 8px"))


def detail(interval: IntervalVerdict, contributor: Contributor | None, legend: Legend) -> Markup:
    """What went wrong besides limits, then the chosen action: its runs, their cause and its source."""
    problems = [e.preformatted(each.message) for each in interval.failures if not each.over_budget][:1]
    every = interval.contributors
    shape = f"{e.shorten(one_line(interval.title))}: {cost_shape(every).lower()}."
    if contributor is None:
        return e.page(*problems, e.muted(shape))
    action = contributor.action
    item = describe(contributor, named=bool(contributor.participant))
    whole = plural(sum(each.accesses for each in every), "access", "accesses")
    share = f"This {action.kind} made {contributor.accesses:,} of {whole}"
    return e.page(
        *problems,
        tag("div", swatch(legend.colour(action)), item.before, tag("b", item.name), item.after),
        tag("div", e.muted(f"{share} in {shape}")),
        source_html(action.code, action.line),
    )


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
