"""Computeds and effects, and reading without depending."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, TypeVar, overload

from readbudget.interpreter.frames import frame_at
from readbudget.reactive.engine.graph import EFFECTS, Reaction, adopt, watcher
from readbudget.reactive.engine.rechecks import rechecked
from readbudget.reactive.engine.state import running_engine
from readbudget.reactive.patterns.naming import assigned_name, check_function, checked_name
from readbudget.reactive.patterns.readable import Computed, start
from readbudget.reactive.tracking import Place

T = TypeVar("T")


@overload
def computed(fn: Callable[[], T], name: str | None = None) -> Computed[T]: ...
@overload
def computed(*, name: str | None = None) -> Callable[[Callable[[], T]], Computed[T]]: ...
def computed(fn: Any = None, name: str | None = None) -> Any:
    """Derive a value. `fn` runs when the value is first needed, and again only after what it read has changed."""
    if fn is None and name is not None:
        return functools.partial(computed, name=name)
    engine = running_engine("`computed()`")
    check_function(fn, "`computed()`")
    if name is None and type(fn) is FunctionType and fn.__name__ == "<lambda>":
        name = assigned_name("", frame_at(1)) or None
    action = engine.actions.of(fn, "computed", checked_name(name))
    node = Reaction(engine, fn, action, Place(engine.actions.names[action], writable=False))
    if engine.rechecks:
        node.fn = rechecked(node, fn)
    return Computed(start(node))


@overload
def effect(fn: Callable[[], object], name: str | None = None) -> None: ...
@overload
def effect(*, name: str | None = None) -> Callable[[Callable[[], object]], None]: ...
def effect(fn: Any = None, name: str | None = None) -> Any:
    """Run `fn` soon, and again after each change to what it read. It may send events, but may not write."""
    if fn is None and name is not None:
        return functools.partial(effect, name=name)
    engine = running_engine("`effect()`")
    check_function(fn, "`effect()`")
    adopt(watcher(engine, fn, engine.actions.of(fn, "effect", checked_name(name)), EFFECTS))
    return None


@contextlib.contextmanager
def untracked() -> Iterator[None]:
    """In a `with untracked():` block, reads are counted, but a change to what they read reruns nothing."""
    engine = running_engine("`untracked()`")
    attempt = engine.attempt
    if not isinstance(attempt, Reaction):  # nothing reruns it, and a conflict must see all that it read
        yield
        return
    suspended, number = engine.enter(attempt), attempt.number
    try:
        yield
    finally:
        # A generator can be left in this block, to be closed in some later attempt.
        if engine.attempt is attempt and attempt.number == number:
            engine.deferred().untracked.update(source.document for source in engine.reads)
            engine.leave(suspended, charge=True)
