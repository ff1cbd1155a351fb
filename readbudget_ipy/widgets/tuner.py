"""The budget tuner. It judges a recorded run again as limits move, and never reruns it."""

from collections.abc import Sequence
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

from markupsafe import Markup

from readbudget.measurement.model import LIMIT_NAMES
from readbudget.report.diagnostic import diagnose_test
from readbudget.report.report import Report
from readbudget_ipy import bars
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import bar_rows, bars_html
from readbudget_ipy.html.elements import tag
from readbudget_ipy.html.report import intervals_html
from readbudget_ipy.palette import PASS, WARN
from readbudget_ipy.widgets import tuner_html
from readbudget_ipy.widgets.controls import box, button, copyable, dropdown, field, labelled, toggles
from readbudget_ipy.widgets.draft import Draft
from readbudget_ipy.widgets.limit_control import LimitControl, entered
from readbudget_ipy.widgets.panel import Actions, Panel
from readbudget_ipy.widgets.tuning import Tuning

_POLICIES = {"each": "limit each", "sum": "limit their sum"}
_ONLY_TRIED = "These limits were only tried here, and are not those in the code."
_MOST_HEADROOM = 10_000  # percent


class Tuner(Panel):
    """`report`, `budgets` and `source` give the limits as they now stand. `fit` and `reset` are its buttons."""

    purpose = "move the limits"

    def __init__(self, report: Report, expect_any: bool = False) -> None:
        """With `expect_any`, the report is judged as under a bare `--expect-fail`."""
        self._tuning = Tuning(report, expect_any)
        super().__init__()
        self.limits = {name: LimitControl(self._tuning, name) for name in LIMIT_NAMES}
        self._headroom = Decimal(10)
        self.fit = SimpleNamespace(click=lambda: self.act("fit"))
        self.reset = SimpleNamespace(click=lambda: self.act("reset"))

    @property
    def report(self) -> Report:
        return self._tuning.draft.report

    @property
    def budgets(self) -> dict[str, Any]:
        return self._tuning.draft.declaration.as_dict()

    @property
    def source(self) -> str:
        return self._tuning.draft.source

    def __str__(self) -> str:
        return "\n\n".join(
            f"{draft.report}\n\n{draft.source}" + (f"\n# {_ONLY_TRIED}" if draft.is_tried else "")
            for draft in self._tuning.drafts
        )

    def actions(self) -> Actions:
        tuning = self._tuning
        return {
            # The value is the whole way to what was picked, since the kernel may have moved on from what was on screen.
            **dict.fromkeys(["test", "interval", "action"], lambda way: tuning.choose(*map(int, way.split()))),
            "reach": tuning.set_reach,
            "aggregate": tuning.set_aggregate,
            "headroom": self._set_headroom,
            "fit": self._fit,
            "reset": lambda _: tuning.reset(),
            "write": self._write,
            **{name: action for control in self.limits.values() for name, action in control.actions().items()},
        }

    def _set_headroom(self, text: str) -> None:
        self._headroom = entered(text, "headroom", _MOST_HEADROOM, whole=False)

    def _fit(self, _: str) -> None:
        self.message = e.join(map(e.note, self._tuning.fit(float(self._headroom / 100))))

    def _write(self, _: str) -> None:
        names = [draft.name for draft in self._tuning.write()]
        self.message = e.coloured(f"Wrote {', '.join(names)}.", PASS) if names else e.muted("No file needed a change.")
        if any(draft.is_tried for draft in self._tuning.drafts):
            self.message += e.coloured(" Some limits come from no file. Copy those in by hand.", WARN)

    @property
    def _drafts_shown(self) -> list[Draft]:
        return [draft for draft in self._tuning.drafts if draft is self._tuning.draft or draft.is_tried]

    def saved_html(self) -> Markup:
        tuning = self._tuning
        charts = tuner_html.charts(tuning, lambda _, drawn, chosen: bars_html(drawn, chosen))
        table = tuner_html.detail(tuning) if tuning.test.is_call else intervals_html(diagnose_test(tuning.test))
        warning = e.note(e.coloured(_ONLY_TRIED, WARN)) if any(draft.is_tried for draft in tuning.drafts) else ""
        declarations = (
            tag("div", tuner_html.declaration_title(each, tuning), e.preformatted(each.source), style="margin-top:8px")
            for each in self._drafts_shown
        )
        return e.page(e.card(tuner_html.verdict(tuning), warning, charts, table, *declarations))

    def live_html(self) -> Markup:
        tuning, written = self._tuning, self.last_control == "write"
        write = button("write", "Write to file", title="Replace read_budgets in each file whose limits have changed")
        can_write = any(draft.has_file for draft in tuning.drafts)
        declarations = (
            copyable(tuner_html.declaration_title(draft, tuning), draft.source, tuning.drafts.index(draft))
            for draft in self._drafts_shown
        )
        parts = [
            box("rb-line", box("rb-verdict", tuner_html.verdict(tuning)), self._toolbar()),
            tag("div", "" if written else self.message, class_="rb-message", role="status"),
            box("rb-line rb-ruled", *self._choices()),
            box("rb-side-by-side", *(self.limits[name].html() for name in tuning.limit_names)),
            tuner_html.charts(tuning, self._clickable),
            box("rb-line", self._all_actions()),
            box("rb-ruled rb-detail", tuner_html.detail(tuning)),
            box("rb-ruled rb-declaration", *declarations),
            box("rb-line rb-write", write if can_write else "", self.message if written else ""),
        ]
        return e.join(parts)

    def _way_to(self, name: str) -> str:
        """What the value of a "test", an "interval" or an "action" starts with."""
        test = self._tuning.test_index
        return {"test": "", "interval": f"{test}", "action": f"{test} {self._tuning.chosen}"}[name]

    def _clickable(self, name: str, drawn: Sequence[bars.Bar], chosen: int) -> Markup:
        """A chart, with a clear button over each bar."""
        rows = (
            box("rb-bar", row, button(name, "", f"{self._way_to(name)} {bar.position}", title=bar.name))
            for bar, row in zip(drawn, bar_rows(drawn, chosen), strict=True)
        )
        return box("rb-bars", e.join(rows) or e.note("Nothing ran."))

    def _list(self, name: str, text: str, names: Sequence[str], chosen: int) -> Markup:
        values = [f"{self._way_to(name)} {position}".lstrip() for position in range(len(names))]
        return dropdown(name, text, dict(zip(values, names, strict=True)), values[chosen])

    def _toolbar(self) -> Markup:
        titles = [tuner_html.marked(test.title, not test.verdict.passed) for test in self._tuning.tests]
        return box(
            "rb-line",
            self._list("test", "test", titles, self._tuning.test_index) if len(titles) > 1 else "",
            labelled("headroom %", field("text", "headroom", f"{float(self._headroom):.15g}", inputmode="decimal")),
            button("fit", "Fit", class_="rb-primary", title="Set every limit to its count plus headroom"),
            button("reset", "Reset", title="Go back to the limits that the test ran with"),
        )

    def _choices(self) -> list[Markup]:
        """Which interval is shown, and where its limits are declared. A choice of one is not offered."""
        tuning, offered = self._tuning, []
        if not tuning.test.is_call:
            titles = [tuner_html.marked(each.title, bool(each.failures)) for each in tuning.test.intervals]
            offered.append(self._list("interval", "interval", titles, tuning.chosen))
        if len(names := tuning.reaches) > 1:
            offered.append(toggles("reach", "limits for", {name: name for name in names.values()}, names[tuning.key]))
        if tuning.test.run.participants:
            offered.append(toggles("aggregate", "participants", _POLICIES, "sum" if tuning.interval.summed else "each"))
        return [*offered, e.muted(tuning.remark) if tuning.remark else e.NOTHING]

    def _all_actions(self) -> Markup:
        tuning = self._tuning
        if len(tuning.ranked) <= tuner_html.MOST_BARS:
            return e.NOTHING
        names = [bars.contributor_name(each, tuning.legend) for each in tuning.ranked]
        return self._list("action", f"all {len(names):,} actions", names, tuning.action)
