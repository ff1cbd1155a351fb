"""Steps: what a test asks the harness to do next."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from readbudget.budgets.declare import name_hint
from readbudget.errors import PatternError
from readbudget.harness.slips.made_steps import MADE_STEPS
from readbudget.interpreter.bytecode import result_is_dropped
from readbudget.interpreter.frames import frame_at
from readbudget.measurement.model import IntervalKind, Problem
from readbudget.measurement.names import safe_name
from readbudget.measurement.sites import NOWHERE, Site, calling_site, innermost
from readbudget.plain.scope import Libraries, scope_of
from readbudget.reactive.patterns.handlers import Handler
from readbudget.reactive.patterns.naming import check_function
from readbudget.reactive.ui.elements import as_ui

_Raises = type[BaseException] | tuple[type[BaseException], ...] | None


class StepOptions(TypedDict, total=False):
    skip: bool
    read_budget: Mapping[str, float] | None
    readBudget: Mapping[str, float] | None
    label: str | None
    by: str | None


@dataclass(slots=True, repr=False)
class Step:
    """What the functions of `step` return. A generator test has the type `Iterator[Step]`."""

    kind: IntervalKind
    label: str
    subject: Any  # the handler, the function, the UI or the name of a control
    skip: bool = False
    by: object = None
    budgets: dict[str, object] | None = None  # by spelling, and validated only when the step is reached
    args: tuple[object, ...] = ()
    kwargs: dict[str, object] | None = None
    raises: tuple[type[BaseException], ...] = ()
    conflicts: int = 0
    libraries: Libraries = False
    nth: int | None = None
    site: Site = NOWHERE

    def __repr__(self) -> str:
        return f"<step.{self.kind} {self.label}>"

    def did_not_raise(self, name: str) -> Problem:
        return Problem("assertion", f"`{name}` did not raise {' or '.join(kind.__name__ for kind in self.raises)}.")


class step:
    """The steps that a pattern test yields. The reads of each step are counted and judged by themselves.

    Every step takes these keywords. `label` names it, in reports and in `read_budgets`. `read_budget` gives it limits
    of its own. `skip=True` leaves it out. In a test with participants, `by` says who takes the step.
    """

    @staticmethod
    def action(
        handler: Handler[...],
        /,
        *args: object,
        kwargs: Mapping[str, object] | None = None,
        raises: _Raises = None,
        conflicts: int = 0,
        **options: Unpack[StepOptions],
    ) -> Step:
        """Send `handler` an event with these arguments, and wait for all the work that follows.

        If `raises` is an exception class, the handler must raise it. `conflicts=2` makes storage refuse the first two
        commits, so that you can measure the retries.
        """
        if not isinstance(handler, Handler):
            raise TypeError(f"`step.action()` takes a handler, not {type(handler).__name__}. Wrap it in `handler(fn)`.")
        if type(conflicts) is not int or conflicts < 0:
            raise TypeError(f"conflicts must be a whole number from 0, not {conflicts!r}.")
        made = _step("action", handler, handler.name, options)
        made.args, made.kwargs, made.conflicts = args, dict(kwargs) if kwargs else None, conflicts
        if raises is not None:
            made.raises = _exception_classes(raises)
        return made

    @staticmethod
    def click(
        target: str, /, *, nth: int | None = None, raises: _Raises = None, **options: Unpack[StepOptions]
    ) -> Step:
        """Click a control on the mounted page.

        `target` is its text, label, placeholder or `aria_label`. If several controls match, `nth` chooses one. `raises`
        is as for `step.action`.
        """
        made = _step("click", target, f"click {target}", options)
        made.nth, made.raises = _checked_choice(target, nth), _exception_classes(raises)
        return made

    @staticmethod
    def fill(
        target: str, value: object, /, *, nth: int | None = None, raises: _Raises = None, **options: Unpack[StepOptions]
    ) -> Step:
        """Type or choose `value` in a mounted control, which is found as for `click`."""
        made = _step("fill", target, f"fill {target}", options)
        made.args, made.nth, made.raises = (value,), _checked_choice(target, nth), _exception_classes(raises)
        return made

    @staticmethod
    def call(
        fn: Callable[..., object],
        /,
        *args: object,
        kwargs: Mapping[str, object] | None = None,
        raises: _Raises = None,
        libraries: Libraries = False,
        **options: Unpack[StepOptions],
    ) -> Step:
        """Run plain code, and count its accesses. The `yield` gives its result.

        Each call that a library makes into your code is an attempt of its own. `fn` or one of those must raise
        `raises`, if given. `libraries` is as for `measure`.
        """
        if isinstance(fn, Handler):
            raise TypeError(f"`step.call()` takes a plain function. For {fn!r}, use `step.action`.")
        check_function(fn, "`step.call()`")
        made = _step("call", fn, getattr(innermost(fn), "__name__", ""), options)
        made.args, made.kwargs, made.site = args, dict(kwargs) if kwargs else None, calling_site()
        made.raises, made.libraries = _exception_classes(raises), scope_of(libraries).libraries
        return made

    @staticmethod
    def assertion(fn: Callable[[], object], /, **options: Unpack[StepOptions]) -> Step:
        """Check a result. `fn` must return `True`, or be a `def` that returns nothing and does not raise."""
        check_function(fn, "`step.assertion()`")
        return _step("assertion", fn, getattr(innermost(fn), "__name__", ""), options)

    @staticmethod
    def render(ui: object, /, **options: Unpack[StepOptions]) -> Step:
        """Mount `ui`, wait until it is rendered, and unmount it."""
        made = _step("render", as_ui(ui, "`step.render()`"), "", options)
        made.site = calling_site()
        return made

    @staticmethod
    def settle(**options: Unpack[StepOptions]) -> Step:
        """Do nothing new, but wait until no work is left."""
        return _step("settle", None, "", options)


def _step(kind: IntervalKind, subject: object, name: str, options: StepOptions) -> Step:
    made = Step(kind, kind if name in ("", "<lambda>") else safe_name(name), subject)
    if options:
        _apply(options, made)
    if (made_steps := MADE_STEPS.get()) is not None:
        made_steps.add(made, frame_at(2))
    elif result_is_dropped(frame_at(2)):  # no test is running that could miss it
        raise PatternError(f"This `step.{kind}()` would never run. Yield it from a `@patterntest` function.")
    return made


def _checked_choice(target: object, nth: int | None) -> int | None:
    if not isinstance(target, str):
        raise TypeError(f"A control is named by its text, label, placeholder or aria_label, not by {target!r}.")
    if nth is not None and (type(nth) is not int or nth < 0):
        raise TypeError(f"nth must be a whole number from 0, not {nth!r}.")
    return nth


def _exception_classes(raises: _Raises) -> tuple[type[BaseException], ...]:
    if raises is None:
        return ()
    kinds = raises if isinstance(raises, tuple) else (raises,)
    if not kinds or not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
        raise TypeError(f"raises must be an exception class, or a tuple of them, not {raises!r}.")
    return kinds


def _apply(options: StepOptions, made: Step) -> None:
    if unknown := options.keys() - StepOptions.__annotations__.keys():
        hint = name_hint(min(unknown), ("skip", "read_budget", "label", "by"), "options")
        arguments = " Its function's keyword arguments go in `kwargs={...}`." if made.kind in ("action", "call") else ""
        raise TypeError(f"`step.{made.kind}()` has no option {min(unknown)!r}. {hint}{arguments}")
    label, skip = options.get("label"), options.get("skip", False)
    if label is not None and (not isinstance(label, str) or not label):
        raise TypeError(f"label must be text, not {label!r}.")
    if callable(skip):
        raise TypeError("skip must be True or False, not a function.")
    made.label, made.skip, made.by = safe_name(label or made.label), bool(skip), options.get("by")
    made.budgets = {key: value for key in ("read_budget", "readBudget") if (value := options.get(key)) is not None}
