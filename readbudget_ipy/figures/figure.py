"""The base of every matplotlib chart: one narrow column on a clear ground, so that it suits any page and theme.

A chart displays itself, and neither needs pyplot nor changes a global setting.
"""

import base64
import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path

from readbudget_ipy.html.elements import shorten
from readbudget_ipy.palette import INK, PAPER

WIDTH = 5.5  # inches, like every length here
MARGIN = 0.1
INNER_WIDTH = WIDTH - 2 * MARGIN
FONT_SIZE = 10
LINE = 0.21
GRID = INK + "40"
_KEY, _GAP = 0.22, 0.16  # of a legend: the space for a key, and that after its label
_PIXELS_PER_INCH = 96
_SHARPNESS = 1.5
_IMAGE = Markup('<img alt="{}" width="{}" style="max-width:100%" src="data:image/png;base64,{}">')
_STYLE: dict[Any, Any] = {
    "text.usetex": False,
    "text.parse_math": False,  # a dollar sign in a user's name is not math
    "font.size": FONT_SIZE,
    "savefig.bbox": None,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.facecolor": PAPER,
    "axes.facecolor": "none",
    "axes.edgecolor": GRID,
    "grid.color": GRID,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.labelsize", "xtick.labelsize", "ytick.labelsize"], FONT_SIZE),
}
our_style = partial(matplotlib.rc_context, _STYLE)
"""Our settings, in place of those of the user's that would break a chart."""


class Chart(Figure):
    """A Figure that shows as an image even if pyplot was never imported."""

    description = "Chart"
    """What it shows, in words, for those who cannot see it."""

    def draw(self, renderer: RendererBase) -> None:
        with our_style():  # matplotlib makes some text only now
            super().draw(renderer)

    def png(self) -> bytes:
        buffer = io.BytesIO()
        with our_style():
            dpi = _PIXELS_PER_INCH * _SHARPNESS
            self.savefig(buffer, format="png", dpi=dpi, facecolor="auto", metadata={"Software": None})
        return buffer.getvalue()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        # JupyterLab gives alt text only to HTML, and an export to PDF takes only the image.
        png, width = base64.b64encode(self.png()).decode(), round(self.get_figwidth() * _PIXELS_PER_INCH)
        html = _IMAGE.format(self.description, width, png)
        data = {"text/html": str(html), "image/png": png, "text/plain": f"<{self.description}>"}
        return data, {"image/png": {"width": width, "alt": self.description}}


class Sheet:
    """Lays a chart out from the top down. A layout engine would take longer than all the drawing."""

    def __init__(self) -> None:
        self.chart = Chart(figsize=(WIDTH, 1), layout=None)
        self.words: list[str] = []  # the sentences of its description
        self._depth = MARGIN
        self._placers: list[Callable[[float], None]] = []  # each is given the whole height, once that is known

    def skip(self, height: float) -> float:
        """Move down, and return how far down that is."""
        self._depth += height
        return self._depth

    def text(self, text: str, colour: str = INK, bold: bool = False, most_lines: int = 3) -> None:
        """Wrapped, and a part of the description."""
        self.words.append(text)
        lines: list[str] = []
        rest = text.split(" ")
        while rest:
            count = len(rest)
            while count > 1 and len(lines) < most_lines - 1 and width_of(" ".join(rest[:count]), bold) > INNER_WIDTH:
                count -= 1
            lines.append(fitted(" ".join(rest[:count]), INNER_WIDTH, bold))
            del rest[:count]
        for line in lines:
            self.skip(LINE)
            self._write(line, 0, color=colour, fontweight=weight(bold))

    def _write(self, text: str, x: float, **style: Any) -> None:
        """On the line that has just been skipped."""
        made, baseline = self.chart.text((MARGIN + x) / WIDTH, 0, text, **style), self._depth - LINE / 4
        self._placers.append(lambda whole: made.set_y(1 - baseline / whole))

    def axes(self, height: float, left: float = 0, right: float = 0) -> Axes:
        axes, bottom = self.chart.add_axes((0, 0, 1, 1)), self.skip(height)
        x, width = (MARGIN + left) / WIDTH, (INNER_WIDTH - left - right) / WIDTH
        self._placers.append(lambda whole: axes.set_position((x, 1 - bottom / whole, width, height / whole)))
        return axes

    def legend(self, keys: Sequence[Line2D | Patch], labels: Sequence[str]) -> None:
        """The entries follow each other like words."""
        self.skip(LINE / 3)
        x = INNER_WIDTH
        for key, whole_label in zip(keys, labels, strict=True):
            label = fitted(whole_label, INNER_WIDTH - _KEY)
            if x + (width := _KEY + width_of(label)) > INNER_WIDTH:
                x = 0
                self.skip(LINE)
            self._mark(key, x + _KEY / 3)
            self._write(label, x + _KEY)
            x += width + _GAP

    def _mark(self, key: Line2D | Patch, x: float) -> None:
        if isinstance(key, Patch):
            key = Line2D([], [], color=key.get_facecolor(), marker="s")
        mark = Line2D([(MARGIN + x) / WIDTH], [0], color=key.get_color(), marker=key.get_marker() or "_", ms=8)
        mark.set(fillstyle=key.get_fillstyle(), markeredgewidth=key.get_markeredgewidth())
        self.chart.add_artist(mark)
        middle = self._depth - LINE / 2
        self._placers.append(lambda whole: mark.set_ydata([1 - middle / whole]))

    def finish(self) -> Chart:
        self.chart.set_figheight(whole := self.skip(MARGIN))
        for place in self._placers:
            place(whole)
        self.chart.description = "Chart. " + " ".join(f"{each.rstrip('.')}." for each in self.words)
        return self.chart


def width_of(text: str, bold: bool = False) -> float:
    font = FontProperties(size=FONT_SIZE, weight=weight(bold))
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]) / 72 * 1.03  # with hinting


def fitted(text: str, width: float, bold: bool = False) -> str:
    """`text`, shortened in the middle if it is wider than `width`."""
    most = min(len(text), 120)
    while most > 4 and most * FONT_SIZE / 72 > width and (wide := width_of(shorten(text, most), bold)) > width:
        most = max(4, min(most - 1, int(most * width / wide)))
    return shorten(text, most)


def weight(bold: bool) -> str:
    return "bold" if bold else "normal"
