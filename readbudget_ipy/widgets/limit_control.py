"""The tuner's control for one limit: a slider, a box for an exact number, and "no limit"."""

from bisect import bisect_left
from collections.abc import Iterable
from decimal import Decimal

from markupsafe import Markup

from readbudget.budgets.declare import MAX_LIMIT, Key, limits_dict
from readbudget.errors import UsageError
from readbudget.measurement.model import LimitName
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import shorten, tag
from readbudget_ipy.magics.words import typed_number
from readbudget_ipy.palette import FAIL, MUTED, PASS
from readbudget_ipy.widgets.controls import box, field, slider
from readbudget_ipy.widgets.draft import Draft
from readbudget_ipy.widgets.panel import Actions
from readbudget_ipy.widgets.tuning import Tuning

_TENTHS = (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)


def entered(text: str, what: str, most: int, whole: bool) -> Decimal:
    if (number := typed_number(text, most, whole)) is None:
        kind = "a whole number" if whole else "a number"
        raise UsageError(f"{what} must be {kind} from 0 to {most:,}, not {shorten(text)!r}. It was left as it was.")
    return number


def slider_stops(counts: Iterable[int], limit: int | None) -> list[int]:
    """Round numbers, evenly spread on a log scale, and a stop on each side of every count's point of failure."""
    exact = {stop for count in counts for stop in (max(count - 1, 0), count)}
    top = min(MAX_LIMIT, max(100, 30 * max(exact), limit or 0))
    rounded = {tenths * 10**power for power in range(len(str(top))) for tenths in _TENTHS}
    return sorted({*range(10), *exact, limit or 0, *(stop for stop in rounded if stop <= top)})


class LimitControl:
    def __init__(self, tuning: Tuning, name: LimitName) -> None:
        self._tuning = tuning
        self.name: LimitName = name
        self._stops: list[int] = []
        self._counts = (-1, -1)
        self._ticked: dict[tuple[Draft, Key], int] = {}  # what unticking "no limit" brings back

    @property
    def limit(self) -> int | None:
        return limits_dict(self._tuning.limits).get(self.name)

    @property
    def stops(self) -> list[int]:
        """The limit at each position of the slider. They hold still during a drag, in which every limit is one."""
        counts, limit = self._tuning.counts(self.name), self.limit
        if counts != self._counts or (limit is not None and limit not in self._stops):
            self._counts, self._stops = counts, slider_stops(counts, limit)
        return self._stops

    def actions(self) -> Actions:
        return {self.name: self._type, f"{self.name} slider": self._type, f"{self.name} off": self._switch}

    def _type(self, text: str) -> None:
        limit = int(entered(text, self.name, MAX_LIMIT, whole=True)) if text.strip() else None
        self._tuning.set_limit(self.name, limit)

    def _switch(self, off: str) -> None:
        tuning, limit = self._tuning, self.limit
        if off and limit is not None:
            self._ticked[tuning.draft, tuning.key] = limit
            tuning.set_limit(self.name, None)
        elif not off and limit is None:
            tuning.set_limit(self.name, self._ticked.pop((tuning.draft, tuning.key), tuning.counts(self.name)[1]))

    def html(self) -> Markup:
        name, limit, stops, locked = self.name, self.limit, self.stops, bool(self._tuning.why_locked)
        exact = field("text", name, "" if limit is None else limit, inputmode="numeric", disabled=locked)
        off = field("checkbox", f"{name} off", checked=limit is None, disabled=locked)
        position = len(stops) - 1 if limit is None else bisect_left(stops, limit)
        spoken = {"aria_label": f"{name} slider", "aria_valuetext": "no limit" if limit is None else limit}
        return box(
            f"rb-limit rb-{name}" + (" rb-unset" if limit is None else ""),
            box("rb-line", tag("label", tag("b", name, style=e.MONO), exact), tag("label", off, "no limit")),
            slider(f"{name} slider", position, stops, data_box=name, disabled=locked, **spoken),
            box("rb-measured", _scale_html(stops, self._counts[1])),
        )


def _scale_html(stops: list[int], needed: int) -> Markup:
    """Where on the slider the verdict turns."""
    turn = stops.index(needed) / (len(stops) - 1)
    zones = e.track([e.block(0, turn, FAIL, "opacity:.7"), e.block(turn, 1 - turn, PASS, "opacity:.7")], height=3)
    if turn > 0.5:
        text, side = f"measured {needed:,} ▲", f"text-align:right;margin-right:calc({1 - turn:.2%} - 5px)"
    else:
        text, side = f"▲ measured {needed:,}", f"margin-left:calc({turn:.2%} - 5px)"
    return zones + tag("div", text, style=f"color:{MUTED};font-size:11px;white-space:nowrap;{side}")
