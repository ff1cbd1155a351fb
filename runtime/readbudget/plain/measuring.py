"""`measure`: one call of plain code, under a budget."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import CoroutineType
from typing import TYPE_CHECKING

from readbudget.budgets.declare import CallBudget, Entrance, parse_limits
from readbudget.errors import DeclarationError, UsageError
from readbudget.interpreter.frames import without_our_frames
from readbudget.measurement.actions import function_name, user_code
from readbudget.measurement.collector import Collector
from readbudget.measurement.model import Limits, Measurement, Problem, TestRun
from readbudget.measurement.progress import shown_progress
from readbudget.measurement.sites import Site, calling_site, innermost, site_of
from readbudget.measurement.tracebacks import describe_error
from readbudget.plain.scope import Libraries, scope_of
from readbudget.report.observing import announce, observing
from readbudget.report.report import Report

if TYPE_CHECKING:
    from readbudget.plain.counting import Count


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
    if type(fn).__name__ == "PatternTest" and type(fn).__module__.startswith("readbudget."):
        raise UsageError(f"`{fn.name}` is a pattern test. Use `run({fn.name})`.")  # type: ignore[attr-defined]
    if not callable(fn):
        raise TypeError(
            f"`measure()` takes a function, not {type(fn).__name__}. Write `measure(fn, x)`, not `measure(fn(x))`."
        )
    from readbudget.plain.counting import Count  # slow to import, and most runs count no plain code

    libraries = scope_of(libraries).libraries
    count = Count(libraries)
    name = str(getattr(innermost(fn), "__name__", function_name(fn)))
    try:
        if read_budget is not None and readBudget is not None:
            raise DeclarationError("read_budget and readBudget mean the same. Give only one.")
        given = readBudget if read_budget is None else read_budget
        limits = None if given is None else parse_limits(given, "read_budget")
    except DeclarationError as refusal:
        if check:
            raise without_our_frames(refusal) from None
        return Report(
            Measurement(defined=(name,), problems=[Problem("declaration", str(refusal))]), CallBudget.of(None)
        )

    with shown_progress() as display, observing():
        if display is not None:
            display.watch(lambda: (name, "", 0))
        error = _call(Count(libraries), fn, args, kwargs)[1] if warmup else None
        value, error = _call(count, fn, args, kwargs) if error is None else (None, error)
    problems = (
        [] if error is None else [Problem("error", f"The call `{function_name(fn)}` raised {describe_error(error)}")]
    )
    code = user_code(fn)
    site = site_of(code) if code else calling_site()
    report = report_of(count, name, site, limits, value, problems, action=function_name(fn), lines=lines)
    announce(report.parts)
    if check:
        if error is not None:
            raise without_our_frames(error)
        report.check()
    return report


def _call(
    count: Count, fn: Callable[..., object], args: tuple[object, ...], kwargs: Mapping[str, object] | None
) -> tuple[object, Exception | None]:
    __tracebackhide__ = True
    with count:
        try:
            value = count.call(fn, args, kwargs)
            return count.drain(count.wait(value) if type(value) is CoroutineType else value), None
        except Exception as error:
            return None, error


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
