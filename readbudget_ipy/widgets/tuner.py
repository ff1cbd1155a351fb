"""The budget tuner. It judges a recorded run again as limits move, and never reruns it."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

from markupsafe import Markup

from readbudget.measurement.model import LIMIT_NAMES
from readbudget.report.diagnostic import diagnose_test
from readbudget.report.report import Report
from readbudget_ipy import bars
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import bars_html
from readbudget_ipy.html.elements import tag
from readbudget_ipy.html.report import intervals_html
from readbudget_ipy.palette import PASS
from readbudget_ipy.widgets import tuner_html
from readbudget_ipy.widgets.controls import box, button, clickable_bars, copyable, dropdown, field, labelled, toggles
from readbudget_ipy.widgets.limit_control import LimitControl, typed_number
from readbudget_ipy.widgets.panel import Actions, Panel
from readbudget_ipy.widgets.tuning import Tuning

_POLICIES = ("each", "sum")
_MOST_HEADROOM = 10_000  # percent


class Button(NamedTuple):
    """A button of the tuner, for code to press."""

    click: Callable[[], None]


class Tuner(Panel):
    """`report`, `budgets` and `source` give the limits as they now stand. `fit` and `reset` are its buttons."""

    purpose = "move the limits"

    def __init__(self, report: Report) -> None:
        self._tuning = Tuning(report)
        super().__init__()
        self.limits = {name: LimitControl(self._tuning, name) for name in LIMIT_NAMES}
        self._headroom = Decimal(10)
        self.fit, self.reset = Button(lambda: self.act("fit")), Button(lambda: self.act("reset"))

    @property
    def report(self) -> Report:
        return self._tuning.report

    @property
    def budgets(self) -> dict[str, Any]:
        return self._tuning.declaration.as_dict()

    @property
    def source(self) -> str:
        return self._tuning.declaration.source

    def __str__(self) -> str:
        return "\n\n".join(f"{report}\n\n{source}" for report, source in self._tuning.sources)

    def actions(self) -> Actions:
        tuning = self._tuning
        return {
            "test": lambda index: tuning.choose_test(list(tuning.places)[int(index)]),
            "interval": lambda index: tuning.choose_interval(int(index)),
            "action": lambda index: tuning.choose_action(int(index)),
            "scope": lambda index: tuning.set_scope(tuning.scopes[int(index)].key),
            "aggregate": lambda index: tuning.set_aggregate(_POLICIES[int(index)]),
            "headroom": self._set_headroom,
            "fit": self._fit,
            "reset": lambda _: tuning.reset(),
            "write": self._write,
            **{name: action for control in self.limits.values() for name, action in control.actions().items()},
        }

    def _set_headroom(self, text: str) -> None:
        self._headroom = typed_number(text, "headroom", _MOST_HEADROOM, whole=False)

    def _fit(self, _: str) -> None:
        self.message = e.join(map(e.note, self._tuning.fit(float(self._headroom / 100))))

    def _write(self, _: str) -> None:
        from readbudget.budgets.rewrite import write_declaration

        write_declaration(self.report.measurement, self.budgets)
        self.message = e.coloured(f"Wrote {tuner_html.file_name(self.report)}.", PASS)

    def saved_html(self) -> Markup:
        tuning = self._tuning
        charts = tuner_html.charts(tuning, lambda name, drawn, chosen: bars_html(drawn, chosen))
        table = tuner_html.detail(tuning) if tuning.test.is_call else intervals_html(diagnose_test(tuning.test))
        return e.page(e.card(tuner_html.verdict(tuning), charts, table, *tuner_html.declarations(tuning)))

    def live_html(self) -> Markup:
        tuning, written = self._tuning, self.last_control == "write"
        file = tuner_html.file_name(self.report) if self.report.measurement.absolute_path else ""
        write = button("write", "Write to file", title=f"Replace read_budgets in {file}")
        return e.join(
            [
                box("rb-line", box("rb-verdict", tuner_html.verdict(tuning)), self._toolbar()),
                tag("div", "" if written else self.message, class_="rb-message", role="status"),
                box("rb-line rb-ruled", *self._choices()),
                box("rb-side-by-side", *(self.limits[name].html() for name in tuning.limit_names)),
                tuner_html.charts(tuning, clickable_bars),
                box("rb-line", self._all_actions()),
                box("rb-ruled rb-detail", tuner_html.detail(tuning)),
                box("rb-ruled rb-declaration", copyable(tag("b", "Declaration"), self.source)),
                box("rb-line", write if file and not tuning.test.is_call else "", self.message if written else ""),
            ]
        )

    def _toolbar(self) -> Markup:
        titles = list(self._tuning.places)
        return box(
            "rb-line",
            dropdown("test", "test", titles, titles.index(self._tuning.title)) if len(titles) > 1 else "",
            labelled("headroom %", field("text", "headroom", f"{float(self._headroom):g}", inputmode="decimal")),
            button("fit", "Fit", class_="rb-primary", title="Set every limit to its count plus headroom"),
            button("reset", "Reset", title="Go back to the limits that the test ran with"),
        )

    def _choices(self) -> list[Markup]:
        """Which interval is shown, and where its limits are declared. A choice of one is not offered."""
        tuning, interval = self._tuning, self._tuning.interval
        scopes, offered = tuning.scopes, []
        if not tuning.test.is_call:
            titles = [each.title for each in tuning.test.intervals]
            offered.append(dropdown("interval", "interval", titles, tuning.chosen))
        if len(scopes) > 1:
            chosen = [scope.key for scope in scopes].index(interval.key or ())
            offered.append(toggles("scope", "limits for", [scope.name for scope in scopes], chosen))
        if tuning.test.run.participants:
            offered.append(toggles("aggregate", "participants", ["limit each", "limit their sum"], interval.summed))
        return [*offered, tuner_html.remark(interval)]

    def _all_actions(self) -> Markup:
        tuning = self._tuning
        if len(tuning.ranked) <= tuner_html.MOST_BARS:
            return e.NOTHING
        names = [bars.contributor_name(each, tuning.legend) for each in tuning.ranked]
        return dropdown("action", f"all {len(names):,} actions", names, tuning.action)
