"""What `grow` found, as HTML."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from markupsafe import Markup

from readbudget.analysis.growth.timing import duration
from readbudget.measurement.model import Branch
from readbudget.report.ways import place_of
from readbudget.wording import plural, source_text
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import FAIL, MUTED, OTHER, PASS, RULE, WARN, WASH

if TYPE_CHECKING:
    from readbudget.growing.findings import Finding, Growth

_CALLERS, _POINTS, _DOTS = 4, 5, 120


def growth_html(result: Growth) -> Markup:
    parts = [
        tag("b", result.headline, style="font-size:14px"),
        tag("div", result.summary, style="margin-top:6px") if result.summary else "",
        *map(e.preformatted, result.problems),
        *map(_finding, result.found),
        *map(e.note, result.notes),
    ]
    return e.page(e.card(*parts, colour=FAIL if result.found else WARN if result.problems else PASS))


def _finding(finding: Finding) -> Markup:
    trail = list({(each.file, each.line): each for each in finding.cause.trail}.values())  # as a comprehension has two
    outer, inner = trail[:-_CALLERS], trail[-_CALLERS:]
    return tag(
        "div",
        tag("div", e.coloured(finding.growth, FAIL), " ", tag("b", finding.place), f": {finding.time}"),
        *(tag("div", each) for each in finding.details),
        e.folded(plural(len(outer), "more caller"), *map(_caller, outer)) if outer else "",
        tag("div", *map(_caller, inner), style=f"margin-top:6px;padding:6px 10px;background-color:{WASH}"),
        _curve(finding),
        e.folded("A test that fails until this is fixed", e.preformatted(finding.test)) if finding.test else "",
        style=f"margin-top:10px;padding-top:8px;border-top:1px solid {RULE}",
    )


def _caller(line: Branch) -> Markup:
    code = e.code(source_text(line.text))
    return tag("div", e.muted(place_of(line)), " ", code, style="padding-left:16px;text-indent:-16px")


def _curve(finding: Finding) -> Markup:
    """Time against size, over the straight line of linear growth. It is made of dots, which any notebook will show."""
    points = sorted(finding.seconds.items())[-_POINTS:]
    (first, quickest), (last, _), longest = points[0], points[-1], max(finding.seconds.values())

    def dot(size: float, seconds: float, colour: str, width: int) -> str:
        place = f"position:absolute;left:{size / last:.1%};bottom:{min(1, seconds / longest):.1%};margin:{-width / 2}px"
        shape = f"width:{width}px;height:{width}px;border-radius:{width}px;background-color:{colour}"
        return f'<div style="{place};{shape}"></div>'

    dots = [dot(last * at / 40, quickest * last * at / 40 / first, OTHER, 2) for at in range(41)]
    for (left, low), (right, high) in pairwise(points):
        count = 1 + round(_DOTS * max((right - left) / last, (high - low) / longest / 2))
        between = (at / count for at in range(count))
        dots += [dot(left * (right / left) ** part, low * (high / low) ** part, FAIL, 2) for part in between]
    dots += [dot(size, seconds, FAIL, 7) for size, seconds in points]
    measured = ", ".join(f"{duration(seconds)} at {size * finding.shape.scale:,}" for size, seconds in points)
    axes = f"position:relative;height:110px;border-left:1px solid {RULE};border-bottom:1px solid {RULE}"
    largest = tag("span", finding.shape.size_in_words(last), style="float:right")
    return tag(
        "div",
        tag("div", duration(longest)),
        tag("div", Markup("".join(dots)), style=axes, title=measured),
        tag("div", largest, "The grey line is linear growth."),
        style=f"max-width:420px;margin:8px 4px 0;font-size:12px;color:{MUTED}",
    )
