"""Charts made of HTML. They cost a millisecond, so they can follow a slider, and they follow the theme."""

from collections.abc import Sequence

from markupsafe import Markup

from readbudget.budgets.verdicts import Gauge
from readbudget_ipy.bars import FARTHEST_LIMIT, Bar, Column, Legend, Shape, binned, scale_of
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import ACCENT, FAIL, MUTED, OTHER, RULE

_CHOSEN = "rgba(74,143,220,0.14)"
_MOST_COLUMNS = 125
_LIMIT_MARK = (
    '<div style="position:absolute;top:-3px;bottom:-3px;left:{:.2%};margin-left:-1px;border-left:2px solid"></div>'
)
_OFF_THE_SCALE = (
    '<div style="position:absolute;right:-2px;top:0;border:5px solid transparent;'
    'border-right:0;border-left:7px solid"></div>'
)


def bars_html(bars: Sequence[Bar], chosen: int | None = None) -> Markup:
    return e.join(bar_rows(bars, chosen))


def bar_rows(bars: Sequence[Bar], chosen: int | None) -> list[Markup]:
    """A row for each bar, on one scale. Those at the position `chosen` are highlighted."""
    scale = scale_of([bar.drawn for bar in bars])
    return [_row(bar, scale, bar.position == chosen) for bar in bars]


def gauge_html(gauge: Gauge, limit_width: int = 0, alarm: str = FAIL) -> Markup:
    """Given the same `limit_width`, the counts in a column line up."""
    count = f"{gauge.measured:,}"
    text = "" if gauge.limit is None else f" / {gauge.limit:,}"
    room = f"display:inline-block;min-width:{limit_width}px;text-align:left;white-space:pre" if limit_width else ""
    limit = tag("span", text, style=f"color:{MUTED};{room}")
    return e.join([e.coloured(count, alarm) if gauge.exceeded else count, limit])


def gauge_bar(gauge: Gauge, scale: int, alarm: str = FAIL) -> Markup:
    """A count drawn against its limit, in `alarm` where it is beyond, or against `scale` if it has no limit."""
    if gauge.limit is None:
        return e.track([e.block(0, gauge.measured / (scale or 1), OTHER)])
    shape = Bar(0, "", gauge, [(ACCENT, gauge.measured)]).shape(max(gauge.measured, gauge.limit, 1))
    return _track(shape._replace(excess=shape.excess and (*shape.excess[:2], alarm)))


def _track(shape: Shape, excess_style: str = "") -> Markup:
    blocks = [e.block(*block) for block in shape.blocks]
    if shape.excess:
        blocks.append(e.block(*shape.excess, excess_style))
    if shape.limit is not None:
        blocks.append(_LIMIT_MARK.format(shape.limit) if shape.limit <= 1 else _OFF_THE_SCALE)
    return e.track(blocks)


def _row(bar: Bar, scale: float, chosen: bool) -> Markup:
    remark = tag("span", bar.remark, style=f"{e.ink(FAIL if bar.failing else MUTED)};font-size:11px")
    zoom = tag("span", bar.zoom_text, style=f"color:{MUTED};font-size:11px;margin-right:6px")
    gauge = tag("span", gauge_html(bar.gauge), style="white-space:nowrap")
    # Where the numbers do not fit beside the name, they drop below it.
    numbers = tag("span", zoom, " ", gauge, " ", remark, style="float:right;margin-left:8px;text-align:right")
    name = tag("span", e.shorten(bar.name, 64), title=bar.name)
    track = tag("div", _track(bar.shape(scale), "top:12px;bottom:-5px"), style="clear:both")
    style = "padding:1px 8px 8px;border-radius:4px;line-height:19px;word-wrap:break-word"
    return tag("div", name, " ", numbers, track, style=f"{style};background-color:{_CHOSEN}" if chosen else style)


def legend_html(legend: Legend) -> Markup:
    entries = (
        tag("span", swatch(colour), e.short_name(name, 32), style="display:inline-block;margin-right:12px")
        for colour, name in legend.entries
    )
    return tag("div", *entries, style="font-size:12px;padding:4px 8px 0")


def swatch(colour: str) -> Markup:
    shape = "display:inline-block;width:9px;height:9px;margin-right:5px;border-radius:2px"
    return tag("span", style=f"{shape};background-color:{colour}")


def columns_html(
    gauges: Sequence[Column | Gauge], height: int, least: int = 1, farthest_limit: float = FARTHEST_LIMIT
) -> Markup:
    """A column for each count, under its limit. There is space for at `least` so many."""
    gauges = binned(gauges, _MOST_COLUMNS)
    scale, width = scale_of([each[:2] for each in gauges], farthest_limit), 1 / max(len(gauges), least)
    marks, lines = [], []
    for index, gauge in enumerate(gauges):
        count, limit, exceeded = gauge.measured, gauge.limit, gauge.exceeded
        place = f"position:absolute;left:{index * width:.2%}"
        size = f"width:{width * 0.75:.2%};height:{count / scale:.1%};min-height:{2 * bool(count)}px"
        marks.append(f'<div style="{place};bottom:0;{size};background-color:{FAIL if exceeded else ACCENT}"></div>')
        if limit is not None and limit <= scale and (not index or limit != gauges[index - 1].limit):
            others = (later for later in range(index, len(gauges)) if gauges[later].limit != limit)
            span = next(others, max(len(gauges), least)) - index
            line = f"bottom:{limit / scale:.1%};width:{span * width:.2%};border-top:1px dashed"
            lines.append(f'<div style="{place};{line}"></div>')
    axis = f"position:relative;height:{height}px;border-bottom:1px solid {RULE}"
    return tag("div", Markup("".join(marks + lines)), style=axis)
