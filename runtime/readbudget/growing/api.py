"""`grow`. The search is slow to import, so `from readbudget import *` does not load it."""

from collections.abc import Callable, Mapping
from typing import overload

from readbudget.analysis.growth.sweep import Sweep
from readbudget.errors import UsageError
from readbudget.growing.findings import Growth
from readbudget.harness.loading.suite import suite_of
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options
from readbudget.measurement.progress import shown_progress
from readbudget.plain.scope import Libraries, scope_of


@overload
def grow(  # type: ignore[overload-overlap]
    fn: PatternTest, /, *, kwargs: Mapping[str, object] | None = None, libraries: Libraries = True
) -> Sweep: ...
@overload
def grow(
    fn: Callable[..., object],
    /,
    *example: object,
    kwargs: Mapping[str, object] | None = None,
    libraries: Libraries = True,
) -> Growth: ...
def grow(
    fn: Callable[..., object] | PatternTest,
    /,
    *example: object,
    kwargs: Mapping[str, object] | None = None,
    libraries: Libraries = True,
) -> Growth | Sweep:
    """Enlarge the call `fn(*example, **kwargs)` in many shapes, and find where its cost grows faster than n log n.

    Every call is made in another process, on copies. `libraries` is as for `measure`. A finding is not raised: call
    `check` on the result to raise it. Given a pattern test, it adds rows to the test's cells, and returns a sweep.
    """
    from readbudget.growing.funnel import Search
    from readbudget.growing.shapes import example_of
    from readbudget.growing.worker import Worker

    libraries = scope_of(libraries).libraries
    if isinstance(fn, PatternTest):
        from readbudget.growing.patterns.sweeping import grow_tests

        if example:
            raise UsageError("A pattern test is its own example. Give its parameters in kwargs={...}.")
        with shown_progress() as watch:
            return grow_tests(suite_of(fn), Options(dict(kwargs or {}), watch=watch), libraries)
    if not callable(fn):
        raise UsageError(f"`grow()` takes a function, not {type(fn).__name__}. Write `grow(fn, x)`, not `grow(fn(x))`.")
    with Worker() as worker, shown_progress() as watch:
        return Search(example_of(fn, example, kwargs or {}, libraries), worker).run(watch)
