"""Finding again, among those of many new rows, the control that a test used before it was grown."""

from readbudget.reactive.store import preview
from readbudget.reactive.ui.controls import visible_text
from readbudget.reactive.ui.tree import PageNode

Marks = list[set[str]]
"""What tells a control from its namesakes: the rows that it was built for, then the words around it, nearest first."""


def marks_of(control: PageNode, known: dict[PageNode, set[str]]) -> Marks:
    """`known` has the words of the nodes that earlier calls have read."""
    assert control.element is not None
    for node in control.ancestors():
        if node not in known:
            values = (preview(child.props["value"]) for child in (node, *node.children[:20]) if "value" in child.props)
            known[node] = {*visible_text(node).split(), *values}
    return [set(map(preview, control.element.records)), *(known[node] for node in control.ancestors())]


def most_like(original: Marks, controls: list[PageNode]) -> int:
    """Its place among `controls`. Of those that cannot be told apart, the middle one is nearest the original rows."""
    known: dict[PageNode, set[str]] = {}
    differences = [[len(a ^ b) for a, b in zip(original, marks_of(each, known), strict=False)] for each in controls]
    least = min(differences)
    alike = [at for at, each in enumerate(differences) if each == least]
    return alike[len(alike) // 2]
