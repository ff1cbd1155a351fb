"""A call tree as nested bars that open and close. It needs no script, so a saved notebook keeps it."""

from collections.abc import Sequence

from markupsafe import Markup

from readbudget.report.listing import SourceListing
from readbudget.report.ways import SHOWN_SHARE, WayLine, place_of, way_heading
from readbudget.wording import percentage, source_text
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import ACCENT, MUTED, RULE

_LEAST_SHARE = 0.02
_ALWAYS_INDENTED = 5
_DEEPEST = 100  # a browser nests only so far


def tree_html(listing: SourceListing) -> Markup:
    """It starts open where the text would show the way to the cost, as far as the user's last line. Theirs are bold."""
    summary = tag("summary", tag("b", way_heading(listing.counter)), style="cursor:pointer")
    tree = tag("div", _level(listing.tree, listing.total, 0, 0), style="margin-top:4px")
    return tag("details", summary, tree, style="margin-top:8px", open="open" if listing.way else "", class_="rb-tree")


def _level(siblings: Sequence[WayLine], total: int, depth: int, indent: int) -> Markup:
    shown = [node for node in siblings if node.count >= total * _LEAST_SHARE] if depth < _DEEPEST else []
    return e.join(_branch(node, total, depth, indent, forks=len(shown) > 1) for node in shown)


def _branch(node: WayLine, total: int, depth: int, indent: int, forks: bool) -> Markup:
    # Further in, only a fork indents, or a long chain of calls would run off the page.
    children = _level(node.children, total, depth + 1, indent + (forks or depth < _ALWAYS_INDENTED))
    row = _row(node, total, indent)
    if not children:
        return tag("div", row, style="padding-left:16px")
    is_open = node.count >= total * SHOWN_SHARE and (not depth or _leads_to_yours(node, total))
    summary = tag("summary", row, style="cursor:pointer;margin-left:16px;list-style-position:outside")
    return tag("details", summary, children, open="open" if is_open else "")


def _leads_to_yours(node: WayLine, total: int) -> bool:
    costly = (child for child in node.children if child.count >= total * SHOWN_SHARE)
    return not node.branch.library or any(_leads_to_yours(child, total) for child in costly)


def _row(node: WayLine, total: int, indent: int) -> Markup:
    branch, place = node.branch, place_of(node.branch)
    bar = e.track([e.block(0, node.count / total, MUTED if branch.library else ACCENT)])
    name = e.muted(f"{place} ({branch.library})") if branch.library else tag("b", place)
    edge = f"border-left:1px solid {RULE};padding-left:6px;" if indent else ""
    text = source_text(branch.text)
    words = tag("div", _unbroken(name), " ", _unbroken(e.code(text)), style=edge)
    return tag(
        "div",
        tag("div", bar, style="float:left;width:14%;padding-top:5px"),
        tag("div", percentage(node.count, total), style="float:left;width:44px;margin-right:8px;text-align:right"),
        tag("div", words, style=f"overflow:hidden;padding-left:{10 * min(indent, 12)}px", title=f"{place}: {text}"),
    )


def _unbroken(part: Markup) -> Markup:
    """It moves whole to the next line if there is no room, so that a narrow page still shows the code."""
    return tag("span", part, style=f"{e.ONE_LINE}display:inline-block;max-width:100%;vertical-align:bottom")
