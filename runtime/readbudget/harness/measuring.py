"""`measure`: a plain function under a budget."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from readbudget.budgets.declare import CallBudget, parse_limits
from readbudget.errors import DeclarationError, UsageError
from readbudget.harness.draining import drained
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options
from readbudget.harness.progress import with_progress
from readbudget.harness.recording import Recorder
from readbudget.measurement.actions import function_name
from readbudget.measurement.model import Measurement, Problem, TestRun
from readbudget.measurement.sites import calling_site, innermost
from readbudget.measurement.tracebacks import without_our_frames
from readbudget.reactive.engine.jobs import Call
from readbudget.reactive.patterns.naming import check_function
from readbudget.reactive.store.foreign import view_remedy
from readbudget.reactive.store.intake import store
from readbudget.reactive.store.leaves import unboxed
from readbudget.reactive.store.snapshot import peek
from readbudget.reactive.tracking import Place
from readbudget.report.report import Report


def measure(
    fn: Callable[..., object],
    /,
    *args: object,
    kwargs: Mapping[str, object] | None = None,
    read_budget: Mapping[str, float] | None = None,
    lines: bool = False,
    check: bool = True,
    readBudget: Mapping[str, float] | None = None,
) -> Report:
    """Run `fn` once over stored copies of its arguments, and count its reads. `.value` is a copy of its result.

    With `check`, this raises what `fn` raised, or `BudgetExceeded`.
    """
    __tracebackhide__ = True
    check_function(fn, "`measure()`")
    if isinstance(fn, PatternTest):
        raise UsageError(f"`{fn.name}` is a pattern test. Use `run({fn.name})`.")
    if inspect.iscoroutinefunction(fn) or inspect.isasyncgenfunction(fn):
        raise UsageError("`measure()` takes a plain function. For async work, write a pattern test with a handler.")
    name = getattr(innermost(fn), "__name__", function_name(fn))
    measurement = Measurement(defined=(name,))
    value: object = None
    limits = None
    error: BaseException | None = None
    try:
        if read_budget is not None and readBudget is not None:
            raise DeclarationError("read_budget and readBudget mean the same. Give only one.")
        given = readBudget if read_budget is None else read_budget
        limits = None if given is None else parse_limits(given, "read_budget")
    except DeclarationError as refusal:
        error = refusal
        measurement.problems.append(Problem("declaration", str(refusal)))
    else:
        measurement.tests.append(TestRun(name))
        with with_progress(Options(lines=lines)) as options:
            value, error = _call(Recorder(measurement.tests[0], options), fn, args, dict(kwargs or {}))
    report = Report(measurement, CallBudget.of(limits), value)
    if check:
        if error is not None:
            if remedy := view_remedy(error):
                error.add_note(remedy)
            raise without_our_frames(error)
        report.check()
    return report


def _call(
    recorder: Recorder, fn: Callable[..., object], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, BaseException | None]:
    engine, site = recorder.engines[0], calling_site()
    names = _argument_names(fn, len(args), kwargs)

    def store_arguments() -> list[Any]:
        # In one document, so that an object that two arguments share stays one object.
        stored = store(engine, Place("", writable=True), dict(zip(names, args, strict=True)) | kwargs)
        return list(map(unboxed, stored._data_.values()))

    def call() -> Any:
        values = storing.value
        result = fn(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))
        if inspect.iscoroutine(result):
            result.close()
            raise UsageError("The function returned a coroutine, which `measure()` cannot run.")
        return drained(result)

    last = storing = Call(engine.actions.of(fn, "instantiate", fallback=site), store_arguments)
    with recorder.running():
        recorder.begin("initialization", "initialization")
        engine.events.append(storing)
        recorder.end()
        if storing.error is None:
            last = Call(engine.actions.of(fn, "call", fallback=site), call)
            recorder.begin("step 1", "call", recorder.test.name)
            engine.events.append(last)
            recorder.end()
            recorder.test.finished = True
    return peek(last.value), last.error


def _argument_names(fn: Callable[..., object], count: int, kwargs: Mapping[str, object]) -> list[str]:
    try:
        parameters = list(inspect.signature(fn).parameters.values())
    except ValueError:  # some builtins have no signature
        parameters = []
    names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.name not in kwargs]
    return [names[index] if index < len(names) else f"argument_{index + 1}" for index in range(count)]
