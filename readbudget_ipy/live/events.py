"""Delivering a browser's clicks and keys. The page may have changed since the user saw it."""

import itertools
import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

from readbudget.errors import Abort, PatternError
from readbudget.harness.live import LiveRun
from readbudget.reactive.ui.gestures import number_in
from readbudget.reactive.ui.options import name_of, option_value, options_of
from readbudget.reactive.ui.tree import PageNode, submitted_by, value_text
from readbudget.wording import one_line
from readbudget_ipy.live.attributes import attributes_of, encodable
from readbudget_ipy.live.patches import key_text

if TYPE_CHECKING:
    from readbudget.reactive.engine.jobs import Job

DROPPED = (
    "That control had gone or been built again, so what you did was dropped. "
    "To keep a control through a change, build its row with .map(row), or bind its value."
)


class Event(TypedDict):
    do: Literal["click", "fill"]
    id: int  # the number of the control's identity
    value: NotRequired[str | None]  # None for text in a number box that is no number
    key: NotRequired[str]  # that of the option which was chosen
    before: NotRequired[str]  # the text that the user's key changed
    checked: NotRequired[bool]  # what a click made of a checkbox
    editing: NotRequired[list[int]]  # at a click, the boxes that showed text which the kernel had not confirmed


Held = Literal["", "rejected", "undecided"]
"""Why a box that has the focus goes on showing text that is not stored."""


@dataclass(slots=True)
class _Typed:
    shown: str | None  # in the browser
    meant: str
    name: str  # of its box
    held: Held = "undecided"
    refusal: str = ""


class Events:
    def __init__(self, run: LiveRun) -> None:
        self.notice = ""  # why the last thing that the user did had no effect
        self._run = run
        self._controls = run.controls.page.identities.by_number
        self._typed: dict[int, _Typed] = {}  # the last key in each box
        self._jobs: dict[int, Job | None] = {}  # of those whose outcome the browser has yet to hear

    def deliver(self, event: Event) -> None:
        self.notice = ""
        try:
            if event["id"] not in self._controls:
                raise PatternError(DROPPED)
            control = self._controls[event["id"]].node
            use = self._click if event["do"] == "click" else self._choose if control.kind == "select" else self._type
            use(control, event)
        except PatternError as refusal:
            self.notice = str(refusal)

    def take_held(self) -> dict[int, Held]:
        """For each box whose last key has news. An async handler decides some time after the key."""
        news = {}
        for number, job in list(self._jobs.items()):
            typed, box = self._typed[number], self._controls.get(number)
            if job and job.error:
                typed.held = "rejected"
                typed.refusal = f"{typed.name!r} was not changed. {one_line(str(job.error))}".rstrip()
                if isinstance(job.error, Abort) or self._run.interactions[job.interaction - 1].rejection:
                    self.notice = typed.refusal  # anything else is a fault, and is shown as an error
            elif job and (not self._run.is_undecided(job) or not box or _shows(box.node, typed.meant)):
                typed.held = ""
            if not job or not self._run.is_undecided(job):
                del self._jobs[number]
            news[number] = typed.held
        return news

    def _click(self, control: PageNode, event: Event) -> None:
        for number in event.get("editing", ()) if control.kind in ("button", "form") else ():
            if number in self._controls and (typed := self._typed.get(number)) and typed.held:
                form = self._controls[number].node.around("form")
                # With no form to say which buttons use the box, any of them may.
                if form is submitted_by(control) if form else typed.refusal:
                    why = typed.refusal or f"{typed.name!r} has not been stored yet."
                    raise PatternError(f"Nothing was submitted. {why}")
        if control.kind != "checkbox" or event.get("checked") != bool(control.props.get("checked")):
            self._run.interact(control)

    def _choose(self, select: PageNode, event: Event) -> None:
        chosen = event["value"], event.get("key", "")
        for option in options_of(select):
            if (encodable(value_text(option_value(option))), key_text(option)) == chosen:
                self._run.interact(select, name_of(select, option))
                return
        raise PatternError("That option had been removed, so nothing was chosen.")

    def _type(self, box: PageNode, event: Event) -> None:
        meant, name = self._meant(box, event), self._run.controls.address(box)[0]
        typed = self._typed[event["id"]] = _Typed(event["value"], meant, name)
        number = number_in(meant) if box.kind == "number" else None
        try:
            if event["value"] is None:
                raise PatternError(f"{name!r} takes a number.")
            self._jobs[event["id"]] = self._run.interact(box, meant if number is None else number)
        except PatternError as error:
            self._jobs[event["id"]], typed.held, typed.refusal = None, "rejected", str(error)
            raise

    def _meant(self, box: PageNode, event: Event) -> str:
        """The browser's text can be out of date, as when a handler has just cleared the box."""
        value, now = event["value"] or "", attributes_of(box).get("value")
        if (before := event.get("before")) is None or now is None:
            return value
        last = self._typed.get(event["id"])
        if last and (last.shown or "") == before and (last.held or _shows(box, last.meant)):
            return _edited(last.meant, before, value)
        return value if _shows(box, before) else _edited(now, before, value)


def _shows(box: PageNode, text: str) -> bool:
    now = attributes_of(box).get("value")
    return text == now or (box.kind == "number" and number_in(text) == number_in(now))


def _edited(text: str, before: str, after: str) -> str:
    """`text` with the edit that made `after` of `before`, at the same distance from its end."""
    head = _shared_start(before, after)
    tail = _shared_start(before[head:][::-1], after[head:][::-1])
    stop = max(0, len(text) - tail)
    start = max(0, stop - (len(before) - head - tail))
    return text[:start] + after[head : len(after) - tail] + text[stop:]


def _shared_start(one: str, other: str) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, one, other)))
