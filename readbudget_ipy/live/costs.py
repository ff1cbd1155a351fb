"""The panel beside the page: the latest interaction in full, and a line for each of the few before it."""

from collections.abc import Sequence

from markupsafe import Markup

from readbudget.budgets.verdicts import Gauge, IntervalVerdict
from readbudget.report.contributors import list_contributors
from readbudget.report.why import MAX_CONTRIBUTORS, Paragraph
from readbudget.wording import one_line
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import gauge_bar, gauge_html
from readbudget_ipy.html.elements import tag
from readbudget_ipy.html.report import paragraph_html
from readbudget_ipy.palette import FAIL, RULE, WARN


def costs_html(intervals: Sequence[IntervalVerdict], busy: bool, notice: str) -> Markup:
    """`intervals` are the latest last. `notice` says why the last thing that the user did had no effect."""
    *earlier, latest = intervals
    scale = max(each.total for each in intervals)
    problems = [e.preformatted(each.message) for each in latest.failures if not each.over_budget]
    ran = [each for each in latest.contributors if each.accesses] or latest.contributors
    items = list_contributors(ran[:MAX_CONTRIBUTORS], latest.contributors, named=False)
    share = latest.shares[0]
    gauges = {"total": share.total, "largest run": share.max_run, "most runs": share.runs}
    history = [_line(_title(each), each.shares[0].total, scale, _mishap(each)) for each in reversed(earlier)]
    return e.page(
        tag("div", e.coloured(notice, WARN), style="margin-bottom:8px") if notice else "",
        tag("div", _verdict(latest, busy), tag("b", _title(latest)), style=f"{e.ONE_LINE}font-size:14px"),
        *(_line(e.muted(name), gauge, scale) for name, gauge in gauges.items() if gauge),
        *problems,
        paragraph_html(Paragraph("What ran", items)) if items else "",
        tag("div", e.muted("Earlier"), *history, style=f"margin-top:10px;padding-top:6px;border-top:1px solid {RULE}")
        if history
        else "",
    )


def _title(interval: IntervalVerdict) -> str:
    return one_line(interval.interval.label) or "loading the page"


def _mishap(interval: IntervalVerdict) -> str:
    """What went wrong that the bar of its total does not show."""
    return next((each.kind for each in interval.failures if each.kind != "total"), "")


def _verdict(interval: IntervalVerdict, busy: bool) -> Markup:
    if interval.failures:
        word = "OVER BUDGET" if all(each.over_budget for each in interval.failures) else "ERROR"
        return e.badge(word, False)
    if busy:
        return tag("span", e.muted("still working: "))
    return e.badge("WITHIN BUDGET", True) if interval.enforced else e.NOTHING


def _line(name: object, gauge: Gauge, scale: int, mishap: str = "") -> Markup:
    """Inline blocks, since a viewer of an untrusted notebook keeps no other layout."""
    column = "display:inline-block;box-sizing:border-box;vertical-align:middle;"
    remark = e.coloured(f"{mishap} ", FAIL) if mishap else ""
    return tag(
        "div",
        tag("div", remark, name, style=f"{column}{e.ONE_LINE}width:38%;padding-right:8px"),
        tag("div", gauge_bar(gauge, scale), style=f"{column}width:34%"),
        tag("div", gauge_html(gauge), style=f"{column}width:28%;text-align:right;white-space:nowrap"),
        style="margin-top:3px",
    )
