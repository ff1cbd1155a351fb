"""The order of work in one runtime: renders, the verdict, a retry, effects, the next event, and last async work."""

from collections.abc import Iterator
from operator import attrgetter

from readbudget.reactive.engine.graph import Reaction
from readbudget.reactive.engine.refresh import refresh
from readbudget.reactive.engine.state import EFFECTS, ON_DEMAND, RENDERS, Engine
from readbudget.reactive.engine.validators import stand_down

_oldest_first = attrgetter("serial")


def advance(engine: Engine) -> bool:
    """Run until a commit waits for storage's verdict (True), or nothing is left but async work (False)."""
    while True:
        if engine.renders:
            _flush(engine, engine.renders, RENDERS)
        elif engine.unconfirmed is not None:
            return True
        elif engine.validators:
            stand_down(engine)
        elif engine.retry is not None:
            job, engine.retry = engine.retry, None
            job.start(engine)
        elif engine.effects:
            _flush(engine, engine.effects, EFFECTS)
        elif engine.events:
            engine.events.popleft().start(engine)
        elif engine.edits:
            engine.edits.popleft().start(engine)
        else:
            return False


def has_work(engine: Engine) -> bool:
    return bool(engine.renders or engine.retry or engine.effects or engine.events or engine.edits)


def _flush(engine: Engine, queue: list[Reaction], phase: int) -> None:
    batch = sorted(queue, key=_oldest_first) if len(queue) > 1 else queue.copy()
    queue.clear()
    engine.phase = phase
    refresh(_not_waiting(engine, batch) if phase == RENDERS else batch, engine)
    engine.phase = ON_DEMAND


def _not_waiting(engine: Engine, renders: list[Reaction]) -> Iterator[Reaction]:
    """A render that a stale effect owns goes with the effects, since that one must rerun first."""
    for render in renders:
        owner = render.owner
        while owner is not None and not (owner.state and owner.phase == EFFECTS):
            owner = owner.owner
        if owner is None:
            yield render
        else:
            engine.effects.append(render)
