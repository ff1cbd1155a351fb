"""A report as HTML. The sentences, and the choice of what to leave out, are the diagnostic's own."""

from collections.abc import Sequence

from markupsafe import Markup

from readbudget.report.diagnostic import Gauge, Row, TestDiagnostic, diagnose
from readbudget.report.report import Report
from readbudget.report.why import Item, Paragraph, one_line
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import FAIL, MUTED, OTHER, PASS, WARN

MOST_OPEN_TESTS = 2  # with more tests than this, only the first failures are unfolded

_STATUS_COLOURS = {"failed": FAIL, "incomplete": WARN, "skipped": MUTED}


def report_html(report: Report) -> Markup:
    diagnostic = diagnose(report.verdict)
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
    parts += [_test_html(each, each.test.title in titles) for each in tests]
    return e.page(*parts, *map(e.note, diagnostic.notes))


def _test_html(test: TestDiagnostic, unfolded: bool) -> Markup:
    passed = test.test.passed
    title = e.heading(test.word, passed, test.headline)
    body = [intervals_html(test), *map(paragraph_html, test.paragraphs), *map(e.note, test.notes)]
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
    lines = []
    for row, above in zip(rows, [None, *rows], strict=False):
        count, limit, _ = row.total
        title = "" if above is not None and above.title == row.title else e.short_name(row.title)
        bar = e.bar(count, scale, OTHER) if limit is None else e.limit_bar(count, limit)
        status = e.muted("passed") if row.status == "passed" else e.coloured(row.status, _STATUS_COLOURS[row.status])
        who = [e.short_name(row.participant, 24)] * named
        lines.append([title, *who, bar, gauge_html(row.total), gauge_html(row.max_run), status])
    headers = ["interval", *["participant"] * named, "", "total / limit", "largest run / limit", ""]
    return e.table(headers, lines, "l" + "l" * named + "wrrr")


def gauge_html(gauge: Gauge) -> Markup:
    count = f"{gauge.measured:,}"
    limit = e.NOTHING if gauge.limit is None else e.muted(f" / {gauge.limit:,}")
    return e.join([e.coloured(count, FAIL) if gauge.exceeded else count, limit])


def paragraph_html(paragraph: Paragraph) -> Markup:
    width = max((len(f"{item.accesses:,}") for item in paragraph.items), default=0)
    return tag(
        "div",
        tag("b", paragraph.heading),
        *(_item_html(item, width) for item in paragraph.items),
        e.preformatted(paragraph.detail) if paragraph.detail else "",
        e.note(paragraph.remark) if paragraph.remark else "",
        style="margin-top:10px",
    )


def _item_html(item: Item, digits: int) -> Markup:
    width = 8 * digits + 8
    count = tag("span", f"{item.accesses:,}", style=f"float:left;width:{width}px;text-align:right")
    if item.contributor is None:
        text = e.muted(item.text)
    else:
        before, name, after = item.text.partition(one_line(item.contributor.action.name))
        text = e.join([before, tag("b", name, style=e.MONO), after])
    return tag("div", count, " ", tag("div", text, style=f"margin-left:{width + 12}px"), style="margin-top:2px")
