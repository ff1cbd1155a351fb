"""Delivering a browser's clicks and keys. The page may have changed since the user saw it."""

import itertools
import operator
from typing import Literal, NamedTuple, NotRequired, TypedDict

from readbudget.errors import Abort, PatternError
from readbudget.harness.live import LiveRun
from readbudget.reactive.ui.gestures import number_in, option_value, value_text
from readbudget.reactive.ui.tree import PageNode, submitted_by
from readbudget.wording import one_line
from readbudget_ipy.live.attributes import attributes_of, encodable

DROPPED = (
    "That control had gone or been built again, so what you did was dropped. "
    "To keep a control through a change, build its row with .map(row), or bind its value."
)


class Event(TypedDict):
    do: Literal["click", "fill"]
    id: int  # the number of the control's identity
    value: NotRequired[str | None]  # None for text in a number box that is no number
    before: NotRequired[str]  # the text that the user's key changed
    checked: NotRequired[bool]  # what a click made of a checkbox
    editing: NotRequired[list[int]]  # at a click, the boxes that showed text which the kernel had not confirmed


class Outcome(NamedTuple):
    notice: str = ""  # why the event had no effect
    rejected: bool = False  # the control is a box that holds text which was not stored


class _Typed(NamedTuple):
    shown: str | None  # in the browser
    meant: str
    refusal: str


class Events:
    def __init__(self, run: LiveRun) -> None:
        self._run = run
        self._controls = run.controls.page.identities.by_number
        self._typed: dict[int, _Typed] = {}  # the last key in each box

    def deliver(self, event: Event) -> Outcome:
        if event["id"] not in self._controls:
            return Outcome(DROPPED)
        control = self._controls[event["id"]].node
        if event["do"] == "fill" and control.kind != "select":
            return self._type(control, event)
        try:
            return self._click(control, event) if event["do"] == "click" else self._choose(control, event)
        except PatternError as refusal:
            return Outcome(str(refusal))

    def _click(self, control: PageNode, event: Event) -> Outcome:
        for number in event.get("editing", ()) if control.kind in ("button", "form") else ():
            if number in self._controls and number in self._typed and (refusal := self._typed[number].refusal):
                # With no form to say which buttons use the box, any of them may.
                form = self._controls[number].node.around("form")
                if form is None or form is submitted_by(control):
                    return Outcome(f"Nothing was submitted. {refusal}")
        if control.kind != "checkbox" or event.get("checked") != bool(control.props.get("checked")):
            self._run.interact(control)
        return Outcome()

    def _choose(self, select: PageNode, event: Event) -> Outcome:
        for option in select.walk():
            if option.tag == "option" and encodable(text := value_text(option_value(option))) == event["value"]:
                self._run.interact(select, text)
                return Outcome()
        return Outcome("That option had been removed, so nothing was chosen.")

    def _type(self, box: PageNode, event: Event) -> Outcome:
        meant, notice, refusal = self._meant(box, event), "", ""
        name = self._run.controls.address(box)[0]
        number = number_in(meant) if box.kind == "number" else None
        try:
            if event["value"] is None:
                raise PatternError(f"{name!r} takes a number.")
            if error := self._run.interact(box, meant if number is None else number):
                is_no_fault = isinstance(error, Abort) or self._run.interactions[-1].rejection
                refusal = f"{name!r} was not changed. {one_line(str(error))}".rstrip()
                notice = refusal if is_no_fault else ""  # a fault is shown as an error
        except PatternError as error:
            notice = refusal = str(error)
        self._typed[event["id"]] = _Typed(event["value"], meant, refusal)
        return Outcome(notice, bool(refusal))

    def _meant(self, box: PageNode, event: Event) -> str:
        """The browser's text can be out of date, as when a handler has just cleared the box."""
        value, now = event["value"] or "", attributes_of(box).get("value")
        if (before := event.get("before")) is None or now is None:
            return value

        def is_stored(text: str) -> bool:
            return text == now or (box.kind == "number" and number_in(text) == number_in(now))

        last = self._typed.get(event["id"])
        if last and (last.shown or "") == before and (last.refusal or is_stored(last.meant)):
            return _edited(last.meant, before, value)
        return value if is_stored(before) else _edited(now, before, value)


def _edited(text: str, before: str, after: str) -> str:
    """`text` with the edit that made `after` of `before`, at the same distance from its end."""
    head = _shared_start(before, after)
    tail = _shared_start(before[head:][::-1], after[head:][::-1])
    stop = max(0, len(text) - tail)
    start = max(0, stop - (len(before) - head - tail))
    return text[:start] + after[head : len(after) - tail] + text[stop:]


def _shared_start(one: str, other: str) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, one, other)))
