"""The base of every matplotlib chart: one narrow column on a clear ground, so that it suits any page and theme.

A chart displays itself, and neither needs pyplot nor changes a global setting.
"""

import base64
import io
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from readbudget_ipy.html.elements import shorten
from readbudget_ipy.palette import INK

WIDTH = 5.5  # inches, like every length here
MARGIN = 0.1
INNER_WIDTH = WIDTH - 2 * MARGIN
FONT_SIZE = 10
LINE = 0.21
GRID = INK + "40"
_PIXELS_PER_INCH = 96
_SHARPNESS = 1.5
_STYLE: dict[Any, Any] = {
    "text.usetex": False,
    "text.parse_math": False,  # a dollar sign in a user's name is not math
    "font.size": FONT_SIZE,
    "savefig.bbox": None,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.facecolor": "none",
    "axes.facecolor": "none",
    "axes.edgecolor": GRID,
    "grid.color": GRID,
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor", "legend.labelcolor"], INK
    ),
    **dict.fromkeys(["axes.labelsize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"], FONT_SIZE),
}


def our_style() -> AbstractContextManager[None]:
    """Our settings, in place of those of the user's that would break a chart. It works as a decorator too."""
    return matplotlib.rc_context(_STYLE)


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

    def html(self, png: str = "") -> Markup:
        """The chart as an `<img>`, which even an untrusted notebook keeps. `png` is the image in base 64, if known."""
        image = Markup('<img alt="{}" width="{}" style="max-width:100%" src="data:image/png;base64,{}">')
        return image.format(self.description, self._pixels(), png or base64.b64encode(self.png()).decode())

    def _pixels(self) -> int:
        return round(self.get_figwidth() * _PIXELS_PER_INCH)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        # JupyterLab gives alt text only to HTML, and an export to PDF takes only the image.
        png = base64.b64encode(self.png()).decode()
        data = {"text/html": str(self.html(png)), "image/png": png, "text/plain": f"<{self.description}>"}
        return data, {"image/png": {"width": self._pixels(), "alt": self.description}}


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
            self._line(line, colour, bold)

    def _line(self, line: str, colour: str, bold: bool) -> None:
        made = self.chart.text(MARGIN / WIDTH, 0, line, color=colour, fontweight=_weight(bold))
        baseline = self.skip(LINE) - LINE / 4
        self._placers.append(lambda whole: made.set_y(1 - baseline / whole))

    def axes(self, height: float, left: float = 0, right: float = 0) -> Axes:
        axes, bottom = self.chart.add_axes((0, 0, 1, 1)), self.skip(height)
        x, width = (MARGIN + left) / WIDTH, (INNER_WIDTH - left - right) / WIDTH
        self._placers.append(lambda whole: axes.set_position((x, 1 - bottom / whole, width, height / whole)))
        return axes

    def legend(self, handles: Sequence[Artist], labels: Sequence[str]) -> None:
        if not labels:
            return
        key = 0.45  # a handle, and the gaps around it
        labels = [fitted(label, INNER_WIDTH - key) for label in labels]
        columns = max(1, int(INNER_WIDTH // (max(map(width_of, labels)) + key)))
        spacing: dict[str, Any] = {"handlelength": 1.2, "handletextpad": 0.5, "columnspacing": 1.2, "labelspacing": 0.4}
        # The labels are set afterwards, since matplotlib would drop one that starts with an underscore.
        legend = self.chart.legend(
            handles,
            ["-"] * len(labels),
            loc="upper left",
            ncols=columns,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            **spacing,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
        top = self.skip(LINE / 2)
        self.skip(LINE * -(-len(labels) // columns))
        self._placers.append(lambda whole: legend.set_bbox_to_anchor((MARGIN / WIDTH, 1 - top / whole)))

    def finish(self) -> Chart:
        self.chart.set_figheight(whole := self.skip(MARGIN))
        for place in self._placers:
            place(whole)
        self.chart.description = "Chart. " + " ".join(f"{each.rstrip('.')}." for each in self.words)
        return self.chart


def width_of(text: str, bold: bool = False) -> float:
    font = FontProperties(size=FONT_SIZE, weight=_weight(bold))
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]) / 72 * 1.03  # with hinting


def fitted(text: str, width: float, bold: bool = False) -> str:
    """`text`, shortened in the middle if it is wider than `width`."""
    most = min(len(text), 120)
    while most > 4 and most * FONT_SIZE / 72 > width and (wide := width_of(shorten(text, most), bold)) > width:
        most = max(4, min(most - 1, int(most * width / wide)))
    return shorten(text, most)


def _weight(bold: bool) -> str:
    return "bold" if bold else "normal"
