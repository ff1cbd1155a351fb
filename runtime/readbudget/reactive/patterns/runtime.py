"""`Runtime`: running patterns without the test harness."""

import functools
import math
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import ParamSpec, Self, TypeVar, cast

from readbudget.errors import NotSettled, PatternError
from readbudget.measurement.actions import Actions
from readbudget.measurement.model import Attempt
from readbudget.measurement.records import OUTCOMES, AttemptLog
from readbudget.reactive.engine.caps import Halt
from readbudget.reactive.engine.cluster import Cluster
from readbudget.reactive.engine.jobs import Job
from readbudget.reactive.patterns.handlers import Handler
from readbudget.reactive.patterns.naming import check_function
from readbudget_options import Settings

P = ParamSpec("P")
T = TypeVar("T")


class Runtime:
    """One graph of cells and computeds, with its own queue of events. Runtimes share nothing.

    Use it from one thread at a time, and close it, most simply with `with`. The options are those of `run`.
    """

    def __init__(
        self,
        *,
        accounting: bool = True,
        timeout: float = Settings.timeout,
        max_attempts: int = Settings.max_attempts,
        check_idempotency: bool = False,
        allow_network: bool = False,
        fetch_mocks: Mapping[str, object] | None = None,
    ) -> None:
        settings = Settings(
            timeout=timeout, max_attempts=max_attempts, check_idempotency=check_idempotency, allow_network=allow_network
        )
        self._cluster = Cluster(settings, fetch_mocks or {}, Actions())
        self._engine = self._cluster.engines[0]
        self._log = AttemptLog()
        self._subscribers: dict[object, Callable[[Attempt], object]] = {}
        self._subscriber_errors: dict[object, Exception] = {}
        self._described = functools.cache(self._engine.actions.described)
        self._working = False
        self.accounting = accounting

    @property
    def accounting(self) -> bool:
        """Whether attempts leave records. An attempt goes by the setting that it began with."""
        return self._engine.log is not None

    @accounting.setter
    def accounting(self, on: bool) -> None:
        self._engine.log = self._log.values if on else None
        self._engine.clock = perf_counter()

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._cluster.closed

    def subscribe(self, callback: Callable[[Attempt], object]) -> Callable[[], None]:
        """Have `callback` called with each attempt's record, between transactions. Returns a function that stops it."""
        check_function(callback, "`subscribe()`")
        key = object()
        self._subscribers[key] = callback

        def unsubscribe() -> None:
            self._subscribers.pop(key, None)

        return unsubscribe

    def transact(self, fn: Callable[[], T]) -> T:
        """Run `fn` as one transaction, and then all the work that follows from it.

        `fn` may create, read and write cells, and send events. This returns its result, or `None` after `Abort`.
        """
        check_function(fn, "`transact()`")
        self._check_usable()
        call = Job(self._engine.actions.of(fn, "edit"), fn, retries=0)
        self._engine.events.append(call)
        self.settled()
        return cast(T, call.value)

    def send(self, handler: Handler[P], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Queue an event. It is handled by the next `settled()` or `transact()`."""
        if not isinstance(handler, Handler):
            raise TypeError(f"`send()` takes a handler, not {type(handler).__name__}. Wrap it in `handler(fn)`.")
        self._check_usable()
        self._engine.events.append(handler.event(self._engine, args, kwargs, "sent from outside"))

    def settled(self, max_rounds: float = math.inf) -> None:
        """Run until no work is left, and then raise what any of it raised: several errors come as one group.

        A round is the work up to one commit's verdict, or one wait for async work. With work left after
        `max_rounds`, this raises `NotSettled`, and a later call goes on from there.
        """
        self._check_usable()
        errors: list[BaseException] = []
        self._working = True
        try:
            with self._cluster.active():
                self._cluster.restart_caps()
                self._cluster.settle(max_rounds, self._deliver)
        except Halt as halt:
            errors.append(NotSettled(str(halt)))
        except NotSettled as error:
            errors.append(error)
        finally:
            self._deliver()
            self._working = False
        errors[:0] = [uncaught.error for uncaught in self._engine.take_uncaught()]
        errors += self._subscriber_errors.values()
        self._subscriber_errors.clear()
        if errors:
            raise errors[0] if len(errors) == 1 else BaseExceptionGroup("Several things failed", errors)

    def close(self) -> None:
        """Cancel async work. The runtime cannot be used again."""
        if self._working:
            raise PatternError("A runtime cannot be closed from inside its own work. Close it after `settled()`.")
        self._cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_usable(self) -> None:
        if self.closed:
            raise PatternError("This runtime is closed. Make a new `Runtime()`.")
        if self._working:
            raise PatternError("This runtime is already at work. From inside it, use `handler.send(...)`.")

    def _deliver(self) -> None:
        records = list(self._log) if self._subscribers else []
        self._log.values.clear()
        for record in records:
            action, fields = self._described(record.action), record._asdict()
            fields.update(action=action.name, source=action.source, kind=action.kind, outcome=OUTCOMES[record.outcome])
            fields.update(parent=record.parent or None, changed=bool(record.changed))
            attempt = Attempt(**fields)
            for key, subscriber in list(self._subscribers.items()):
                try:
                    subscriber(attempt)
                except Exception as error:
                    self._subscriber_errors.setdefault(key, error)
