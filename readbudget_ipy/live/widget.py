"""The kernel's half of a live page. page.js is the browser's."""

import asyncio
import itertools
import operator
import threading
import time
from collections import deque
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from readbudget.budgets.verdicts import IntervalVerdict
from readbudget.errors import PatternError
from readbudget.harness.live import LiveRun
from readbudget.reactive.ui.controls import kind_of
from readbudget.reactive.ui.gestures import number_in
from readbudget.reactive.ui.page import PageNode
from readbudget.report.report import Report
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.live.attributes import attributes_of
from readbudget_ipy.live.costs import costs_html
from readbudget_ipy.live.patches import Patches
from readbudget_ipy.live.picture import picture
from readbudget_ipy.palette import RULE
from readbudget_ipy.widgets.kept import KeptWidget, script

_MOST_LISTED = 7
_SECONDS_BETWEEN_POLLS = 0.02


class LivePage(KeptWidget):
    """A running pattern. `report` and `source` give its interactions so far, and `close()` stops it."""

    purpose = "use the page"

    _esm = script(__package__, "page.js")
    _css = files(__package__).joinpath("page.css").read_text("utf-8")

    def __init__(self, run: LiveRun, write_source: Callable[[LiveRun], str]) -> None:
        super().__init__()
        self._run, self._write_source = run, write_source
        self._page = run.controls.page
        self._patches: Patches | None = None  # until a browser asks for the page
        self._listed: deque[IntervalVerdict] = deque(maxlen=_MOST_LISTED)
        self._notice = ""
        self._lock = threading.RLock()  # a kernel may deliver clicks on another thread than it runs cells on
        self._polling = False
        self._keep_going()
        self._judge_latest()

    @property
    def report(self) -> Report:
        """The interactions so far, as the report of a test."""
        with self._lock:
            return self._run.report()

    @property
    def source(self) -> str:
        """The interactions so far, as a `%%patterntest` cell with suggested limits."""
        with self._lock:
            return self._write_source(self._run)

    def __str__(self) -> str:
        lines = (f"{each.title}: {each.shares[0].total.text}, {each.status}" for each in self._listed)
        return "\n".join(["A live page. Its latest totals:", *lines])

    def saved_html(self) -> Markup:
        column = "display:inline-block;vertical-align:top;box-sizing:border-box;flex:1 1 300px;min-width:0;padding:12px"
        page = tag("div", picture(self._page.root), style=f"{column};max-height:440px;overflow:auto;contain:paint")
        frame = f"display:flex;flex-wrap:wrap;border:1px solid {RULE};border-radius:8px"
        return e.page(tag("div", page, tag("div", self._costs, style=column), style=frame))

    def redraw(self) -> None:
        with self._lock:
            whole = Patches()
            self._page.describe_to(whole)
            self._page.hosts[1:] = [whole]
            self._patches = whole
            self.send({"whole": True, "patches": [("reset",), *whole.take()], "costs": self._costs})

    def receive(self, message: dict[str, Any]) -> None:
        answer: dict[str, object] = {key: message[key] for key in ("view", "id") if key in message}
        with self._lock:
            if message["do"] == "source":
                self.send(answer | {"source": self.source})
                return
            self._notice = ""
            try:
                # A control can go while a click on it is on its way.
                if (control := self._page.nodes.get(message["id"])) is not None and kind_of(control):
                    self._run.interact(control, *([_entered(control, message)] if message["do"] == "fill" else []))
            except PatternError as refusal:
                self._notice = str(refusal)
                self._run.controls.catch_up()
            finally:
                self._publish(answer)

    def close(self) -> None:
        if self.comm is not None:
            with self._lock:
                self._run.close()
        super().close()

    def _publish(self, answer: dict[str, object]) -> None:
        self._keep_going()
        shown = self._costs
        self._judge_latest()
        patches = self._patches.take() if self._patches else []
        if answer or patches or self._costs != shown:
            self.save()
            self.send(answer | {"patches": patches, "costs": self._costs})

    def _judge_latest(self) -> None:
        [latest], listed = self._run.report(latest=True).verdict.tests[0].intervals, self._listed
        if listed and listed[-1].interval.name == latest.interval.name:
            listed.pop()
        elif len(listed) > 1 and _same_field(listed[-2], listed[-1]):
            del listed[-1 if _worst(listed[-1]) < _worst(listed[-2]) else -2]  # typing takes one line: its worst key's
        listed.append(latest)
        self._costs = costs_html(listed, self._run.busy, self._notice)

    def _keep_going(self) -> None:
        """Async work goes on between the kernel's own jobs. With no kernel there are none, so it is waited for."""
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            while self._run.busy:
                time.sleep(_SECONDS_BETWEEN_POLLS)
                self._run.poll()
            return
        if self._run.busy and not self._polling:
            self._polling = True
            loop.call_later(_SECONDS_BETWEEN_POLLS, self._poll)

    def _poll(self) -> None:
        with self._lock:
            self._polling = False
            if self._run.busy and self._run.poll():
                self._publish({})
            self._keep_going()


def _same_field(one: IntervalVerdict, other: IntervalVerdict) -> bool:
    return one.interval.kind == "fill" and one.interval.label == other.interval.label


def _worst(interval: IntervalVerdict) -> tuple[bool, int]:
    return bool(interval.failures), interval.total


def _shared_start(one: str, other: str) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, one, other)))


def _entered(control: PageNode, message: dict[str, Any]) -> object:
    """The value that the user meant. The browser's text can be out of date, as when a handler has just cleared it."""
    value, before, now = message["value"], message["before"], attributes_of(control).get("value", "")
    if kind_of(control) == "number":
        return number_in(value)
    if kind_of(control) != "text" or before == now:
        return value
    # Make the same edit to the kernel's text, at the same distance from its end.
    head = _shared_start(before, value)
    tail = _shared_start(before[head:][::-1], value[head:][::-1])
    stop = max(0, len(now) - tail)
    start = max(0, stop - (len(before) - head - tail))
    return now[:start] + value[head : len(value) - tail] + now[stop:]
