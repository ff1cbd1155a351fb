"""Renders: one attempt for each live part of mounted UI. Each keeps what it last showed, for the page to copy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, cast

from readbudget.measurement.sites import Site, calling_site
from readbudget.reactive.engine.graph import RENDERS, Graph, Reaction, adopt, end, watcher, when_ended
from readbudget.reactive.engine.state import running_engine
from readbudget.reactive.operators.following import Follower, RowEntry
from readbudget.reactive.patterns.readable import Computed, Readable
from readbudget.reactive.store import ABSENT, SCALARS, Indexed, is_node, peek, place_of, snapshot
from readbudget.reactive.ui.elements import Element, as_ui, is_live
from readbudget.reactive.ui.screen import one_per_runtime, screen_of

T = TypeVar("T")

_ROWS = object()  # what a render shows while it follows a list


@dataclass(slots=True, eq=False)
class Shown:
    """Some UI or a plain value, with a render for each live part in it."""

    ui: object
    renders: Sequence[Render]


mounts_of: Callable[[Graph], dict[Shown, None]] = one_per_runtime(lambda _: {})
"""One for each `mount` in force, oldest first."""


class RowChange(NamedTuple):
    """How the rows of a rendered list changed in one run."""

    left: list[RowEntry]  # they were dropped, or moved
    dropped: set[RowEntry]
    stretches: list[tuple[int, list[RowEntry]]]  # where the rows that are new or moved now stand, in ascending order


class Render:
    """Shows one live part. It pays for reading it, and for a list, 1 for each row that is new."""

    __slots__ = ("_follower", "_inner", "_read", "_site", "_value", "node", "original", "part", "raised", "watcher")

    def __init__(self, engine: Graph, part: Any, site: Site) -> None:
        readable = issubclass(type(part), Readable)
        # Two computeds on one line can share a name. The column keeps their renders apart, so `runs` counts each alone.
        where = site._replace(column=part._node.action + 1) if issubclass(type(part), Computed) else site
        action = engine.actions.at(f"render {part.name if readable else place_of(part).label}", "render", where)
        self.part = part
        self.node = watcher(engine, self._render, action, RENDERS)
        self.watcher: Callable[[RowChange | None], None] | None = None  # told of each run: None means all is new
        self.raised: type[BaseException] | None = None  # in its last run
        self.original: object = None  # what it last read: a stored row itself, where what it shows is a copy
        self._read: Callable[[], object] = part.get if readable else lambda: part
        self._site = site
        self._value: object = ABSENT  # before its first run, and after one that raised
        self._inner: Sequence[Render] = ()
        self._follower: Follower | None = None

    @property
    def shows_rows(self) -> bool:
        return self._value is _ROWS

    @property
    def entries(self) -> Sequence[RowEntry]:
        return self._follower.entries if self._follower and self.shows_rows else ()

    def contents(self) -> list[Shown]:
        if self.shows_rows:
            return list(map(self.row, self.entries))
        return [] if self._value is ABSENT else [Shown(self._value, self._inner)]

    @staticmethod
    def row(entry: RowEntry) -> Shown:
        item = entry.item
        return Shown(item if type(item) is Element or is_node(item) else peek(item), entry.work)

    def _render(self) -> None:
        before, self._value, self._inner, change = self._value, ABSENT, (), None
        if self.raised:
            self.raised = None
            screen_of(self.node.engine).failing.discard(self.node)
        try:
            value = self.original = self._read()
            if issubclass(type(value), Indexed):
                change, value = self._render_rows(cast(Indexed, value)), _ROWS
            elif type(value) not in SCALARS or self._follower is not None:
                end(self._drop_rows())
                # A dict or record is shown whole, and may have live parts of its own.
                ui = Element("", (), {"": (value := snapshot(value))}, self._site) if is_node(value) else value
                self._inner = self._mount(ui)
                self.node.owned = [render.node for render in self._inner]
            self._value = value
        except BaseException as error:
            self.raised = type(error)
            screen_of(self.node.engine).failing.add(self.node)
            raise
        finally:
            if self.watcher is not None:
                self.watcher(change if before is _ROWS else None)

    def _render_rows(self, rows: Indexed) -> RowChange | None:
        if self._follower is None:
            self._follower, self.node.on_end = Follower(), self._drop_rows
        delta, entries = self._follower.follow(rows), self._follower.entries
        end([render.node for entry in delta.dropped for render in entry.work])
        self.node.engine.accesses += len(delta.fresh)
        for entry in delta.fresh:
            entry.work = self._mount(entry.item)
        if self.watcher is None:
            return None
        return RowChange(delta.left, set(delta.dropped), [(start, entries[start:stop]) for start, stop in delta.spans])

    def _mount(self, ui: object) -> list[Render]:
        renders = renders_for(self.node.engine, ui, self._site)
        for render in renders:
            render.node.owner = self.node
        return renders

    def _drop_rows(self) -> Iterable[Reaction]:
        follower, self._follower = self._follower, None
        if follower is None:
            return ()
        follower.stop()
        return [render.node for entry in follower.entries for render in entry.work]


def renders_for(engine: Graph, ui: object, site: Site) -> list[Render]:
    """Start a render for each live part of `ui`, in the order of the page."""
    renders: list[Render] = []
    pending = [(ui, site)] if is_live(ui) else []
    while pending:
        part, site = pending.pop()
        if type(part) is Element:
            screen_of(engine).rendered.add(part.site)
            pending += [(inner, part.site) for inner in reversed(part.live)]
        else:
            renders.append(Render(engine, part, site))
    return renders


def mount(ui: T) -> T:
    """Keep `ui` rendered, until the test or the run that mounted it ends."""
    engine = running_engine("`mount()`")
    tree, mounts = as_ui(ui, "`mount()`"), mounts_of(engine)
    shown = Shown(tree, renders_for(engine, tree, calling_site()))
    for render in shown.renders:
        adopt(render.node)
    mounts[shown] = None
    when_ended(engine, lambda: mounts.pop(shown, None))
    return ui
