"""Relays: the nodes behind `lookup` and resources."""

import weakref
from collections.abc import Callable, Iterable

from readbudget.reactive.engine.caps import STOPS
from readbudget.reactive.engine.edges import CLEAN, promote, rewire
from readbudget.reactive.engine.graph import Reaction
from readbudget.reactive.store import is_indirect, same_leaf
from readbudget.reactive.tracking import Place, Source


class Relay(Reaction):
    """Passes on a part of its sources, so that its readers rerun for that part alone.

    It runs no user code and reads nothing, so its runs are not attempts.
    """

    __slots__ = ("inputs",)

    def __init__(self, inputs: list[Source], producer: Reaction, fn: Callable[[], object], document: Place) -> None:
        super().__init__(producer.engine, fn, producer.action, document)
        self.inputs = inputs
        self.engine.created += 1
        self.engine.strays.append(weakref.ref(self))

    def gated_sources(self) -> Iterable[Reaction]:
        return [source for source in self.sources if isinstance(source, Reaction)]

    def run(self) -> None:
        if self.reads is not self.inputs:
            rewire(self, self.inputs)
        # Whatever it demands is demanded by its reader, and not by the run that last had the meter.
        engine = self.engine
        suspended = engine.enter(engine.outer)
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
            self.indirect = is_indirect(self.document, value)
        finally:
            engine.leave(suspended)
        self.state = CLEAN
        if changed:
            promote(self)
