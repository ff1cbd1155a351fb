"""The tree that a pattern builds once. Its cells, computeds and views are its *live parts*, which render."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from types import FunctionType
from typing import Any, cast

from readbudget.errors import PatternError
from readbudget.measurement.sites import NOWHERE, Site, calling_site
from readbudget.reactive.engine.graph import Reaction
from readbudget.reactive.engine.state import CURRENT
from readbudget.reactive.operators.coordinator import RowReaction
from readbudget.reactive.patterns.cells import Cell
from readbudget.reactive.patterns.handlers import Handler
from readbudget.reactive.patterns.readable import Computed, Readable
from readbudget.reactive.store import SCALARS, Handle, Indexed, fingerprint, is_node, place_of, preview
from readbudget.reactive.ui.screen import screen_of

FIELDS = frozenset({"input", "select", "textarea"})

MOST_PARTS = 2_000_000
"""Of one element, and of one call of `text`, in depth."""

_SEVERAL: tuple[type[Iterable[object]], ...] = list, tuple, type({}.keys()), type({}.values()), Iterator


class Element(Handle):
    """A UI node. It never changes, and is stored as a leaf."""

    __slots__ = ("builder", "children", "live", "live_props", "props", "records", "site", "tag")

    def __init__(
        self, tag: str, children: tuple[object, ...], props: dict[str, object], site: Site | None = None
    ) -> None:
        self.tag = tag
        self.children = children
        self.props = props
        # These two are noted only for a control.
        self.builder: Reaction | None = None  # the computed or row that built it
        self.records: tuple[object, ...] = ()  # the rows that it was built for, innermost first
        self.live_props = _live(_flattened(props.values(), into_dicts=True)) if props else ()
        self.live = _live(children) + self.live_props  # with the elements that hold any
        self.site = (site or calling_site()) if self.live else NOWHERE

    def __repr__(self) -> str:
        return f"<{self.tag}>"

    def _makeup(self) -> object:
        return self.tag, self.props, self.children


class Binding(Readable[object]):
    """One field of a stored row or record, which a control can show and change."""

    __slots__ = ("_by_name", "_key", "_row")

    def __init__(self, row: Any, key: Hashable) -> None:
        self._row, self._key = row, key
        self._by_name = isinstance(key, str) and not isinstance(row, dict)
        self.name = place_of(row).child(key).label

    @property
    def field(self) -> Hashable:
        """Equal for bindings of one field."""
        return id(self._row), fingerprint(self._key)

    def get(self) -> object:
        return getattr(self._row, str(self._key)) if self._by_name else self._row[self._key]

    def set(self, value: object) -> None:
        if self._by_name:
            setattr(self._row, str(self._key), value)
        else:
            self._row[self._key] = value


class Choice(Readable[bool]):
    """Whether a radio button's option is the one that a cell or a field holds."""

    __slots__ = ("held", "option")

    def __init__(self, held: Readable[object], option: object) -> None:
        self.held, self.option, self.name = held, option, held.name

    def get(self) -> bool:
        held = self.held.get()
        return held is self.option or (not is_node(self.option) and bool(held == self.option))


# Only for speed: the usual children, and with them the usual props, which hold no others.
_CHILDREN = frozenset({*SCALARS, Element, Binding, Cell, Computed})
_SIMPLE = _CHILDREN | {Handler, FunctionType}


def h(tag: str, /, *children: object, **props: object) -> Element:
    """A UI node. A child or prop that is a cell, a computed or a view is rendered again when it changes.

    `on_click`, `on_change` and `on_submit` take a handler or a function. `value` and `checked` work both ways when
    they are given a cell or `bind(row, key)`.
    """
    if not isinstance(tag, str):
        raise TypeError(f'`h()` takes a tag first, as in h("p", ...), not {tag.__class__.__name__}.')
    if not _CHILDREN.issuperset(map(type, children)):
        children = tuple(_flattened(children))
        for part in children:
            if type(part) not in _CHILDREN and not is_node(part):
                _check_child(part)
    if "value" in props and issubclass(type(props.get("checked")), Cell | Binding) and _is_radio(props.get("type")):
        props["checked"] = Choice(cast(Readable[object], props["checked"]), props["value"])
    element = Element(tag, children, props)
    if (engine := CURRENT.get()) is not None:
        if element.live:
            screen_of(engine).built.setdefault(element.site, tag)
        is_control = tag in FIELDS or tag == "button" or "on_click" in props or "on_submit" in props
        if is_control and isinstance(engine.attempt, Reaction):
            element.builder = engine.attempt
            element.records = tuple([run.entry.item for run in runs_around(element) if type(run) is RowReaction])
    return element


def runs_around(control: Element) -> Iterator[Reaction]:
    """The run that built it, and then each that owns that."""
    run = control.builder
    while run is not None:
        yield run
        run = run.owner


def bind(row: object, key: Hashable) -> Binding:
    """The field `key` of a stored row or record, for a control's `value=` or `checked=`. It works both ways."""
    if not is_node(row):
        remedy = "Give a cell to `value=` as it is." if isinstance(row, Readable) else "Pass one that a cell holds."
        raise TypeError(f"`bind()` takes a stored row or record, not {preview(row)}. {remedy}")
    return Binding(row, key)


def is_live(part: Any) -> bool:
    kind = type(part)
    return bool(part.live) if kind is Element else kind not in SCALARS and (issubclass(kind, Readable) or is_node(part))


def _live(parts: Iterable[object]) -> tuple[object, ...]:
    live = []
    for part in parts:
        if type(part) is not str and is_live(part):
            live.append(part)
    return tuple(live)


def as_ui(ui: object, what: str) -> object:
    if type(ui) in (list, tuple):
        return h("", ui)
    if not (type(ui) is Element or is_live(ui)):
        raise TypeError(f"{what} takes UI from `h()`, a cell or a computed, not {type(ui).__name__}.")
    return ui


def text(ui: object) -> str:
    """The text of `ui`, with nothing between its parts. It reads each live child as any other code would."""
    pieces: list[str] = []
    pending: list[Iterator[Any]] = [iter([ui])]
    while pending:
        for part in pending[-1]:
            kind = type(part)
            if kind is Element or issubclass(kind, Readable | Indexed) or kind in (list, tuple):
                if len(pending) > MOST_PARTS:
                    raise PatternError("`text()` met UI or a list that holds itself. Take it out of its own content.")
                inside = part.children if kind is Element else [part.get()] if issubclass(kind, Readable) else part
                pending.append(iter(inside))
                break
            pieces.append("" if part is None else str(part))
        else:
            pending.pop()
    return "".join(pieces)


def _is_radio(kind: object) -> bool:
    return type(kind) is str and kind.lower() == "radio"


def _check_child(part: object) -> None:
    """These would show as their repr, and so would cost nothing."""
    if callable(part) and not isinstance(part, type):
        raise TypeError("A child of `h()` cannot be a function. Pass the cell or computed itself, or `computed(fn)`.")
    if isinstance(part, dict) and any(map(is_live, _flattened([part], into_dicts=True))):
        raise TypeError("A child of `h()` cannot be a dict of live values. Give props as keywords: `h(tag, **props)`.")


def _flattened(parts: Collection[object], *, into_dicts: bool = False) -> list[object]:
    if _SIMPLE.issuperset(map(type, parts)):  # only for speed
        return list(parts)
    flat: list[object] = []
    pending: list[Iterator[object]] = [iter(parts)]
    seen = 0
    while pending:
        for part in pending[-1]:
            if (seen := seen + 1) > MOST_PARTS:
                raise PatternError(
                    f"`h()` was given more than {MOST_PARTS:,} children or props, or an iterator that never ends. "
                    "Give it a part of them, as with `itertools.islice`."
                )
            if type(part) in _SIMPLE or is_node(part):
                flat.append(part)
            elif isinstance(part, _SEVERAL):
                pending.append(iter(part))
                break
            elif into_dicts and isinstance(part, dict):
                pending.append(iter(part.values()))
                break
            else:
                flat.append(part)
        else:
            pending.pop()
    return flat
