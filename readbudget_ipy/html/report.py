"""A report as HTML. The sentences, and the choice of what to leave out, are the diagnostic's own."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from readbudget.report.diagnostic import Gauge, Row, TestDiagnostic, diagnose
from readbudget.report.report import Report
from readbudget.report.why import Item, Paragraph, one_line
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import FAIL, MUTED, OTHER, PASS, WARN

MOST_OPEN_TESTS = 2  # with more tests than this, only the first failures are unfolded
SCREEN_LINES = 24  # explanations past this are folded under their headings

_STATUS_COLOURS = {"failed": FAIL, "incomplete": WARN, "skipped": MUTED}


def report_html(report: Report, verbose: bool = False) -> Markup:
    diagnostic = diagnose(report.verdict, verbose)
    parts = []
    if diagnostic.summary:
        word, _, text = diagnostic.summary.partition(": ")
        parts.append(tag("div", e.heading(word, report.passed, text), style="margin:4px 0 8px"))
    for problem in diagnostic.problems:
        title = e.heading("FAILED", False, problem.heading.removeprefix("FAILED").lstrip(": "))
        parts.append(e.card(title, e.preformatted(problem.detail), colour=FAIL))
    tests = diagnostic.tests
    unfolded = tests if len(tests) <= MOST_OPEN_TESTS else [each for each in tests if not each.test.passed]
    titles = {each.test.title for each in unfolded[:MOST_OPEN_TESTS]}
    parts += [_test_html(each, verbose or each.test.title in titles, verbose) for each in tests]
    return e.page(*parts, *map(e.note, diagnostic.notes))


def _test_html(test: TestDiagnostic, unfolded: bool, verbose: bool) -> Markup:
    passed = test.test.passed
    title = e.heading(test.word, passed, test.headline)
    body, lines = [intervals_html(test)], len(test.rows)
    for position, paragraph in enumerate(test.paragraphs):
        lines += 2 + len(paragraph.items) + paragraph.detail.count("\n")
        body.append(paragraph_html(paragraph, folded=position > 0 and lines > SCREEN_LINES and not verbose))
    body += map(e.note, test.notes)
    colour = PASS if passed else FAIL
    if unfolded:
        return e.card(title, *body, colour=colour)
    summary = tag("summary", tag("div", title, style="display:inline-block;max-width:90%"), style="cursor:pointer")
    return e.card(tag("details", summary, *body), colour=colour)


def intervals_html(test: TestDiagnostic) -> Markup:
    """A test's table, and what it leaves out."""
    return _table(test.rows) + (e.note("; ".join(test.footnotes)) if test.footnotes else e.NOTHING)


def _table(rows: Sequence[Row]) -> Markup:
    if not rows:
        return e.NOTHING
    scale = max(row.total.measured for row in rows)
    named = any(row.participant for row in rows)
    total_width, run_width = _limit_width(row.total for row in rows), _limit_width(row.max_run for row in rows)
    lines = []
    for row, above in zip(rows, [None, *rows], strict=False):
        count, limit, _ = row.total
        title = "" if above is not None and above.title == row.title else e.short_name(row.title, 40)
        bar = e.bar(count, scale, OTHER) if limit is None else e.limit_bar(count, limit)
        status = e.muted("passed") if row.status == "passed" else e.coloured(row.status, _STATUS_COLOURS[row.status])
        who = [e.short_name(row.participant, 24)] * named
        lines.append([title, *who, bar, gauge_html(row.total, total_width), gauge_html(row.max_run, run_width), status])
    headers = ["interval", *["participant"] * named, "", "total / limit", "largest run / limit", ""]
    return e.table(headers, lines, "l" + "l" * named + "wrrr")


def _limit_width(gauges: Iterable[Gauge]) -> int:
    """About the pixels that the longest limit takes."""
    return max((16 + 8 * len(f"{gauge.limit:,}") for gauge in gauges if gauge.limit is not None), default=0)


def gauge_html(gauge: Gauge, limit_width: int = 0) -> Markup:
    """Given the same `limit_width`, the counts in a column line up."""
    count = f"{gauge.measured:,}"
    text = "" if gauge.limit is None else f" / {gauge.limit:,}"
    room = f"display:inline-block;min-width:{limit_width}px;text-align:left;white-space:pre" if limit_width else ""
    limit = tag("span", text, style=f"color:{MUTED};{room}")
    return e.join([e.coloured(count, FAIL) if gauge.exceeded else count, limit])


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
    if item.contributor is None:
        text = e.muted(item.text)
    else:
        before, name, after = item.text.partition(one_line(item.contributor.action.name))
        text = e.join([before, tag("b", name, style=e.MONO), after])
    return tag("div", count, " ", tag("div", text, style=f"margin-left:{width + 12}px"), style="margin-top:2px")
