"""What clicking or filling in a control does: the one handler to send an event to, and with what."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, cast

from readbudget.errors import PatternError
from readbudget.reactive.engine.jobs import Expectation
from readbudget.reactive.engine.state import Engine
from readbudget.reactive.patterns.cells import Cell
from readbudget.reactive.patterns.handlers import Handler, handler
from readbudget.reactive.store import is_node, preview
from readbudget.reactive.ui.controls import kind_of, visible_text, words
from readbudget.reactive.ui.elements import Binding, Choice
from readbudget.reactive.ui.page import Page, PageNode

_EVENTS = ("on_click", "on_change", "on_submit")


class Gesture(NamedTuple):
    handler: Handler[...]
    args: tuple[object, ...] = ()
    followers: Sequence["Gesture"] = ()  # sent once its commit is confirmed, so a write that is rejected tells no one


def click(page: Page, control: PageNode, name: str) -> list[Gesture]:
    """The events of a click, in order. `name` is what errors call the control."""
    _check_usable(control, name)
    kind = kind_of(control)
    gestures = _sending(control, "on_click")
    if kind in ("checkbox", "radio"):
        gestures += _changing(page, control, "checked", kind == "radio" or not control.props.get("checked"))
    elif kind == "form" or (control.tag in ("button", "input") and _submits(control)):
        form = next((node for node in control.ancestors() if node.tag == "form" or kind == "form"), None)
        gestures += _sending(form, "on_submit") if form else []
    if not gestures and kind in ("text", "number", "select"):
        raise PatternError(f"{name!r} takes a value, and a click does nothing to it. Use `step.fill({name!r}, value)`.")
    if not gestures:
        remedy = "`checked=` a cell or `bind(row, key)`, or `on_change=`" if kind != "button" else "`on_click=`"
        raise PatternError(f"Clicking {name!r} would do nothing. Give it {remedy}.")
    return gestures


def fill(page: Page, control: PageNode, name: str, value: object) -> list[Gesture]:
    """The events of typing or choosing `value`."""
    _check_usable(control, name)
    kind = kind_of(control)
    if kind in ("button", "form"):
        raise PatternError(f"{name!r} is a {kind}, which takes no value. Use `step.click({name!r})`.")
    if control.props.get("readonly"):
        raise PatternError(f"{name!r} is read-only, so a user could not change it.")
    prop = "checked" if kind in ("checkbox", "radio") else "value"
    gestures = _changing(page, control, prop, _READERS[kind](control, name, value))
    if not gestures:
        raise PatternError(
            f"Filling in {name!r} would do nothing. Give it `{prop}=` a cell or `bind(row, key)`, or `on_change=`."
        )
    return gestures


USES: dict[str, Callable[..., list[Gesture]]] = {"click": click, "fill": fill}


def send(
    engine: Engine, gestures: Sequence[Gesture], expectation: Expectation | None = None, cause: str = "the step"
) -> None:
    for each, args, followers in gestures:
        event = each.event(engine, args, {}, cause, expectation)
        if followers:
            follow = partial(send, engine, followers, expectation, f"sent by {each.name}")
            event.fn = _followed_by(follow, event.fn, engine)
        engine.events.append(event)


def _followed_by(follow: Callable[[], None], body: Callable[[], object], engine: Engine) -> Callable[[], None]:
    def both() -> None:
        body()
        engine.deferred().sends.append(follow)

    return both


def option_value(option: PageNode) -> object:
    return option.props["value"] if "value" in option.props else visible_text(option)


def _check_usable(control: PageNode, name: str) -> None:
    if state := _unusable(control):
        raise PatternError(f"{name!r} is {state}, so a user could not use it.")
    for prop, value in control.props.items():
        if prop.startswith("on") and prop not in _EVENTS and callable(value):
            raise PatternError(f"{name!r} has `{prop}=`, which would never run. The events are {', '.join(_EVENTS)}.")


def _unusable(control: PageNode) -> str:
    """It is "hidden" or "disabled", itself or through something around it, or else neither."""
    for node in control.ancestors():
        style = node.props.get("style", "")
        style = f"display:{style.get('display')}" if isinstance(style, dict) else str(style)
        if node.props.get("hidden") or node.props.get("type") == "hidden" or re.search(r"display\s*:\s*none", style):
            return "hidden"
        if node.props.get("disabled") and (node is control or node.tag in ("fieldset", "optgroup")):
            return "disabled"
    return ""


def _submits(control: PageNode) -> bool:
    return str(control.props.get("type", control.tag == "button" and "submit")).lower() == "submit"


def _sending(node: PageNode, prop: str, *args: object) -> list[Gesture]:
    given = node.props.get(prop)
    if given is not None and not callable(given):
        raise PatternError(f"{prop} must be a handler or a function, not {preview(given)}. Pass it without calling it.")
    return [] if given is None else [Gesture(given if isinstance(given, Handler) else handler(given), args)]


def _changing(page: Page, control: PageNode, prop: str, value: object) -> list[Gesture]:
    assert control.element is not None
    bound = control.element.props.get(prop)
    page.enter(control, prop, value)
    if type(bound) is Choice:
        value, bound = bound.option, bound.held
    told = _sending(control, "on_change", value)
    if not issubclass(type(bound), Cell | Binding):
        return told
    target = cast("Cell[object] | Binding", bound)

    def write() -> None:
        target.set(value)

    return [Gesture(handler(write, name=f"set {target.name}"), (), told)]


def _text(control: PageNode, name: str, value: object) -> str:
    if not isinstance(value, str):
        raise PatternError(f'{name!r} takes text, not {value!r}. Pass a string, or give the input `type="number"`.')
    if (most := number_in(control.props.get("maxlength"))) is not None and 0 <= most < len(value):
        raise PatternError(f"{name!r} takes at most {most} characters, so a user could not type {len(value)}.")
    return value


def _ticked(control: PageNode, name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise PatternError(f"{name!r} takes True or False, not {value!r}.")
    return value


def _picked(control: PageNode, name: str, value: object) -> bool:
    if value is not True:
        raise PatternError(f"{name!r} is a radio button, which a user can only choose. Use `step.click({name!r})`.")
    return True


def _number(control: PageNode, name: str, value: object) -> float:
    number = number_in(value)
    if number is None:
        raise PatternError(f"{name!r} takes a number, not {value!r}.")
    if str(control.props.get("type")).lower() == "range":
        least, most = (number_in(control.props.get(end, usual)) for end, usual in (("min", 0), ("max", 100)))
        if least is not None and most is not None and not least <= number <= most:
            raise PatternError(f"The slider {name!r} goes from {least} to {most}, so it cannot be set to {number}.")
    return number


def number_in(value: object) -> float | None:
    """The number that `value` is or spells: an int if it is written as one."""
    for kind in (int, float):
        try:
            number: float = kind(str(value))
        except ValueError:
            continue
        return number if kind is int or math.isfinite(number) else None
    return None


def _chosen(control: PageNode, name: str, value: object) -> object:
    options = [node for node in control.walk() if node.tag == "option" and not _unusable(node)]
    by_value = (option for option in options if str(option_value(option)) == str(value))
    by_text = (option for option in options if visible_text(option) == words(value))
    if (option := next(by_value, None) or next(by_text, None)) is None:
        listed = ", ".join(repr(visible_text(option)) for option in options[:12]) or "none"
        more = ", ..." if len(options) > 12 else ""
        raise PatternError(f"{name!r} has no option {value!r}. Its options are: {listed}{more}.")
    given = option.element.props.get("value") if option.element else None
    return given if is_node(given) else option_value(option)  # a stored row is itself, and not the copy that is shown


_READERS: dict[str, Callable[[PageNode, str, object], object]] = {
    "text": _text,
    "number": _number,
    "select": _chosen,
    "checkbox": _ticked,
    "radio": _picked,
}
