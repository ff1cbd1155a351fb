"""What the UI layer keeps for one runtime."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from readbudget.measurement.sites import Site
from readbudget.reactive.engine.graph import Graph, Reaction

if TYPE_CHECKING:
    from readbudget.reactive.ui.controls import Controls
    from readbudget.reactive.ui.renders import Shown


@dataclass(slots=True)
class Screen:
    mounts: dict[Shown, None] = field(default_factory=dict)  # one for each `mount` in force, oldest first
    built: dict[Site, str] = field(default_factory=dict)  # the tag of each call of `h` that gave live UI
    rendered: set[Site] = field(default_factory=set)  # those of `built` whose UI was ever mounted
    failing: set[Reaction] = field(default_factory=set)  # the renders whose last run raised; some may have ended
    controls: Controls | None = None  # from when something first looks for one


def screen_of(engine: Graph) -> Screen:
    screen: Screen = engine.ui or Screen()
    engine.ui = screen
    return screen
