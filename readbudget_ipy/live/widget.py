"""The kernel's half of a live page. page.js is the browser's."""

import asyncio
import threading
import time
from importlib.resources import files
from typing import Any, cast

from markupsafe import Markup

from readbudget.budgets.verdicts import IntervalVerdict
from readbudget.harness.live import LiveRun
from readbudget.interpreter.memory import fewer_collections
from readbudget.report.report import Report
from readbudget.report.rows import interval_rows
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.live.costs import costs_html
from readbudget_ipy.live.events import Event, Events
from readbudget_ipy.live.patches import Patches
from readbudget_ipy.live.picture import picture
from readbudget_ipy.live.printing import Printed
from readbudget_ipy.live.source import CellSource
from readbudget_ipy.palette import RULE
from readbudget_ipy.widgets.kept import KeptWidget, script

_MOST_LISTED = 7
_SECONDS_BETWEEN_POLLS = 0.02


class LivePage(KeptWidget):
    """A running pattern. `report` and `source` give its interactions so far, and `close()` stops it."""

    purpose = "use the page"

    _esm = files(__package__).joinpath("mirror.js").read_text("utf-8") + script(__package__, "page.js")
    _css = files(__package__).joinpath("page.css").read_text("utf-8")

    def __init__(self, run: LiveRun, source: CellSource) -> None:
        super().__init__()
        self._run, self._source = run, source
        self._page = run.controls.page
        self._patches: Patches | None = None  # until a browser asks for the page
        self._listed: dict[int, IntervalVerdict] = {}  # the latest few intervals, by their numbers
        self._events = Events(run)
        self._printed = Printed()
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
            return self._source.write(self._run)

    def click(self, target: str, /, *, nth: int | None = None) -> None:
        """Click a control from code. It is found as by `step.click`."""
        self._use(target, nth)

    def fill(self, target: str, value: object, /, *, nth: int | None = None) -> None:
        """Type or choose `value` from code, as `step.fill` does."""
        self._use(target, nth, value)

    def _use(self, target: str, nth: int | None, *values: object) -> None:
        with self._lock:
            self._source.variables.note(len(self._run.interactions) + 1)
            job = self._run.interact(self._run.controls.find(target, nth), *values)
            self._events.notice = str(job.error) if self._run.interactions[-1].rejection else ""
            self._publish({})

    def __str__(self) -> str:
        lines = (f"{each.title}: {interval_rows(each)[0].total.text}, {each.status}" for each in self._listed.values())
        return "\n".join(["A live page. Its latest totals:", *lines])

    def saved_html(self) -> Markup:
        column = "display:inline-block;vertical-align:top;box-sizing:border-box;flex:1 1 300px;min-width:0;padding:12px"
        # A table that needs the whole width pushes the costs below it.
        size = "flex-basis:min-content;min-width:min(100%,max(50%,300px));max-height:900px;overflow:auto;contain:paint"
        page = tag("div", picture(self._page.root), style=f"{column};{size}")
        frame = f"display:flex;flex-wrap:wrap;border:1px solid {RULE};border-radius:8px"
        return e.page(tag("div", page, tag("div", self._costs, style=column), style=frame))

    @fewer_collections()
    def redraw(self) -> None:
        with self._lock:
            whole = Patches()
            self._page.describe_to(whole)
            self._page.hosts[1:] = [whole]
            self._patches = whole
            self.send({"whole": True, "patches": [("reset",), *whole.take()], **self._panel()})

    def receive(self, message: dict[str, Any]) -> None:
        answer: dict[str, object] = {key: message[key] for key in ("view", "id") if key in message}
        with self._lock:
            if message["do"] == "source":
                self.send(answer | {"source": self.source})
                return
            try:
                if message["do"] == "dismiss":
                    self._run.errors.dismiss(message["up_to"])
                    return
                self._source.variables.note(len(self._run.interactions) + 1)
                with self._printed.catching():
                    self._events.deliver(cast(Event, message))
            finally:
                self._publish(answer)

    def close(self) -> None:
        if self.comm is not None:
            with self._lock:
                self._run.close()
        super().close()

    def _publish(self, answer: dict[str, object]) -> None:
        self._keep_going()
        shown, held = self._costs, self._events.take_held()
        self._judge_latest()
        patches = self._patches.take() if self._patches else []
        if answer or patches or held or self._costs != shown:
            self.save()
            self.send(answer | {"patches": patches, "held": held, **self._panel()})

    def _panel(self) -> dict[str, object]:
        return {"costs": self._costs, "dismiss": self._run.errors.dismissible}

    def _judge_latest(self) -> None:
        listed, latest = self._listed, len(self._run.interactions)
        if latest not in listed and len(listed) > 1:
            *_, one, other = listed
            first, second = listed[one].interval, listed[other].interval
            if first.kind == "fill" and first.label == second.label:  # typing takes one line: its worst key's
                del listed[other if _worst(listed[other]) < _worst(listed[one]) else one]
        for number in [*self._run.errors.unread & listed.keys() - {latest}, latest]:
            listed[number] = self._run.verdict_on(number)
        self._run.errors.unread.clear()
        if len(listed) > _MOST_LISTED:
            del listed[min(listed)]
        errors, printed = self._run.errors.standing, self._printed.take()
        self._costs = costs_html(list(listed.values()), self._run.busy, self._events.notice, errors, printed)

    def _keep_going(self) -> None:
        """Async work goes on between the kernel's own jobs. With no kernel there are none, so it is waited for."""
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            while self._run.busy:
                time.sleep(_SECONDS_BETWEEN_POLLS)
                self._carry_on()
            return
        if self._run.busy and not self._polling:
            self._polling = True
            loop.call_later(_SECONDS_BETWEEN_POLLS, self._poll)

    def _poll(self) -> None:
        with self._lock:
            self._polling = False
            if self._run.busy and self._carry_on():
                self._publish({})
            self._keep_going()

    def _carry_on(self) -> bool:
        with self._printed.catching():
            changed = self._run.poll()
        return changed or self._printed.is_new


def _worst(interval: IntervalVerdict) -> tuple[bool, int]:
    return bool(interval.failures), interval.total
