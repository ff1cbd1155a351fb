"""The budget tuner. It judges a recorded run again as limits move, and never reruns it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import ipywidgets as w
from markupsafe import Markup

from readbudget.report.diagnostic import diagnose_test
from readbudget.report.report import Report
from readbudget.wording import one_line
from readbudget_ipy import bars
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import shorten, tag
from readbudget_ipy.html.report import intervals_html
from readbudget_ipy.palette import PASS
from readbudget_ipy.widgets import tuner_html
from readbudget_ipy.widgets.base import Panel, box, copyable, html, set_visible
from readbudget_ipy.widgets.controls import MOST_BARS, BarList, LimitControl
from readbudget_ipy.widgets.tuning import Tuning

_POLICIES = ("each", "sum")


class Tuner(Panel):
    """`report`, `budgets` and `source` give the limits as they now stand."""

    def __init__(self, report: Report) -> None:
        self._tuning = Tuning(report)
        super().__init__()
        self._make_controls()
        self._connect()
        self.guarded(self._refresh)()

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
        return f"{self.report}\n\n{self.source}"

    def static_html(self) -> Markup:
        from readbudget_ipy.figures.report import report_figure

        test = self._tuning.test
        return e.page(
            e.card(
                tuner_html.verdict(self._tuning),
                tag("div", report_figure(self.report, test.title, headed=False).html(), style="margin-top:8px"),
                intervals_html(diagnose_test(test)),
                e.preformatted(self.source),
                e.note("With a running kernel this is the budget tuner: drag a limit, and the verdict follows."),
            )
        )

    def _make_controls(self) -> None:
        self.verdict = html("rb-verdict")
        self.test = w.Dropdown(description="test")
        self.headroom = w.BoundedIntText(10, min=0, max=10_000, description="headroom %", _dom_classes=["rb-headroom"])
        self.fit = w.Button(
            description="Fit", button_style="primary", tooltip="Set every limit to its count plus headroom"
        )
        self.reset = w.Button(description="Reset", tooltip="Go back to the limits that the test ran with")
        self.interval = w.Dropdown(description="interval")
        self.scope = w.ToggleButtons(description="limits for")
        self.aggregate = w.ToggleButtons(description="participants")
        self.total = LimitControl(self, "total", self._then_refresh(partial(self._tuning.set_limit, "total")))
        self.per_run = LimitControl(self, "per_run", self._then_refresh(partial(self._tuning.set_limit, "per_run")))
        self.totals = BarList(self, self._then_refresh(self._choose_interval))
        self.runs = BarList(self, self._then_refresh(self._choose_action))
        self.action = w.Dropdown(description="action")
        self.detail, self.declaration = html(), html("rb-declaration")
        self.write = w.Button(description="Write to file")
        self.written = html()
        self._remark, self._overview, self._runs_title = html(), html(), html()
        totals_title = html(value=e.page(tag("b", "Total of each interval")))
        self.lay_out(
            box("rb-line", self.verdict, box("rb-line", self.test, self.headroom, self.fit, self.reset)),
            self.message,
            box("rb-line rb-ruled", self.interval, self.scope, self.aggregate, self._remark),
            box(
                "rb-side-by-side",
                box("rb-column", totals_title, self.total.widget, self.totals.widget, self._overview),
                box("rb-column", self._runs_title, self.per_run.widget, self.runs.widget, self.action),
            ),
            box("rb-column rb-ruled", self.detail),
            box("rb-column rb-ruled", self.declaration, box("rb-line", self.write, self.written)),
        )

    def _connect(self) -> None:
        tuning = self._tuning
        choices: dict[w.Widget, Callable[[int], None]] = {
            self.test: lambda index: tuning.choose_test(list(tuning.places)[index]),
            self.interval: self._choose_interval,
            self.action: self._choose_action,
            self.scope: lambda index: tuning.set_scope(tuning.scopes[index].key),
            self.aggregate: lambda index: tuning.set_aggregate(_POLICIES[index]),
        }
        for control, action in choices.items():
            self.on_change(control, self._then_refresh(action))
        self.fit.on_click(self.guarded(self._then_refresh(self._fit)))
        self.reset.on_click(self.guarded(self._then_refresh(lambda _: tuning.reset())))
        self.write.on_click(self.guarded(self._write, self.written))

    def _then_refresh(self, action: Callable[[Any], None]) -> Callable[[Any], None]:
        def act(value: Any) -> None:
            action(value)
            self._refresh()

        return act

    def _choose_interval(self, position: int) -> None:
        self._tuning.chosen, self._tuning.action = position, 0

    def _choose_action(self, position: int) -> None:
        self._tuning.action = position

    def _fit(self, _: w.Button) -> None:
        if notes := self._tuning.fit(self.headroom.value / 100):
            self.message.value = e.page(*map(e.note, notes))

    def _write(self, _: w.Button) -> None:
        from readbudget.budgets.rewrite import write_declaration

        write_declaration(self.report.measurement, self.budgets)
        self.written.value = e.page(e.coloured(f"Wrote {tuner_html.file_name(self.report)}.", PASS))

    def _refresh(self) -> None:
        """Bring every control up to date. ipywidgets sends only the values that changed."""
        tuning = self._tuning
        test, interval, legend = tuning.test, tuning.interval, tuning.legend
        self.verdict.value = e.page(tuner_html.verdict(tuning))
        self._refresh_choices()
        limits, needed, editable = tuning.limits, tuning.needed, tuning.editable
        self.total.show(limits.total, interval.total, needed[0], editable)
        self.per_run.show(limits.per_run, interval.max_run, needed[1], editable)

        totals = bars.total_bars(test, legend, MOST_BARS, tuning.chosen)
        self.totals.show(totals, tuning.chosen)
        self._overview.value = tuner_html.overview(test, legend, len({bar.position for bar in totals}))
        self._refresh_runs(legend)
        self.declaration.value = e.page(copyable(tag("b", "Declaration"), self.source))
        set_visible(self.write, self.report.measurement.absolute_path and not test.is_call)
        self.write.tooltip = f"Replace read_budgets in {tuner_html.file_name(self.report)}"

    def _refresh_choices(self) -> None:
        tuning = self._tuning
        titles, scopes = list(tuning.places), tuning.scopes
        _offer(self.test, titles, titles.index(tuning.title))
        _offer(self.interval, [each.title for each in tuning.test.intervals], tuning.chosen)
        keys = [scope.key for scope in scopes]
        key = tuning.interval.key
        _offer(self.scope, [scope.name for scope in scopes], keys.index(key) if key and keys else None)
        summed = tuning.interval.summed
        _offer(self.aggregate, ["limit each", "limit their sum"], int(summed))
        set_visible(self.test, len(titles) > 1)
        set_visible(self.scope, len(scopes) > 1)
        set_visible(self.aggregate, tuning.test.run.participants)
        self._remark.value = tuner_html.remark(tuning.interval)

    def _refresh_runs(self, legend: bars.Legend) -> None:
        interval, chosen = self._tuning.interval, self._tuning.action
        ranked = bars.ranked_runs(interval)
        title = f"Largest run of each action in {one_line(interval.title)}"
        self._runs_title.value = e.page(tag("div", tag("b", title), style=e.ONE_LINE, title=title))
        _offer(self.action, [bars.contributor_name(each, legend) for each in ranked], chosen if ranked else None)
        self.action.description = f"all {len(ranked):,} actions"
        set_visible(self.action, len(ranked) > MOST_BARS)
        self.detail.value = tuner_html.detail(interval, ranked[chosen] if ranked else None, legend)
        positions = list(range(min(len(ranked), MOST_BARS)))
        if chosen >= MOST_BARS:
            positions[-1] = chosen
        self.runs.show(
            [bars.run_bar(each, ranked[each], interval.limits.per_run, legend) for each in positions], chosen
        )


def _offer(control: w.Widget, names: Sequence[str], chosen: int | None) -> None:
    """Give a selection its options. Their values are their positions, since names may repeat."""
    if getattr(control, "offered", None) != names:
        control.offered = names
        with control.hold_sync():
            control.options = [(shorten(one_line(name), 60), position) for position, name in enumerate(names)]
            control.index = chosen
    control.index = chosen
