"""The demo: three tests side by side, which show why there are two limits."""

import difflib
import shlex
from pathlib import Path

import ipywidgets as w
from markupsafe import Markup

from readbudget.budgets.verdicts import Gauge
from readbudget.demos import DEFAULT_SIZE, DEMOS, MAX_SIZE, MIN_SIZE, Demo
from readbudget.report.diagnostic import diagnose_test, verdict_word
from readbudget.report.report import Report
from readbudget.report.reproduce import failure_command
from readbudget.report.rows import interval_rows
from readbudget.wording import plural
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.charts import columns_html, gauge_bar, gauge_html
from readbudget_ipy.html.elements import tag
from readbudget_ipy.html.report import paragraph_html
from readbudget_ipy.palette import FAIL, PASS
from readbudget_ipy.widgets.base import Panel, box, copyable, html, set_visible
from readbudget_ipy.widgets.demo_runs import run_demos

_TITLE = "One edit, three costs"
_SUBTITLE = "per_run catches one expensive run, and total catches many cheap ones."
_DIFF_COLOURS = {"+": "rgba(47,158,99,0.2)", "-": "rgba(229,72,77,0.18)"}


class Dashboard(Panel):
    def __init__(self) -> None:
        run_demos(DEFAULT_SIZE)  # if the command line cannot run, the cell fails
        super().__init__()
        self.size = w.IntSlider(DEFAULT_SIZE, min=MIN_SIZE, max=MAX_SIZE, step=100, description="rows of data")
        self.size.continuous_update = False  # each size starts a process
        self.size.add_class("rb-size")
        self.cards, self.details = [html() for _ in DEMOS], [html() for _ in DEMOS]
        self.fixes = [w.ToggleButton(description="Show the fix") for _ in DEMOS]
        for demo, toggle in zip(DEMOS, self.fixes, strict=True):
            set_visible(toggle, demo.fix)
        for control in (self.size, *self.fixes):
            self.on_change(control, self._refresh)
        cards = (box("rb-column rb-card", *pair) for pair in zip(self.cards, self.fixes, strict=True))
        self.lay_out(
            box("rb-line", html("rb-verdict", e.page(_heading())), self.size),
            self.message,
            box("rb-side-by-side rb-cards", *cards),
            *self.details,
        )
        self.guarded(self._refresh)()

    @property
    def reports(self) -> list[Report]:
        """The report behind each card."""
        found = run_demos(self.size.value)
        return [
            found[(fix.value and demo.fixed_path) or demo.path] for demo, fix in zip(DEMOS, self.fixes, strict=True)
        ]

    def __str__(self) -> str:
        return "\n\n".join(f"{demo.title}\n{report}" for demo, report in zip(DEMOS, self.reports, strict=True))

    def _refresh(self, _: object = None) -> None:
        for demo, report, fix, card, detail in zip(
            DEMOS, self.reports, self.fixes, self.cards, self.details, strict=True
        ):
            fix.description = "Undo the fix" if fix.value else "Show the fix"
            card.value = e.page(_card(demo, report, fix.value))
            if fix.value:
                detail.value = e.page(e.card(tag("b", f"{demo.title}: the fix"), _fix(demo), colour=PASS))
            elif command := failure_command(report.verdict):
                reproduce = tag("div", copyable(e.muted("To reproduce"), command), style="margin-top:8px")
                detail.value = e.page(e.card(_diagnostic(report), reproduce, colour=FAIL))
            else:
                detail.value = ""

    def static_html(self) -> Markup:
        from readbudget_ipy.figures.report import report_figure

        found = run_demos(self.size.value)
        reports = [found[demo.path] for demo in DEMOS]
        place = "display:inline-block;vertical-align:top;box-sizing:border-box;padding-right:8px;flex:1 1 230px"
        cards, details = [], []
        for demo, report in zip(DEMOS, reports, strict=True):
            cards.append(tag("div", e.card(_card(demo, report), colour=PASS if report else FAIL), style=place))
            if demo.fixed_path is not None:
                fix = e.folded("Show the fix", _card(demo, found[demo.fixed_path], fixed=True), _fix(demo))
                command = e.preformatted(_portable_command(demo.path, report))
                chart = tag("div", report_figure(report, headed=False).html(), style="margin-top:8px")
                details.append(e.card(_diagnostic(report), chart, e.note("To reproduce"), command, fix, colour=FAIL))
        return e.page(_heading(), tag("div", *cards, style="display:flex;flex-wrap:wrap"), *details)


def _heading() -> Markup:
    return tag("b", _TITLE, style="font-size:15px") + tag("div", e.muted(_SUBTITLE))


def _card(demo: Demo, report: Report, fixed: bool = False) -> Markup:
    """A test's first step: its two limits, and each run that it caused."""
    test = report.verdict.tests[0]
    step = test.intervals[1]
    (row,) = interval_rows(step)
    runs = [Gauge(body, step.limits.per_run) for body in step.shares[0].costs.bodies]
    return e.join(
        [
            e.heading(verdict_word(test.passed), test.passed, demo.title + ", fixed" * fixed),
            tag("div", demo.fix if fixed else demo.summary, style="margin:6px 0;min-height:78px"),
            _gauge("total", row.total),
            _gauge("per_run", row.max_run),
            e.note(f"{plural(len(runs), 'run')}, against the per_run line"),
            tag("div", columns_html(runs, 64, least=12, farthest_limit=20), style="margin:4px 0 8px"),
        ]
    )


def _gauge(name: str, gauge: Gauge) -> Markup:
    numbers = tag(
        "span",
        tag("span", "exceeded " * gauge.exceeded, style=f"color:{FAIL};font-size:11px;margin-right:4px"),
        gauge_html(gauge),
        style="float:right",
    )
    bar = gauge_bar(gauge, gauge.measured)
    return tag("div", numbers, tag("div", e.code(name), style="margin-bottom:3px"), bar, style="margin-bottom:10px")


def _diagnostic(report: Report) -> Markup:
    test = diagnose_test(report.verdict.tests[0])
    return e.heading(test.word, test.test.passed, test.headline) + e.join(map(paragraph_html, test.paragraphs))


def _fix(demo: Demo) -> Markup:
    before, after = (path.read_text().splitlines() for path in (demo.path, demo.fixed_path or demo.path))
    changes = list(difflib.unified_diff(before, after, n=1, lineterm=""))[3:]
    lines = (
        tag(
            "div",
            " ⋮" if line.startswith("@") else line,
            style=f"background-color:{_DIFF_COLOURS.get(line[0], 'transparent')}",
        )
        for line in changes
    )
    return e.preformatted(*lines, style="white-space:pre;max-height:none")


def _portable_command(path: Path, report: Report) -> str:
    """The reproduction command for a saved page, whose reader has the demos installed somewhere else."""
    folder = "$(python -c 'from readbudget import demos; print(*demos.__path__)')"
    return failure_command(report.verdict).replace(shlex.quote(str(path)), f'"{folder}/{path.name}"')
