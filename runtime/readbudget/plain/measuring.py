"""`measure`: one call of plain code, under a budget."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import CoroutineType
from typing import TYPE_CHECKING

from readbudget.budgets.declare import CallBudget, Entrance, parse_limits
from readbudget.errors import DeclarationError, UsageError
from readbudget.interpreter.frames import without_our_frames
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.measurement.actions import function_name, user_code
from readbudget.measurement.collector import Collector
from readbudget.measurement.model import Limits, Measurement, Problem, TestRun
from readbudget.measurement.progress import Progress, shown_progress
from readbudget.measurement.sites import Site, calling_site, innermost, site_of
from readbudget.measurement.tracebacks import describe_error
from readbudget.plain.scope import Libraries, scope_of
from readbudget.report.observing import announce, observing
from readbudget.report.report import Report

if TYPE_CHECKING:
    from readbudget.plain.counting import Count
    from readbudget.plain.sharing import SharingCount
    from readbudget.plain.warming import Arguments


def measure(
    fn: Callable[..., object],
    /,
    *args: object,
    kwargs: Mapping[str, object] | None = None,
    read_budget: Mapping[str, float] | None = None,
    libraries: Libraries = True,
    warmup: bool = False,
    lines: bool = False,
    check: bool = True,
    readBudget: Mapping[str, float] | None = None,
) -> Report:
    """Call `fn(*args, **kwargs)` and count its reads. What it returns becomes the report's `value`.

    `read_budget` gives the limits, as in `{"total": 500}`, and `readBudget` is another spelling of it. An exceeded
    limit raises `BudgetExceeded`, and an exception in `fn` is raised again. With `check=False`, both are only reported.

    `libraries` says which installed packages are counted inside: `True` for all, `False` for none, or a list of names.
    `warmup` first makes the call once, uncounted, to fill caches. `lines` shows the costliest lines even when the call
    passes. A coroutine is awaited, and a generator is run to its end and gives a list.
    """
    __tracebackhide__ = True
    from readbudget.plain.counting import Count  # slow to import, and most runs count no plain code

    call, libraries = _Call(fn, args, kwargs, check), scope_of(libraries).libraries
    if (refusal := call.declare(read_budget, readBudget)) is not None:
        return refusal
    with shown_progress() as watch, observing():
        watch(lambda: Progress(call.name))
        if warmup:
            with call.warming_up(count := Count(libraries)):
                call.make(count)
        call.make(count := Count(libraries))
    return call.report(count, lines)


async def measure_async(
    fn: Callable[..., object],
    /,
    *args: object,
    kwargs: Mapping[str, object] | None = None,
    read_budget: Mapping[str, float] | None = None,
    libraries: Libraries = True,
    warmup: bool = False,
    lines: bool = False,
    check: bool = True,
    readBudget: Mapping[str, float] | None = None,
) -> Report:
    """`measure`, for async code to await. `fn` runs on the caller's event loop, so it can use its clients and queues.

    The tasks that `fn` starts are counted until it returns. Other tasks go on running, and are not counted.
    """
    __tracebackhide__ = True
    from readbudget.plain.sharing import SharingCount

    call, libraries = _Call(fn, args, kwargs, check), scope_of(libraries).libraries
    if (refusal := call.declare(read_budget, readBudget)) is not None:
        return refusal
    if warmup:
        with call.warming_up(count := SharingCount(libraries)):
            await call.make_async(count)
    await call.make_async(count := SharingCount(libraries))
    return call.report(count, lines)


class _Call:
    """What `measure` was asked for, and how that has turned out. Once it has raised, it is not made again."""

    def __init__(
        self, fn: Callable[..., object], args: tuple[object, ...], kwargs: Mapping[str, object] | None, check: bool
    ) -> None:
        __tracebackhide__ = True
        if type(fn).__name__ == "PatternTest" and type(fn).__module__.startswith("readbudget."):
            raise UsageError(f"`{fn.name}` is a pattern test. Use `run({fn.name})`.")  # type: ignore[attr-defined]
        if not callable(fn):
            raise TypeError(
                f"`measure()` takes a function, not {type(fn).__name__}. Write `measure(fn, x)`, not `measure(fn(x))`."
            )
        self.name = str(getattr(innermost(fn), "__name__", function_name(fn)))
        self._fn, self._args, self._kwargs, self._check = fn, args, kwargs, check
        self._limits: Limits | None = None
        self._value: object = None
        self._error: Exception | None = None
        self._warmed: tuple[Arguments, int] | None = None  # with all that the warm-up counted

    def declare(self, *spellings: Mapping[str, float] | None) -> Report | None:
        """Take the limits. If they are wrong, raise, or give the report that says so."""
        __tracebackhide__ = True
        given = [each for each in spellings if each is not None]
        try:
            if len(given) > 1:
                raise DeclarationError("read_budget and readBudget mean the same. Give only one.")
            self._limits = parse_limits(given[0], "read_budget") if given else None
        except DeclarationError as refusal:
            if self._check:
                raise without_our_frames(refusal) from None
            problem = Problem("declaration", str(refusal))
            return Report(Measurement(defined=(self.name,), problems=[problem]), CallBudget.of(None))
        return None

    @contextlib.contextmanager
    def warming_up(self, count: Count) -> Iterator[None]:
        from readbudget.plain.warming import Arguments

        arguments = Arguments(self._fn, self._args, self._kwargs or {})
        arguments.refuse_iterators()
        yield
        self._value = None
        if self._error is None:
            arguments.refuse_emptied()
            self._warmed = arguments, sum(count.counts)

    def make(self, count: Count) -> None:
        __tracebackhide__ = True
        if self._error is None:
            with count:
                try:
                    value = count.call(self._fn, self._args, self._kwargs)
                    self._value = count.drain(count.wait(value) if type(value) is CoroutineType else value)
                except Exception as error:
                    self._error = error

    async def make_async(self, count: SharingCount) -> None:
        __tracebackhide__ = True
        if self._error is None:
            with count.among_tasks():
                try:
                    self._value = await count.finished(count.call(self._fn, self._args, self._kwargs))
                except Exception as error:
                    self._error = error

    @hidden
    def report(self, count: Count, lines: bool) -> Report:
        if self._warmed:
            arguments, work = self._warmed
            arguments.refuse_if_it_saved(work - sum(count.counts))
        error, action, code = self._error, function_name(self._fn), user_code(self._fn)
        problems = [] if error is None else [Problem("error", f"The call `{action}` raised {describe_error(error)}")]
        site = site_of(code) if code else calling_site()
        report = report_of(count, self.name, site, self._limits, self._value, problems, action=action, lines=lines)
        announce(report.parts)
        if self._check:
            if error is not None:
                raise without_our_frames(error)
            report.check()
        return report


def report_of(
    count: Count,
    name: str,
    site: Site,
    limits: Limits | None,
    value: object = None,
    problems: Iterable[Problem] = (),
    cell: str = "",
    *,
    entrance: Entrance = "measure",
    action: str = "",
    lines: bool = False,
) -> Report:
    """A finished count as the report of one call. `action` names its attempt, if `name` does not."""
    collector = Collector(TestRun(name, finished=True, lines_asked=lines), cell)
    interval = collector.begin("step 1", "call", name)
    for problem in problems:
        collector.add_problem(problem)
    count.write(collector, collector.actions.at(action or name, "call", site), failed=bool(interval.shares[0].problems))
    interval.seconds = count.seconds
    return Report(collector.measurement(), CallBudget.of(limits, entrance), value)
