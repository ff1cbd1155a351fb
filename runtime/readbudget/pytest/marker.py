"""`@pytest.mark.read_budget`: what the marks on a test, its class and its module ask for."""

from typing import Any, NamedTuple

import pytest

from readbudget.budgets.declare import parse_limits
from readbudget.errors import DeclarationError
from readbudget.measurement.model import Limits
from readbudget.plain.scope import Libraries, scope_of
from readbudget_options import is_our_marker

_NAME = "@pytest.mark.read_budget"
_BENCHMARKED = pytest.StashKey[bool]()


class Marker(NamedTuple):
    limits: Limits | None  # None unless the marks ask for the test to be counted
    libraries: Libraries
    left_out: str  # why the baseline does without the test, if it does

    @property
    def needs_callbacks(self) -> bool:
        """Telling callbacks apart takes time, and does not change the total."""
        return (limits := self.limits) is not None and (
            limits == Limits() or (limits.per_run, limits.runs) != (None, None)
        )


def marker_of(item: pytest.Item, of_the_suite: frozenset[str]) -> Marker:
    """Each keyword comes from the nearest mark that gives it, and None lifts a limit that a farther one set.

    `of_the_suite` are the libraries that every test looks into.
    """
    given: dict[str, Any] = {}
    is_bare = False
    for node in item.listchain():
        for mark in (mark for mark in node.own_markers[::-1] if is_our_marker(mark.name)):
            if mark.name != "read_budget":
                raise DeclarationError(f"@pytest.mark.{mark.name} does nothing. Write {_NAME}.")
            if mark.args:
                raise DeclarationError(f"{_NAME} takes its limits by name, as in {_NAME}(total=100).")
            lifted = {name for name, value in mark.kwargs.items() if value is None and name in given}
            given = {name: value for name, value in {**given, **mark.kwargs}.items() if name not in lifted}
            is_bare = not mark.kwargs
    libraries = scope_of(given.pop("libraries", False)).libraries
    if libraries is not True:
        libraries = of_the_suite.union(libraries or ()) or False
    if "baseline" not in given:
        left_out = _why_it_varies(item)
    elif type(in_baseline := given.pop("baseline")) is bool:
        left_out = "" if in_baseline else "its marker has baseline=False"
    else:
        raise DeclarationError(f"{_NAME} takes baseline=True or baseline=False, not {in_baseline!r}.")
    return Marker(parse_limits(given, _NAME) if given or is_bare else None, libraries, left_out)


def note_fixture(item: pytest.Item | pytest.Collector, value: object) -> None:
    """A test may ask for a fixture as it runs, so each is looked at as it is made."""
    if type(value).__module__ == "pytest_benchmark.fixture":
        item.stash[_BENCHMARKED] = True


def _why_it_varies(item: pytest.Item) -> str:
    if getattr(getattr(item, "obj", None), "is_hypothesis_test", False) is True:
        return "Hypothesis draws other examples each time"
    if item.stash.get(_BENCHMARKED, False):
        return "pytest-benchmark repeats its code by the clock"
    return ""
