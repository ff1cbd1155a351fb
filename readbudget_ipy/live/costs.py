"""The panel beside the page: the latest interaction in full, and a line for each of the few before it."""

from collections.abc import Sequence

from markupsafe import Markup

from readbudget.budgets.verdicts import Gauge, IntervalVerdict
from readbudget.harness.live_errors import StandingError
from readbudget.report.contributors import list_contributors
from readbudget.report.rows import MEASURES, interval_rows
from readbudget.report.why import MAX_CONTRIBUTORS, Paragraph
from readbudget.wording import one_line, plural
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import gauge_bar, gauge_html
from readbudget_ipy.html.elements import tag
from readbudget_ipy.html.report import paragraph_html
from readbudget_ipy.palette import FAIL, RULE, WARN

_MOST_ERRORS = 5


def costs_html(
    intervals: Sequence[IntervalVerdict], busy: bool, notice: str, errors: Sequence[StandingError], printed: str
) -> Markup:
    """`intervals` are the latest last. `notice` says why the last thing that the user did had no effect."""
    *earlier, latest = intervals
    scale = max(each.total for each in intervals)
    stops = [each.message for each in latest.failures if each.kind == "incomplete"]
    ran = [each for each in latest.contributors if each.accesses] or latest.contributors
    items = list_contributors(ran[:MAX_CONTRIBUTORS], latest.contributors, named=False)
    [row] = interval_rows(latest)
    history = [_line(_title(it.interval.label), interval_rows(it)[0].total, scale, _mishap(it)) for it in earlier[::-1]]
    return e.page(
        tag("div", e.coloured(notice, WARN), style="margin-bottom:8px") if notice else "",
        *map(_error, errors[:_MOST_ERRORS]),
        e.note(f"… and {plural(len(errors) - _MOST_ERRORS, 'more error')}") if len(errors) > _MOST_ERRORS else "",
        tag(
            "div",
            _verdict(latest, busy, bool(errors)),
            tag("b", _title(latest.interval.label)),
            style=f"{e.ONE_LINE}font-size:14px",
        ),
        *(_line(e.muted(MEASURES[name]), gauge, scale) for name, gauge in row.gauges.items()),
        *(e.preformatted(f"{message}\nRun the cell again to use the page.") for message in stops),
        tag("div", e.muted("Printed"), e.preformatted(printed), style="margin-top:8px") if printed else "",
        paragraph_html(Paragraph("What ran", items)) if items else "",
        tag("div", e.muted("Earlier"), *history, style=f"margin-top:10px;padding-top:6px;border-top:1px solid {RULE}")
        if history
        else "",
    )


def _error(error: StandingError) -> Markup:
    heading = tag("div", e.badge("ERROR", False), tag("b", _title(error.label)), style=f"{e.ONE_LINE}font-size:14px")
    return tag("div", heading, e.preformatted(error.message), style="margin-bottom:10px")


def _title(label: str) -> str:
    return one_line(label) or "loading the page"


def _mishap(interval: IntervalVerdict) -> str:
    """What went wrong that the bar of its total does not show."""
    return next((each.kind for each in interval.failures if each.kind != "total"), "")


def _verdict(interval: IntervalVerdict, busy: bool, errors_stand: bool) -> Markup:
    """An error has its own heading, and nothing is green while one stands."""
    if interval.interval.incomplete:
        return e.badge("STOPPED", False)
    if any(each.over_budget for each in interval.failures):
        return e.badge("OVER BUDGET", False)
    if busy:
        return tag("span", e.muted("still working: "))
    sound = interval.enforced and not (interval.failures or errors_stand)
    return e.badge("WITHIN BUDGET", True) if sound else e.NOTHING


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
