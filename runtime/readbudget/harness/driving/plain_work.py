"""What a sweep measures of a pattern besides its reads of stored data: its plain work, and its CPU time."""

import contextlib
import linecache
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from time import process_time
from typing import TYPE_CHECKING, TypeVar

from readbudget.measurement.actions import user_code
from readbudget.measurement.collector import Collector
from readbudget.measurement.sites import NOWHERE, site_of
from readbudget.plain.scope import Libraries

if TYPE_CHECKING:
    from readbudget.plain.counting import Count

T = TypeVar("T")

SWEPT: ContextVar[Libraries | None] = ContextVar("readbudget_swept", default=None)
"""While a sweep runs its tests, the libraries that it looks into."""


@contextlib.contextmanager
def plain_work_of(test: Callable[..., object], collector: Collector) -> Iterator["PlainWork | None"]:
    """The context in which a test runs. It gives None unless the test is being swept."""
    if (libraries := SWEPT.get()) is None and not _says_step_call(test):
        yield None
        return
    from readbudget.plain.counting import Count, kept_ready  # slow to import, and most runs count no plain code

    with contextlib.ExitStack() as leaving:
        leaving.callback(SWEPT.reset, SWEPT.set(None))  # a run inside this one is not swept
        leaving.enter_context(kept_ready(libraries or False, callbacks=True))  # for generators made before a call
        yield None if libraries is None else PlainWork(leaving.enter_context(Count(libraries)), collector)


def _says_step_call(test: object) -> bool:
    site = site_of(code) if (code := user_code(test)) else NOWHERE
    return any("step.call" in line for line in linecache.getlines(site.filename)[site.line - 1 : site.last_line])


class PlainWork:
    def __init__(self, count: "Count", collector: Collector) -> None:
        self._count = count
        self._collector = collector
        self._since = process_time()

    def for_free(self, scaffolding: Callable[[], T]) -> T:
        """Run the test function's own code, which is neither counted nor timed."""
        began = process_time()
        try:
            with self._count.paused():
                return scaffolding()
        finally:
            self._since += process_time() - began

    def write_down(self) -> None:
        """All since the last call belongs to the interval that has just ended."""
        interval = self._collector.interval
        interval.cpu_seconds = max(0.0, process_time() - self._since)
        lines = self._count.take_lines()
        if interval.kind != "call":  # which has counted its plain code as accesses
            self._collector.add_lines({(0, *line): count for line, count in lines.items() if count}, plain_work=True)
            self._count.write_gaps(self._collector)
            interval.priced_libraries = []  # a note on them would be about work that no budget limits
        self._since = process_time()
