"""Getting a participant's steps from the test function, each only when its turn comes."""

import operator
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import GeneratorType
from typing import TypeVar

from readbudget.errors import PatternError
from readbudget.harness.driving.plain_work import PlainWork
from readbudget.harness.marking import PatternTest
from readbudget.harness.slips.made_steps import MadeSteps
from readbudget.harness.steps import Step
from readbudget.interpreter.bytecode import result_is_dropped
from readbudget.interpreter.generators import paused_frame
from readbudget.reactive.engine.jobs import Job
from readbudget.reactive.engine.state import CURRENT, Engine
from readbudget.reactive.engine.transactions import Transaction
from readbudget.reactive.store import ABSENT, preview

T = TypeVar("T")


class Script:
    """One participant's run of the test function."""

    def __init__(self, engine: Engine, test: PatternTest, made: MadeSteps, plain_work: PlainWork | None) -> None:
        self.steps: Iterator[object] = iter(())
        self.result: object = None  # of the last step, which its `yield` gives
        self.ready: list[object] = []  # each `libraries=` that its calls have used
        self.is_only_timed = plain_work is not None and plain_work.count is None
        self.failed = False
        self.worked = False  # producing the last step read or created something
        self._engine = engine
        self._test = test
        self._made = made
        # This calls the function that it is given, which runs the test's own code.
        self.for_free: Callable[[Callable[[], T]], T] = plain_work.for_free if plain_work else operator.call
        self._produce_for_free = partial(self.for_free, self._produce) if plain_work else self._produce
        self._lazy = False  # the steps come from an iterator, so asking for one runs the user's code
        self._ahead: list[object] = []  # a generator's first step, which comes with instantiation
        self._idle: Transaction | None = None  # only for speed: one that did nothing but give a step is run again

    def instantiate(self, /, *args: object, **params: object) -> None:
        def body() -> None:
            steps = self._test.function(*args, **params)
            if not isinstance(steps, Iterable) or isinstance(steps, str | set | Mapping):
                shown = repr(steps) if isinstance(steps, Step) else preview(steps)
                raise PatternError(
                    f"It returned {shown}, not steps. Yield them, or return a list: `[]` checks initialization alone."
                )
            self.steps, self._lazy = iter(steps), type(steps) not in (list, tuple)
            if isinstance(steps, Generator):
                self._ahead.append(self._produce())

        call = Job(self._engine.actions.of(self._test.function, "instantiate"), lambda: self.for_free(body), retries=0)
        CURRENT.set(self._engine)
        call.start(self._engine)
        # Confirmed before the next participant begins: a test function cannot be retried after a conflict.
        if call.error is None:
            self._engine.cluster.commit_round([self._engine])
        self.failed = call.error is not None

    def next(self) -> object:
        """The next step, or ABSENT at the end."""
        if self._ahead or not self._lazy:
            return self._ahead.pop() if self._ahead else self._produce()
        engine = self._engine
        created = engine.created
        descriptor = self._idle or Transaction(engine, engine.actions.of(self._test.function, "descriptor"))
        if engine.replicated:
            CURRENT.set(engine)
        descriptor.run(self._produce_for_free)
        self.worked = len(descriptor.reads) > 0 or engine.created != created
        untouched = descriptor.owned is None and descriptor.deferred is None and descriptor.error is None
        self._idle = descriptor if untouched and not self.worked else None
        if descriptor.error is not None:
            engine.fail(descriptor.action, descriptor.error)
            self.failed = True
            return ABSENT
        return descriptor.value

    def _produce(self) -> object:
        result, self.result = self.result, None
        try:
            step = self.steps.send(result) if type(self.steps) is GeneratorType else next(self.steps)
        except StopIteration as stop:
            if type(stop.value) is GeneratorType:
                name = stop.value.__name__
                raise PatternError(
                    f"It returned the generator `{name}`, whose steps would never run. Write `yield from {name}(...)`."
                ) from None
            return ABSENT
        self._made.waiting.pop(id(step), None)
        return step

    def needs_result(self) -> bool:
        """Whether the test uses what its `yield` gives."""
        frame = paused_frame(self.steps)
        return frame is not None and not result_is_dropped(frame)

    def close(self) -> None:
        """A generator that was left early runs its `finally` blocks now, not at some later garbage collection."""
        if isinstance(self.steps, Generator):
            with suppress(Exception):  # the test has failed already
                self.steps.close()
