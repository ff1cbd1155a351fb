"""The demo: three tests side by side, which show why there are two limits."""

import difflib
import shlex
from itertools import starmap
from pathlib import Path

from markupsafe import Markup

from readbudget.budgets.verdicts import Gauge, IntervalVerdict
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
from readbudget_ipy.palette import FAIL, PASS, WASH
from readbudget_ipy.widgets.controls import box, button, copyable, labelled, slider
from readbudget_ipy.widgets.demo_runs import DemoPage, run_demos
from readbudget_ipy.widgets.panel import Actions, Panel

_SUBTITLE = e.muted("per_run catches one expensive run, and total catches many cheap ones.")
_HEADING = tag("b", "One edit, three costs", style="font-size:15px") + tag("div", _SUBTITLE)
_SIZES = range(MIN_SIZE, MAX_SIZE + 1, 100)
_DIFF_COLOURS = {"+": "rgba(47,158,99,0.2)", "-": "rgba(229,72,77,0.18)"}


class Dashboard(Panel):
    purpose = "try the demo"

    def __init__(self) -> None:
        run_demos(DEFAULT_SIZE)  # if the command line cannot run, the cell fails
        super().__init__()
        self._size = DEFAULT_SIZE
        self._pages = {demo: DemoPage(demo, self._size) for demo in DEMOS}

    @property
    def reports(self) -> list[Report]:
        """The report of each card's test."""
        return [run_demos(self._size)[page.path] for page in self._pages.values()]

    def __str__(self) -> str:
        return "\n\n".join(f"{demo.title}\n{report}" for demo, report in zip(DEMOS, self.reports, strict=True))

    def actions(self) -> Actions:
        return {
            "size": self._resize,
            "fix": lambda choice: self._show(*map(int, choice.split())),
            "press": lambda index: self._pages[DEMOS[int(index)]].click(DEMOS[int(index)].button),
        }

    def close(self) -> None:
        for page in getattr(self, "_pages", {}).values():  # ipywidgets also closes a widget that failed to start
            page.close()
        super().close()

    def _resize(self, size: str) -> None:
        run_demos(int(size))
        self._size = int(size)
        for index, page in enumerate(self._pages.values()):
            self._show(index, page.fixed)

    def _show(self, index: int, fixed: int) -> None:
        """A button says which it wants, so that a second press on "Show the fix" does not undo the first."""
        demo = DEMOS[index]
        self._pages[demo].close()
        self._pages[demo] = DemoPage(demo, self._size, bool(fixed))

    def _card(self, demo: Demo, report: Report, control: Markup) -> Markup:
        """It has the counts of the reader's last click, or until there is one, those of the test's."""
        page = self._pages[demo]
        click = page.last_click
        beside = tag("span", page.text, style="margin-left:8px")
        shown = tag("div", control, beside, style=f"padding:6px;border-radius:4px;background-color:{WASH}")
        whose = f"Your click number {page.clicks} cost:" if click else "The test's click cost:"
        step = click or report.verdict.tests[0].intervals[1]
        return _card(demo, step, page.fixed, shown + e.note(whose))

    def live_html(self) -> Markup:
        # Each size starts a process, so it is sent only when the slider is let go.
        size = slider("size", _SIZES.index(self._size), _SIZES, data_slow="true", aria_valuetext=self._size)
        cards, details = [], []
        for index, (demo, report) in enumerate(zip(DEMOS, self.reports, strict=True)):
            fixed = self._pages[demo].fixed
            press = button("press", demo.button, index, class_="rb-primary")
            toggle = button("fix", "Undo the fix" if fixed else "Show the fix", f"{index} {not fixed:d}")
            cards.append(box("rb-card", box("", self._card(demo, report, press)), toggle if demo.fix else ""))
            reproduce = copyable(e.muted("To reproduce"), failure_command(report.verdict), index)
            details.append(box("rb-detail", _detail(demo, report, fixed, reproduce)))
        top = box("rb-line", box("rb-verdict", _HEADING), labelled(f"{self._size:,} rows of data", size))
        return e.join([top, box("rb-message", self.message), box("rb-side-by-side rb-cards", *cards), *details])

    def saved_html(self) -> Markup:
        place = "display:inline-block;vertical-align:top;box-sizing:border-box;padding-right:8px;flex:1 1 230px"
        cards, details = [], []
        for demo, report in zip(DEMOS, self.reports, strict=True):
            card = self._card(demo, report, e.muted(f"[{demo.button}] "))
            cards.append(tag("div", e.card(card, colour=PASS if report else FAIL), style=place))
            more = e.muted("To reproduce") + e.preformatted(_portable_command(demo.path, report))
            if demo.fixed_path is not None:
                mended = _card(demo, run_demos(self._size)[demo.fixed_path].verdict.tests[0].intervals[1], fixed=True)
                more += e.folded("Show the fix", mended, _fix(demo))
            details.append(_detail(demo, report, self._pages[demo].fixed, more))
        size = e.note(f"With {self._size:,} rows of data:")
        return e.page(_HEADING, size, tag("div", *cards, style="display:flex;flex-wrap:wrap"), *details)


def _detail(demo: Demo, report: Report, fixed: bool, more: Markup) -> Markup:
    """What goes below the cards: the fix if it is on, or else why the test failed and then `more`."""
    if fixed:
        return e.card(tag("b", f"{demo.title}: the fix"), _fix(demo), colour=PASS)
    if report.passed:
        return e.NOTHING
    test = diagnose_test(report.verdict.tests[0])
    why = e.heading(test.word, False, test.headline), *map(paragraph_html, test.paragraphs)
    return e.card(*why, tag("div", more, style="margin-top:8px"), colour=FAIL)


def _card(demo: Demo, step: IntervalVerdict, fixed: bool, page: Markup = e.NOTHING) -> Markup:
    """A click's two limits, and each run that it caused."""
    (row,) = interval_rows(step)
    runs = [Gauge(body, step.limits.per_run) for body in step.shares[0].costs.bodies]
    passed = not step.failures
    parts = [
        e.heading(verdict_word(passed), passed, f"{demo.title}, fixed" if fixed else demo.title),
        tag("div", demo.fix if fixed else demo.summary, style="margin:6px 0;min-height:78px"),
        page,
        *starmap(_gauge, row.gauges.items()),
        e.note(f"{plural(len(runs), 'run')}, against the per_run line"),
        tag("div", columns_html(runs, 64, least=12, farthest_limit=20), style="margin:4px 0 8px"),
    ]
    return e.join(parts)


def _gauge(name: str, gauge: Gauge) -> Markup:
    remark = tag("span", "exceeded " if gauge.exceeded else "", style=f"{e.ink(FAIL)};font-size:11px;margin-right:4px")
    numbers = tag("span", remark, gauge_html(gauge), style="float:right")
    bar = gauge_bar(gauge, gauge.measured)
    return tag("div", numbers, tag("div", e.code(name), style="margin-bottom:3px"), bar, style="margin-bottom:10px")


def _fix(demo: Demo) -> Markup:
    before, after = (path.read_text().splitlines() for path in (demo.path, demo.fixed_path or demo.path))
    lines = []
    for line in list(difflib.unified_diff(before, after, n=1, lineterm=""))[3:]:
        shade = _DIFF_COLOURS.get(line[0], "transparent")
        lines.append(tag("div", " ⋮" if line.startswith("@") else line, style=f"background-color:{shade}"))
    return e.preformatted(*lines, style="white-space:pre;max-height:none")


def _portable_command(path: Path, report: Report) -> str:
    """The reproduction command for a saved page, whose reader has the demos installed somewhere else."""
    folder = "$(python -c 'from readbudget import demos; print(*demos.__path__)')"
    return failure_command(report.verdict).replace(shlex.quote(str(path)), f'"{folder}/{path.name}"')
