"""The tuner's own controls: one for a limit, and bars that can be clicked."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence

import ipywidgets as w

from readbudget.budgets.declare import MAX_LIMIT
from readbudget_ipy.bars import Bar
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import ROW_HEIGHT, bars_html
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import FAIL, MUTED, PASS
from readbudget_ipy.widgets.base import Panel, box, html, set_visible

MOST_BARS = 10
_TENTHS = (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)


def slider_stops(counts: Iterable[int], limit: int | None) -> list[int]:
    """Round numbers, evenly spread on a log scale, and a stop on each side of every count's point of failure."""
    exact = {stop for count in counts for stop in (max(count - 1, 0), count)}
    top = min(MAX_LIMIT, max(100, 30 * max(exact), limit or 0))
    rounded = {tenths * 10**power for power in range(len(str(top))) for tenths in _TENTHS}
    return sorted({*range(10), *exact, limit or 0, *(stop for stop in rounded if stop <= top)})


class LimitControl:
    """A slider, an exact box and "no limit", for `total` or `per_run`."""

    def __init__(self, panel: Panel, name: str, set_limit: Callable[[int | None], None]) -> None:
        self.slider = w.IntSlider(readout=False)
        self.exact = w.BoundedIntText(description=name, min=0, max=MAX_LIMIT)
        self.unlimited = w.Checkbox(description="no limit", indent=False)
        self._measured = html("rb-measured")
        self.widget = box(f"rb-limit rb-{name}", self.exact, self.unlimited, self.slider, self._measured)
        self.stops: list[int] = []
        self._counts: tuple[int, int] | None = None
        panel.on_change(self.slider, lambda position: set_limit(self.stops[position]))
        panel.on_change(self.exact, set_limit)
        panel.on_change(self.unlimited, lambda off: set_limit(None if off else self.exact.value))

    def show(self, limit: int | None, count: int, needed: int, editable: bool) -> None:
        """`count` is the chosen interval's, and `needed` the largest of all that the limit applies to."""
        # The stops must hold still during a drag, in which every limit is one of them.
        moved_on = (count, needed) != self._counts
        if moved_on or (limit is not None and limit not in self.stops):
            self._counts = (count, needed)
            self.stops = slider_stops(self._counts, limit)
            self.slider.max = len(self.stops) - 1
            self._measured.value = self._scale_html(needed)
        self.slider.value = self.slider.max if limit is None else bisect_left(self.stops, limit)
        if limit is not None or moved_on:  # with no limit, the box holds what unticking would bring in
            self.exact.value = needed if limit is None else limit
        self.unlimited.value = limit is None
        (self.widget.add_class if limit is None else self.widget.remove_class)("rb-unset")
        self.slider.disabled = self.unlimited.disabled = not editable
        self.exact.disabled = not editable or limit is None

    def _scale_html(self, needed: int) -> str:
        """Where on the slider the verdict turns."""
        turn = self.stops.index(needed) / (len(self.stops) - 1)
        zones = e.track([e.block(0, turn, FAIL, "opacity:.7"), e.block(turn, 1 - turn, PASS, "opacity:.7")], height=3)
        text = f"measured {needed:,}"
        side = (
            f"text-align:right;margin-right:calc({1 - turn:.2%} - 5px)"
            if turn > 0.5
            else f"margin-left:calc({turn:.2%} - 5px)"
        )
        label = tag("div", f"{text} ▲" if turn > 0.5 else f"▲ {text}", style=f"color:{MUTED};font-size:11px;{side}")
        return e.page(zones, label)


class BarList:
    """Bars in HTML, under a fixed set of clear buttons, so that showing other bars makes no widget."""

    def __init__(self, panel: Panel, choose: Callable[[int], None]) -> None:
        self.chart = html()
        self._bars: Sequence[Bar] = ()
        self.buttons = [w.Button(layout={"height": f"{ROW_HEIGHT}px", "display": "none"}) for _ in range(MOST_BARS)]
        for row, button in enumerate(self.buttons):
            button.on_click(panel.guarded(lambda _, row=row: choose(self._bars[row].position)))
        self.widget = box("rb-bars", self.chart, box("rb-hits", *self.buttons))

    def show(self, bars: Sequence[Bar], chosen: int) -> None:
        self._bars = bars
        self.chart.value = e.page(bars_html(bars, chosen) or e.note("Nothing ran."))
        for row, button in enumerate(self.buttons):
            set_visible(button, row < len(bars))
            button.description = button.tooltip = bars[row].name if row < len(bars) else ""
