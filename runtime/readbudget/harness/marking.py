"""`@patterntest`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, overload

from readbudget.errors import UsageError
from readbudget.harness.options import expected_limits
from readbudget.interpreter.frames import running_module

if TYPE_CHECKING:  # pytest asks whether any test is a pattern test, and the engine is slow to import
    from readbudget.harness.steps import Step

TestFunction = Callable[..., Iterable["Step"]]

_DEFINED = "__patterntests__"
MOST_PARTICIPANTS = 1000


class PatternTest:
    """A test function, marked. Only the harness can run it, so calling it never passes for a run."""

    def __init__(self, function: TestFunction, expect_fail: tuple[str, ...], participants: tuple[str, ...]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.name: str = getattr(function, "__name__", "test")
        self.expect_fail = expect_fail
        self.participants = participants

    def parameters(self) -> list[inspect.Parameter]:
        """Those that a runner fills in. With participants, the function's first is the participant's name."""
        return list(inspect.signature(self.function).parameters.values())[bool(self.participants) :]

    def taking(self, params: Mapping[str, object]) -> dict[str, object]:
        """Those of `params` that it takes."""
        parameters = self.parameters() if params else []
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            return dict(params)
        return {parameter.name: params[parameter.name] for parameter in parameters if parameter.name in params}

    def __repr__(self) -> str:
        return f"<pattern test {self.name}>"

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise UsageError(
            f"`{self.name}` is a pattern test, and cannot be called. Use `run({self.name})`; under pytest, "
            "make @patterntest the outermost decorator apart from marks, and keep the readbudget plugin enabled."
        )


@overload
def patterntest(fn: TestFunction, /) -> PatternTest: ...
@overload
def patterntest(
    *, expect_fail: str | None = None, participants: Iterable[str] | None = None
) -> Callable[[TestFunction], PatternTest]: ...
def patterntest(fn: Any = None, /, *, expect_fail: str | None = None, participants: Iterable[str] | None = None) -> Any:
    """Mark a function as a pattern test. It builds a pattern, and then yields steps or returns a list of them.

    With `expect_fail="total"`, the test passes only if that limit is exceeded and nothing else fails. With
    `participants=["ann", "bob"]`, the function is called once for each, with the name as its first argument.
    """
    expected = () if expect_fail is None else expected_limits(expect_fail)
    names = () if participants is None else _checked_participants(participants)

    def mark(function: TestFunction) -> PatternTest:
        from readbudget.reactive.patterns.naming import check_function

        check_function(function, "@patterntest")
        if isinstance(function, PatternTest):
            raise UsageError(f"`{function.name}` has @patterntest twice. Give all of its options in one.")
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise UsageError("A pattern test cannot be `async def`. Put async work in an `async def` handler.")
        test = PatternTest(function, expected, names)
        module = running_module()
        # Only an import counts. `__main__` may be a notebook or pytest itself, which would keep every test for ever.
        if module.get("__name__") != "__main__":
            module.setdefault(_DEFINED, []).append(test)
        return test

    return mark if fn is None else mark(fn)


def tests_defined_by(namespace: Mapping[str, Any]) -> list[PatternTest]:
    """Every test that was made while a module's top level ran, even one that no variable holds."""
    return list(namespace.get(_DEFINED, ()))


def _checked_participants(participants: Iterable[str]) -> tuple[str, ...]:
    is_a_list = isinstance(participants, Iterable) and not isinstance(participants, str | set)
    names = tuple(participants) if is_a_list else ()
    if not names or not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
        raise UsageError(f'participants must be a list of different names, as ["alice", "bob"], not {participants!r}.')
    if len(names) > MOST_PARTICIPANTS:
        raise UsageError(f"A test can have at most {MOST_PARTICIPANTS:,} participants, not {len(names):,}.")
    return names
