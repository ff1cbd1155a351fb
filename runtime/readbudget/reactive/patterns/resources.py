"""Resources: values that are loaded in the background, and loaded again when what they are for changes."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from readbudget.errors import Abort, PatternError
from readbudget.measurement.sites import calling_site
from readbudget.reactive.engine.edges import DIRTY, ENDED
from readbudget.reactive.engine.gates import is_stale
from readbudget.reactive.engine.graph import Reaction
from readbudget.reactive.engine.jobs import RETRIES, Job
from readbudget.reactive.engine.refresh import demand
from readbudget.reactive.engine.relays import Relay
from readbudget.reactive.engine.state import running_engine
from readbudget.reactive.patterns.naming import assigned_name, check_function, checked_name
from readbudget.reactive.patterns.readable import Computed, Readable, start
from readbudget.reactive.store import ABSENT, Root, opaque, same_result, snapshot, store
from readbudget.reactive.tracking import Place

if TYPE_CHECKING:
    import asyncio

S = TypeVar("S")
T = TypeVar("T")


@dataclass(frozen=True)
class Loaded(Generic[T]):
    """The state of a `resource` or a `fetch`."""

    pending: bool
    """Whether it is still loading."""

    result: T | None = None
    """What was loaded. It is `None` while loading, and after a failure."""

    error: Exception | None = None
    """The exception that the loading raised, or else `None`."""


class _Resource:
    def __init__(self, source: Callable[[], object], loader: Callable[[Any], Awaitable[Any]], name: str) -> None:
        engine = self.engine = running_engine("`resource()`")
        self.source, self.loader = source, loader
        document = self.document = Place(name, writable=False)
        site = calling_site()
        self.write_back = engine.actions.at(name, "edit", site)
        # The coordinator's value is the number of the latest request.
        self.coordinator = start(
            Reaction(engine, self._request, engine.actions.at(name, "coordinator", site), document)
        )
        self.requests = 0
        self.answered = Root(engine, document, 0)  # the request that `answer` is for
        self.loading: set[asyncio.Task[Any]] = set()
        self.coordinator.on_end = self._cancel
        self.request: Any = ABSENT
        self.pending = store(engine, document, Loaded(pending=True))
        self.answer = Root(engine, document, self.pending)
        self.state = Relay([self.coordinator, self.answer, self.answered], self.coordinator, self._state, document)

    def _request(self) -> int:
        argument = snapshot(self.source())
        request = store(self.engine, self.document, argument)
        if not same_result(self.request, request, self.document):
            self.request = request
            number = self.requests = self.requests + 1
            job = Job(self.write_back, lambda: self._load(number, argument))
            self.engine.cluster.background().spawn(self.engine, job)
        return self.requests

    def _state(self) -> Any:
        demand(self.coordinator)
        return self.answer.value if self.coordinator.result() == self.answered.value else self.pending

    def _cancel(self) -> None:
        for task in self.loading:
            task.cancel()

    def _is_overtaken(self, number: int) -> bool:
        return number != self.requests or self.coordinator.state == ENDED

    async def _load(self, number: int, argument: Any) -> None:
        import asyncio

        if self._is_overtaken(number):
            return
        if is_stale(self.coordinator):  # its argument may have been undone, and nothing demands it now
            self.coordinator.state, self.request = DIRTY, ABSENT
            return
        task = asyncio.current_task()
        assert task is not None
        self.loading.add(task)
        task.add_done_callback(self.loading.discard)
        answer: Loaded[Any]
        try:
            loading = self.loader(argument)
            if not inspect.isawaitable(loading):
                raise PatternError(f"The loader of `{self.document.label}` must be an `async def` function.")
            answer = Loaded(False, await loading)
        except Exception as error:
            if isinstance(error, PatternError):  # a fault in the pattern, which no reader should take for an answer
                self.engine.fail(self.write_back, error)
            answer = Loaded(False, error=opaque(error))

        def write_back() -> None:
            if self._is_overtaken(number):
                raise Abort
            self.answer.put(store(self.engine, self.document, answer))
            self.answered.put(number)

        await self.engine.cluster.background().edit(self.engine, self.write_back, write_back, RETRIES)


def resource(
    source: Callable[[], S] | Readable[S], loader: Callable[[S], Awaitable[T]], name: str | None = None
) -> Computed[Loaded[T]]:
    """Load a value with async code. The result is a computed that holds a `Loaded`.

    `source` is a function, a cell or a computed, and `loader` is an async function that is given a plain copy of its
    value. Loading starts when something reads the result, and starts again whenever that value changes.
    """
    read = source.get if isinstance(source, Readable) else source
    check_function(read, "The source of `resource()`")
    check_function(loader, "The loader of `resource()`")
    return Computed(_Resource(read, loader, checked_name(name) or assigned_name("resource")).state)
