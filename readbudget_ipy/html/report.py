"""A report as HTML. The sentences, and the choice of what to leave out, are the diagnostic's own."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from readbudget.budgets.verdicts import Gauge
from readbudget.report.contributors import Item
from readbudget.report.diagnostic import Banner, TestDiagnostic, diagnose
from readbudget.report.report import Report
from readbudget.report.rows import IntervalRow, gauge_columns
from readbudget.report.why import Paragraph
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import gauge_bar, gauge_html
from readbudget_ipy.html.elements import tag
from readbudget_ipy.html.listing import listing_html
from readbudget_ipy.palette import FAIL, MUTED, PASS, WARN

MOST_OPEN_TESTS = 2  # with more tests than this, only the first failures are unfolded
SCREEN_LINES = 24  # explanations past this are folded under their headings

_STATUS_COLOURS = {"failed": FAIL, "incomplete": WARN, "expected": WARN, "skipped": MUTED}


def report_html(report: Report, verbose: bool = False) -> Markup:
    diagnostic = diagnose(report.verdict, verbose)
    parts = []
    if diagnostic.summary:
        parts.append(tag("div", _banner(diagnostic.summary), style="margin:4px 0 8px"))
    parts += [e.card(_banner(each), e.preformatted(each.detail), colour=FAIL) for each in diagnostic.problems]
    tests = diagnostic.tests
    unfolded = tests if len(tests) <= MOST_OPEN_TESTS else [each for each in tests if not each.test.passed]
    titles = {each.test.title for each in unfolded[:MOST_OPEN_TESTS]}
    parts += [_test_html(each, verbose or each.test.title in titles, verbose) for each in tests]
    return e.page(*parts, *map(e.note, diagnostic.notes))


def _banner(banner: Banner) -> Markup:
    text = f"{banner.path}: {banner.text}" if banner.path else banner.text
    return e.heading(banner.word, banner.word == "PASSED", text)


def _test_html(test: TestDiagnostic, unfolded: bool, verbose: bool) -> Markup:
    passed = test.test.passed
    title = e.heading(test.word, passed, test.headline)
    body, lines = [intervals_html(test)], len(test.rows)
    for position, paragraph in enumerate(test.paragraphs):
        lines += 2 + len(paragraph.items) + paragraph.detail.count("\n")
        body.append(paragraph_html(paragraph, folded=position > 0 and lines > SCREEN_LINES and not verbose))
    body += [*map(listing_html, test.listings), *map(e.note, test.notes)]
    colour = WARN if test.test.failed_as_expected else PASS if passed else FAIL
    if unfolded:
        return e.card(title, *body, colour=colour)
    summary = tag("summary", tag("div", title, style="display:inline-block;max-width:90%"), style="cursor:pointer")
    return e.card(tag("details", summary, *body), colour=colour)


def intervals_html(test: TestDiagnostic) -> Markup:
    """A test's table, and what it leaves out."""
    return _table(test.rows) + (e.note("; ".join(test.footnotes)) if test.footnotes else e.NOTHING)


def _table(rows: Sequence[IntervalRow]) -> Markup:
    if not rows:
        return e.NOTHING
    scale = max(row.total.measured for row in rows)
    named = any(row.participant for row in rows)
    columns = gauge_columns(rows)
    widths = {heading: _limit_width(filter(None, gauges)) for heading, gauges in columns.items()}
    lines = []
    for at, row in enumerate(rows):
        title = "" if at and rows[at - 1].title == row.title else e.short_name(row.title, 40)
        who = [e.short_name(row.participant, 24)] if named else []
        alarm = WARN if row.status == "expected" else FAIL
        gauges = [(columns[heading][at], width) for heading, width in widths.items()]
        counts = [gauge_html(gauge, width, alarm) if gauge else "" for gauge, width in gauges]
        status = e.muted("passed") if row.status == "passed" else e.coloured(row.status, _STATUS_COLOURS[row.status])
        lines.append([title, *who, gauge_bar(row.total, scale, alarm), *counts, status])
    names = ["interval", "participant"] if named else ["interval"]
    return e.table([*names, "", *widths, ""], lines, "l" * len(names) + "w" + "r" * (len(widths) + 1))


def _limit_width(gauges: Iterable[Gauge]) -> int:
    """About the pixels that the longest limit takes."""
    return max((16 + 8 * len(f"{gauge.limit:,}") for gauge in gauges if gauge.limit is not None), default=0)


def paragraph_html(paragraph: Paragraph, folded: bool = False) -> Markup:
    width = max((len(f"{item.accesses:,}") for item in paragraph.items), default=0)
    parts = [tag("b", paragraph.heading), *(_item_html(item, width) for item in paragraph.items)]
    if paragraph.detail:
        parts.append(e.preformatted(paragraph.detail))
    if paragraph.remark:
        parts.append(e.note(paragraph.remark))
    return e.folded(*parts) if folded else tag("div", *parts, style="margin-top:10px")


def _item_html(item: Item, digits: int) -> Markup:
    width = 8 * digits + 8
    count = tag("span", f"{item.accesses:,}", style=f"float:left;width:{width}px;text-align:right")
    text = e.join([item.before, tag("b", item.name, style=e.MONO), item.after]) if item.name else e.muted(item.after)
    return tag("div", count, " ", tag("div", text, style=f"margin-left:{width + 12}px"), style="margin-top:2px")
