"""The parts of the tuner that are only read."""

import dataclasses
import textwrap
from collections.abc import Callable, Container, Sequence

from markupsafe import Markup

from readbudget.budgets.costs import Contributor
from readbudget.budgets.verdicts import Gauge, IntervalVerdict, TestVerdict
from readbudget.measurement.grouping import grouped
from readbudget.report.contributors import describe
from readbudget.report.diagnostic import headline, verdict_word, word_of
from readbudget.report.listing import listings_of
from readbudget.report.why import cost_shape
from readbudget.wording import one_line, plural, some_of
from readbudget_ipy import bars
from readbudget_ipy.bars import Bar, Legend, step_totals
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import bars_html, columns_html, legend_html, swatch
from readbudget_ipy.html.elements import tag
from readbudget_ipy.html.listing import listing_html
from readbudget_ipy.palette import FAIL, MUTED
from readbudget_ipy.widgets.draft import Draft
from readbudget_ipy.widgets.tuning import Tuning

MOST_BARS = 10
_FEW_STEPS = 8


def verdict(tuning: Tuning) -> Markup:
    """What a rerun would give, and then the chosen test's verdict, unless that says it all."""
    test, whole, passed = tuning.test, tuning.verdict, tuning.would_pass
    lines = [e.heading(word_of(test), test.passed, headline(test._replace(title=e.shorten(test.title, 24))))]
    if len(whole.tests) > 1 or passed != test.passed:
        tally = f"{sum(each.passed for each in whole.tests):,} of {plural(len(whole.tests), 'test')} pass"
        if whole.passed and not passed:
            tally = "--expect-fail was given, but every test passes"
        elif failing := [e.shorten(one_line(each.title), 24) for each in tuning.tests if not each.verdict.passed]:
            tally += f". Failing: {some_of(failing)}"
        lines = [e.heading(verdict_word(passed), passed, tally), tag("div", *lines, style="margin-top:6px")]
    # A failure that belongs to no interval, such as a misspelt label, has no bar to click for its message.
    problems = whole.problems + [each for each in test.failures if not each.interval]
    return e.join([*lines, *(e.note(e.coloured(each.message, FAIL)) for each in problems)])


def marked(name: str, failed: bool) -> str:
    """A name in a list, where there can be no colour."""
    return f"\N{BALLOT X} {name}" if failed else name


def declaration_title(draft: Draft, tuning: Tuning) -> Markup:
    name = draft.name or next((test.title for test in tuning.tests if test.draft is draft), "")
    title = f"Declaration for {e.shorten(name)}" if len(tuning.drafts) > 1 else "Declaration"
    return e.join([tag("b", title), " ", e.muted("differs from the code") if draft.is_tried else ""])


def charts(tuning: Tuning, draw: Callable[[str, Sequence[Bar], int], Markup]) -> Markup:
    """The totals beside the chosen interval's runs. `draw` is given a control's name, its bars and the chosen one."""
    test, interval, legend, action = tuning.test, tuning.interval, tuning.legend, tuning.action
    totals = bars.total_bars(test, legend, MOST_BARS, tuning.chosen)
    if _is_one_call(tuning):
        return tag("div", bars_html([bar._replace(name="total") for bar in totals]), style="margin-top:4px")
    positions = list(range(min(len(tuning.ranked), MOST_BARS)))
    if action >= MOST_BARS:
        positions[-1] = action
    runs = [bars.run_bar(each, tuning.ranked[each], interval.limits.per_run, legend) for each in positions]
    key = _overview(test, legend, {bar.position for bar in totals})
    columns = [
        _column("Total of each interval", draw("interval", totals, tuning.chosen), key),
        _column(f"Largest run of each action in {e.shorten(one_line(interval.title))}", draw("action", runs, action)),
    ]
    if interval.limits.runs is not None:
        often = bars.frequency_bars(interval, legend)[:MOST_BARS]
        columns.append(_column("How often each action ran", draw("action", often, action)))
    return tag("div", *columns, style="display:flex;flex-wrap:wrap;margin:4px -6px 0")


def _is_one_call(tuning: Tuning) -> bool:
    """Plain code with no callbacks has one interval and one action, so there is nothing to choose among."""
    return tuning.test.is_call and len(tuning.ranked) == 1


def _column(title: str, *children: Markup) -> Markup:
    heading = tag("div", tag("b", title), style="padding:0 8px 2px;word-wrap:break-word")
    return tag("div", heading, *children, style="flex:1 1 250px;min-width:0;margin:0 6px 4px")


def _overview(test: TestVerdict, legend: Legend, shown: Container[int]) -> Markup:
    """The key to the colours, and what has no bar."""
    hidden = [each for position, each in enumerate(test.intervals) if position not in shown]
    parts = []
    if failing := [e.shorten(one_line(each.title), 32) for each in hidden if each.failures]:
        parts.append(e.note(e.coloured(f"Also failing: {some_of(failing)}", FAIL)))
    if hidden and len(totals := step_totals(test)) >= _FEW_STEPS:
        parts += [e.note(bars.strip_caption(test)), columns_html(totals, 36)]
    elif hidden:
        parts.append(e.note(f"{plural(len(hidden), 'more interval')} in the list above"))
    return legend_html(legend) + tag("div", *parts, style="padding:0 8px")


def detail(tuning: Tuning) -> Markup:
    """What went wrong besides limits, then the chosen action: its runs, their cause and its source."""
    interval, legend = tuning.interval, tuning.legend
    if _is_one_call(tuning):
        return e.page(_problems(interval), _lines_html(tuning))
    every = interval.contributors
    shape = f"{e.shorten(one_line(interval.title))}: {cost_shape(every).lower()}."
    if not tuning.ranked:
        return e.page(_problems(interval), e.muted(shape))
    contributor = tuning.ranked[tuning.action]
    action = contributor.action
    item = describe(contributor, named=bool(contributor.participant))
    whole = plural(sum(each.accesses for each in every), "access", "accesses")
    too_often, lines = _too_often(contributor, interval), _lines_html(tuning)
    return e.page(
        _problems(interval),
        tag("div", swatch(legend.colour(action)), item.before, tag("b", item.name), item.after),
        tag("div", e.coloured(too_often, FAIL)) if too_often else "",
        tag("div", e.muted(f"This {action.kind} made {contributor.accesses:,} of {whole} in {shape}")),
        source_html(action.code, action.line) if too_often or not lines else "",
        lines,
    )


def _problems(interval: IntervalVerdict) -> Markup:
    """Each different message once, under the names of the participants that it is about."""
    alike = grouped((each for each in interval.failures if not each.over_budget), lambda each: each.message)
    about = {message: [one_line(it.participant) for it in each if it.participant] for message, each in alike.items()}
    return e.join(tag("b", ", ".join(who)) + e.preformatted(message) for message, who in about.items())


def _too_often(contributor: Contributor, interval: IntervalVerdict) -> str:
    share = next(each for each in interval.shares if each.participant == contributor.participant)
    runs = Gauge(share.costs.runs[contributor.action.definition], share.limits.runs)
    if not runs.exceeded:
        return ""
    subject = "It" if runs.measured == contributor.runs else "Under this and other names, its function"
    return f"{subject} ran {plural(runs.measured, 'time')}, and the limit on runs is {runs.limit:,}."


def _lines_html(tuning: Tuning) -> Markup:
    """The costliest lines of the chosen interval, if lines were counted, as they always are for plain code."""
    run = dataclasses.replace(tuning.test.run, lines_asked=True)
    return e.join(map(listing_html, listings_of(tuning.test._replace(run=run, intervals=(tuning.interval,)))))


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
