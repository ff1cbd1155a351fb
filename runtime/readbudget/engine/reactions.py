"""The kinds of reaction beside the computed."""

import types
from collections.abc import Callable
from typing import Any

from readbudget.engine.graph import CLEAN, Reaction, promote, rewire
from readbudget.engine.limits import STOPS
from readbudget.engine.state import EFFECTS, Engine
from readbudget.errors import PatternError
from readbudget.store.leaves import same_leaf
from readbudget.store.nodes import is_indirect
from readbudget.tracking import Place, Source

NO_DOCUMENT = Place("", writable=False)

_UNRUN = (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType)


def refuse_unrun(value: object) -> None:
    """A body that returns a generator or coroutine has done none of its work, and must not pass for done."""
    if type(value) in _UNRUN:
        getattr(value, "close", tuple)()
        raise PatternError(
            f"It returned a {type(value).__name__}, which nothing would run. Do the work in the function itself; "
            "for async work, give `handler` an `async def` function."
        )


class Watcher(Reaction):
    """Always demanded, and with no result: an error has no reader to wait for, so it fails the interval."""

    __slots__ = ()

    def __init__(self, engine: Engine, fn: Callable[[], Any], action: int, queue: list[Reaction]) -> None:
        super().__init__(engine, fn, action, NO_DOCUMENT)
        self.queue = queue
        queue.append(self)

    def keep(self, value: Any) -> None:
        refuse_unrun(value)

    def failed(self, error: BaseException) -> None:
        if not isinstance(error, STOPS):
            self.engine.fail(self.action, error)


class Effect(Watcher):
    __slots__ = ()

    may_send = True
    phase = EFFECTS


class Relay(Reaction):
    """Passes on a part of its sources, so that its readers rerun for that part alone.

    It runs no user code and reads nothing, so its runs are not attempts.
    """

    __slots__ = ("__weakref__", "inputs")

    def __init__(self, inputs: list[Source], producer: Reaction, fn: Callable[[], Any], document: Place) -> None:
        super().__init__(producer.engine, fn, producer.action, document)
        self.inputs = inputs

    def run(self) -> None:
        if self.reads is not self.inputs:
            rewire(self, self.inputs)
        try:
            value = self.fn()
        except STOPS:
            raise
        except BaseException as error:
            changed = error is not self.error
            self.hold(error)
        else:
            changed = not same_leaf(value, self.value)
            self.value, self.error, self.traceback = value, None, None
            self.special = is_indirect(self.document, value)
        self.state = CLEAN
        if changed and self.observers is not None:
            promote(self)
