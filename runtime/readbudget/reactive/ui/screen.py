"""What the UI layer keeps for one runtime."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from readbudget.measurement.sites import Site
from readbudget.reactive.engine.graph import Graph, Reaction

T = TypeVar("T")


@dataclass(slots=True)
class Screen:
    built: dict[Site, str] = field(default_factory=dict)  # the tag of each call of `h` that gave live UI
    rendered: set[Site] = field(default_factory=set)  # those of `built` whose UI was ever mounted
    failing: set[Reaction] = field(default_factory=set)  # the renders whose last run raised; some may have ended


def one_per_runtime(make: Callable[[Graph], T]) -> Callable[[Graph], T]:
    """A function that gives each runtime's own, and makes it when it is first asked for."""

    def of(engine: Graph) -> T:
        kept: T = engine.ui[make] if make in engine.ui else engine.ui.setdefault(make, make(engine))
        return kept

    return of


screen_of = one_per_runtime(lambda _: Screen())
