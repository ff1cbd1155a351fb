"""The two caps that stop runaway work: on attempts in one interval, and on nesting."""

import sys
from collections import Counter

from readbudget.errors import PatternError
from readbudget.reactive.engine.interpreter import lend_frames
from readbudget.reactive.engine.state import Engine

MOST_NESTED = 1000
_NESTING_STEP = 25
_LOOP_SAMPLE = 200  # the last attempts before the cap, whose actions name the loop


class Halt(BaseException):
    """Unwinds every attempt in progress. It is no Exception, so that the user's `except Exception` lets it by."""

    def __init__(self, engine: Engine, message: str) -> None:
        super().__init__(message)
        self.participant = engine.cluster.engines.index(engine)


STOPS = (KeyboardInterrupt, Halt)
"""What ends a run. Anything else that user code raises, `SystemExit` too, is that code's failure."""


def start_counting(engine: Engine) -> None:
    """Allow `max_attempts` more attempts."""
    most = engine.cluster.settings.max_attempts
    engine.watch_from = engine.started + (most - _LOOP_SAMPLE if most > _LOOP_SAMPLE else 0)
    engine.watched = []


def admit(engine: Engine, action: int) -> None:
    """For an attempt from `watch_from` on: raise unless it may start."""
    if len(engine.watched) >= min(engine.cluster.settings.max_attempts, _LOOP_SAMPLE):
        raise endless(engine, engine.watched)
    engine.watched.append(action)


def endless(engine: Engine, actions: list[int]) -> Halt:
    names = dict.fromkeys(engine.actions.names[action] for action, _ in Counter(actions).most_common(6))
    return Halt(
        engine,
        f"Work was still going on at max_attempts ({engine.cluster.settings.max_attempts:,}). "
        f"The last attempts ran {', '.join(f'`{name}`' for name in names)}. "
        "End that loop, or raise max_attempts if the work is finite.",
    )


def deepen(engine: Engine, action: int) -> None:
    """Make room for one more computed inside those that are running, or raise."""
    depth = engine.depth
    if depth >= MOST_NESTED:
        raise PatternError(
            f"Computeds are nested more than {MOST_NESTED:,} deep at `{engine.actions.names[action]}`. "
            "Shorten the chain, or read it from its start so that each link is cached before the next."
        )
    engine.room = min(depth + _NESTING_STEP, MOST_NESTED)
    if depth:
        # Python's limit rises only by the frames that nesting has used, so it still stops runaway recursion.
        frames, frame = 0, sys._getframe()
        while frame.f_back is not None:
            frames, frame = frames + 1, frame.f_back
        if frames > engine.cluster.extra_frames:
            lend_frames(frames - engine.cluster.extra_frames)
            engine.cluster.extra_frames = frames
