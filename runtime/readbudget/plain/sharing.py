"""A count that shares its thread with work that is not its own, such as the other tasks of an event loop."""

import contextlib
import inspect
from collections.abc import Iterator
from threading import get_ident
from typing import Any, ClassVar

from readbudget.errors import UsageError
from readbudget.interpreter.tasks import Family, coroutines_in_tasks
from readbudget.plain import sampling
from readbudget.plain.counting import Count
from readbudget.plain.draining import drained_async
from readbudget.plain.tallies import give_work_to, running


class SharingCount(Count):
    _awaiting: ClassVar[list["SharingCount"]] = []

    @contextlib.contextmanager
    def among_tasks(self) -> Iterator[None]:
        """Open the count in a coroutine. It is charged for this task, and for those that descend from it."""
        for other in self._awaiting:
            # The last count to open decides what is looked into, and these two would take turns.
            if other._scope is not self._scope and not other._tally.is_active:
                raise UsageError(
                    "Another task is being measured with other `libraries=`. Give both the same, or await them in turn."
                )
        with self, Family().followed(lambda is_own: self.standing_aside(not is_own)):
            self._unseen.earlier.ignore(coroutines_in_tasks())
            try:
                self._awaiting.append(self)
                yield
            finally:
                self._awaiting.remove(self)

    async def finished(self, result: Any) -> object:
        """`result`, awaited and drained on the loop that is running."""
        __tracebackhide__ = True
        charge = self._bill().add
        return await drained_async(await result if inspect.isawaitable(result) else result, charge)

    @contextlib.contextmanager
    def standing_aside(self, aside: bool = True) -> Iterator[None]:
        """What this thread does in the block is free.

        Counters do not know threads apart. So if another thread works meanwhile, the work of both is charged. That
        is seen from the samples. They start afresh, and stay at every step while another thread has work to do.
        """
        tally, thread = self._tally, get_ident() if aside else None
        if (before := tally.aside) == thread:
            yield
            return
        self._hand_over(thread)
        try:
            closely = self._stay_afresh if aside and self._unseen.outliving.in_threads() else None
            with sampling.apart(closely), self._unseen.earlier.looking_away() if aside else contextlib.nullcontext():
                yield
        finally:
            self._hand_over(before)

    def _stay_afresh(self, *sample: object) -> None:
        if self._tally.aside == get_ident() and not self._tally.others_worked:
            sampling.start_afresh()

    def _hand_over(self, thread: int | None) -> None:
        give_work_to(running.get())
        self._tally.aside, self._tally.others_worked = thread, False
