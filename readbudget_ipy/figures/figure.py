"""The base of every matplotlib chart: a figure that displays itself, without pyplot or any global setting."""

import base64
import io
from typing import Any

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, MaxNLocator

from readbudget_ipy.palette import INK, MUTED, PAPER

TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "color": INK, "fontsize": 9}
"""Keywords for any text that holds a user's words, in which a dollar sign is not math."""
_TITLE: dict[str, Any] = TEXT | {"fontsize": 10, "fontweight": "bold"}

WIDTH = 9.0  # inches
GRID = "#e6e8eb"
_PIXELS_PER_INCH = 96
_SHARPNESS = 1.5


class Chart(Figure):
    """A Figure that shows as an image even if pyplot was never imported."""

    description = "Chart"
    """What stands in for the image where it cannot be seen."""

    def png(self) -> bytes:
        buffer = io.BytesIO()
        dpi = _PIXELS_PER_INCH * _SHARPNESS
        self.savefig(buffer, format="png", dpi=dpi, facecolor=PAPER, metadata={"Software": None})
        return buffer.getvalue()

    def html(self) -> Markup:
        """The chart as an `<img>`, which even an untrusted notebook keeps."""
        image = Markup(
            '<img alt="{}" width="{}" style="max-width:100%;border-radius:6px" src="data:image/png;base64,{}">'
        )
        return image.format(self.description, self._pixels(), base64.b64encode(self.png()).decode())

    def _pixels(self) -> int:
        return round(self.get_figwidth() * _PIXELS_PER_INCH)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data = {"image/png": base64.b64encode(self.png()).decode(), "text/plain": f"<{self.description}>"}
        return data, {"image/png": {"width": self._pixels()}}


def new_figure(height: float, description: str, width: float = WIDTH) -> Chart:
    layout = ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.08)
    figure = Chart(figsize=(width, height), layout=layout, facecolor=PAPER)
    figure.description = description
    return figure


def style_axes(axes: Axes, title: str = "", counts: str = "") -> None:
    """Quiet axes. `counts` names the linear axis, "x" or "y", that holds whole numbers."""
    axes.set_facecolor(PAPER)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GRID)
    axes.tick_params(which="both", length=0, labelsize=8, labelcolor=MUTED)
    axes.set_title(title, loc="left", **_TITLE)
    if counts:
        axis = axes.xaxis if counts == "x" else axes.yaxis
        axis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
        axis.grid(True, color=GRID)


def plain_legend(owner: Axes | FigureBase, handles: list[Any], labels: list[str], **options: Any) -> None:
    """A legend whose labels are shown as they are, even one that starts with an underscore or holds dollar signs."""
    legend = owner.legend(handles, ["-"] * len(labels), frameon=False, **{"fontsize": 8} | options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False, usetex=False, color=INK)
