"""What the UI layer keeps for one runtime."""

from dataclasses import dataclass, field
from typing import Any

from readbudget.measurement.sites import Site
from readbudget.reactive.engine.graph import Graph


@dataclass(slots=True)
class Screen:
    mounts: dict[Any, None] = field(default_factory=dict)  # the `Shown` of each `mount` in force, oldest first
    built: dict[Site, str] = field(default_factory=dict)  # the tag of each call of `h` that gave live UI
    rendered: set[Site] = field(default_factory=set)  # those of `built` whose UI was ever mounted
    controls: Any = None  # the page's `Controls`, from when something first looks for one


def screen_of(engine: Graph) -> Screen:
    screen: Screen = engine.ui or Screen()
    engine.ui = screen
    return screen
