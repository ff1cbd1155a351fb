"""UI: a tree that is built once, in which cells, computeds and views are the parts that render."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from readbudget.measurement.sites import NOWHERE, Site, calling_site
from readbudget.reactive.engine.graph import RENDERS, Graph, Reaction, adopt, end, watcher
from readbudget.reactive.engine.state import running_engine
from readbudget.reactive.operators.following import Follower
from readbudget.reactive.patterns.readable import Readable
from readbudget.reactive.store import SCALARS, Handle, Indexed, is_node, place_of, snapshot

T = TypeVar("T")


class Element(Handle):
    """A UI node. It never changes, and is stored as a leaf."""

    __slots__ = ("_live", "_site", "children", "props", "tag")

    def __init__(
        self, tag: str, children: tuple[object, ...], props: dict[str, object], site: Site | None = None
    ) -> None:
        self.tag = tag
        self.children = children
        self.props = props
        self._live = [part for part in (*children, *_flattened(props.values(), into_dicts=True)) if _is_live(part)]
        self._site = (site or calling_site()) if self._live else NOWHERE

    def __repr__(self) -> str:
        return f"<{self.tag}>"

    def __deepcopy__(self, memo: object) -> "Element":
        return self

    def _makeup(self) -> object:
        return self.tag, self.props, self.children


def h(tag: str, /, *children: object, **props: object) -> Element:
    """A UI node. A child or prop that is a cell, a computed or a view is rendered again when it changes."""
    if not isinstance(tag, str):
        raise TypeError(f'`h()` takes a tag first, as in h("p", ...), not {tag.__class__.__name__}.')
    parts = tuple(_flattened(children))
    for part in parts:
        if type(part) not in SCALARS and not is_node(part):
            _check_child(part)
    return Element(tag, parts, props)


def _check_child(part: object) -> None:
    """These would show as their repr, and so would cost nothing."""
    if callable(part) and not isinstance(part, type):
        raise TypeError("A child of `h()` cannot be a function. Pass the cell or computed itself, or `computed(fn)`.")
    if isinstance(part, dict) and any(map(_is_live, _flattened([part], into_dicts=True))):
        raise TypeError("A child of `h()` cannot be a dict of live values. Give props as keywords: `h(tag, **props)`.")


def _flattened(parts: Iterable[object], *, into_dicts: bool = False) -> Iterator[object]:
    for part in parts:
        if type(part) in SCALARS or is_node(part):
            yield part
        elif isinstance(part, list | tuple | Iterator) or type(part).__name__ in ("dict_values", "dict_keys"):
            yield from _flattened(part, into_dicts=into_dicts)  # type: ignore[arg-type]
        elif into_dicts and isinstance(part, dict):
            yield from _flattened(part.values(), into_dicts=True)
        else:
            yield part


def _is_live(part: Any) -> bool:
    kind = type(part)
    return (
        bool(part._live) if kind is Element else kind not in SCALARS and (issubclass(kind, Readable) or is_node(part))
    )


class Render:
    """Shows one live part. It pays for reading it, and for a list, 1 for each row that is new."""

    __slots__ = ("follower", "node", "read", "site")

    def __init__(self, engine: Graph, part: Any, site: Site) -> None:
        readable = issubclass(type(part), Readable)
        action = engine.actions.at(f"render {part.name if readable else place_of(part).label}", "render", site)
        self.node = watcher(engine, self._render, action, RENDERS)
        self.read: Callable[[], Any] = part.get if readable else lambda: part
        self.site = site
        self.follower: Follower | None = None

    def _render(self) -> None:
        value = self.read()
        if issubclass(type(value), Indexed):
            self._render_rows(value)
            return
        if self.follower is not None:
            end(self._drop_rows())
        if type(value) in SCALARS:
            return
        if is_node(value):  # a dict or record, which may have live parts of its own
            value = Element("", (), {"": snapshot(value)}, self.site)
        self.node.owned = self._mount(value)

    def _render_rows(self, rows: Indexed) -> None:
        if self.follower is None:
            self.follower, self.node.on_end = Follower(), self._drop_rows
        delta = self.follower.follow(rows)
        end([render for entry in delta.dropped for render in entry.work])
        self.node.engine.accesses += len(delta.fresh)
        for entry in delta.fresh:
            entry.work = self._mount(entry.item)

    def _mount(self, part: object) -> list[Reaction]:
        renders = renders_for(self.node.engine, part, self.site)
        for render in renders:
            render.owner = self.node
        return renders

    def _drop_rows(self) -> Iterable[Reaction]:
        follower, self.follower = self.follower, None
        if follower is None:
            return ()
        follower.stop()
        return [render for entry in follower.entries for render in entry.work]


def renders_for(engine: Graph, ui: Any, site: Site) -> list[Reaction]:
    """Start a render for each live part of `ui`, in the order of the page."""
    renders: list[Reaction] = []
    pending = [(ui, site)] if _is_live(ui) else []
    while pending:
        part, site = pending.pop()
        if type(part) is Element:
            pending += [(inner, part._site) for inner in reversed(part._live)]
        else:
            renders.append(Render(engine, part, site).node)
    return renders


def as_ui(ui: object, what: str) -> object:
    if type(ui) in (list, tuple):
        return h("", ui)
    if not (type(ui) is Element or _is_live(ui)):
        raise TypeError(f"{what} takes UI from `h()`, a cell or a computed, not {type(ui).__name__}.")
    return ui


def mount(ui: T) -> T:
    """Keep `ui` rendered, until the test or the run that mounted it ends."""
    engine = running_engine("`mount()`")
    engine.created += 1  # even if nothing in it is live
    for render in renders_for(engine, as_ui(ui, "`mount()`"), calling_site()):
        adopt(engine.attempt, render)
    return ui


def text(ui: object) -> str:
    """The text of `ui`, with nothing between its parts. It reads each live child as any other code would."""
    if type(ui) is Element:
        return "".join(map(text, ui.children))
    if isinstance(ui, Readable):
        return text(ui.get())
    if issubclass(type(ui), Indexed) or type(ui) in (list, tuple):
        return "".join(map(text, ui))  # type: ignore[call-overload]
    return "" if ui is None else str(ui)
