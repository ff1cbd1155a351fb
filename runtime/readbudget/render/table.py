"""The one layout of a table as text."""

from collections.abc import Container, Sequence


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = (), gap: str = "   ") -> list[str]:
    """A line for each row. The columns whose positions are in `right` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'>' if at in right else '<'}{width}" for at, width in enumerate(widths)]
    return [gap.join(map(format, row, formats)).rstrip() for row in rows]
