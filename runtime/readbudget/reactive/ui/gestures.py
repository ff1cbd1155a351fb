"""What clicking or filling in a control does: the one handler to send an event to, and with what."""

import math
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar, cast

from readbudget.errors import Abort, PatternError
from readbudget.reactive.engine.attempts import call_each
from readbudget.reactive.engine.jobs import Event, Expectation
from readbudget.reactive.engine.state import Engine
from readbudget.reactive.patterns.cells import Cell
from readbudget.reactive.patterns.handlers import Handler, handler
from readbudget.reactive.store import preview
from readbudget.reactive.ui.elements import Binding, Choice, is_live
from readbudget.reactive.ui.options import chosen, options_of
from readbudget.reactive.ui.page import Page
from readbudget.reactive.ui.tree import PageNode, submitted_by, type_of, unusable, value_text

Bound = TypeVar("Bound", float, str)

_EVENTS = ("on_click", "on_change", "on_submit")
_TIMES = ("date", "datetime-local", "month", "time", "week")  # their values are text, which sorts as they do

_Enter = Callable[[], Callable[[], None]]
"""Makes a control show what the user put in it, and returns the undoing of that."""


class Gesture(NamedTuple):
    handler: Handler[...]
    args: tuple[object, ...] = ()
    followers: Sequence["Gesture"] = ()  # sent once its commit is confirmed, so a write that is rejected tells no one
    enter: _Enter | None = None  # it holds only if the handler goes through
    must_write: bool = False  # the control shows stored data, so a handler that changes none has declined


def click(page: Page, control: PageNode, name: str) -> list[Gesture]:
    """The events of a click, in order. `name` is what errors call the control."""
    _check_usable(control, name)
    kind = control.kind
    gestures = _sending(control, "on_click")
    if kind in ("checkbox", "radio"):
        checked = kind == "radio" or not control.props.get("checked")
        gestures = _entering(page, control, "checked", checked, gestures + _changing(control, "checked", checked))
    elif form := submitted_by(control):
        gestures += _sending(form, "on_submit")
    if not gestures and kind in ("text", "number", "select"):
        raise PatternError(f"{name!r} takes a value, and a click does nothing to it. Use `step.fill({name!r}, value)`.")
    if not gestures:
        remedy = "`checked=` a cell or `bind(row, key)`, or `on_change=`" if kind != "button" else "`on_click=`"
        raise PatternError(f"Clicking {name!r} would do nothing. Give it {remedy}.")
    return gestures


def fill(page: Page, control: PageNode, name: str, value: object) -> list[Gesture]:
    """The events of typing or choosing `value`."""
    _check_usable(control, name)
    kind = control.kind
    if kind in ("button", "form"):
        raise PatternError(f"{name!r} is a {kind}, which takes no value. Use `step.click({name!r})`.")
    if control.props.get("readonly"):
        raise PatternError(f"{name!r} is read-only, so a user could not change it.")
    prop = "checked" if kind in ("checkbox", "radio") else "value"
    value = _READERS[kind](control, name, value)
    gestures = _entering(page, control, prop, value, _changing(control, prop, value))
    if not gestures:
        raise PatternError(
            f"Filling in {name!r} would do nothing. Give it `{prop}=` a cell or `bind(row, key)`, or `on_change=`."
        )
    return gestures


USES: dict[str, Callable[..., list[Gesture]]] = {"click": click, "fill": fill}


def send(
    engine: Engine, gestures: Sequence[Gesture], expectation: Expectation | None = None, cause: str = "the step"
) -> list[Event]:
    events = []
    for each, args, followers, enter, must_write in gestures:
        event = each.event(engine, args, {}, cause, expectation)
        if followers:
            follow = partial(send, engine, followers, expectation, f"sent by {each.name}")
            event.fn = _followed_by(follow, event.fn, engine)
        if enter:
            event.fn = (_entering_first if event.background else _entering_last)(enter, must_write, event, engine)
        events.append(event)
    engine.events += events
    return events


def _followed_by(follow: Callable[[], object], body: Callable[[], object], engine: Engine) -> Callable[[], object]:
    def both() -> object:
        result = body()
        engine.deferred().sends.append(follow)
        return result

    return both


def _entering_last(enter: _Enter, must_write: bool, event: Event, engine: Engine) -> Callable[[], object]:
    body = event.fn

    def both() -> object:
        writer, result, sends = engine.writer, body(), engine.deferred().sends
        if must_write and engine.writer is writer and not sends:
            event.error = Abort()
        else:
            sends.append(enter)
        return result

    return both


def _entering_first(enter: _Enter, must_write: bool, event: Event, engine: Engine) -> Callable[[], Awaitable[None]]:
    """An async handler has no one commit to wait for, and the user goes on typing while it runs."""
    body = event.fn

    async def both() -> None:
        writer, undo = engine.writer, enter()
        try:
            await body()
            if must_write and engine.writer is writer and not engine.events:
                raise Abort
        except BaseException:
            undo()
            raise

    return both


def _check_usable(control: PageNode, name: str) -> None:
    if state := unusable(control):
        raise PatternError(f"{name!r} is {state}, so a user could not use it.")
    for prop, value in control.props.items():
        if prop.startswith("on") and prop not in _EVENTS and callable(value):
            raise PatternError(f"{name!r} has `{prop}=`, which would never run. The events are {', '.join(_EVENTS)}.")


def _sending(node: PageNode, prop: str, *args: object) -> list[Gesture]:
    given = node.props.get(prop)
    if given is not None and not callable(given):
        raise PatternError(f"{prop} must be a handler or a function, not {preview(given)}. Pass it without calling it.")
    return [] if given is None else [Gesture(given if isinstance(given, Handler) else handler(given), args)]


def _changing(control: PageNode, prop: str, value: object) -> list[Gesture]:
    assert control.element is not None
    bound = control.element.props.get(prop)
    if type(bound) is Choice:
        value, bound = bound.option, bound.held
    told = _sending(control, "on_change", value)
    if not issubclass(type(bound), Cell | Binding):
        return told
    target = cast("Cell[object] | Binding", bound)

    def write() -> None:
        target.set(value)

    return [Gesture(handler(write, name=f"set {target.name}"), (), told)]


def _entering(page: Page, control: PageNode, prop: str, value: object, gestures: list[Gesture]) -> list[Gesture]:
    """`gestures`, the last of which also makes the control show `value`."""
    assert control.identity is not None and control.element is not None
    entries = [(control.identity, value)]
    if control.kind == "radio" and (group := control.props.get("name")):
        radios = (node for node in (control.around("form") or page.root).walk() if node.kind == "radio")
        entries = [
            (node.identity, node is control) for node in radios if node.identity and node.props.get("name") == group
        ]

    def enter() -> Callable[[], None]:
        return partial(call_each, [page.enter(identity, prop, each) for identity, each in entries])

    # A plain value in UI that is built only once is just what the control starts with.
    props = control.element.props
    is_given = prop in props or (control.kind == "select" and any("selected" in n.props for n in options_of(control)))
    must_write = is_live(props.get(prop)) or (is_given and control.element.builder is not None)
    return [*gestures[:-1], gestures[-1]._replace(enter=enter, must_write=must_write)] if gestures else []


def _text(control: PageNode, name: str, value: object) -> str:
    if not isinstance(value, str):
        raise PatternError(f'{name!r} takes text, not {value!r}. Pass a string, or give the input `type="number"`.')
    if (most := number_in(control.props.get("maxlength"))) is not None and 0 <= most < len(value):
        raise PatternError(f"{name!r} takes at most {most} characters, so a user could not type {len(value)}.")
    if value and type_of(control.props) in _TIMES:
        least, most_late = (str(control.props.get(end) or "") or None for end in ("min", "max"))
        _check_range(name, value, least, most_late)
    return value


def _ticked(control: PageNode, name: str, value: object) -> bool:
    if control.kind == "radio" and value is not True:
        raise PatternError(f"{name!r} is a radio button, which a user can only choose. Use `step.click({name!r})`.")
    if not isinstance(value, bool):
        raise PatternError(f"{name!r} takes True or False, not {value!r}.")
    return value


def _number(control: PageNode, name: str, value: object) -> float | None:
    slider = type_of(control.props) == "range"
    if value_text(value) == "" and not slider and control.identity and control.identity.may_be_empty:
        return None
    if (number := number_in(value)) is None:
        why = "and cannot be empty" if value == "" else f"not {value!r}"
        raise PatternError(f"{name!r} takes a number, {why}.")
    limits = {"min": 0, "max": 100, **control.props} if slider else control.props
    _check_range(name, number, number_in(limits.get("min")), number_in(limits.get("max")))
    return number


def _check_range(name: str, value: Bound, least: Bound | None, most: Bound | None) -> None:
    if (least is not None and value < least) or (most is not None and value > most):
        ends = [f"{word} {end}" for word, end in (("from", least), ("up to", most)) if end is not None]
        raise PatternError(f"{name!r} goes {' '.join(ends)}, so it cannot be set to {value}.")


def number_in(value: object) -> float | None:
    """The number that `value` is or spells: an int if it is written as one."""
    for kind in (int, float):
        try:
            number: float = kind(str(value))
        except ValueError:
            continue
        return number if kind is int or math.isfinite(number) else None
    return None


_READERS: dict[str, Callable[[PageNode, str, object], object]] = {
    "text": _text,
    "number": _number,
    "select": chosen,
    "checkbox": _ticked,
    "radio": _ticked,
}
