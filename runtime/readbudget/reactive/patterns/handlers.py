"""Handlers, which are how state changes, and the edits of their async kind."""

import functools
import inspect
import sys
from collections.abc import Callable, Coroutine
from typing import Any, Generic, NoReturn, ParamSpec, TypeVar, overload

from readbudget.errors import PatternError
from readbudget.measurement.actions import Actions
from readbudget.measurement.sites import innermost
from readbudget.reactive.engine.jobs import RETRIES, Event, Expectation, Preflight
from readbudget.reactive.engine.state import CURRENT, Engine, running_engine
from readbudget.reactive.patterns.naming import check_function, checked_name
from readbudget.reactive.store import Handle
from readbudget.reactive.tracking import NO_ATTEMPT

P = ParamSpec("P")
T = TypeVar("T")


class Handler(Handle, Generic[P]):
    """A function that runs as a transaction for each event sent to it."""

    __slots__ = ("_actions", "_background", "_name", "_preflight", "function", "name")

    def __init__(self, fn: Callable[P, object], name: str | None, preflight: Callable[P, object] | None) -> None:
        self.function = fn
        self._name = name
        self._preflight = preflight
        self._background = inspect.iscoroutinefunction(fn) or inspect.iscoroutinefunction(innermost(fn))
        self.name = name or str(getattr(innermost(fn), "__name__", "handler"))
        self._actions: tuple[Actions | None, int] = None, 0  # only for speed: its action in the last table it met

    def __repr__(self) -> str:
        return f"<handler {self.name}>"

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"{self!r} cannot be called. Use `.send(...)`, or `step.action(handler, ...)` in a test.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Handler, (self.function, self._name, self._preflight)

    def send(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Queue an event with these arguments. It is sent only if the code that sends it is not undone."""
        engine = CURRENT.get()
        if engine is not None and engine.attempt is NO_ATTEMPT and engine.cluster.in_background():
            engine.events.append(self.event(engine, args, kwargs, "sent by async work"))
            return
        engine = running_engine("`.send()`")
        sender = engine.attempt
        if not sender.may_send:
            raise PatternError(
                f"{sender.describe()} sent an event to `{self.name}`, which it may not. "
                "Send from a handler or an effect; in a test, yield `step.action(handler, ...)`."
            )
        cause = "sent by " + engine.actions.names[sender.action]
        event = self.event(engine, args, kwargs, sys.intern(cause))
        engine.deferred().sends.append(functools.partial(engine.queue_event, event))

    def event(
        self,
        engine: Engine,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        cause: str,
        expectation: Expectation | None = None,
    ) -> Event:
        fn = self.function
        table, action = self._actions
        if table is not engine.actions:
            action = engine.actions.of(fn, "event", self._name)
            self._actions = engine.actions, action
        event = Event(action, functools.partial(fn, *args, **kwargs) if args or kwargs else fn, cause, expectation)
        event.background = self._background
        if self._preflight is not None:
            check = engine.actions.of(self._preflight, "preflight", self._name)
            event.preflight = Preflight(check, functools.partial(self._preflight, *args, **kwargs))
        return event


@overload
def handler(
    fn: Callable[P, object], name: str | None = None, preflight: Callable[P, object] | None = None
) -> Handler[P]: ...
@overload
def handler(
    *, name: str | None = None, preflight: Callable[..., object] | None = None
) -> Callable[[Callable[P, object]], Handler[P]]: ...
def handler(fn: Any = None, name: str | None = None, preflight: Any = None) -> Any:
    """Make `fn` a handler: code that changes cells when it is sent an event.

    `preflight` is a check that runs first, with the same arguments. If its answer is false, the event is dropped.
    """
    if fn is None and (name is not None or preflight is not None):
        return functools.partial(handler, name=name, preflight=preflight)
    if isinstance(fn, Handler):
        raise TypeError(f"{fn!r} is a handler already.")
    check_function(fn, "`handler()`")
    if preflight is not None:
        check_function(preflight, "`preflight=`")
    return Handler(fn, checked_name(name), preflight)


def edit_with_retry(fn: Callable[[], T], retries: int = RETRIES) -> Coroutine[Any, Any, T]:
    """Change cells from async code: `await edit_with_retry(fn)` runs `fn` as one transaction.

    If storage refuses the commit, `fn` runs again, up to `retries` times. The `await` gives a plain copy of what `fn`
    returned, or `None` after `Abort`. It raises whatever `fn` or a validator raised.
    """
    check_function(fn, "`edit_with_retry()`")
    if type(retries) is not int or retries < 0:
        raise TypeError(f"retries must be a whole number from 0, not {retries!r}.")
    engine = CURRENT.get()
    if engine is None or not engine.cluster.in_background():
        raise PatternError("`edit_with_retry()` was called outside async work. Await it in an `async def` handler.")
    return engine.cluster.background().edit(engine, engine.actions.of(fn, "edit"), fn, retries)
