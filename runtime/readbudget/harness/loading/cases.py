"""pytest's marks, above all `parametrize`, for the runners that are not pytest. They are read as plain data."""

import inspect
import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from readbudget.errors import UsageError
from readbudget.harness.marking import PatternTest

if TYPE_CHECKING:
    from pytest import Mark

MISPLACED_MARKER = (
    "@pytest.mark.read_budget does not limit a pattern test\nDeclare its limits in the module's read_budgets."
)
_SHOWN_AS_THEY_ARE = (str, int, float, complex, type(None))


class Case(NamedTuple):
    variant: str  # the id that pytest would give it
    params: dict[str, object]


def marks_of(*holders: Mapping[str, Any]) -> list["Mark"]:
    """The marks among the variables of a function or a module."""
    found = (holder.get("pytestmark", []) for holder in holders)
    return [mark for marks in found for mark in (marks if isinstance(marks, list | tuple) else [marks])]


def asks_for_limits(marks: Sequence["Mark"]) -> bool:
    budgets = [mark.kwargs.keys() for mark in marks if mark.name == "read_budget"]
    return any(not keywords or keywords - {"baseline", "libraries"} for keywords in budgets)


def argument_names(mark: "Mark") -> list[str]:
    names = mark.args[0] if mark.args else mark.kwargs.get("argnames", ())
    return [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else list(names)


def axes_of(marks: Sequence["Mark"], test: PatternTest) -> list[list[Case]]:
    """The cases of each `parametrize` among the test's marks."""
    axes = []
    for mark in marks:
        varies = mark.name == "parametrize"
        names = dict.fromkeys(argument_names(mark) if varies else ())
        if mark.name == "usefixtures" or test.taking(names).keys() != names.keys() or mark.kwargs.get("indirect"):
            raise UsageError(f"`{test.name}` has a {mark.name} mark that needs fixtures. Run it with pytest.")
        if varies:
            try:
                axes.append(list(_cases(mark, list(names))))
            except (TypeError, ValueError, IndexError) as error:
                raise UsageError(f"`{test.name}` has a parametrize mark that cannot be read: {error}.") from None
            if not axes[-1]:
                raise UsageError(f"`{test.name}` is parametrized over no values, so it would never run.")
    return axes


def combined(axes: Sequence[Sequence[Case]], given: Mapping[str, object]) -> Iterator[Case]:
    """Every combination of one case from each axis. A parameter in `given` has that value, and is not varied."""
    for cases in itertools.product(*(axis for axis in axes if not axis[0].params.keys() <= given.keys())):
        params = {name: value for case in cases for name, value in case.params.items()}
        yield Case("-".join(case.variant for case in cases), {**params, **given})


def _cases(mark: "Mark", names: list[str]) -> Iterator[Case]:
    pytest = sys.modules["pytest"]  # it is loaded, since it made the mark
    given = inspect.signature(pytest.Metafunc.parametrize).bind(None, *mark.args, **mark.kwargs).arguments
    argnames, ids, from_param = given["argnames"], given.get("ids"), type(pytest.param())
    listed = iter(() if ids is None or callable(ids) else ids)
    for index, values in enumerate(given["argvalues"]):
        variant = next(listed, None)
        if type(values) is from_param:
            values, variant = values.values, values.id if isinstance(values.id, str) else variant
        elif isinstance(argnames, str) and "," not in argnames:
            values = [values]
        params = dict(zip(names, values, strict=True))
        if variant is None:
            variant = "-".join(_shown(value, ids, f"{name}{index}") for name, value in params.items())
        yield Case(str(variant), params)


def _shown(value: object, ids: object, otherwise: str) -> str:
    if callable(ids) and (chosen := ids(value)) is not None:
        value = chosen
    return str(value) if isinstance(value, _SHOWN_AS_THEY_ARE) else getattr(value, "__name__", otherwise)
