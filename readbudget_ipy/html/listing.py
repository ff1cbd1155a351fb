"""Line counts as a heat-shaded listing."""

from markupsafe import Markup

from readbudget.report.listing import STATEMENTS_HEADING, Line, SourceListing
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.html.tree import tree_html
from readbudget_ipy.palette import MUTED, WASH

_HEAT = "rgba(235,140,40,{:.2f})"  # translucent, so that the page's own text colour reads on it in any theme
_COLD, _HOT = 0.08, 0.38


def listing_html(listing: SourceListing) -> Markup:
    rows = []
    for heading, lines in listing.excerpts:
        if heading:
            rows.append(_row("", "", "", e.muted(heading)))
        for line in lines:
            rows += [_row("", "", "⋮", ""), _line(line)] if line.after_gap else [_line(line)]
    box = f"width:100%;margin:6px 0 0;border:0;border-collapse:collapse;table-layout:auto;background-color:{WASH}"
    return tag(
        "div",
        e.titled(STATEMENTS_HEADING, listing.statements, "margin-bottom:10px") if listing.statements else "",
        tag("b", listing.heading),
        tag("div", tag("table", tag("tbody", *rows), style=f"{e.MONO}{box};color:inherit"), style="overflow:auto"),
        e.note(listing.footnote) if listing.footnote else "",
        tree_html(listing) if any(root.children for root in listing.tree) else "",
        style="margin-top:10px",
    )


def _line(line: Line) -> Markup:
    if not line.accesses:
        return _row("", "", line.number, line.text)
    shade = _HEAT.format(_COLD + (_HOT - _COLD) * line.heat)
    return _row(tag("b", f"{line.accesses:,}"), line.share, line.number or "", line.text, shade)


def _row(count: object, share: object, number: object, text: object, shade: str = "transparent") -> Markup:
    cell = "padding:1px 8px;border:0;vertical-align:top;max-width:none;"
    figure = f"{cell}text-align:right;white-space:nowrap;width:1%"
    return tag(
        "tr",
        tag("td", count, style=figure),
        tag("td", share, style=figure),
        tag("td", number, style=figure if count else f"{figure};color:{MUTED}"),
        tag("td", text, style=f"{cell}text-align:left;white-space:pre-wrap"),
        style=f"background-color:{shade};border:0",
    )
